"""The three live plots: log-likelihood, J(D) and SDR, each with a caption that gives its values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import ClassVar

import panel as pn

from unweave import Result, Step
from unweave.confidence import DOUBTFUL
from unweave.metrics import mean, show
from unweave.pipeline.result import COUNT

from .. import palette
from ..components.form import Control, Form, markup
from ..components.widgets import Box
from ..page import Page
from ..state.history import Record
from .bands import Band, merged
from .base import View
from .live import LivePlot, Point

_FILL = {"flex": "1 1 0", "min-height": "0"}
_ZOOM = "Drag to zoom, and double-click to zoom out."


class Curve(View):
    style = "caption"
    title: ClassVar[str]
    about: ClassVar[str]
    invitation: ClassVar[str]
    axes: ClassVar[tuple[str, str]]
    own_count: ClassVar[bool] = False
    lines: ClassVar[int] = 1  # that it usually has

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self.plot = LivePlot(*self.axes, self.read, self.own_count, self.lines)
        pane = pn.pane.Bokeh(self.plot.figure, margin=0, sizing_mode="stretch_both", styles=_FILL)
        self._frame = Box(pane, css_classes=["fill"])  # a figure's own `visible` can get lost
        self.box = Box(self.form.box, self._frame, css_classes=["fill"])
        self._record: Record | None = None
        self._overlaid: list[Record] = []
        self._drawn = self._total = 0
        self.plot.begin(self.invitation)

    @staticmethod
    def read(step: Step) -> Point:
        raise NotImplementedError

    def controls(self) -> Iterator[Control]:
        values = "".join(f"<span>{value}</span>" for value in self.figures(self.plot.latest))
        yield markup(
            self.title, f"<h2>{self.title}</h2>{values}", "figures", tip=f"{self.about} {_ZOOM}"
        )
        yield self.enlarger(self.title)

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
            if self._drawn == self._total:
                plot.fit()


class Likelihood(Curve):
    title = "Log-likelihood"
    about = (
        "How well the model explains the mixture, per dimension. It cannot be compared between lag "
        "sets or models, so the line breaks between stages."
    )
    invitation = "Press Run to watch\nthe model fit the mixture."
    axes = ("Iteration", "Nats per dimension")

    @staticmethod
    def read(step: Step) -> Point:
        return None if step.log_likelihood is None else [step.log_likelihood]


class Alignment(Curve):
    title = "Alignment J(D)"
    about = (
        "How alike the bins' activities are under the soft permutations D(f). Each width has its "
        "own J, so the line breaks between widths."
    )
    invitation = "Press Run to watch the\nfrequencies fall into line."
    axes = ("Alignment iteration", "Mean correlation")
    own_count = True

    @staticmethod
    def read(step: Step) -> Point:
        return None if step.j is None else [step.j]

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

    title = "SDR"
    about = (
        "Signal-to-distortion ratio of each source against its reference: higher is cleaner. The "
        "thick line is their mean, and grey the mean of earlier runs."
    )
    invitation = "Press Run to watch\nthe sources come apart."
    axes = ("Iteration", "SDR (dB)")
    lines = 4

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._meters = Form("fill", self._handle)
        self.box.add(self._meters.box)

    @staticmethod
    def read(step: Step) -> Point:
        average = mean(step.sdr)
        return None if step.sdr is None or average is None else [average, *step.sdr.tolist()]

    def figures(self, latest: Sequence[float]) -> list[str]:
        colours = ("var(--ink)", *palette.SOURCES)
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
        f'background:{palette.SOURCES[n]}"></i></div>{value:.2f}'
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
