"""The one state of a browser tab. It outlives the tab's page, so that a reload loses nothing."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakSet

from unweave import Recipe
from unweave.errors import InputError

from ..jobs.batch import Batch
from ..jobs.queue import QUEUE, Job
from ..lessons import Lesson
from .course import Course
from .editor import Change, Deed, Edit, Editor
from .history import History, Record
from .runner import Runner
from .setups import Setup
from .takes import Draft

_UNDO_STEPS = 50


class Moment(NamedTuple):
    """What Undo or Redo goes back to."""

    draft: Draft
    course: Course | None
    toggled: Record | None = None  # a run to delete, or to bring back


class Workspace:
    """`revision` grows with every change but a run's next step."""

    def __init__(self, draft: Draft, history: History | None = None) -> None:
        self.runner, self.editor = Runner(history or History()), Editor(self._settled, self.report)
        self.batches: dict[str, Batch] = {}  # the latest sweep and study, by their tab
        self.course: Course | None = None
        self.choices: dict[str, Any] = {}  # what views have open or chosen
        self.problem: InputError | None = None  # the latest refusal
        self.notice = ""  # what the visitor must know, until they dismiss it
        self.past: deque[Moment] = deque(maxlen=_UNDO_STEPS)
        self.future: deque[Moment] = deque(maxlen=_UNDO_STEPS)
        self.pages: WeakSet[Any] = WeakSet()
        self.revision = 0
        self.editor.restore(draft)

    @property
    def history(self) -> History:
        return self.runner.history

    @property
    def draft(self) -> Draft:
        return self.editor.draft

    @property
    def shown(self) -> Record | None:
        return self.runner.shown

    @property
    def outdated(self) -> bool:
        """Whether the run on display is not the one that the controls show."""
        if not self.shown or self.shown.imported:
            return False
        return self.shown.draft.run_key != self.draft.run_key

    @property
    def counted(self) -> int:
        """How many talkers the run on display has found, to which a preset adapts."""
        result = self.shown and self.shown.result
        return len(result.tracks) if result and result.counted else 1

    @property
    def sources(self) -> int:
        """How many the run on display has, as far as that is known."""
        if self.shown and self.shown.result:
            return len(self.shown.result.tracks)
        return (self.shown.draft.setup.sources or 0) if self.shown else 0

    @property
    def running(self) -> bool:
        """Whether a run has been asked for and has not ended."""
        return bool(self.runner.job) or any(edit.is_run for edit in self.editor.queue)

    @property
    def recipe(self) -> Recipe:
        return self.draft.recipe(self.counted)

    @property
    def busy(self) -> bool:
        job = self.runner.job
        return bool(self.editor.queue or (job and job.outcome)) or any(
            j in QUEUE for j in self.jobs
        )

    @property
    def jobs(self) -> list[Job]:
        return [job for job in (self.runner.job, *self.batches.values()) if job]

    def edit(
        self,
        change: Change | None,
        then: Callable[[], object] | None = None,
        place: str | None = None,
        **options: Any,
    ) -> Edit:
        """Queue a change; or, without one, keep a place for files that are on their way."""
        self.revision += 1
        return self.editor.submit(Edit(place, change, then, **options))

    def afterwards(self, deed: Callable[[Draft], object]) -> None:
        """Do something with the draft once all edits so far have taken effect, unless one fails."""
        self.edit(lambda same: same, then=lambda: deed(self.editor.settled), dependent=True)

    def run(self, steps: float = math.inf, name: str = "") -> None:
        self.afterwards(partial(self._go, steps, name))

    def pause(self) -> None:
        self._forget_runs()
        if self.runner.job:
            self.runner.job.allow(0)

    def stop(self) -> None:
        self._forget_runs()
        if self.runner.job:
            self.runner.job.stop()

    def start_batch(self, name: str, batch: Batch) -> None:
        if earlier := self.batches.get(name):
            earlier.cancel()
        self.batches[name] = batch
        QUEUE.submit(batch)

    def showing(self, record: Record) -> Deed:
        """The edit that brings a run back, with its scene and its settings, or lists a new one."""

        def show() -> None:
            if not record.number:
                self.history.add(record)
            self.runner.show(record)

        def like(draft: Draft) -> Draft:
            """Another program's sources have no method to put in the sidebar."""
            same = draft.like(record.draft)
            setup = same.setup.replace(method=draft.setup.method)
            return replace(same, setup=setup) if record.imported else same

        return Deed(like, show)

    def go_to(self, setup: Setup) -> None:
        """Follow a link, or the browser's Back."""
        if setup.changes() != self.draft.setup.changes():
            self.edit(lambda draft: draft.with_setup(setup), then=self._show_latest, forced=True)

    def opening(self, lesson: Lesson, index: int = 0) -> Deed:
        """A step without settings or trials of its own goes on with what is on display."""
        step = lesson.steps[index]
        fresh = not index or bool(step.settings or step.trials)

        def begin() -> None:
            self.course = Course(lesson, index)
            views = {"tab": step.tab, "bins": step.bins}
            self.choices |= {name: value for name, value in views.items() if value}
            self.choices |= {"stage": step.stage and step.stage - 1, "explaining": False}
            if fresh:
                self.choices.pop("source", None)
                self.runner.show(None)
                self.runner.clear_overlays()

        return Deed(lambda draft: draft.with_setup(lesson.setup(index)) if fresh else draft, begin)

    def close_lesson(self) -> None:
        self._remember(self.editor.settled)
        self.course = None

    def delete(self, record: Record) -> None:
        self._remember(self.editor.settled, record)
        self._toggle(record)

    def undo(self) -> None:
        """Take back the latest edit or deletion, also one that has not yet taken effect."""
        self._forget_runs()
        if waiting := [edit for edit in self.editor.queue if not edit.forced]:
            self.editor.withdraw(waiting[-1])
        else:
            self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def report(self, problem: InputError | None) -> None:
        self.problem = problem
        self.revision += 1

    def tell(self, notice: str) -> None:
        self.notice = notice
        self.revision += 1

    def advance(self) -> None:
        """Collect what other threads have done."""
        before = self._display()
        edited = self.editor.advance()
        if error := self.runner.follow():
            self.report(error)
        self.revision += edited or before != self._display()

    def enter(self, page: object) -> None:
        self.pages.add(page)
        for job in self.jobs:
            job.hold(False)

    def leave(self, page: object) -> None:
        """Without a page, work waits and takes no turns from others."""
        self.pages.discard(page)
        for edit in [
            each for each in self.editor.queue if each.sender is page and not each.reading
        ]:
            self.editor.refuse(edit, InputError("The upload was cut off. Choose the files again."))
        for job in self.jobs:
            job.hold(not self.pages)

    def fork(self) -> "Workspace":
        """For another tab, which starts where this one is."""
        other = Workspace(self.editor.settled, self.history)
        other.choices, other.course = dict(self.choices), self.course
        other.batches = {name: batch for name, batch in self.batches.items() if batch.outcome}
        other._show_latest()
        return other

    def _display(self) -> tuple[object, ...]:
        return self.shown, self.shown and self.shown.result, self.runner.job

    def _go(self, steps: float, name: str, draft: Draft) -> None:
        if self.editor.failure:
            raise self.editor.failure
        if isinstance(self.choices.get("source"), str):  # the truth must not pass for its result
            del self.choices["source"]
        self.runner.go(draft, steps, name)

    def _forget_runs(self) -> None:
        self.editor.withdraw(*(edit for edit in self.editor.queue if edit.is_run))

    def _settled(self, before: Draft) -> None:
        now = self.editor.settled
        if (before.setup, before.uploads) != (now.setup, now.uploads):
            self._remember(before)
        if self.shown and self.shown.draft.scene_key != now.scene_key:
            self.runner.show(None)

    def _show_latest(self) -> None:
        draft, job = self.editor.settled, self.runner.job
        if not (job and job.draft.scene_key == draft.scene_key):
            self.runner.show(self.history.latest_for(draft))

    def _remember(self, draft: Draft, toggled: Record | None = None) -> None:
        self.past.append(Moment(draft, self.course, toggled))
        self.future.clear()

    def _toggle(self, record: Record) -> None:
        (self.history.remove if record in self.history.records else self.history.add)(record)
        if self.shown is record:
            self._show_latest()

    def _travel(self, source: deque[Moment], target: deque[Moment]) -> None:
        if source:
            moment = source.pop()
            target.append(moment._replace(draft=self.editor.settled, course=self.course))
            self.editor.restore(moment.draft)
            self.course = moment.course
            if moment.toggled:
                self._toggle(moment.toggled)
            self._show_latest()
