"""A sweep's figures as a curve or a heat map."""

from typing import Any

import holoviews as hv
import numpy as np

from unweave.sweeps import figures

from .. import palette
from ..jobs.sweep import Sweep
from ..palette import Look
from ..sharing.differences import words
from .pictures import styled

_SHADES = ["#f1f5fb", "#dbe7f6", "#c3d8ef", "#a5c6e7", "#84b1dd", "#619bd2"]


def picture(look: Look, sweep: Sweep, done: int, figure: str) -> tuple[list[Any], object]:
    axes, values = list(sweep.grid.values()), sweep.table(figure, done)
    if np.isnan(values).all():
        return [], None
    means = values.mean(axis=0)
    ticks = [list(enumerate(map(words, axis))) for axis in axes]
    options = {"xticks": ticks[0], "xlim": (-0.5, len(axes[0]) - 0.5), "xlabel": sweep.labels[0]}
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if len(axes) == 1:
        spare = 0.12 * (high - low) or 0.05 * abs(high) or 1
        options |= {"ylabel": figures()[figure], "ylim": (low - spare, high + spare)}
        plot = styled(_curve(look, values, means), show_grid=True, **options)
    else:
        options |= {"yticks": ticks[1], "ylabel": sweep.labels[1]}
        plot = styled(_heat_map(look, means, figures()[figure]), **options)
    return [plot], (
        sweep.key,
        figure,
        low,
        high,
    )  # HoloViews keeps the range that a plot began with


def _curve(look: Look, values: np.ndarray, means: np.ndarray) -> hv.Overlay:
    places = np.arange(len(means))
    scenes = hv.Scatter((np.tile(places, len(values)), values.ravel()))
    line = hv.Curve((places, means))
    dots = styled(hv.Scatter(line), color=look.ink, size=10)
    return styled(scenes, color=palette.GREY, size=5) * styled(line, color=look.ink) * dots


def _heat_map(look: Look, means: np.ndarray, label: str) -> hv.Overlay:
    bounds = (-0.5, -0.5, means.shape[0] - 0.5, means.shape[1] - 0.5)
    image = hv.Image(means.T[::-1], bounds=bounds)
    known = [(x, y, f"{v:.3g}") for (x, y), v in np.ndenumerate(means) if np.isfinite(v)]
    numbers = styled(hv.Labels(known), text_color=Look().ink, text_font_size=look.font(12))
    return styled(image, cmap=_SHADES, colorbar=True, clabel=label) * numbers
