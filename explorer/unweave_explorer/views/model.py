"""The fitted model: the blocks of Ā at one frequency, and each source's energy by lag."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np

from unweave.pipeline.result import Details, Result

from .. import palette
from ..components.form import Control, select, text
from ..components.widgets import Slider
from ..palette import Look
from .base import Tab
from .pictures import styled

_RANGE_DB = 30


class Model(Tab):
    title = "Model"

    def controls(self) -> Iterator[Control]:
        details = self._result and self._result.details
        if not details or details.covariances is None or details.frequencies is None:
            why = "This run has none: choose a method with FCA." if details else self.invitation
            about = "FCA learns a covariance Ā for each source and frequency."
            yield text("about model", f"{about} {why}", "empty grow")
            return
        about = (
            "Ā says how a source reaches the microphones, with a block for each pair of lags. The "
            "first block is the direct sound, and the others are its echoes."
        )
        yield text("about model", about, "hint grow")
        options = [(n, f"Source {n + 1}") for n in range(details.covariances.shape[1])]
        look = {"label": "Source", "style": "unlabelled", "tip": "The source whose Ā is shown."}
        yield select("model", partial(self.choose, "model"), options, self._source, **look)
        top = float(details.frequencies[-1])
        yield Control(
            Slider,
            "frequency",
            partial(self.choose, "hertz"),
            label="Frequency f (Hz)",
            tip="Every frequency bin has its own Ā.",
            value=min(self.chosen("hertz", 1000), top),
            start=0,
            end=top,
            step=10,
            format="0",
            style="medium",
        )

    def draw(self) -> None:
        self.paint(_pictures, self._result, self._source, self.chosen("hertz", 1000))

    @property
    def _result(self) -> Result | None:
        return self.work.shown.result if self.work.shown else None

    @property
    def _source(self) -> int:
        covariances = self._result.details.covariances if self._result else None
        source: int = self.chosen("model", 0)
        return source if covariances is not None and source < covariances.shape[1] else 0


def _pictures(_: Look, result: Result, source: int, hertz: float) -> tuple[list[Any], object]:
    if result.details.covariances is None:
        return [], None
    details = result.details
    shape = (details.lags, result.details.covariances.shape[1:], result.recipe.hop_ms, id(result))
    return [_blocks(details, source, hertz), _energies(details, result.recipe.hop_ms)], shape


def _blocks(details: Details, source: int, hertz: float) -> hv.Overlay:
    assert details.covariances is not None and details.frequencies is not None
    index = np.abs(details.frequencies - hertz).argmin()
    size = np.abs(details.covariances[index, source]) + 1e-30
    lags = (0, *details.lags)
    ticks = [(n + 0.5, str(lag)) for n, lag in enumerate(lags)]
    axes = [("column", "Lag (frames)"), ("row", "Lag (frames) ")]
    bounds = (0, 0, len(lags), len(lags))
    image = hv.Image(10 * np.log10(size / size.max())[::-1], axes, "dB", bounds=bounds)
    look = {"cmap": "cividis", "clim": (-_RANGE_DB, 0), "colorbar": True, "clabel": "dB"}
    edges = np.arange(1, len(lags))
    white = partial(styled, color="white", line_width=2)
    blocks = styled(image, **look) * white(hv.HLines(edges)) * white(hv.VLines(edges))
    title = f"|Ā| of source {source + 1} at {details.frequencies[index]:.0f} Hz"
    return styled(blocks, title=title, xticks=ticks, yticks=ticks, invert_yaxis=True)


def _energies(details: Details, hop_ms: float) -> hv.Overlay:
    assert details.energy_by_lag is not None
    delays = hop_ms * np.array([0, *details.lags])
    marks = []
    for colour, shares in zip(palette.SOURCES, details.energy_by_lag, strict=False):
        curve = hv.Curve((delays, 10 * np.log10(shares)), "Lag (ms)", "Share of the energy (dB)")
        marks += [styled(curve, color=colour), styled(hv.Scatter(curve), color=colour, size=7)]
    ticks = delays.tolist()
    return styled(hv.Overlay(marks), title="Energy by lag", xticks=ticks, show_grid=True)
