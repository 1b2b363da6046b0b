"""The top bar: run, pause, step and stop, how far the run is, and the lessons."""

import math
from collections.abc import Iterator, Sequence

from unweave.metrics import show

from .. import lessons
from ..components.controls import Control, button, pick
from ..lessons import Lesson
from ..session import Session
from ..takes import File
from ..worker import COMPILING, QUEUE, Separation
from .base import View


class Bar(View):
    watches = ("reported", "woken", "job", "setup", "take", "shown")
    layout = "bar"

    def __init__(self, session: Session, offered: Sequence[Lesson]) -> None:
        self._lessons = offered
        super().__init__(session)

    def controls(self) -> Iterator[Control]:
        session, job = self.session, self.session.job
        yield Control("logo", "logo", text="Unweave")
        if job and not job.paused:
            yield button("run", "Pause", lambda: session.proceed(0), icon="pause", style="primary")
        else:
            label = "Resume" if job and job.setup == session.setup else "Run"
            yield button("run", label, lambda: self._go(math.inf), icon="play", style="primary")
        yield button("step", "Step", lambda: self._go(1), icon="step", tip="Take one iteration.")
        tip = "End the run here, and keep its estimate."
        yield button("stop", "Stop", session.stop, icon="stop", tip=tip, disabled=not job)
        state, words, detail, done = self._status()
        yield Control("progress", "progress", state=state, text=words, detail=detail, value=done)
        yield Control(
            "menu",
            "lessons",
            lambda index: session.open_lesson(pick(self._lessons, index)),
            self._open_own,
            text="Lessons",
            options=[(n, f"{n + 1}. {lesson.title}") for n, lesson in enumerate(self._lessons)],
            own="Open a lesson file…",
            accept=".toml",
        )

    def refresh(self) -> None:
        self.form.draw(self.controls())  # the status line says what the problem is

    def _go(self, steps: float) -> None:
        session = self.session
        if session.job and session.job.setup == session.setup and not session.job.stopping:
            session.proceed(steps)
        else:
            session.run(steps)

    def _open_own(self, files: list[File]) -> None:
        self.session.open_lesson(lessons.parse(files[0][1]))

    def _status(self) -> tuple[str, str, str, float]:
        session, shown = self.session, self.session.shown
        if session.problem:
            return "failed", str(session.problem), "", 0
        if session.loading:
            own = session.setup.scene == "file"
            return "loading", "Reading the recording…" if own else "Simulating the room…", "", 0
        if session.job:
            return _progress(session.job)
        if not session.take:
            return "empty", "Upload a recording with two or more microphones.", "", 0
        if not shown:
            count = session.setup.sources
            deed = f"separate {count} sources" if count else "count and separate the talkers"
            return "ready", f"Press Run to {deed}.", "", 0
        if shown.setup != session.setup:
            return "ready", "The settings have changed. Press Run to try them.", "", 0
        last, scores = shown.result.steps[-1], shown.result.scores
        score = f"mean SDR {show(scores.sdr)} dB" if scores else ""
        if shown.result.finished:
            return "finished", f"Finished {shown.title}. Pick a source, and press play.", score, 1
        return "stopped", f"Stopped in {last.stage}", score, (last.index + 1) / last.total


def _progress(job: Separation) -> tuple[str, str, str, float]:
    last = job.steps[-1] if job.steps else None
    done = (last.index + 1) / last.total if last else 0
    if COMPILING.is_set():
        return "compiling", "Compiling the kernels. This happens once per installation…", "", 0
    if job.stopping:
        return "stopping", "Stopped. Making its audio…", "", done
    if job.runnable and (ahead := QUEUE.ahead_of(job)):
        return "queued", f"Waiting for the server: place {ahead} in the queue", "", done
    if not last:
        return ("paused", "Paused", "", 0) if job.paused else ("starting", "Starting…", "", 0)
    count = f"{last.index + 1} / {last.total}"
    if job.paused:
        return "paused", f"Paused in {last.stage}, iteration {last.iteration}", count, done
    recent = job.steps[-20:]
    pace = (last.seconds - recent[0].seconds) / len(recent)
    left = math.ceil(pace * (last.total - last.index))
    return "running", last.stage, f"{count} · about {left} s left", done
