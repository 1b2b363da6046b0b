"""The fitted model: the blocks of Ā at one frequency, and each source's energy by lag."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from unweave.charts import SOURCES, Axis, Chart, Line, Mark, Picture, Points, Scale
from unweave.pipeline.result import Details

from ..components.form import Control, select, text
from ..components.widgets import Slider
from ..palette import Look
from ..state.history import Sight
from .base import Tab

_SCALE = Scale("dB", -30, 0, ("#00224e", "#434e6c", "#7d7c78", "#bcae6c", "#fee838"))


class Model(Tab):
    title = "Model"
    follows = "details"

    def controls(self) -> Iterator[Control]:
        details = self.sight and self.sight.details
        if not details or details.covariances is None or details.frequencies is None:
            why = "This run has none: choose a method with FCA." if details else self.invitation
            why = "This run has none so far." if self.work.runner.job else why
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
        self.paint(_charts, self.sight, self._source, self.chosen("hertz", 1000))

    @property
    def _source(self) -> int:
        covariances = self.sight.details.covariances if self.sight else None
        source: int = self.chosen("model", 0)
        return source if covariances is not None and source < covariances.shape[1] else 0


def _charts(_: Look, sight: Sight, source: int, hertz: float) -> list[Chart]:
    if (details := sight.details).covariances is None:
        return []
    return [_blocks(details, source, hertz), _energies(details, sight.recipe.hop_ms)]


def _blocks(details: Details, source: int, hertz: float) -> Chart:
    assert details.covariances is not None and details.frequencies is not None
    index = np.abs(details.frequencies - hertz).argmin()
    size = np.abs(details.covariances[index, source]) + 1e-30
    count = 1 + len(details.lags)
    ticks = {count - n - 0.5: str(lag) for n, lag in enumerate((0, *details.lags))}
    x = Axis("Lag (frames)", (0, count), {count - at: lag for at, lag in ticks.items()})
    picture = Picture(
        "|Ā| (dB)", 10 * np.log10(size / size.max())[::-1], (0, count, 0, count), _SCALE
    )
    edges, across = np.arange(1, count).repeat(3), np.tile([0, count, np.nan], count - 1)
    grid = Line("_blocks", np.r_[edges, across], np.r_[across, edges], "#ffffff", 2)
    title = f"|Ā| of source {source + 1} at {details.frequencies[index]:.0f} Hz"
    return Chart(title, x, x._replace(ticks=ticks), [picture, grid])


def _energies(details: Details, hop_ms: float) -> Chart:
    assert details.energy_by_lag is not None
    delays = hop_ms * np.array([0, *details.lags])
    marks: list[Mark] = []
    for n, levels in enumerate(10 * np.log10(details.energy_by_lag)):
        marks += [
            Line(f"_{n + 1}", delays, levels, SOURCES[n]),
            Points(f"Source {n + 1}", delays, levels, SOURCES[n]),
        ]
    x = Axis("Lag (ms)", ticks={delay: f"{delay:g}" for delay in delays.tolist()})
    return Chart("Energy by lag", x, Axis("Share of the energy (dB)"), marks)
