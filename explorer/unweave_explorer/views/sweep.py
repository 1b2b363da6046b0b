"""One or two settings over a grid: a curve or a heat map that fills in."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np

from unweave.errors import InputError, check_whole_number
from unweave.metrics import mean
from unweave.sweeps import Cell, figures, rows_csv, sweepable

from .. import palette
from ..components.controls import Control, button, text
from ..differences import words
from ..sweeping import MAX_SCENES, Sweep, parse_values
from ..worker import COMPILING, QUEUE
from .base import Tab
from .pictures import styled

_SUGGESTED = {
    "recipe": "fca, em-em, em-mu",
    "seed": "0, 1, 2",
    "lags": "2; 2,4; 2,4,6",
    "mu": "0.01, 0.1, 1, 10, 100",
    "start": "sawada, found, random",
    "widths": "none; 800; 800,130",
    "update": "em, mu, tied-mu",
    "iterations": "5, 10, 20, 40",
    "share": "1, 4, 16",
    "window_ms": "64, 128, 256",
    "beta": "0.0001, 0.001, 0.01",
    "rt60": "0.2, 0.3, 0.45",
    "microphones": "2, 3, 4",
    "spacing": "0.02, 0.04, 0.1",
    "snr_db": "10, 20, 40",
}


class SweepTab(Tab):
    title = "Sweep"
    watches = ("setup", "take", "sweep", "reported")
    height = 170
    _axes = (("", ""), ("", ""))  # each setting's name, and its values as typed
    _scenes = 1
    _figure = "sdr"

    def controls(self) -> Iterator[Control]:
        session, sweep = self.session, self.session.sweep
        for index, (name, typed) in enumerate(self._chosen()):
            options = [("", "nothing else")] * index + list(self._titles().items())
            label, choose = ("Vary", "and")[index], partial(self._set_axis, index)
            yield Control("select", label, choose, label=label, options=options, value=name)
            if name:
                tip = (
                    "The values, with commas between them; sets of lags or widths take semicolons."
                )
                act, label = partial(choose, name), ("over", "over ")[index]
                yield Control("entry", f"values {index}", act, label=label, value=typed, tip=tip)
        if session.take and session.take.scene.room:
            tip = "Average over this many scenes: the same room, with other speech."
            yield Control(
                "number",
                "scenes",
                self._set_scenes,
                label="Scenes",
                value=self._scenes,
                tip=tip,
                step=1,
            )
        if sweep and not sweep.over:
            yield button("grid", "Stop the sweep", self._stop, icon="stop")
        else:
            yield button("grid", "Start the sweep", self._start, icon="play", style="primary")
        yield Control("break", "break")
        if not sweep:
            about = (
                "A sweep runs the method in the sidebar once for each value, and plots the scores."
            )
            yield text("about", about, "empty")
            return
        yield text("about", _status(sweep))
        choose = partial(self.remember, "_figure")
        options = [each for each in figures().items() if each[0] != "seconds"]  # stages are reused
        yield Control("select", "figure", choose, label="Show", options=options, value=self._figure)
        yield button("csv", "Table (CSV)", self._download, icon="down", disabled=not sweep.rows)

    def draw(self) -> None:
        if sweep := self.session.sweep:
            self.paint(_picture, sweep, len(sweep.rows), self._figure, tuple(self._labels))

    def on_tap(self, x: float, y: float) -> None:
        session, sweep = self.session, self.session.sweep
        shape = [len(values) for values in sweep.grid.values()]
        place = (round(x), round(y))[: len(shape)]
        cell = sweep.cells[np.ravel_multi_index(place, shape, mode="clip")]
        session.errand("cell", partial(sweep.open, cell), partial(self._repeat, cell), "grid")

    def _repeat(self, cell: Cell, opened: Any) -> None:
        self.session.adopt(*opened)
        self.session.run(name=", ".join(f"{k} {words(v)}" for k, v in cell.settings.items()))

    def _titles(self) -> dict[str, str]:
        take = self.session.take
        return sweepable(self.session.recipe, bool(take and take.scene.room))

    def _chosen(self) -> list[tuple[str, str]]:
        """The axes; but one that the method no longer has gives way to its default."""
        titles = self._titles()
        first = next(name for name in ("lags", "mu", "seed") if name in titles)
        defaults = ((first, _SUGGESTED[first]), ("", ""))
        return [a if a[0] in titles else d for a, d in zip(self._axes, defaults, strict=True)]

    def _set_axis(self, index: int, name: str, typed: object = None) -> None:
        axes = self._chosen()
        suggested = _SUGGESTED.get(name.rpartition(".")[2], "")
        axes[index] = (name, suggested if typed is None else str(typed))
        self.remember("_axes", axes)

    def _set_scenes(self, count: object) -> None:
        checked = check_whole_number(count, 1, MAX_SCENES, "The number of scenes", "scenes")
        self.remember("_scenes", checked)

    def _start(self) -> None:
        session, axes = self.session, [axis for axis in self._chosen() if axis[0]]
        if not session.take or session.loading:
            raise InputError("There is no scene yet. Wait for it, or upload a recording.")
        grid = {name: parse_values(session.recipe, name, typed) for name, typed in axes}
        if len(grid) < len(axes):
            raise InputError("Both settings are the same. Choose two different ones.")
        plan = partial(Sweep, session.setup, session.take, grid, self._scenes)
        labels = [self._titles()[name] for name in grid]
        session.errand("sweep", plan, partial(self._begin, labels), "grid")

    def _begin(self, labels: list[str], sweep: Sweep) -> None:
        self._labels = labels
        if sweep.take.scene.references is None:
            self._figure = "log_likelihood"
        self.session.start_sweep(sweep)

    def _stop(self) -> None:
        self.session.sweep.over = True
        self.refresh()

    def _download(self) -> None:
        self.form.download("sweep.csv", rows_csv(self.session.sweep.rows).encode())


def _status(sweep: Sweep) -> str:
    rows, ahead = list(sweep.rows), QUEUE.ahead_of(sweep)
    errors = [row.error for row in rows if row.error] + [str(sweep.error)] * bool(sweep.error)
    parts = [f"{len(rows)} of {len(sweep.cells)} runs done."]
    if COMPILING.is_set():
        parts.append("Compiling the kernels.")
    if ahead and not sweep.over:
        parts.append(f"Place {ahead} in the queue.")
    if rows and sweep.take.scene.references is None:
        parts.append("Scores need references.")
    if errors:
        parts.append(f"{len(errors)} failed: {errors[0]}")
    return " ".join([*parts, "Click a point or a cell to load its run on the first scene."])


def _picture(sweep: Sweep, done: int, figure: str, labels: tuple[str, ...]) -> tuple[list, object]:
    axes = list(sweep.grid.values())
    values = np.full(len(sweep.cells), np.nan)
    values[:done] = [getattr(row, figure) for row in sweep.rows[:done]]
    values = values.reshape(-1, *map(len, axes))
    means = np.array([mean(each) for each in values.reshape(len(values), -1).T], float)
    means = means.reshape(values.shape[1:])
    if np.isnan(means).all():
        return [], None
    ticks = [list(enumerate(map(words, axis))) for axis in axes]
    options = {"xticks": ticks[0], "xlim": (-0.5, len(axes[0]) - 0.5), "xlabel": labels[0]}
    if len(axes) == 1:
        plot = styled(_curve(values, means), ylabel=figures()[figure], show_grid=True, **options)
    else:
        options |= {"yticks": ticks[1], "ylabel": labels[1]}
        plot = styled(_heat_map(means, figures()[figure]), **options)
    return [plot], (sweep.key, figure)


def _curve(values: np.ndarray, means: np.ndarray) -> hv.Overlay:
    places = np.arange(len(means))
    scenes = hv.Scatter((np.tile(places, len(values)), values.ravel()))
    line = hv.Curve((places, means))
    dots = styled(hv.Scatter(line), color=palette.INK, size=10, padding=0.15)
    return styled(scenes, color=palette.GREY, size=5) * styled(line, color=palette.INK) * dots


def _heat_map(means: np.ndarray, label: str) -> hv.Overlay:
    bounds = (-0.5, -0.5, means.shape[0] - 0.5, means.shape[1] - 0.5)
    image = hv.Image(means.T[::-1], bounds=bounds)
    known = [(x, y, f"{v:.3g}") for (x, y), v in np.ndenumerate(means) if np.isfinite(v)]
    shades = ["#f1f5fb", "#dbe7f6", "#c3d8ef", "#a5c6e7", "#84b1dd", "#619bd2"]
    numbers = styled(hv.Labels(known), text_color=palette.INK, text_font_size="12px")
    return styled(image, cmap=shades, colorbar=True, clabel=label) * numbers
