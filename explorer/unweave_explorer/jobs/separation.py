"""A run as a job on the queue, and the finished stages that all pages of a server share."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

import unweave
from unweave import Result, Step
from unweave.pipeline.glimpse import Glimpse

from ..state.takes import Draft
from .queue import QUEUE, Job

STAGES = unweave.StageCache(max_bytes=600_000_000)
COMPILING = threading.Event()
_GLIMPSE_SECONDS = 0.25  # between two, unless they take so long that the run would suffer


def compile_kernels() -> None:
    try:
        unweave.compile_kernels(COMPILING.set)
    finally:
        COMPILING.clear()


class Separation(Job):
    """The page reads `steps` and `result` while the queue's thread adds to them.

    `check` is told the number of talkers once that is known, and may refuse it.
    """

    def __init__(self, draft: Draft, check: Callable[[int], None]) -> None:
        super().__init__(draft.run_key)
        self.draft, self._check = draft, check
        self.recipe = draft.recipe()
        self.steps: list[Step] = []
        self.result: Result | None = None  # the latest snapshot
        self.glimpse: Glimpse | None = None
        self.watched = ""  # the part of one that is wanted next
        self._next_glimpse = 0.0
        self.limit: float = 0  # it pauses when it has taken this many steps
        self._stopping = self._listening = False
        self._run: unweave.Run | None = None

    @property
    def paused(self) -> bool:
        return len(self.steps) >= self.limit

    @property
    def behind(self) -> bool:
        """Whether steps have been taken since the latest snapshot."""
        return len(self.steps) > (len(self.result.steps) if self.result else 0)

    @property
    def state(self) -> str:
        if self.outcome or not (self._stopping or self.paused):
            return super().state
        return "stopping" if self._stopping else "pausing" if self.behind else "paused"

    @property
    def runnable(self) -> bool:
        return not self.outcome and self.state not in ("paused", "held")

    def allow(self, steps: float) -> None:
        """Pause after this many steps more than it has taken or been promised."""
        promised = self.limit if math.isfinite(self.limit) and steps else 0
        self.limit = max(len(self.steps), promised) + steps
        QUEUE.submit(self)

    def ask_for_snapshot(self) -> None:
        self._listening = True

    def stop(self) -> None:
        """End with a snapshot, if there is anything to take one of."""
        self._stopping = True
        QUEUE.submit(self) if self.steps else self.cancel()

    def advance(self) -> None:
        stopping, run = self._stopping, self._run or self._start()
        ended = not (stopping or self.paused or self._step(run))
        if ended or ((stopping or self.paused or self._listening) and self.behind):
            self._listening = False
            result = run.snapshot()
            _ = result.scores or result.confidence  # on this thread, and not on the page's
            self.glimpse, self.result = run.glimpse(), result
        elif self.watched and time.monotonic() > self._next_glimpse:
            self._look(run)
        if (finished := bool(self.result and self.result.finished)) or stopping:
            run.close()
            self.end("finished" if finished else "stopped")

    def _look(self, run: unweave.Run) -> None:
        """A stage from the cache would have to be computed again for it."""
        if self.steps and not self.steps[-1].reused:
            start, glimpse = time.monotonic(), run.glimpse()
            getattr(glimpse, self.watched)
            self.glimpse, self.watched, end = glimpse, "", time.monotonic()
            self._next_glimpse = end + max(_GLIMPSE_SECONDS, 5 * (end - start))

    def _start(self) -> unweave.Run:
        compile_kernels()
        setup, scene = self.draft.setup, self.draft.ready.scene
        options: dict[str, Any] = {"seed": setup.seed, "references": scene.references}
        self._run = unweave.run(
            scene.mixture, scene.rate, setup.sources, setup.method, cache=STAGES, **options
        )
        return self._run

    def _step(self, run: unweave.Run) -> bool:
        step = next(run, None)
        self.recipe = run.recipe  # a preset adapts to the count
        self._check(run.talkers or 1)
        self.steps += [step] if step else []
        return step is not None
