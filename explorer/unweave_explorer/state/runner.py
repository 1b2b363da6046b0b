"""Run control: the run on display, the job that computes it, and the earlier runs in grey."""

import math
import time
from functools import partial

from unweave.errors import InputError, apart

from ..jobs.separation import Separation
from .history import History, Record, memory_for
from .takes import Draft, Take

_RECENT = 2  # earlier runs that stay in the plots without being asked for
_SNAPSHOT_SECONDS = 2.0  # between estimates for someone who listens during a run


class Runner:
    """While there is a `job`, `shown` is its run."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.shown: Record | None = None
        self.job: Separation | None = None
        self._ticked: list[Record] = []
        self._recent: list[Record] = []
        self._heard = 0.0

    @property
    def overlaid(self) -> list[Record]:
        return [each for each in self.history.records if each in (*self._ticked, *self._recent)]

    def overlay(self, record: Record, wanted: bool) -> None:
        self._recent = [other for other in self._recent if other is not record]
        self._ticked = [other for other in self._ticked if other is not record] + [record] * wanted

    def clear_overlays(self) -> None:
        self._ticked, self._recent = [], []

    def resumes(self, draft: Draft) -> bool:
        return bool(self.job and self.job.key == draft.run_key and self.job.state != "stopping")

    def go(self, draft: Draft, steps: float = math.inf, name: str = "") -> None:
        """Take this many more steps of the draft's run, which starts unless it is under way."""
        self.follow()
        if not self.resumes(draft):
            check = partial(self.check_memory, draft.ready)
            check(draft.setup.sources or 1)
            if draft.obstacle:
                raise draft.obstacle
            job = Separation(draft, check)
            self.show(Record(draft, name or draft.setup.title, job.recipe, job.steps))
            self.job = job
        assert self.job
        self.job.allow(steps)

    def show(self, record: Record | None) -> None:
        """Put another run on display. One that was paused is listed; one that was going ends."""
        if self.job:
            self.follow()
        if self.job and self.shown:
            if self.job.result and not self.job.behind:
                self._list(self.shown)
            self.job.cancel()
        self.job, left = None, self.shown
        if left and left is not record and left in self.history.records:
            self._recent = [*(each for each in self._recent if each is not left), left][-_RECENT:]
        self.shown = record

    def hear(self, at_once: bool = False) -> None:
        """Renew the estimate of a run in progress, for someone who listens."""
        if self.job and (at_once or time.monotonic() > self._heard + _SNAPSHOT_SECONDS):
            self._heard = time.monotonic()
            self.job.ask_for_snapshot()

    def watch(self, part: str) -> None:
        """Renew that part of the glimpse of a run in progress, for someone who looks at it."""
        if self.job:
            self.job.watched = part

    def follow(self) -> InputError | None:
        """Bring the record up to date with its job. Returns why that has failed, if it has."""
        listed = self.history.records
        self._ticked, self._recent = (
            [r for r in rs if r in listed] for rs in (self._ticked, self._recent)
        )
        job, record = self.job, self.shown
        if not (job and record):
            return None
        outcome = job.outcome  # read first, as the queue's thread sets it last
        record.recipe, record.result, record.glimpse = job.recipe, job.result, job.glimpse
        if outcome in ("finished", "stopped"):
            self._list(record)
        elif outcome:
            self.shown = self.history.latest_for(record.draft)
        self.job = None if outcome else job
        return job.error if outcome else None

    def _list(self, record: Record) -> None:
        record.steps = record.outcome.steps
        self.history.add(record)

    def check_memory(self, take: Take, sources: int) -> None:
        need = memory_for(take, sources) + sum(array.nbytes for array in take.arrays())
        if need > self.history.max_bytes:
            needs, has = apart(need / 1e9, self.history.max_bytes / 1e9, 1)
            raise InputError(
                f"This run would take {needs} GB, and the server keeps {has} GB. Crop the "
                "recording, use `unweave separate`, or start the explorer with more --memory."
            )
