"""A sweep as a job on the queue, which can stop between any two iterations."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from unweave import PRESETS, Recipe
from unweave.errors import InputError
from unweave.scenes import Room, Scene
from unweave.settings import parse_value, takes_list
from unweave.sweeps import Cell, Row, follow_cell, plan_cells, sweepable

from ..state.takes import Draft
from .queue import Job
from .separation import STAGES, compile_kernels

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

    def __init__(self, draft: Draft, grid: Mapping[str, Sequence[Any]], scenes: int) -> None:
        super().__init__()
        self.draft, self.grid = draft, grid
        self.cells = self._plan(scenes)
        self.scenes = len(self.cells) // math.prod(map(len, grid.values()))
        titles = sweepable(draft.recipe(), simulated=True)
        self.labels = [titles.get(name, name) for name in grid]
        self.rows: list[Row] = []
        self._work = self._run_cells()

    def advance(self) -> None:
        if not next(self._work, False):
            self.end("finished")

    def table(self, figure: str, done: int) -> np.ndarray:
        """A figure of the first rows as (scenes, *grid), with NaN where there is none.

        It has only the scenes on which the values can be compared: the first while that is under
        way, and then those that have every cell that any scene has.
        """
        values = np.full(len(self.cells), np.nan)
        values[:done] = [getattr(row, figure) for row in self.rows[:done]]
        shape = [len(each) for each in self.grid.values()]
        scenes = values.reshape(-1, math.prod(shape))
        known = np.isfinite(scenes)
        complete = known.sum(axis=1) == known.any(axis=0).sum()
        return scenes[complete if complete.any() else slice(1)].reshape(-1, *shape)

    def draft_of(self, cell: Cell) -> Draft:
        """The settings that repeat a cell."""
        setup = self.draft.setup.replace(seed=cell.seed, method=cell.method)
        if cell.room and cell.room != self.draft.ready.scene.room:
            setup = setup.replace(scene="room", room=cell.room)
        return replace(self.draft, setup=setup)

    def _plan(self, count: int) -> list[Cell]:
        setup, scene = self.draft.setup, self.draft.ready.scene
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
        options: dict[str, Any] = {"n_sources": setup.sources, "clips": self.draft.uploads.voices}
        return plan_cells(scenes, self.grid, setup.method, seed=setup.seed, **options)

    def _run_cells(self) -> Iterator[bool]:
        compile_kernels()
        for cell in self.cells:
            for step in follow_cell(cell, STAGES):
                if isinstance(step, Row):
                    self.rows.append(step)
                yield True
