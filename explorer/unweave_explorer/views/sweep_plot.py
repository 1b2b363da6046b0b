"""A sweep's figures as a curve or a heat map, beside its differences from the baseline."""

import numpy as np

from unweave.charts import GREY, Axis, Chart, Labels, Line, Mark, Picture, Points, Scale
from unweave.sweeps import Summary, figures
from unweave.wording import words

from ..jobs.sweep import Sweep
from ..palette import Look

_SHADES = ("#f1f5fb", "#c3d8ef", "#619bd2")


def charts(_: Look, sweep: Sweep, summary: Summary, figure: str) -> list[Chart]:
    values = sweep.table(figure, len(summary.rows))
    if np.isnan(values).all():
        return []
    axes = [
        Axis(
            label, (-0.5, len(axis) - 0.5), {n: words(value, name) for n, value in enumerate(axis)}
        )
        for label, (name, axis) in zip(sweep.labels, sweep.grid.items(), strict=True)
    ]
    own = (
        []
        if len(axes) > 2
        else [(_curve, _heat_map)[len(axes) - 1](axes, values, figures()[figure])]
    )
    return own + [summary.chart] * bool(summary.plotted)


def _curve(axes: list[Axis], values: np.ndarray, heading: str) -> Chart:
    places, means = np.arange(values.shape[1]), values.mean(axis=0)
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    spare = 0.12 * (high - low) or 0.05 * abs(high) or 1
    marks: list[Mark] = [
        Points("One scene", np.tile(places, len(values)), values.ravel(), GREY, 5),
        Line("_mean", places, means),
        Points("Mean", places, means, size=10),
    ]
    return Chart("Mean, and each scene", axes[0], Axis(heading, (low - spare, high + spare)), marks)


def _heat_map(axes: list[Axis], values: np.ndarray, heading: str) -> Chart:
    means = values.mean(axis=0)
    scale = Scale(heading, float(np.nanmin(means)), float(np.nanmax(means)) + 1e-6, _SHADES)
    x, y = np.nonzero(np.isfinite(means))
    extent = (-0.5, means.shape[0] - 0.5, -0.5, means.shape[1] - 0.5)
    numbers = Labels("_figure", x, y, [f"{value:.3g}" for value in means[x, y]], "black")
    return Chart("Mean", axes[0], axes[1], [Picture(heading, means.T, extent, scale), numbers])
