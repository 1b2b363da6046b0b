"""The tuner: its budget, its trials as they come, and what the best one gains on other scenes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from unweave.charts import Chart
from unweave.sweeps.rows import measures
from unweave.tuning import Goal, Trial, Tuning
from unweave.tuning.records import USUAL_TRIALS
from unweave.wording import counted

from ..components.fields import for_field, number
from ..components.form import Control, button, markup, select, text
from ..jobs.search import MAX_TRIALS, Search
from ..palette import Look
from .batch import BatchTab


class TuneTab(BatchTab):
    title = "Tune"
    noun = "study"
    usual_scenes = 9

    def controls(self) -> Iterator[Control]:
        goal, tip = self._goal, "How many recipes to try. With more, a finished study goes on."
        change = partial(self._change, "trials")
        yield number(
            "trials", change, goal.trials, "Trials", 1, MAX_TRIALS, True, tip=tip, style="short"
        )
        for name in ("minutes", "max_run_seconds"):
            yield for_field([goal], name, partial(self._change, name), style="short")
        options = [(name, measure.title) for name, measure in measures().items() if name != "sdri"]
        change, tip = partial(self._change, "measure"), "The score to raise."
        yield select("measure", change, options, goal.measure, label="For", tip=tip)
        yield from self.scene_controls()
        yield from self.transport("Tune", self._start, self._stop)
        if not self.job:
            about = (
                "The tuner searches the lags, schedule, step size μ, widths and STFT of the method "
                "in the sidebar. It holds a third of the scenes back, and reports the gain on "
                "those."
            )
            yield text("about study", about, "empty line")
            return
        tuning: Tuning = self.job.tuning
        yield text("break", "", "line break")
        if tuning.conclusion:
            yield text("conclusion", tuning.conclusion, "grow verdict", lead=f"{self.job.title}.")
        else:
            yield self.status(*self._progress(tuning))
        tip = "Put the best trial's settings in the sidebar, and run it on the first scene."
        look: dict[str, Any] = {"tip": tip, "style": "primary" * bool(tuning.conclusion)}
        use = partial(self._load, tuning.best)
        yield button("winner", "Use the best", use, disabled=not tuning.best, **look)

    def more_controls(self) -> Iterator[Control]:
        if not (self.job and (tuning := self.job.tuning).trials):
            return
        about = (
            "Grey trials were dropped early, and the diamond is the baseline. Click one to hear it."
        )
        yield text("about trials", about, "hint line")
        if tuning.best:
            yield markup("changes", tuning.changes.html(), "table")
        if tuning.best and tuning.summary:
            yield markup("summary table", tuning.summary.table.html(), "table top")
        yield text("break", "", "line break")
        yield from self.table_buttons("trials", lambda: tuning.table, "Trials")
        file = partial(self.page.download, "best.json", lambda: tuning.recipe.to_json().encode())
        yield button("recipe file", "Best (JSON)", file, "down", tip="For --recipe.")
        yield from self.for_paper(tuning.files, tuning.methods)

    def skipped_by_job(self) -> list[str]:
        return self.job.tuning.skipped if self.job else []

    def draw(self) -> None:
        self.paint(_charts, self.job and self.job.tuning.trials and self.job.tuning)

    def on_tap(self, index: int, x: float, y: float) -> None:
        if index > 1 or not self.job:
            return
        trials, points = self.job.tuning.points
        across = np.log(points[1]) - np.log(max(x, 1e-9)) if index else points[0] - x
        up = points[2] - y
        distances = np.hypot(across / (np.ptp(across) or 1), 0.6 * up / (np.ptp(up) or 1))
        self._load(trials[distances.argmin()])

    @property
    def _goal(self) -> Goal:
        goal: Goal = self.chosen("goal", Goal(trials=USUAL_TRIALS))
        return goal

    def _change(self, name: str, value: Any) -> None:
        self.choose("goal", self._goal.replace(**{name: value}))

    def _start(self) -> None:
        goal, earlier = self._goal, self.job
        self.start(lambda draft, scenes: Search(draft, goal, scenes, earlier))

    def _stop(self) -> None:
        """With trials to choose from, it first checks the best. A second press leaves that out."""
        study = self.job.study
        study.stop() if study.trials and not study.stopping else self.job.cancel()

    def _load(self, trial: Trial | None) -> None:
        self.load(self.job.draft_for(trial), f"trial {trial.number}" if trial else "baseline")

    def _progress(self, tuning: Tuning) -> Iterator[str]:
        study, done = tuning.study, len(tuning.trials)
        if self.job.outcome:
            yield f"Stopped after {counted(done, 'trial')}. Press Tune to go on." * (
                not self.job.error
            )
        elif not study.tuning:
            yield f"Running the baseline on {counted(len(study.scenes), 'scene')}."
        elif study.stopping or done >= (study.budget or MAX_TRIALS):
            yield f"Checking the best of {counted(done, 'trial')} on the held-out scenes."
        else:
            scenes = counted(len(study.tuning), "scene")
            yield f"{done} of {study.budget} trials done, on {scenes}."
            yield f"{len(study.held_out)} more are held back."


def _charts(_: Look, tuning: Tuning) -> list[Chart]:
    return tuning.charts
