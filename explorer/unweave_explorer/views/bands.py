"""The named bands behind a live plot's curve, one for each stage."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from unweave.charts.curves import TINTS
from unweave.stages import Stage


class Band(NamedTuple):
    label: str
    steps: int
    aligns: bool


def merged(stages: Sequence[Stage], sizes: Sequence[int]) -> list[Band]:
    """Neighbouring stages of one name share a band, and a single step is too narrow for its own."""
    bands: list[Band] = []
    for stage, steps in zip(stages, sizes, strict=True):
        if bands and (bands[-1].label == stage.label or steps <= 1):
            bands[-1] = bands[-1]._replace(steps=bands[-1].steps + steps)
        else:
            bands.append(Band(stage.label, steps, stage.role == "align"))
    return bands


def columns(bands: Sequence[Band], longest: float, lines: float) -> dict[str, Any]:
    """A name lies flat if it fits, stands up if the band is narrow, or is left to the tooltip.

    The axis reaches at least to `longest`, the end of an earlier run, and is as wide as `lines`
    of text are high.
    """
    edges = np.array([0, *accumulate(band.steps for band in bands)], float)
    room = lines * np.diff(edges) / max(edges[-1], longest, 1)
    flat = room >= [0.62 * len(band.label) for band in bands]
    return {
        "start": edges[:-1],
        "end": edges[1:],
        "middle": (edges[:-1] + edges[1:]) / 2,
        "label": [band.label * bool(r >= 1) for band, r in zip(bands, room, strict=True)],
        "angle": np.where(flat, 0, np.pi / 2),
        "align": ["center" if fits else "left" for fits in flat],
        "lift": np.where(flat, 9.0, 4.0),
        "colour": [TINTS[band.aligns][n % 2] for n, band in enumerate(bands)],
    }
