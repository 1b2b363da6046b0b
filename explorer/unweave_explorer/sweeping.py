"""A sweep as a job on the queue, which can stop between any two iterations."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from unweave import PRESETS, Recipe
from unweave.errors import InputError
from unweave.scenes import Room, Scene
from unweave.settings import parse_value, takes_list
from unweave.sweeps import Cell, Row, follow_cell, plan_cells

from .queue import Job
from .setups import Setup
from .takes import Take
from .worker import STAGES, compile_kernels

MAX_CELLS = 400  # of a sweep in the explorer; `unweave sweep` takes more
MAX_SCENES = 20


def parse_values(recipe: Recipe, name: str, words: str) -> list[Any]:
    """Values with commas or spaces between them; lists, such as sets of lags, have semicolons."""
    sets = takes_list(recipe, name)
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
        scene, _, seed = cell.prepare()
        setup = self.setup.replace(seed=seed, method=cell.method)
        if scene is self.take.scene:
            return setup, self.take
        return setup.replace(scene="room", room=scene.room), Take.of(scene, self.take.uploads)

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
            setup.method,
            seed=setup.seed,
            n_sources=setup.sources,
            clips=self.take.uploads.voices,
        )

    def _run_cells(self) -> Iterator[bool]:
        compile_kernels()
        for cell in self.cells:
            for step in follow_cell(cell, STAGES):
                if isinstance(step, Row):
                    self.rows.append(step)
                yield True
