"""The three live plots: log-likelihood, J(D) and SDR, each with a caption that gives its values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import ClassVar

import panel as pn

from unweave import Result
from unweave.charts import SOURCES, Chart, curves
from unweave.confidence import DOUBTFUL
from unweave.metrics import show
from unweave.pipeline.result import COUNT

from ..components.form import Control, Form, markup
from ..components.widgets import Box
from ..page import Page
from ..state.history import Record
from .bands import Band, merged
from .base import View
from .live import LivePlot

_FILL = {"flex": "1 1 0", "min-height": "0"}
_ZOOM = "Drag to zoom, and double-click to zoom out."


class Curve(View):
    style = "caption"
    curve: ClassVar[curves.Curve]
    about: ClassVar[str]
    invitation: ClassVar[str]
    lines: ClassVar[int] = 1  # that it usually has

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self.title, self.plot = self.curve.title, LivePlot(self.curve, self.lines)
        pane = pn.pane.Bokeh(self.plot.figure, margin=0, sizing_mode="stretch_both", styles=_FILL)
        self._frame = Box(pane, css_classes=["fill"])  # a figure's own `visible` can get lost
        self.box = Box(self.form.box, self._frame, css_classes=["fill"])
        self._record: Record | None = None
        self._overlaid: list[Record] = []
        self._drawn = self._total = 0
        self.plot.begin(self.invitation)

    def controls(self) -> Iterator[Control]:
        values = "".join(f"<span>{value}</span>" for value in self.figures(self.plot.latest))
        yield markup(
            self.title, f"<h2>{self.title}</h2>{values}", "figures", tip=f"{self.about} {_ZOOM}"
        )
        yield self.plot_button(self.title, self._charts, disabled=not self.plot.latest)
        yield self.enlarger(self.title)

    def _charts(self) -> list[Chart]:
        others = {other.title: other.steps for other in self._overlaid}
        return [self.curve.chart(self._record.steps[:] if self._record else (), others)]

    def figures(self, latest: Sequence[float]) -> list[str]:
        return [f"{value:.3f}" for value in latest]

    def bands(self, record: Record) -> list[Band]:
        return merged(record.recipe.stages, _sizes(record))

    def refresh(self) -> None:
        self.box.mark("enlarged", self.page.enlarged == self.title)
        self.plot.restyle(self.page.look)
        self._draw()
        super().refresh()

    def tick(self, report: bool) -> None:
        self._draw()
        self.plot.end_tick()
        if report:
            View.refresh(self)

    def _draw(self) -> None:
        record, plot = self.work.shown, self.plot
        overlaid = [other for other in self.work.runner.overlaid if other is not record]
        if changed := record is not self._record:
            self._record, self._drawn, self._total = record, 0, 0
            plot.begin("" if record or overlaid else self.invitation)
        if changed or overlaid != self._overlaid:
            self._overlaid = overlaid
            plot.overlay({f"#{other.number}": other.steps for other in overlaid})
        if record and (steps := record.steps[self._drawn :]):
            self._drawn += len(steps)
            if steps[-1].total != self._total:  # a stage took more or fewer steps than it said
                self._total = steps[-1].total
                plot.name(self.bands(record))
            plot.extend(steps)
            if record.imported:
                plot.explain("These sources come\nfrom another program.")
            if self._drawn == self._total:
                plot.fit()


class Likelihood(Curve):
    curve = curves.LIKELIHOOD
    about = (
        "How well the model explains the mixture, per dimension. It cannot be compared between lag "
        "sets or models, so the line breaks between stages."
    )
    invitation = "Press Run to watch\nthe model fit the mixture."


class Alignment(Curve):
    curve = curves.J
    about = (
        "How alike the bins' activities are under the soft permutations D(f). Each width has its "
        "own J, so the line breaks between widths."
    )
    invitation = "Press Run to watch the\nfrequencies fall into line."

    def bands(self, record: Record) -> list[Band]:
        numbered = enumerate(zip(record.recipe.stages, _sizes(record), strict=True), start=1)
        bands = [Band(f"{n}. {s.label}", size, True) for n, (s, size) in numbered if s.reports_j]
        if not bands:
            self.plot.explain("This method has no\nalignment stage.")
        elif not any(band.steps for band in bands):
            self.plot.explain("The talkers take turns,\nso no alignment was needed.")
        return bands


class Quality(Curve):
    """Without references, each source's confidence takes the place of the plot."""

    curve = curves.SDR
    about = (
        "Signal-to-distortion ratio of each source against its reference: higher is cleaner. The "
        "thick line is their mean, and grey the mean of earlier runs."
    )
    invitation = "Press Run to watch\nthe sources come apart."
    lines = 4

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._meters = Form("fill", self._handle)
        self.box.add(self._meters.box)

    def figures(self, latest: Sequence[float]) -> list[str]:
        colours = ("var(--ink)", *SOURCES)
        words = [f"mean {show(v)}" if not n else show(v) for n, v in enumerate(latest)]
        return [
            f'<i class="dot" style="background:{c}"></i>{w}'
            for c, w in zip(colours, words, strict=False)
        ]

    def controls(self) -> Iterator[Control]:
        if not self._unscored:
            yield from super().controls()
            return
        tip = "How cleanly each source seems to be separated, judged from the result alone."
        yield markup(self.title, "<h2>Confidence</h2>", "figures", tip=tip)
        yield self.enlarger(self.title)

    def refresh(self) -> None:
        record, unscored = self.work.shown, self._unscored
        self._frame.display(not unscored)
        self._meters.box.display(unscored)
        result = record.result if record and unscored else None
        self._meters.draw([markup("confidence", _meters(result), "meters hint")])
        super().refresh()

    @property
    def _unscored(self) -> bool:
        return bool(self.work.shown and self.work.shown.take.scene.references is None)


def _meters(result: Result | None) -> str:
    if not result:
        return "Shown when the run ends or pauses. For SDR, add references."
    rows = (
        f'<div class="meter">Source {n + 1}<div class="track" role="meter" aria-valuemax="1" '
        f'aria-label="Source {n + 1}" aria-valuenow="{value:.2f}"><i style="width:{value:.0%};'
        f'background:{SOURCES[n]}"></i></div>{value:.2f}'
        f"<b>{'doubtful' * bool(value < DOUBTFUL)}</b></div>"
        for n, value in enumerate(result.confidence)
    )
    when = f"At step {len(result.steps)}. " * (not result.finished)
    doubt = "A doubtful source probably holds other sound too. " * bool(result.doubtful.any())
    return f"{''.join(rows)}{when}{doubt}For SDR, add references."


def _sizes(record: Record) -> list[int]:
    """How many steps each stage has taken, or is expected to."""
    stages, steps = record.recipe.stages, record.steps[:]
    taken = Counter(step.stage_index for step in steps)
    ended = max((n for n in taken if n < len(stages)), default=0)
    if steps[-1].stage_index == len(stages) and steps[-1].stage != COUNT:
        ended = len(stages)
    sizes = [taken[n] if n < ended else max(taken[n], s.steps) for n, s in enumerate(stages)]
    sizes[0] += any(step.stage == COUNT for step in steps[: len(stages)])
    return sizes
