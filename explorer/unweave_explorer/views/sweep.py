"""Settings over a grid: plots that fill in, a summary, and its winner."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from unweave.errors import InputError
from unweave.sweeps import Cell, Summary, figures, rows_csv, sweepable
from unweave.sweeps.rows import measures
from unweave.wording import label

from ..components.form import Control, button, markup, select, text
from ..components.widgets import Entry
from ..jobs.sweep import Sweep, parse_recipes, parse_values
from ..page import Page
from .batch import BatchTab
from .sweep_plot import charts

_SUGGESTED = {
    **{"recipe": "fca, em-em, em-mu", "seed": "0, 1, 2", "lags": "2; 2,4; 2,4,6"},
    **{"mu": "0.01, 0.1, 1, 10, 100", "start": "sawada, found, random"},
    **{"widths": "none; 800; 800,130", "update": "em, mu, tied-mu", "iterations": "5, 10, 20, 40"},
    **{"share": "1, 4, 16", "window_ms": "128, 192, 256", "beta": "0.0001, 0.001, 0.01"},
    **{"rt60": "0.2, 0.3, 0.45", "microphones": "2, 3, 4", "spacing": "0.02, 0.04, 0.1"},
    **{"snr_db": "10, 20, 40", "diffuse": "false, true", "turns": "false, true"},
}
_VALUES = (
    "The values, with commas between them; sets of lags or widths take semicolons. Whole recipes "
    "are presets, numbers of runs such as #2, or the word sidebar."
)


class SweepTab(BatchTab):
    title = "Sweep"
    noun = "sweep"
    usual_scenes = 4

    def __init__(self, page: Page) -> None:
        self._summarise = lru_cache(maxsize=1)(_summarise)
        super().__init__(page)

    def controls(self) -> Iterator[Control]:
        yield from self._axis_controls()
        yield from self.scene_controls()
        yield from self.transport("Start the sweep", self._start, lambda: self.job.cancel())
        if not (summary := self._summary):
            about = (
                "A sweep runs the method in the sidebar with each value on each scene, and says "
                "which value wins and whether that is more than chance."
            )
            yield text("about sweep", about, "empty line")
            return
        yield text("break", "", "line break")
        yield self.status(*self._progress())
        yield select(
            "figure", partial(self.choose, "figure"), figures().items(), self._figure, label="Show"
        )
        yield text("second break", "", "line break")
        yield text("conclusion", summary.conclusion, "grow verdict", lead="So far:" * self.going)
        best, winner = summary.overall.ranked[:1], summary.overall.winner
        yield button(
            "winner",
            "Use the winner" if winner else "Use the highest mean",
            lambda: self._load(summary.cell(winner or best[0])),
            style="primary" * bool(winner),
            tip="Put its settings in the sidebar, and run it on the first scene.",
            disabled=not best,
        )

    def more_controls(self) -> Iterator[Control]:
        if not ((summary := self._summary) and summary.rows):
            return
        yield markup("summary table", summary.table.html(), "table line")
        entries, base = summary.overall.entries, summary.overall.baseline
        options = [(tuple(entry.settings.items()), summary.name(entry)) for entry in entries]
        tip, value = (
            "What the others are compared with.",
            tuple((base or entries[0]).settings.items()),
        )
        choose = lambda chosen: self.choose("baseline", (self.job, chosen))  # noqa: E731
        yield select("baseline", choose, options, value, label="Baseline", tip=tip, style="medium")
        stem = "sweep" + "_unfinished" * (len(summary.rows) < len(self.job.cells))
        yield from self.table_buttons(f"{stem}_summary", lambda: summary.table)
        rows = partial(self.page.download, f"{stem}.csv", lambda: rows_csv(summary.rows).encode())
        yield button("table", "Every run (CSV)", rows, "down")
        if recipe := summary.winner:
            file = partial(self.page.download, "winner.json", recipe.to_json().encode)
            yield button("recipe file", "Winner (JSON)", file, "down", tip="For --recipe.")
        yield from self.for_paper(summary.files, summary.methods)

    def draw(self) -> None:
        self.paint(charts, self.job, self._summary, self._figure)

    def on_tap(self, index: int, x: float, y: float) -> None:
        sweep, summary = self.job, self._summary
        if not summary:
            return
        if index == 0 and len(sweep.grid) <= 2:
            shape = [len(values) for values in sweep.grid.values()]
            place = (round(x), round(y))[: len(shape)]
            self._load(sweep.cells[np.ravel_multi_index(place, shape, mode="clip")])
        elif entries := summary.plotted:
            self._load(summary.cell(entries[min(max(round(y), 0), len(entries) - 1)]))

    def _load(self, cell: Cell | None) -> None:
        if cell:
            self.load(self.job.draft_of(cell), label(cell.settings))

    @property
    def _summary(self) -> Summary | None:
        if not (sweep := self.job):
            return None
        owner, baseline = self.chosen("baseline", (None, ()))
        measure = self._figure if self._figure in measures() else "sdr"
        return self._summarise(sweep, sweep.done, measure, baseline * (owner is sweep))

    @property
    def _figure(self) -> str:
        rows = list(self.job.finished.values()) if self.job else []
        unscored = all(row.sdr is None for row in rows) and not all(row.error for row in rows)
        return str(self.chosen("figure") or ("log_likelihood" if unscored else "sdr"))

    def _titles(self) -> dict[str, str]:
        is_room = self.work.draft.setup.scene != "file" and self.chosen("set", "varied") == "varied"
        return sweepable(self.work.recipe, is_room)

    def _axes(self) -> list[tuple[str, str]]:
        """Each setting's name and its values as typed. One that is gone is left out."""
        titles = self._titles()
        first = next(name for name in ("lags", "mu", "seed") if name in titles)
        chosen = [axis for axis in self.chosen("axes", ()) if axis[0] in titles]
        return chosen or [(first, _SUGGESTED[first])]

    def _axis_controls(self) -> Iterator[Control]:
        titles = list(self._titles().items())
        for index, (name, typed) in enumerate([*self._axes(), ("", "")]):
            options = [("", "nothing else")] * bool(index) + titles
            choose, look = (
                partial(self._set_axis, index),
                {"tip": "A setting to vary.", "style": "medium"},
            )
            yield select(
                f"and {index}" if index else "Vary",
                choose,
                options,
                name,
                label="and" if index else "Vary",
                **look,
            )
            if name:
                spec: dict[str, Any] = {"label": "over", "tip": _VALUES, "style": "medium"}
                yield Control(Entry, f"values {index}", partial(choose, name), value=typed, **spec)

    def _set_axis(self, index: int, name: str, typed: str | None = None) -> None:
        axes = self._axes()
        typed = _SUGGESTED.get(name.rpartition(".")[2], "") if typed is None else typed
        axes[index : index + 1] = [(name, typed)] * bool(name)
        self.choose("axes", axes)

    def _start(self) -> None:
        work, axes = self.work, self._axes()
        grid = {
            name: parse_recipes(typed, work.draft.setup.method, work.history.records)
            if name == "recipe"
            else parse_values(work.recipe, name, typed)
            for name, typed in axes
        }
        if len(grid) < len(axes):
            raise InputError("A setting is varied twice. Put all its values in one field.")
        self.choose("axes", axes)
        self.choose("figure", None)
        self.start(lambda draft, scenes: Sweep(draft, grid, scenes))

    def _progress(self) -> Iterator[str]:
        sweep = self.job
        done, ended = sweep.done, sweep.outcome in ("cancelled", "failed")
        yield f"{'Stopped with ' * ended}{done} of {len(sweep.cells)} runs done."
        if (scenes := len(sweep.table(self._figure, done))) < sweep.scenes:
            yield f"The plot compares them on {scenes} of the {sweep.scenes} scenes."
        if errors := [row.error for row in sweep.rows(done) if row.error]:
            yield f"{len(errors)} failed: {errors[0]}"
        yield "Click a point or a cell to load its run on the first scene."


def _summarise(
    sweep: Sweep, done: int, measure: str, baseline: tuple[tuple[str, Any], ...]
) -> Summary:
    return sweep.rows(done).summary(measure, dict(baseline))
