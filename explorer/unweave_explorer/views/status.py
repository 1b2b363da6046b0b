"""What is going on, and which run is on display, in a few words."""

import math
from typing import NamedTuple

from unweave.metrics import show

from ..jobs.queue import QUEUE
from ..jobs.separation import COMPILING, Separation
from ..state.workspace import Workspace


class Status(NamedTuple):
    state: str
    words: str
    detail: str = ""
    done: float = 0.0


def status(work: Workspace) -> Status:
    draft, job, shown = work.draft, work.runner.job, work.shown
    if queue := work.editor.queue:
        deed = "Reading the audio" if draft.setup.scene == "file" else "Simulating the room"
        if not queue[0].change:
            deed = "Reading the files" if queue[0].reading else "Receiving the files"
        return Status("loading", deed + ", and then running" * any(e.is_run for e in queue) + "…")
    if job and not (job.paused and work.outdated):
        progress = _progress(job)
        return progress._replace(
            words=progress.words + ", with the earlier settings" * work.outdated
        )
    if (work.editor.failure or draft.obstacle) and (work.outdated or not shown):
        return Status("blocked", "These settings cannot run. The sidebar says why.")
    if not draft.take:
        return Status("empty", "Upload a recording with two or more microphones.")
    if not shown or not shown.result:
        count = draft.setup.sources
        deed = (
            f"separate {count} source{'s' * (count > 1)}"
            if count
            else "count and separate the talkers"
        )
        return Status("ready", f"Press Run to {deed}.")
    if work.outdated:
        return Status("outdated", f"The settings have changed since {shown.title}. Press Run.")
    last, scores = shown.result.steps[-1], shown.result.scores
    score = f"mean SDR {show(scores.sdr)} dB" if scores else ""
    if shown.result.finished:
        return Status("finished", f"Finished {shown.title}. Press play.", score, 1)
    words = f"Stopped #{shown.number} in {last.stage}, iteration {last.iteration}"
    return Status("stopped", words, score, (last.index + 1) / last.total)


def _progress(job: Separation) -> Status:
    state, last = job.state, job.steps[-1] if job.steps else None
    done = (last.index + 1) / last.total if last else 0
    if COMPILING.is_set():
        return Status("compiling", "Compiling the kernels, which later runs reuse…")
    if state in ("stopping", "pausing"):
        return Status(state, f"{state.capitalize()}, and making its audio…", done=done)
    if job.runnable and (ahead := QUEUE.ahead_of(job)):
        return Status("queued", f"Waiting for the server: place {ahead} in the queue", done=done)
    if not last:
        return Status("paused", "Paused") if job.paused else Status("starting", "Starting…")
    count = f"{last.index + 1} / {last.total}"
    if job.paused:
        return Status("paused", f"Paused in {last.stage}, iteration {last.iteration}", count, done)
    recent = job.steps[-20:]
    left = math.ceil((last.seconds - recent[0].seconds) / len(recent) * (last.total - last.index))
    return Status("running", last.stage, f"{count} · about {left} s left", done)
