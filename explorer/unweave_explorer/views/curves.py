"""The three live plots: log-likelihood, J(D) and SDR, with a caption that gives their values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import panel as pn

from unweave import Step
from unweave.metrics import mean, show
from unweave.pipeline.result import COUNT
from unweave.stages import Stage

from .. import palette
from ..components.controls import Control
from ..session import Session, Trace
from .base import View, column
from .confidence import Confidence
from .live import Band, LivePlot, Point

_CAPTIONS = {
    "Log-likelihood": "How well the model explains the mixture, per dimension. It cannot be "
    "compared between lag sets or models, so the line breaks between stages.",
    "Alignment J(D)": "How alike the bins' activities are under the soft permutations D(f). "
    "Each width has its own J, so the line breaks between widths.",
    "SDR": "Signal-to-distortion ratio of each source against its reference: higher is cleaner. "
    "Dark is their mean, and grey the mean of earlier runs.",
}
_ZOOM = "Drag to zoom, and double-click to zoom out."
_CONFIDENCE = (
    "How cleanly each source seems to be separated, judged from the result alone. SDR needs each "
    "source on its own: add references to see it."
)


class Curves(View):
    watches = ("reported", "trace")
    layout = "captions"

    def __init__(self, session: Session) -> None:
        self._likelihood = LivePlot("Iteration", "Log-likelihood (nats per dim.)", _likelihood)
        self._j = LivePlot("Alignment iteration", "J(D) (mean correlation)", _j, own_count=True)
        self._sdr = LivePlot("Iteration", "SDR (dB)", _sdr, lines=4)
        self._plots = (self._likelihood, self._j, self._sdr)
        self._confidence = Confidence(session).form
        self._trace: Trace | None = None
        self._drawn = self._total = 0
        self._begin(None)
        super().__init__(session)
        session.param.watch(lambda _: self._overlay(), "overlaid")
        session.param.watch(lambda _: self._tick(), "ticked")

    def panel(self) -> pn.Column:
        panes = [pn.pane.Bokeh(plot.figure, margin=0) for plot in self._plots]
        return column(self.form, pn.Row(*panes, self._confidence, sizing_mode="stretch_width"))

    def refresh(self) -> None:
        if self.session.trace is not self._trace:
            self._draw()
        super().refresh()

    def _tick(self) -> None:
        self._draw()
        for plot in self._plots:
            plot.end_tick()

    def _draw(self) -> None:
        trace = self.session.trace
        if trace is not self._trace:
            self._begin(trace)
            self._overlay()
        if trace and (steps := trace.steps[self._drawn :]):
            self._drawn += len(steps)
            if steps[-1].total != self._total:  # a stage took more or fewer steps than it said
                self._name_stages(trace)
            for plot in self._plots:
                plot.extend(steps)
                if self._drawn == steps[-1].total:
                    plot.fit()

    def controls(self) -> Iterator[Control]:
        values = [
            [(None, f"{value:.3f}", None) for value in self._likelihood.latest],
            [(None, f"{value:.3f}", None) for value in self._j.latest],
            list(_scores(self._sdr.latest)),
        ]
        captions = {title: f"{about} {_ZOOM}" for title, about in _CAPTIONS.items()}
        if self._trace and not self._trace.scored:
            del captions["SDR"]
            captions["Confidence"] = _CONFIDENCE
        for (title, tip), shown in zip(captions.items(), values, strict=True):
            yield Control("caption", title, text=title, tip=tip, values=shown, span=2)

    def _begin(self, trace: Trace | None) -> None:
        self._trace, self._drawn = trace, 0
        scored = not trace or trace.scored
        self._sdr.figure.visible, self._confidence.visible = scored, not scored
        if not trace:
            self._likelihood.begin("Press Run to watch\nthe model fit the mixture.")
            self._j.begin("Press Run to watch the\nfrequencies fall into line.")
            self._sdr.begin("Press Run to watch\nthe sources come apart.")
            return
        aligns = any(stage.reports_j for stage in trace.recipe.stages)
        self._likelihood.begin()
        self._j.begin("" if aligns else "This method has no\nalignment stage.")
        self._sdr.begin()
        self._name_stages(trace)

    def _name_stages(self, trace: Trace) -> None:
        stages, last = trace.recipe.stages, trace.steps[-1]
        taken = Counter(step.stage_index for step in trace.steps[: last.index + 1])
        ended = max((n for n in taken if n < len(stages)), default=0)
        if last.stage_index == len(stages) and last.stage != COUNT:
            ended = len(stages)
        sizes = [taken[n] if n < ended else max(taken[n], s.steps) for n, s in enumerate(stages)]
        sizes[0] += any(step.stage == COUNT for step in trace.steps[: len(stages)])
        self._total = last.total
        self._likelihood.name(_bands(stages, sizes))
        self._sdr.name(_bands(stages, sizes))
        numbered = enumerate(zip(stages, sizes, strict=True), start=1)
        aligning = [Band(f"{n}. {s.label}", size, True) for n, (s, size) in numbered if s.reports_j]
        self._j.name(aligning)
        if aligning and not any(band.steps for band in aligning):
            self._j.explain("The talkers take turns,\nso no alignment was needed.")

    def _overlay(self) -> None:
        current = self._trace and self._trace.steps
        runs = {f"#{r.number}": r.result.steps for r in self.session.overlaid}
        for plot in self._plots:
            plot.overlay({name: steps for name, steps in runs.items() if steps is not current})


def _likelihood(step: Step) -> Point:
    return None if step.log_likelihood is None else [step.log_likelihood]


def _j(step: Step) -> Point:
    return None if step.j is None else [step.j]


def _sdr(step: Step) -> Point:
    average = mean(step.sdr)
    return None if step.sdr is None or average is None else [average, *step.sdr.tolist()]


def _scores(latest: Sequence[float]) -> Iterator[tuple[Any, ...]]:
    if latest:
        yield palette.INK, f"mean {latest[0]:.1f} dB", "The mean over the sources"
    for n, (colour, value) in enumerate(zip(palette.SOURCES, latest[1:], strict=False), start=1):
        yield colour, show(value), f"Source {n}"


def _bands(stages: Sequence[Stage], sizes: Sequence[int]) -> list[Band]:
    """Neighbouring stages of one name share a band, and a single step is too narrow for its own."""
    bands: list[Band] = []
    for stage, steps in zip(stages, sizes, strict=True):
        if bands and (bands[-1].label == stage.label or steps <= 1):
            bands[-1] = bands[-1]._replace(steps=bands[-1].steps + steps)
        else:
            bands.append(Band(stage.label, steps, stage.role == "align"))
    return bands
