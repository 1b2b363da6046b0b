"""One or two settings over a grid: a curve or a heat map that fills in."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from unweave.errors import InputError
from unweave.sweeps import figures, rows_csv, sweepable

from ..components.fields import number, plain_words
from ..components.form import Control, button, select, text
from ..components.widgets import Entry
from ..jobs.queue import QUEUE
from ..jobs.separation import COMPILING
from ..jobs.sweep import MAX_SCENES, Sweep, parse_values
from ..sharing.differences import words
from ..state.takes import Draft
from .base import Tab
from .sweep_plot import picture

_SUGGESTED = {
    **{"recipe": "fca, em-em, em-mu", "seed": "0, 1, 2", "lags": "2; 2,4; 2,4,6"},
    **{"mu": "0.01, 0.1, 1, 10, 100", "start": "sawada, found, random"},
    **{"widths": "none; 800; 800,130", "update": "em, mu, tied-mu", "iterations": "5, 10, 20, 40"},
    **{"share": "1, 4, 16", "window_ms": "64, 128, 256", "beta": "0.0001, 0.001, 0.01"},
    **{"rt60": "0.2, 0.3, 0.45", "microphones": "2, 3, 4", "spacing": "0.02, 0.04, 0.1"},
    "snr_db": "10, 20, 40",
}
_VALUES = "The values, with commas between them; sets of lags or widths take semicolons."


class SweepTab(Tab):
    title = "Sweep"

    def controls(self) -> Iterator[Control]:
        sweep, take, titles = self.work.sweep, self.work.draft.take, self._titles()
        for index, (name, typed) in enumerate(self._axes()):
            options = [("", "nothing else")] * index + list(titles.items())
            label, choose = ("Vary", "and")[index], partial(self._set_axis, index)
            tip = "The setting to vary."
            yield select(label, choose, options, name, label=label, tip=tip, style="medium")
            look: dict[str, Any] = {
                "label": ("over", "over these")[index],
                "tip": _VALUES,
                "style": "medium",
            }
            yield Control(
                Entry,
                f"values {index}",
                partial(choose, name),
                value=typed,
                visible=bool(name),
                **look,
            )
        yield number(
            "scenes",
            partial(self.choose, "scenes"),
            self.chosen("scenes", 1),
            "Scenes",
            *(1, MAX_SCENES, True),
            tip="Average over this many scenes: the same room, with other speech.",
            style="short",
            visible=bool(take and take.scene.room),
        )
        going = bool(sweep and not sweep.outcome)
        yield button(
            "grid", "Start the sweep", self._start, "play", style="primary", disabled=going
        )
        yield button(
            "halt",
            "Stop the sweep",
            self._stop,
            "stop",
            style="bare",
            tip="Stop the sweep",
            disabled=not going,
        )
        if not sweep:
            about = (
                "A sweep runs the method in the sidebar once for each value, and plots the scores."
            )
            yield text("about sweep", about, "empty line")
            return
        yield text("break", "", "line break")
        yield text("about sweep", plain_words(self._status(sweep)), "hint grow")
        options = [each for each in figures().items() if each[0] != "seconds"]  # stages are reused
        yield select("figure", partial(self.choose, "figure"), options, self._figure, label="Show")
        name = "sweep" + "_unfinished" * (len(sweep.rows) < len(sweep.cells)) + ".csv"
        download = partial(self.page.download, name, lambda: rows_csv(sweep.rows).encode())
        yield button("table", "Table (CSV)", download, "down", disabled=not sweep.rows)

    def draw(self) -> None:
        sweep = self.work.sweep
        self.paint(picture, sweep, sweep and len(sweep.rows), self._figure)

    def tick(self, report: bool) -> None:
        if report and self.work.sweep in QUEUE:
            self.refresh()

    def on_tap(self, x: float, y: float) -> None:
        if not (sweep := self.work.sweep):
            return
        shape = [len(values) for values in sweep.grid.values()]
        place = (round(x), round(y))[: len(shape)]
        cell = sweep.cells[np.ravel_multi_index(place, shape, mode="clip")]
        self.edit(Draft.like, sweep.draft_of(cell))
        self.work.run(name=", ".join(f"{k} {words(v)}" for k, v in cell.settings.items()))

    @property
    def _figure(self) -> str:
        sweep = self.work.sweep
        unscored = sweep and sweep.draft.ready.scene.references is None
        return str(self.chosen("figure") or ("log_likelihood" if unscored else "sdr"))

    def _titles(self) -> dict[str, str]:
        take = self.work.draft.take
        return sweepable(self.work.recipe, bool(take and take.scene.room))

    def _axes(self) -> list[tuple[str, str]]:
        """Each setting's name and its values as typed. One that is gone gives way to a default."""
        titles = self._titles()
        first = next(name for name in ("lags", "mu", "seed") if name in titles)
        defaults = ((first, _SUGGESTED[first]), ("", ""))
        chosen = zip(self.chosen("axes", defaults), defaults, strict=True)
        return [axis if axis[0] in titles else default for axis, default in chosen]

    def _set_axis(self, index: int, name: str, typed: str | None = None) -> None:
        axes = self._axes()
        axes[index] = (
            name,
            _SUGGESTED.get(name.rpartition(".")[2], "") if typed is None else typed,
        )
        self.choose("axes", axes)

    def _start(self) -> None:
        work, axes = self.work, [axis for axis in self._axes() if axis[0]]
        grid = {name: parse_values(work.recipe, name, typed) for name, typed in axes}
        if len(grid) < len(axes):
            raise InputError("Both settings are the same. Choose two different ones.")

        def plan(draft: Draft) -> None:
            make = partial(Sweep, draft, grid, self.chosen("scenes", 1))
            self.page.errands.start("sweep", make, work.start_sweep, "grid")

        if not self.page.just_refused:
            self.choose("axes", self._axes())
            self.choose("figure", None)
            work.afterwards(plan)

    def _stop(self) -> None:
        if self.work.sweep:
            self.work.sweep.cancel()

    def _status(self, sweep: Sweep) -> str:
        rows, ahead, scene = list(sweep.rows), QUEUE.ahead_of(sweep), sweep.draft.ready.scene
        errors = [row.error for row in rows if row.error] + [str(sweep.error)] * bool(sweep.error)
        ended = "Stopped with " * (sweep.outcome in ("cancelled", "failed"))
        parts = [
            f"{sweep.draft.setup.title} on {scene.name}:",
            f"{ended}{len(rows)} of {len(sweep.cells)} runs done.",
        ]
        if sweep.draft.run_key != self.work.draft.run_key:
            parts.append("The sidebar has changed since.")
        if (scenes := len(sweep.table(self._figure, len(rows)))) < sweep.scenes:
            parts.append(f"The plot compares them on {scenes} of the {sweep.scenes} scenes.")
        if COMPILING.is_set():
            parts.append("Compiling the kernels.")
        if ahead and not sweep.outcome:
            parts.append(f"Place {ahead} in the queue.")
        if rows and scene.references is None:
            parts.append("Scores need references.")
        if errors:
            parts.append(f"{len(errors)} failed: {errors[0]}")
        return " ".join([*parts, "Click a point or a cell to load its run on the first scene."])
