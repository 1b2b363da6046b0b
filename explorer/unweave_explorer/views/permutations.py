"""What an alignment stage did: the bins before and after, D(f), and the bins that are wrong."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np

from unweave import Result
from unweave.pipeline.alignment import Alignment

from .. import palette
from ..components.form import Control, select, text
from ..palette import Look
from .base import Tab
from .pictures import styled


class Permutations(Tab):
    title = "Permutations"

    def controls(self) -> Iterator[Control]:
        result, alignment = self._result, self._alignment
        if not (result and alignment):
            why = "No alignment stage has run." if result else self.invitation
            about = "Each frequency is separated on its own, so its sources come in any order."
            yield text(
                "about bins", f"{about} This shows how they are put in line. {why}", "empty grow"
            )
            return
        about = (
            "Colour shows which source is strongest. Aligned frequencies form upright stripes. "
            "D(f) is pale while undecided; wrong bins are marked."
        )
        yield text("about bins", about, "hint grow")
        ran = [each.stage_index for each in result.details.alignments]
        if len(ran) > 1:
            options = [(n, f"{n + 1}. {result.recipe.stages[n].label}") for n in ran]
            choose, tip = partial(self.choose, "alignment"), "The alignment stage that is shown."
            yield select(
                "alignment", choose, options, alignment.stage_index, label="Stage", tip=tip
            )
        options = [(n, f"Source {n + 1}") for n in range(alignment.order.shape[1])]
        tip = "Row n says how much of each component goes to source n."
        yield select(
            "row", partial(self.choose, "row"), options, self._row, label="Row of D(f)", tip=tip
        )

    def draw(self) -> None:
        result, alignment = self._result, self._alignment
        self.paint(_pictures, alignment and result, alignment and alignment.stage_index, self._row)

    @property
    def _result(self) -> Result | None:
        return self.work.shown.result if self.work.shown else None

    @property
    def _alignment(self) -> Alignment | None:
        return _alignment(self._result, self.chosen("alignment")) if self._result else None

    @property
    def _row(self) -> int:
        alignment, row = self._alignment, int(self.chosen("row", 0))
        return row if alignment and row < alignment.order.shape[1] else 0


def _alignment(result: Result, index: int | None) -> Alignment | None:
    """The first, unless that stage has one."""
    alignments = result.details.alignments
    return next((a for a in alignments if a.stage_index == index), next(iter(alignments), None))


def _pictures(look: Look, result: Result, index: int, row: int) -> tuple[list[hv.RGB], None]:
    alignment = _alignment(result, index)
    assert alignment
    picture = partial(_picture, alignment)
    time = ("Time (s)", alignment.activities.shape[2] * result.recipe.hop_ms / 1000)
    steps = ("Iteration", max(alignment.iterations[-1], 1))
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
        colours = palette.blend(np.stack([~wrong, wrong], -1), (look.wash, look.ink))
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
