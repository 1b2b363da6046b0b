"""Charts as Bokeh plots in the page's style."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import panel as pn
from bokeh.core.properties import value
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, DataRange1d, FixedTicker, LinearColorMapper, Range1d
from bokeh.models.annotations.legends import ColorBar
from bokeh.models.tickers import BasicTicker, LogTicker
from bokeh.plotting import figure

from unweave.charts import INK, Axis, Chart, Intervals, Labels, Line, Mark, Picture, Points, Scale

from ..components.widgets import Box
from ..palette import FONT, Look

_ROWS = 800  # of a picture: more than a screen shows


def apply_theme(plot: Any, look: Look) -> None:
    plot.update(outline_line_color=look.ink, outline_line_alpha=0.12, output_backend="canvas")
    plot.update(background_fill_color=look.paper, border_fill_color=look.paper)
    plot.css_variables = {"--outline-width": "0"}
    for grid in plot.grid:
        grid.update(grid_line_color=look.ink, grid_line_alpha=0.07)
    small = {"color": look.muted, "font": FONT, "font_size": look.font(11), "font_style": "normal"}
    for axis in plot.axis:
        axis.update(axis_line_color=None, major_tick_line_color=None, minor_tick_line_color=None)
        axis.update(major_tick_out=0, axis_label_standoff=3)
        axis.update(**_text("major_label_", small), **_text("axis_label_", small))
    for bar in plot.select(ColorBar):
        bar.update(
            width=10, bar_line_color=None, major_tick_line_color=None, background_fill_color=None
        )
        bar.update(**_text("major_label_", small), **_text("title_", small))
    if plot.title:
        plot.title.update(text_font=FONT, text_font_size=look.font(12), text_color=look.ink)


class Gallery:
    """A row of plots. New data goes into those that are there, as far as the marks are alike."""

    def __init__(self, on_tap: Callable[[int, float, float], None] | None) -> None:
        """`on_tap` gets the index of the chart that is clicked, and the place in it."""
        self.box = Box(css_classes=["pictures"])
        self.box.display(False)
        self.charts: Sequence[Chart] = ()
        self._on_tap = on_tap
        self._plots: list[_Plot] = []

    def mark(self, stale: bool) -> None:
        """Dim the plots while others are on their way."""
        self.box.mark("stale", stale)

    def show(self, look: Look, charts: Sequence[Chart]) -> None:
        self.charts = charts
        self.box.display(bool(charts))
        lines = max((len(chart.y.ticks or ()) for chart in charts), default=0)
        self.box.styles = {"--rows": f"{70 + 16 * lines}px"}  # so that the names on an axis fit
        plots = []
        for index, chart in enumerate(charts):
            fitting = [p for p in self._plots[index : index + 1] if p.shape == _shape(look, chart)]
            plots += fitting or [_Plot(look, chart, self._on_tap and partial(self._on_tap, index))]
            plots[-1].fill(chart)
        if plots and plots != self._plots:
            self._plots, self.box.objects = plots, [plot.pane for plot in plots]


class _Plot:
    def __init__(self, look: Look, chart: Chart, on_tap: Any) -> None:
        self.shape = _shape(look, chart)
        self._figure: Any = figure(
            title=" ",
            x_range=_range(chart.x),
            y_range=_range(chart.y),
            x_axis_type="log" if chart.x.log else "linear",
            tools="",
            toolbar_location=None,
            sizing_mode="stretch_both",
            frame_align={"left": False, "right": False, "top": True, "bottom": True},
        )
        for drawn, axis in ((self._figure.xaxis, chart.x), (self._figure.yaxis, chart.y)):
            drawn.axis_label = _plain(axis.label)
            ticker = LogTicker if axis.log else BasicTicker
            drawn.ticker = FixedTicker() if axis.ticks else ticker(desired_num_ticks=4)
        self._figure.grid.visible = not any(isinstance(mark, Picture) for mark in chart.marks)
        self._sources = [ColumnDataSource(_columns(mark)) for mark in chart.marks]
        self._scale = LinearColorMapper(palette=["black"])
        for mark, source in zip(chart.marks, self._sources, strict=True):
            self._add(look, mark, source)
        apply_theme(self._figure, look)
        if on_tap:
            self._figure.on_event(Tap, lambda event: on_tap(event.x, event.y))
        self.pane = pn.pane.Bokeh(self._figure, sizing_mode="stretch_both", margin=0)

    def fill(self, chart: Chart) -> None:
        plot = self._figure
        plot.title.text = _plain(chart.title)
        for drawn, ends, axis in (
            (plot.xaxis, plot.x_range, chart.x),
            (plot.yaxis, plot.y_range, chart.y),
        ):
            if axis.ends:
                ends.update(start=float(axis.ends[0]), end=float(axis.ends[1]))
            if axis.ticks:
                drawn.ticker.ticks = list(axis.ticks)
                drawn.major_label_overrides = {at: _plain(text) for at, text in axis.ticks.items()}
        for mark, source in zip(chart.marks, self._sources, strict=True):
            new = _columns(mark)
            if not all(np.array_equal(column, source.data[name]) for name, column in new.items()):
                source.data = new
            if isinstance(mark, Picture) and isinstance(mark.colours, Scale):
                self._scale.update(low=mark.colours.low, high=mark.colours.high)

    def _add(self, look: Look, mark: Mark, source: ColumnDataSource) -> None:
        plot, colour = self._figure, getattr(mark, "colour", "")
        own = {"source": source, "color": look.ink if colour == INK else colour}
        match mark:
            case Line():
                plot.line("x", "y", line_width=mark.width, **own)
            case Points():
                edge = 1.5 * (mark.marker == "x")
                plot.scatter(
                    "x",
                    "y",
                    size="size",
                    marker=mark.marker,
                    alpha=mark.opacity,
                    line_width=edge,
                    **own,
                )
            case Intervals():
                plot.segment("low", "y", "high", "y", line_width=mark.width, **own)
            case Labels():
                font = {"text_font": value(FONT), "text_font_size": look.font(12)}
                plot.text(
                    "x", "y", "texts", text_align="center", text_baseline="middle", **font, **own
                )
            case Picture():
                plot.image_rgba("image", "x", "y", "width", "height", source=source)
                if isinstance(scale := mark.colours, Scale):
                    shades = scale.paint(np.linspace(scale.low, scale.high, 64))
                    self._scale.palette = [f"#{shade.tobytes().hex()}" for shade in shades]
                    plot.add_layout(ColorBar(color_mapper=self._scale, title=scale.label), "right")


def _shape(look: Look, chart: Chart) -> object:
    """Equal for charts that one plot can show."""
    axes = [(axis.label, axis.log, not axis.ends, not axis.ticks) for axis in (chart.x, chart.y)]
    return look, *axes, *((type(mark), getattr(mark, "colour", "")) for mark in chart.marks)


def _range(axis: Axis) -> Any:
    return Range1d() if axis.ends else DataRange1d(range_padding=0.15)


def _columns(mark: Mark) -> dict[str, Any]:
    if isinstance(mark, Picture):
        left, right, bottom, top = mark.extent
        pixels = np.ascontiguousarray(mark.rgba()[:: -(-len(mark.values) // _ROWS)])
        place = {"x": [left], "y": [bottom], "width": [right - left], "height": [top - bottom]}
        return {"image": [pixels.view(np.uint32)[..., 0]], **place}
    fields = mark._asdict()
    numbers = [name for name in ("x", "y", "low", "high", "size") if name in fields]
    columns: dict[str, Any] = {n: np.zeros(len(fields["y"])) + fields[n] for n in numbers}
    return columns | ({"texts": list(mark.texts)} if isinstance(mark, Labels) else {})


def _plain(text: str) -> str:
    """Bokeh would take what is between such marks for TeX."""
    return text.replace("$$", "$ $").replace("\\", "＼")


def _text(prefix: str, look: dict[str, str]) -> dict[str, str]:
    return {f"{prefix}text_{name}": value for name, value in look.items()}
