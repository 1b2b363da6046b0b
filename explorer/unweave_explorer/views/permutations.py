"""What an alignment stage does: the bins before and after, D(f), and the bins that are wrong."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from unweave.charts import SOURCES, Axis, Chart, Picture, blend
from unweave.pipeline.alignment import Alignment

from ..components.form import Control, select, text
from ..palette import Look
from ..state.history import Sight
from .base import Tab


class Permutations(Tab):
    title = "Permutations"
    follows = "alignments"

    def controls(self) -> Iterator[Control]:
        sight, alignment = self.sight, self._alignment
        if not (sight and alignment):
            why = "No alignment stage has run." if sight else self.invitation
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
        ran = [each.stage_index for each in sight.alignments]
        if len(ran) > 1:
            options = [(n, f"{n + 1}. {sight.recipe.stages[n].label}") for n in ran]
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
        alignment = self._alignment
        self.paint(
            _charts, alignment and self.sight, alignment and alignment.stage_index, self._row
        )

    @property
    def _alignment(self) -> Alignment | None:
        """The one that is chosen; or else the latest while the run goes on, and then the first."""
        alignments = self.sight.alignments if self.sight else ()
        usual = alignments[-1:] if self.work.runner.job else alignments[:1]
        chosen = [each for each in alignments if each.stage_index == self.chosen("alignment")]
        return next(iter(chosen or usual), None)

    @property
    def _row(self) -> int:
        alignment, row = self._alignment, int(self.chosen("row", 0))
        return row if alignment and row < alignment.order.shape[1] else 0


def _charts(look: Look, sight: Sight, index: int, row: int) -> list[Chart]:
    alignment = next(each for each in sight.alignments if each.stage_index == index)
    top = float(alignment.frequencies[-1]) / 1000
    time = Axis("Time (s)", (0, alignment.activities.shape[2] * sight.recipe.hop_ms / 1000))
    steps = Axis("Iteration", (0, max(int(alignment.iterations[-1]), 1)))

    def chart(title: str, x: Axis, name: str, values: np.ndarray, colours: np.ndarray) -> Chart:
        picture = Picture(name, values, (0, (x.ends or (0, 1))[1], 0, top), colours)
        return Chart(title, x, Axis("Frequency (kHz)", (0, top)), [picture])

    rows = alignment.matrices[:, :, row].swapaxes(0, 1)
    charts = [
        chart(title, time, "Strongest source", 1 + each.argmax(axis=1), _strongest(each))
        for title, each in (
            ("Before alignment", alignment.activities),
            ("After", alignment.aligned),
        )
    ]
    charts.append(
        chart("D(f)", steps, "Largest entry of the row", rows.max(axis=2), _hardness(rows))
    )
    if alignment.wrong() is not None:
        as_found = np.sort(alignment.order, axis=1)
        orders = [as_found, *map(alignment.order_at, range(len(alignment.iterations)))]
        wrong = np.array([alignment.wrong(order) for order in orders]).T
        title = f"Wrong bins: {wrong[:, 0].mean():.0%} → {wrong[:, -1].mean():.0%}"
        colours = blend(np.stack([~wrong, wrong], -1), (look.wash, look.ink))
        charts.append(chart(title, steps, "Wrong", wrong, colours))
    return charts


def _strongest(activities: np.ndarray) -> np.ndarray:
    shares = np.maximum(activities / (activities.max(axis=1, keepdims=True) + 1e-30), 1e-3)
    return blend((shares * shares * shares).swapaxes(1, 2))


def _hardness(rows: np.ndarray) -> np.ndarray:
    """White for an even blend, and a component's colour once D(f) has settled on it."""
    even = 1 / rows.shape[-1]
    lead = np.maximum(rows - even, 0)
    undecided = np.maximum(1 - even - lead.sum(axis=-1, keepdims=True), 1e-6)
    return blend(np.concatenate([undecided, lead], -1), ("#ffffff", *SOURCES))
