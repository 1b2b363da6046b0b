"""A study of the tuner as a job on the queue."""

from collections.abc import Iterator
from contextlib import suppress

from unweave import StageCache
from unweave.tuning import Goal, Study, Trial, Tuning

from ..state.takes import Draft
from .batch import Batch, SceneSet

MAX_TRIALS = 300  # in the explorer; `unweave tune` takes more
_CACHE_BYTES = 150_000_000  # its own, as trials share little and would push others' stages out


class Search(Batch):
    """`tuning` is the study as it was after its latest run. It goes on from an `earlier` search
    that differs only in its budget.
    """

    def __init__(
        self, draft: Draft, goal: Goal, scenes: SceneSet, earlier: "Search | None"
    ) -> None:
        super().__init__(draft, scenes, scenes.plan(draft, {}))
        self.study = Study(self.cells, goal)
        if earlier and earlier.study.progress.key == self.study.progress.key:
            self.study.progress = earlier.study.progress.model_copy(deep=True)
        self.tuning = Tuning(self.study)

    def draft_for(self, trial: Trial | None) -> Draft:
        """That repeats a trial, or else the baseline, on the first scene."""
        first = self.study.scenes[0]
        return self.draft_of(first.trying("", self.study.recipe(trial)) if trial else first)

    def steps(self) -> Iterator[None]:
        cache, work = StageCache(_CACHE_BYTES), self.study.work()
        with suppress(StopIteration):
            cells = next(work)
            while True:
                self._report()
                rows = []
                for cell in cells:
                    rows.append((yield from self.run(cell, cache)))
                cells = work.send(rows)
        self._report()

    def _report(self) -> None:
        if len(self.study.trials) != len(self.tuning.trials) or self.study.check or not self.done:
            self.tuning = Tuning(self.study)
            self.done += 1
