"""A sweep as a job on the queue."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from unweave import PRESETS, Method, Recipe
from unweave.errors import InputError
from unweave.settings import parse_value, takes_list
from unweave.sweeps import Row, Rows, sweepable
from unweave.sweeps.bench import families

from ..state.history import Record
from ..state.takes import Draft
from .batch import Batch, SceneSet
from .separation import STAGES

MAX_CELLS = 400  # of a sweep in the explorer; `unweave sweep` takes more


def parse_values(recipe: Recipe, name: str, words: str) -> list[Any]:
    """Values with commas or spaces between them; lists, such as sets of lags, have semicolons."""
    parts = re.split(";" if takes_list(recipe, name) else r"[\s,;]", words)
    return [parse_value(part) for part in parts if part.strip()]


def parse_recipes(words: str, sidebar: Method, runs: Sequence[Record]) -> dict[str, Method | str]:
    """Whole recipes by their names. No name is taken for a path."""
    known: dict[str, Method | str] = {name: name for name in PRESETS} | {"sidebar": sidebar}
    known |= {f"#{run.number}": run.draft.setup.method for run in runs if not run.imported}
    names = re.findall(r"[^\s,;]+", words)
    if not names or not set(names) <= known.keys():
        raise InputError(
            f"Give names of presets, sidebar, or numbers of runs such as #2. The presets are: "
            f"{', '.join(PRESETS)}.",
            "grid",
        )
    return {name: known[name] for name in names}


class Sweep(Batch):
    """It goes scene by scene, so that what it has done can be compared."""

    def __init__(self, draft: Draft, grid: Mapping[str, Any], scenes: SceneSet) -> None:
        points = math.prod(map(len, grid.values()))
        cells = scenes.plan(draft, grid) if points <= MAX_CELLS else []
        if (count := len(cells) or points) > MAX_CELLS:
            raise InputError(
                f"That makes {count} runs or more, and the limit here is {MAX_CELLS}. Use fewer "
                "values, or `unweave sweep`.",
                "grid",
            )
        super().__init__(draft, scenes, cells)
        self.grid = {name: list(values) for name, values in grid.items()}
        self.scenes = len(cells) // points
        titles = sweepable(draft.recipe(), simulated=True)
        self.labels = [titles.get(name, name) for name in grid]
        self.finished: dict[str, Row] = {}  # by key, in the order in which they ran

    def rows(self, done: int) -> Rows:
        """Those that finished first, in the order of the cells."""
        first = dict(list(self.finished.items())[:done])
        return Rows((first[cell.key] for cell in self.cells if cell.key in first), self.cells)

    def table(self, figure: str, done: int) -> np.ndarray:
        """A figure of those rows as (scenes, *grid), with NaN where there is none.

        It has only the scenes on which the values can be compared: the first while that is under
        way, and then those that have every cell that any scene has.
        """
        found = {row.key: getattr(row, figure) for row in self.rows(done)}
        scenes = np.array([found.get(cell.key) for cell in self.cells], float).reshape(
            self.scenes, -1
        )
        known = np.isfinite(scenes)
        complete = known.sum(axis=1) == known.any(axis=0).sum()
        shape = [len(each) for each in self.grid.values()]
        return scenes[complete if complete.any() else slice(1)].reshape(-1, *shape)

    def steps(self) -> Iterator[None]:
        for family in families(self.cells):
            for cell in family:
                self.finished[cell.key] = yield from self.run(cell, STAGES)
                self.done += 1
