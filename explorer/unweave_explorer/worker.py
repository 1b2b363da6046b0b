"""What all pages of a server share: the queue, the finished stages, and threads for errands."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import unweave
from unweave import Method, Recipe, Result, Step
from unweave.scenes import Scene

from .queue import Job, Queue
from .setups import Setup
from .takes import Take

QUEUE = Queue()
STAGES = unweave.StageCache(max_bytes=600_000_000)
ERRANDS = ThreadPoolExecutor(4, thread_name_prefix="unweave-errand")  # rooms, files and tracks
COMPILING = threading.Event()


def compile_kernels() -> None:
    try:
        unweave.compile_kernels(COMPILING.set)
    finally:
        COMPILING.clear()


def start(scene: Scene, sources: int | None, recipe: Method | Recipe, seed: int) -> unweave.Run:
    compile_kernels()
    options: dict[str, Any] = {"seed": seed, "references": scene.references, "cache": STAGES}
    return unweave.run(scene.mixture, scene.rate, sources, recipe, **options)


class Separation(Job):
    """One run. The page reads `steps` and `result` while the queue's thread adds to them."""

    def __init__(self, setup: Setup, take: Take, name: str) -> None:
        self.setup, self.take, self.name = setup, take, name
        self.recipe = setup.recipe(len(take.used))
        super().__init__((id(take), setup.sources, setup.seed, self.recipe))
        self.steps: list[Step] = []
        self.result: Result | None = None  # the latest snapshot
        self.stopping = False
        self._snapshot_wanted = False
        self._run: unweave.Run | None = None

    @property
    def runnable(self) -> bool:
        return super().runnable or (not self.over and (self._snapshot_wanted or self.stopping))

    def allow(self, steps: float) -> None:
        """Take this many more steps, then pause with a snapshot."""
        self.limit = self.taken + steps
        self.ask_for_snapshot() if steps == 0 else QUEUE.submit(self)

    def ask_for_snapshot(self) -> None:
        self._snapshot_wanted = bool(self.steps)
        QUEUE.submit(self)

    def stop(self) -> None:
        """End with a snapshot, if there is anything to take one of."""
        self.stopping = True
        self.allow(0)
        if not self.steps:
            self.over = True

    def advance(self) -> None:
        setup = self.setup
        run = self._run or start(self.take.scene, setup.sources, setup.method, setup.seed)
        self._run = run
        stopping, ended = self.stopping, False
        if not (stopping or self.paused):
            step = next(run, None)
            ended = step is None
            self.recipe = run.recipe  # a preset adapts to the count
            self.steps += [step] if step else []
            self.taken = len(self.steps)
        if self.steps and (ended or stopping or self.paused or self._snapshot_wanted):
            self._snapshot_wanted = False
            if ended or not self.result or len(self.result.steps) < self.taken:
                result = run.snapshot()
                _ = result.scores or result.confidence  # on this thread, and not on the page's
                self.result = result
        if stopping or (self.result and self.result.finished):
            run.close()
            self.over = True
