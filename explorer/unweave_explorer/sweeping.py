"""A sweep as a job on the queue, which can stop between any two iterations."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from unweave.errors import InputError
from unweave.presets import PRESETS
from unweave.scenes import Room, Scene
from unweave.sweeps import Cell, Row, parse_value, plan_cells
from unweave.sweeps.settings import as_tuple

from .queue import Job
from .setups import Setup
from .takes import Take
from .worker import start

MAX_CELLS = 400  # of a sweep in the explorer; `unweave sweep` takes more
MAX_SCENES = 20
_SETS = ("lags", "widths")


def parse_values(name: str, words: str) -> list[Any]:
    """Values with commas or spaces between them; sets of lags or widths have semicolons."""
    sets = name.endswith(_SETS)
    parts = [part for part in re.split(";" if sets else r"[\s,;]", words) if part.strip()]
    if name == "recipe" and not set(parts) <= PRESETS.keys():  # anything else would be a path
        raise InputError(f"Give names of presets: {', '.join(PRESETS)}.", "grid")
    return [parse_value(part) for part in parts]


class Sweep(Job):
    """`rows` fills in the order of `cells`. Scenes after the first have other speech."""

    def __init__(
        self, setup: Setup, take: Take, grid: Mapping[str, Sequence[Any]], scenes: int
    ) -> None:
        super().__init__()
        self.setup, self.take, self.grid = setup, take, grid
        self.cells = self._plan(scenes)
        self.rows: list[Row] = []
        self._work = self._run_cells()

    def advance(self) -> None:
        if not next(self._work, False):
            self.over = True

    def open(self, cell: Cell) -> tuple[Setup, Take]:
        """The settings and the scene that repeat a cell."""
        scene, recipe, seed = cell.prepare()
        setup, take = self.setup.replace(seed=seed), self.take
        for name, value in cell.settings.items():  # so that a preset keeps its name, where it can
            with suppress(InputError):
                value = as_tuple(value) if name in _SETS else value
                setup = setup.change(**{"preset" if name == "recipe" else name: value})
        if scene is not take.scene:
            setup, take = setup.replace(scene="room", room=scene.room), Take.of(scene, take.uploads)
        return setup.with_recipe(recipe, len(take.used)), take

    def _plan(self, count: int) -> list[Cell]:
        setup, scene = self.setup, self.take.scene
        scenes: list[Scene | Room] = [scene]
        if room := scene.room:
            scenes += [room.model_copy(update={"seed": room.seed + n}) for n in range(1, count)]
        cells = len(scenes) * math.prod(map(len, self.grid.values()))
        if cells > MAX_CELLS:
            raise InputError(
                f"That makes {cells} runs, and the limit here is {MAX_CELLS}. Use fewer values, "
                "or `unweave sweep`.",
                "grid",
            )
        return plan_cells(
            scenes,
            self.grid,
            setup.preset if setup.is_preset else setup.recipe(len(self.take.used)),
            lags=setup.lags if setup.is_preset and "recipe" not in self.grid else None,
            seed=setup.seed,
            n_sources=setup.sources,
            clips=self.take.uploads.voices,
        )

    def _run_cells(self) -> Iterator[bool]:
        for cell in self.cells:
            try:
                scene, recipe, seed = cell.prepare()
                run = start(scene, cell.n_sources, recipe, seed)
                yield from (True for _ in run)
                self.rows.append(Row.of(cell, run.snapshot()))
            except InputError as error:
                self.rows.append(Row.failed(cell, error))
