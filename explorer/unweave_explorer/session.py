"""The state of one page, and everything that can be done to it. Views watch its parameters."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import param

from unweave import Recipe, Step
from unweave.errors import InputError

from .lessons import Lesson
from .queue import Job, explain
from .setups import Setup
from .takes import Take, Uploads, prepare
from .visitors import VISITORS, Record, Visitor
from .worker import ERRANDS, QUEUE, Separation

T = TypeVar("T")
_RECENT = 2  # earlier runs that stay in the plots without being asked for
_TICKS_PER_REPORT = 6
_SNAPSHOT_SECONDS = 2.0  # between estimates for someone who listens during a run


class Trace(NamedTuple):
    """What the plots show. While a run goes on, its steps grow."""

    recipe: Recipe
    steps: Sequence[Step]
    scored: bool


class Session(param.Parameterized):
    """Only the page's own thread uses a session: `tick` collects what other threads have done."""

    setup = param.Parameter(Setup())
    uploads = param.Parameter(Uploads())
    take = param.Parameter(doc="The scene, once it is ready.")
    job = param.Parameter(doc="The separation in progress.")
    sweep = param.Parameter(doc="The latest sweep.")
    trace = param.Parameter()
    shown = param.Parameter(doc="The record that the player and the tabs show.")
    records = param.List()
    overlaid = param.List()
    problem = param.Parameter(doc="The `InputError` to show beside the control that it names.")
    lesson = param.Parameter()
    tab = param.String("Permutations")
    listening = param.Boolean(doc="Whether an estimate is playing, and so worth renewing mid-run.")
    ticked = param.Event()
    reported = param.Event(doc="As `ticked`, but less often while work goes on steadily.")
    woken = param.Event(doc="There is work to wait for, so `tick` needs calling.")

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self.visitor = Visitor()
        self._errands: dict[str, tuple[Future, Callable[[Any], object], str | None]] = {}
        self._asked = self.setup
        self._settled = Setup()  # the last whose scene could be made
        self._when_ready: Callable[[], None] | None = None
        self._recent: list[Record] = []
        self._snapshot_time = 0.0
        self._ticks = 0

    @property
    def channels(self) -> int:
        return len(self.take.used) if self.take else 2

    @property
    def recipe(self) -> Recipe:
        shown = self.shown and self.shown.take is self.take and self.shown.result
        return self.setup.recipe(self.channels, len(shown.images) if shown else 1)

    @property
    def loading(self) -> bool:
        return "scene" in self._errands

    @property
    def busy(self) -> bool:
        return bool(self._errands) or self.job in QUEUE or self.sweep in QUEUE

    def change(self, /, **changes: Any) -> None:
        self.apply(self.setup.change(**changes))

    def apply(self, setup: Setup) -> None:
        before, self.setup = self.setup, setup
        if (setup.scene, setup.simulated) != (before.scene, before.simulated):
            self.load_scene()

    def load_scene(
        self, upload: Callable[[Uploads], Uploads] | None = None, place: str | None = None
    ) -> None:
        """Make the scene on another thread. If that fails, the one before it stays."""
        setup, before = self.setup, self.uploads

        def work() -> tuple[Uploads, Take | None]:
            uploads = upload(before) if upload else before
            return uploads, prepare(setup, uploads)

        self.errand("scene", work, lambda made: self._enter_scene(*made), place)

    def errand(
        self,
        name: str,
        work: Callable[[], T],
        then: Callable[[T], object],
        place: str | None = None,
    ) -> None:
        """Do `work` on another thread, in place of the last errand of that name.

        `then` gets its result on this thread. An error shows beside the control `place`.
        """
        self._cancel(name)
        self._errands[name] = (ERRANDS.submit(work), then, place)
        self.param.trigger("woken")

    def run(self, steps: float = math.inf, name: str = "") -> None:
        """Start a separation, in place of any that is going on."""
        if self.loading:
            self._when_ready = partial(self.run, steps, name)
            return
        if not self.take:
            raise InputError("There is nothing to separate yet. Upload a recording.", "mixture")
        job = Separation(self.setup, self.take, name or self.setup.method.name)
        self._abandon()
        self.job = job
        self.proceed(steps)

    def proceed(self, steps: float) -> None:
        """Let the run take this many more steps: 0 pauses it."""
        self.job.allow(steps)
        self.param.trigger("woken")

    def stop(self) -> None:
        self._when_ready = None
        if self.job:
            self.job.stop()
        self.param.trigger("woken")

    def start_sweep(self, sweep: Job) -> None:
        if self.sweep:
            self.sweep.over = True
        QUEUE.submit(sweep)
        self.param.update(sweep=sweep, woken=True)

    def hear_now(self) -> None:
        """Ask a run in progress for its current estimate."""
        self._snapshot_time = time.monotonic()
        if self.job and not self.job.paused:
            self.job.ask_for_snapshot()

    def adopt(self, setup: Setup, take: Take, shown: Record | None = None) -> None:
        """Go to a scene that is ready made, and to these settings."""
        self._abandon()
        self._cancel("scene")
        if not shown:
            self._leave_in_grey()
        uploads = take.uploads if setup.scene == "file" else self.uploads
        uploads = replace(uploads, clips={**self.uploads.clips, **take.uploads.clips})
        self._settled, self.visitor.uploads = setup, uploads
        trace = shown and Trace(shown.result.recipe, shown.result.steps, bool(shown.result.scores))
        self.param.update(setup=setup, uploads=uploads, take=take, shown=shown, trace=trace)

    def show(self, record: Record) -> None:
        self.adopt(record.setup, record.take, record)

    def keep(self, record: Record) -> None:
        self.visitor.add(record)
        VISITORS.trim()
        self._list_records()

    def discard(self, record: Record) -> None:
        if record in self.visitor.records:
            self.visitor.records.remove(record)
        self._list_records()

    def overlay(self, record: Record, wanted: bool) -> None:
        self._recent = [other for other in self._recent if other is not record]
        others = [other for other in self.overlaid if other is not record]
        self.overlaid = [*others, record] if wanted else others

    def open_lesson(self, lesson: Lesson) -> None:
        self._abandon()
        self.param.update(lesson=lesson, tab=lesson.tab, overlaid=[], shown=None, trace=None)
        self.apply(lesson.setup())

    def greet(self, secret: str) -> None:
        """Recognise a browser, and bring back what it had before the page was loaded."""
        self.visitor = VISITORS.greet(secret)
        self.visitor.pages.add(self)
        VISITORS.trim()
        self._list_records()
        self.uploads = self.visitor.uploads
        if self.uploads.clips and self.setup != self._asked:  # its room lacked them until now
            self.param.update(setup=self._asked, problem=None)
        changes = self.setup.changes()
        same = [record for record in self.records if record.setup.changes() == changes]
        if self.setup.scene == "file":
            same = [r for r in same if r.take.uploads.parts == self.uploads.parts]
        if same:
            self.show(same[-1])
        elif self.uploads.arrays():
            self.load_scene()

    def stop_work(self) -> None:
        self._abandon()
        self._when_ready = None
        if self.sweep:
            self.sweep.over = True

    def close(self) -> None:
        self.stop_work()
        for name in list(self._errands):
            self._cancel(name)
        self.visitor.pages.discard(self)

    def tick(self) -> None:
        for name, errand in list(self._errands.items()):
            if errand[0].done() and self._errands.get(name) is errand:
                self._finish_errand(name)
        if self.job:
            self._follow(self.job)
        self.param.trigger("ticked")
        self._ticks += 1
        current = self.job or self.sweep
        if not (current and current.runnable and self._ticks % _TICKS_PER_REPORT):
            self.param.trigger("reported")

    def _finish_errand(self, name: str) -> None:
        future, then, place = self._errands.pop(name)
        try:
            then(future.result())
        except Exception as error:
            problem = explain(error)
            self.problem = InputError(str(problem), place or problem.setting)
            if future.exception() and name == "scene":
                self._restore_scene()

    def _cancel(self, name: str) -> None:
        if name in self._errands:
            self._errands.pop(name)[0].cancel()

    def _enter_scene(self, uploads: Uploads, take: Take | None) -> None:
        self.visitor.uploads = self.uploads = uploads
        VISITORS.trim()
        self._settled = self.setup
        if take is not self.take:
            self._abandon()
            self._leave_in_grey()
            self.param.update(take=take, shown=None, trace=None)
        when_ready, self._when_ready = self._when_ready, None
        if when_ready:
            when_ready()

    def _restore_scene(self) -> None:
        setup, self._when_ready = self._settled, None
        failed, self.setup = self.setup, self.setup.replace(scene=setup.scene, room=setup.room)
        if not self.take and failed != self.setup:
            self.load_scene()

    def _follow(self, job: Separation) -> None:
        over = job.over  # read first, as the queue's thread sets it last
        trace = self.trace
        if job.steps and not (trace and trace.steps is job.steps and trace.recipe is job.recipe):
            with param.parameterized.batch_call_watchers(self):
                self._leave_in_grey()
                self.trace = Trace(job.recipe, job.steps, job.take.scene.references is not None)
        result = job.result
        if result and (not self.shown or self.shown.result is not result):
            record = Record(job.setup, job.take, result, job.name)
            if result.finished:
                self.keep(record)
            self.shown = record
        if over:
            self.param.update(job=None, problem=job.error or self.problem)
        elif self.listening and time.monotonic() > self._snapshot_time + _SNAPSHOT_SECONDS:
            self.hear_now()

    def _leave_in_grey(self) -> None:
        if self.shown in self.records and self.shown not in self.overlaid:
            expired, self._recent = self._recent[: 1 - _RECENT], self._recent[1 - _RECENT :]
            self._recent.append(self.shown)
            self.overlaid = [r for r in self.overlaid if r not in expired] + [self.shown]

    def _list_records(self) -> None:
        records = list(self.visitor.records)
        self._recent = [record for record in self._recent if record in records]
        self.param.update(records=records, overlaid=[r for r in self.overlaid if r in records])

    def _abandon(self) -> None:
        if self.job:
            self.job.over = True
            self.job = None
