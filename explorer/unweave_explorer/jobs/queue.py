"""One queue for everyone's runs. The kernels use every core, so one job computes at a time."""

import logging
import threading
import time
from typing import Literal

from unweave.errors import InputError

Outcome = Literal["finished", "stopped", "cancelled", "failed"]


def explain(error: BaseException, place: str | None = None) -> InputError:
    """What a visitor is told about an error. Only the server's log gets the unexpected ones."""
    if isinstance(error, InputError):
        return InputError(str(error), place or error.setting)  # without the frames, and their audio
    logging.getLogger(__name__).error("Work for a visitor failed", exc_info=error)
    words = "That failed unexpectedly, and the server's log says why. Try other settings."
    return InputError(words, place)


class Job:
    """Work in small steps. The queue's thread advances it, and any other may hold or cancel it."""

    def __init__(self, key: object = None) -> None:
        self.key = key or object()  # equal for jobs that compute the same thing
        self.outcome: Outcome | None = None
        self.error: InputError | None = None
        self._held = False

    @property
    def state(self) -> str:
        """Its outcome; or until then "running", which includes waiting for its turn, or "held"."""
        return self.outcome or ("held" if self._held else "running")

    @property
    def runnable(self) -> bool:
        return self.state == "running"

    def advance(self) -> None:
        raise NotImplementedError

    def end(self, outcome: Outcome) -> None:
        self.outcome = self.outcome or outcome

    def cancel(self) -> None:
        self.end("cancelled")

    def hold(self, held: bool) -> None:
        """Take no turns for now, or take them again."""
        self._held = held
        if self.runnable:
            QUEUE.submit(self)


class Queue:
    """First come, first served; but after `turn` seconds a job lets those behind it go first.

    Jobs with equal keys stay in order, so the later ones find the first one's stages in the cache.
    """

    def __init__(self, turn: float = 5.0) -> None:
        self._turn = turn
        self._jobs: list[Job] = []  # the first one is computing
        self._lock = threading.Lock()

    def __contains__(self, job: object) -> bool:
        return job in self._jobs

    def submit(self, job: Job) -> None:
        """Add a job, or bring back one that has paused."""
        with self._lock:
            if job not in self._jobs:
                self._jobs.append(job)
                if len(self._jobs) == 1:
                    threading.Thread(target=self._work, name="unweave-queue", daemon=True).start()

    def ahead_of(self, job: Job) -> int:
        """How many jobs get their turn before this one."""
        with self._lock:
            place = self._jobs.index(job) if job in self._jobs else 0
            return sum(other.runnable for other in self._jobs[:place])

    def _work(self) -> None:
        while True:
            job = self._jobs[0]
            self._give_turn(job)
            with self._lock:
                if job.runnable:
                    self._jobs.sort(key=lambda other: other.key == job.key)
                else:
                    self._jobs.remove(job)
                if not self._jobs:
                    return

    def _give_turn(self, job: Job) -> None:
        deadline = time.monotonic() + self._turn
        try:
            while job.runnable:
                job.advance()
                if time.monotonic() >= deadline:
                    return
        except Exception as error:
            job.error = explain(error)
            job.end("failed")


QUEUE = Queue()
