"""A study's answer so far, and what it tried on the way."""

from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import literature, paper
from ..charts import GREY, SOURCES, Axis, Chart, Intervals, Line, Mark, Points
from ..io.tables import Column, Table
from ..metrics import digits, mean
from ..pipeline.recipe import Recipe
from ..settings import plain, value_of
from ..sweeps import Summary
from ..sweeps.comparison import Difference, Entry
from ..sweeps.rows import check_measure
from ..wording import counted, words
from .records import Trial
from .sampling import importances
from .study import Study

if TYPE_CHECKING:
    import pandas as pd

_MATTERING = 8  # settings in a plot


class Tuning:
    """What `tune` returns. Print it. It shows the study as that was when it was made."""

    def __init__(self, study: Study) -> None:
        self.study, check = study, study.check
        self.best = study.best  # the `Trial`; None if none beat the baseline
        self.trials = study.trials[:] if study.tuning else []
        self.skipped = study.scenes.skipped[:]
        self.summary: Summary | None = check.summary(study.goal.measure) if check else None
        self._measure = check_measure(study.goal.measure)
        self._unit = f" ({self._measure.unit})" * bool(self._measure.unit)

    @property
    def recipe(self) -> Recipe:
        """The best on the tuning scenes. The held-out scenes have no part in choosing it."""
        return self.study.recipe(self.best) if self.best else self.study.space.recipe

    @property
    def gain(self) -> float:
        """Of `recipe` over the baseline, on the held-out scenes alone. NaN if it failed there."""
        return self._difference.mean

    @property
    def interval(self) -> tuple[float, float]:
        """The paired 95% interval of `gain`."""
        return self._difference.low, self._difference.high

    @property
    def held_out(self) -> list[str]:
        return [cell.scene_name for cell in self.study.held_out]

    @cached_property
    def importances(self) -> dict[str, float]:
        """Each setting's share in what made trials good, by its title. It is a rough guide."""
        return importances(self.study.space, self._scored)

    @property
    def changes(self) -> Table:
        """The settings in which `recipe` departs from the baseline."""
        space, recipe, rows = self.study.space, self.recipe, []
        for each in space.dimensions:
            old, new = (
                words(_value(r, each.settings[0]), each.field) for r in (space.recipe, recipe)
            )
            rows += [[each.title, old, new]] * (old != new)
        return Table([Column("Setting"), Column("Baseline"), Column("Tuned")], rows)

    @property
    def table(self) -> Table:
        """Every trial, with its gain on the tuning scenes: an estimate if it was dropped."""
        dimensions, number = self.study.space.dimensions, f"+.{digits(self._measure.unit) + 1}f"
        figures = (
            Column(f"Gain{self._unit}", number),
            Column("Time (s)", ".2f"),
            Column("Scenes", "d"),
        )
        rows = [
            [
                *(trial.number, trial.state, trial.gain),
                *(mean(trial.seconds), len(trial.scores)),
                *(plain(trial.settings.get(each.settings[0], "")) for each in dimensions),
                trial.error,
            ]
            for trial in self.trials
        ]
        settings = (Column(each.title) for each in dimensions)
        return Table(
            [Column("Trial", "d"), Column("State"), *figures, *settings, Column("Error")], rows
        )

    @property
    def frame(self) -> "pd.DataFrame":
        """`table` for pandas."""
        import pandas as pd  # slow to import

        return pd.DataFrame(self.table.rows, columns=self.table.headings)

    @property
    def conclusion(self) -> str:
        """The answer in a few sentences, once the study has ended."""
        study, summary, tuned = self.study, self.summary, self._tuned
        trials, cap = counted(len(self.trials), "trial"), study.goal.max_run_seconds
        if not summary:
            return ""
        if not self.best:
            if study.baseline_is_slow:
                return (
                    f"Neither the baseline nor any of {trials} keeps to the cap of {cap:g} s. "
                    "Raise it."
                )
            errors = [trial.error for trial in self.trials if trial.state == "failed"]
            why = f" All failed: {errors[0]}" if errors and len(errors) == len(self.trials) else ""
            return f"None of {trials} beat the baseline on the tuning scenes, so it stays.{why}"
        found = f"The best of {trials} is number {self.best.number}."
        if not (tuned and tuned.difference):
            error = next((row.error for row in summary.rows if row.error), "")
            return f"{found} It fails on the held-out scenes, so keep the baseline. {error}"
        verdict = {
            "better": "That gain is more than chance.",
            "worse": "That loss is more than chance"
            + ", which the cap costs." * study.baseline_is_slow,
            "same": "That is no difference.",
        }.get(tuned.verdict, "That is inconclusive: it may be chance, and more scenes would tell.")
        verdict += "" if verdict.endswith(".") else ": keep the baseline."
        scenes = counted(len(tuned.scores), "held-out scene")
        amount = summary.amount(tuned.difference)
        return (
            f"{found} On {scenes}, its {self._measure.title} differs from the baseline's by "
            f"{amount}. {verdict}"
        )

    @cached_property
    def points(self) -> tuple[list[Trial | None], np.ndarray]:
        """The baseline (None) and the trials that have a gain; their numbers, times and gains."""
        study, scored = self.study, self._scored
        figures = [
            (0, mean(study.baseline("seconds")), 0),
            *((t.number, mean(t.seconds), t.gain) for t in scored),
        ]
        return [None, *scored], np.array(figures, float).T

    @property
    def charts(self) -> list[Chart]:
        """The trials in turn, quality against time, and which settings mattered."""
        (_, *scored), (numbers, seconds, gains) = self.points[0], self.points[1][:, 1:]
        complete = np.array([trial and trial.state == "complete" for trial in scored], bool)
        best = np.array([trial is self.best for trial in scored], bool)

        def marks(x: np.ndarray, baseline: Any) -> list[Mark]:
            return [
                Points("Dropped early", x[~complete], gains[~complete], GREY, 6, 0.7),
                Points("Complete", x[complete], gains[complete], SOURCES[0], 8),
                Points("Best", x[best], gains[best], SOURCES[1], 13),
                Points("Baseline", [baseline], [0], size=12, marker="diamond"),
            ]

        so_far = np.maximum.accumulate([0, *np.where(complete, gains, 0)])
        climb = Line(
            "Best so far", np.repeat([0, *numbers], 2)[1:], so_far.repeat(2)[:-1], SOURCES[1]
        )
        y = Axis(f"Gain while tuning{self._unit}")
        time = Axis("Time of a run (s)", log=True)
        shares = list(self.importances.items())[:_MATTERING][::-1]
        places, values = np.arange(len(shares)), [share for _, share in shares]
        names = Axis(
            "",
            (-0.6, max(len(shares), 1) - 0.4),
            {n: t[:28] for n, (t, _) in enumerate(shares)} or {0: ""},
        )
        bars = Intervals("Importance", 0 * places, values, places, SOURCES[0], 9)
        return [
            Chart("Trials", Axis("Trial"), y, [climb, *marks(numbers, 0)]),
            Chart(
                "Quality against time",
                time,
                y,
                marks(seconds, self.points[1][1, 0]),
            ),
            Chart("What mattered", Axis("Share", (0, 1.1 * max(values, default=1))), names, [bars]),
        ]

    @property
    def methods(self) -> str:
        """A short account of the study, with Unweave's version and the references."""
        text, study = paper.Paragraph(), self.study
        sampler = {"tpe": "a tree-structured Parzen estimator", "random": "random search"}
        cap = study.goal.max_run_seconds
        text.say(
            f"A recipe was tuned for mean {self._measure.title} on "
            f"{counted(len(study.tuning), 'scene')} "
            f"in {counted(len(self.trials), 'trial')} of Optuna{text.cite(literature.OPTUNA)}, by "
            f"{sampler[study.goal.sampler]} with early stopping of poor trials"
            f"{f' and at most {cap:g} s for a run' if cap else ''}. The comparison is on other "
            "scenes."
        )
        if self.summary:
            self.summary.tell(text)
        return str(text)

    def files(self) -> dict[str, str]:
        """For a paper, by their names: the tables, the plots and the methods paragraph."""
        tables = {"trials": self.table, "changes": self.changes}
        tables |= {"summary": self.summary.table} if self.summary else {}
        return paper.files(tables, self.charts, self.methods)

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self._tables), self.conclusion])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._tables) + f"<p>{escape(self.conclusion)}</p>"

    @property
    def _tables(self) -> list[Table]:
        return [self.changes, self.summary.table] if self.summary and self.best else []

    @property
    def _scored(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.gain is not None]

    @property
    def _tuned(self) -> Entry | None:
        return self.summary.overall.entries[-1] if self.summary and self.best else None

    @property
    def _difference(self) -> Difference:
        if not self.best:
            return Difference(0.0, 0.0, 0.0)
        return (self._tuned and self._tuned.difference) or Difference(np.nan)


def _value(recipe: Recipe, name: str) -> Any:
    return recipe.lags if name == "lags" else dict(recipe).get(name, value_of(recipe, name))
