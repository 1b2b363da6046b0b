"""What an alignment stage did: the bins before and after, D(f), and the bins that are wrong."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np

from unweave import Result
from unweave.pipeline.alignment import Alignment

from .. import palette
from ..components.controls import Control, pick, text
from .base import Tab
from .pictures import styled

_RIGHT_AND_WRONG = ("#f1f3f7", palette.INK)


class Permutations(Tab):
    title = "Permutations"
    watches = ("shown",)
    _stage: int | None = None  # the first by default
    _source = 0

    def controls(self) -> Iterator[Control]:
        stages = self._stages()
        if not stages:
            why = "No alignment stage has run." if self.session.shown else "Press Run."
            about = "Each frequency is separated on its own, so its sources come in any order."
            yield text("empty", f"{about} This shows how they are put in line. {why}", "empty")
            return
        yield text(
            "about",
            "Colour shows which source is strongest. Aligned frequencies form upright "
            "stripes. D(f) is pale while undecided; wrong bins are dark.",
        )
        if len(stages) > 1:
            options = [(index, f"{index + 1}. {label}") for index, label in stages.items()]
            choose = partial(self.remember, "_stage")
            yield Control(
                "select", "stage", choose, label="Stage", options=options, value=self._index
            )
        alignment = _alignment(self.session.shown.result, self._index)
        sources = range(alignment.order.shape[1] if alignment else 0)
        yield Control(
            "select",
            "row",
            lambda n: self.remember("_source", pick(sources, n)),
            label="Row of D(f)",
            tip="Row n says how much of each component goes to source n.",
            options=[(n, f"Source {n + 1}") for n in sources],
            value=self._source,
        )

    def draw(self) -> None:
        record = self.session.shown
        self.paint(_pictures, record and record.result, self._index, self._source)

    def _stages(self) -> dict[int, str]:
        if not self.session.shown:
            return {}
        result = self.session.shown.result
        ran = (alignment.stage_index for alignment in result.details.alignments)
        return {index: result.recipe.stages[index].label for index in ran}

    @property
    def _index(self) -> int | None:
        stages = self._stages()
        return self._stage if self._stage in stages else next(iter(stages), None)


def _alignment(result: Result | None, index: int | None) -> Alignment | None:
    alignments = result.details.alignments if result else ()
    return next((each for each in alignments if each.stage_index == index), None)


def _pictures(result: Result | None, index: int | None, source: int) -> tuple[list[hv.RGB], None]:
    alignment = _alignment(result, index)
    if not (result and alignment):
        return [], None
    picture = partial(_picture, alignment)
    time = ("Time (s)", alignment.activities.shape[2] * result.recipe.hop_ms / 1000)
    steps = ("Iteration", max(alignment.iterations[-1], 1))
    row = min(source, alignment.order.shape[1] - 1)
    pictures = [
        picture("Before alignment", _strongest(alignment.activities), *time),
        picture("After", _strongest(alignment.aligned), *time),
        picture("D(f)", _hardness(alignment.matrices[:, :, row].swapaxes(0, 1)), *steps),
    ]
    if alignment.wrong() is not None:
        as_found = np.sort(alignment.order, axis=1)
        orders = [as_found, *map(alignment.order_at, range(len(alignment.iterations)))]
        wrong = np.array([alignment.wrong(order) for order in orders]).T
        title = f"Wrong bins: {wrong[:, 0].mean():.0%} → {wrong[:, -1].mean():.0%}"
        colours = palette.blend(np.stack([~wrong, wrong], -1), _RIGHT_AND_WRONG)
        pictures.append(picture(title, colours, *steps))
    return pictures, None


def _strongest(activities: np.ndarray) -> np.ndarray:
    shares = activities / (activities.max(axis=1, keepdims=True) + 1e-30)
    return palette.blend(np.maximum(shares, 1e-3).swapaxes(1, 2) ** 3)


def _hardness(rows: np.ndarray) -> np.ndarray:
    """White for an even blend, and a component's colour once D(f) has settled on it."""
    even = 1 / rows.shape[-1]
    lead = np.maximum(rows - even, 0)
    undecided = np.maximum(1 - even - lead.sum(axis=-1, keepdims=True), 1e-6)
    return palette.blend(np.concatenate([undecided, lead], -1), ("#ffffff", *palette.SOURCES))


def _picture(alignment: Alignment, title: str, rgb: np.ndarray, label: str, end: Any) -> hv.RGB:
    """`rgb` is (bins, columns, 3)."""
    bounds = (0, 0, float(end), float(alignment.frequencies[-1]) / 1000)
    picture = hv.RGB(rgb[::-1], kdims=[label, "Frequency (kHz)"], bounds=bounds)
    return styled(picture, title=title, xticks=4, yticks=4)
