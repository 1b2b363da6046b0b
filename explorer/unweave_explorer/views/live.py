"""A plot that grows by streaming. It is plain Bokeh, as an update must cost next to nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas  # noqa: F401 (or Bokeh imports it at the first point, racing other threads)
from bokeh.core.properties import value
from bokeh.events import DoubleTap, RangesUpdate
from bokeh.models import ColumnDataSource, CustomJS, DataRange1d, HoverTool, Node
from bokeh.models.annotations.labels import Label, LabelSet
from bokeh.plotting import figure

from unweave import Step
from unweave.charts import GREY, SOURCES
from unweave.charts.curves import Curve, Path, Row, table

from ..palette import FONT, Look
from .bands import Band, columns
from .pictures import apply_theme

# The overlay level repaints without the axes, but a zoomed line would spill out of the frame.
_CLIP = """
for (const line of lines) {
  const view = cb_context.index.get_one(line)
  Object.defineProperty(view, "needs_clip", {value: true})
  view.request_paint()
}"""


class LivePlot:
    def __init__(self, curve: Curve, lines: int = 1) -> None:
        """`lines` is how many it usually has."""
        self._new_path, y_label = lambda: Path(curve), curve.y_label
        self._path = self._new_path()
        self.latest: Sequence[float] = ()
        plot: Any = figure(
            x_axis_label=curve.x_label,
            y_axis_label=y_label,
            x_range=DataRange1d(range_padding=0, syncable=False),
            y_range=DataRange1d(range_padding=0.25, syncable=False),
            tools="box_zoom",
            toolbar_location=None,
            min_border_left=50,
            min_border_top=4,
            sizing_mode="stretch_both",
        )
        self.figure = plot
        self._look: Look | None = None
        self._width = 280  # pixels
        plot.xgrid.visible = False
        plot.xaxis.ticker.desired_num_ticks = plot.yaxis.ticker.desired_num_ticks = 5
        self._bands = ColumnDataSource()
        self._earlier = ColumnDataSource(name=f"Earlier: {y_label}")
        self._points = ColumnDataSource(name=y_label)
        self._corners = ColumnDataSource()  # unseen; the axes follow these, not the points
        self._lines: list[Any] = []
        self._note = _note()
        self.begin()
        self.overlay({})
        self._add_glyphs(lines)
        self.restyle(Look())

    def restyle(self, look: Look) -> None:
        if look != self._look:
            self._look = look
            apply_theme(self.figure, look)
            self._lines[0].glyph.line_color = look.ink
            for labels in self._labels:
                labels.update(text_color=look.muted, text_font_size=look.font(10))
            self._note.update(text_color=look.muted, text_font_size=look.font(12))
            self._note.background_fill_color = look.paper
            self.name(self._named)

    def begin(self, note: str = "") -> None:
        """Clear the plot for a new run. `note` says why it will stay empty."""
        self._path, self.latest = self._new_path(), ()
        self._low, self._high = np.inf, -np.inf
        self._rows: list[Row] = []
        self._points.data, self._may_stream = self._columns([]), False
        self.explain(note)
        self.name([])

    def explain(self, note: str) -> None:
        self._note.update(text=note, visible=bool(note))

    def name(self, bands: Sequence[Band]) -> None:
        self._named = bands
        lines = self._width / (self._look or Look()).pixels(11)
        self._bands.data = columns(bands, max(self._earlier.data.get("x", ()), default=0), lines)

    def extend(self, steps: Sequence[Step]) -> None:
        if not (rows := self._path.rows(steps)):
            return
        self._reach(np.concatenate([values for _, values, _ in rows]))
        self.latest = rows[-1][1]
        self._add_lines(len(self.latest))
        self._rows += rows
        if self._may_stream:
            self._points.stream(self._columns(rows))
        else:
            self._points.data = self._columns(self._rows)

    def end_tick(self) -> None:
        """Bokeh may send new data only when the callback returns, with whatever has been streamed
        into it by then, which would arrive twice. So streaming waits for the next tick.
        """
        self._may_stream = True

    def fit(self) -> None:
        """Draw the axes tight around a curve that is complete."""
        if self.latest:
            self._frame(self._low, self._high)

    def overlay(self, runs: Mapping[str, Sequence[Step]]) -> None:
        paths = {name: self._new_path().rows(steps) for name, steps in runs.items()}
        paths = {name: rows for name, rows in paths.items() if rows}
        heights = [row[1][0] for rows in paths.values() for row in rows]
        near = 0.1 * (np.nanmax(heights) - np.nanmin(heights) or 1) if heights else 1
        ends = {name: (rows[-1][0] // 20, rows[-1][1][0] // near) for name, rows in paths.items()}
        names = {end: " ".join(n for n in ends if ends[n] == end) for end in ends.values()}
        self._earlier.data = {
            "name": [names.pop(end, "") for end in ends.values()],  # one label where lines meet
            "xs": [np.array([row[0] for row in rows], "f4") for rows in paths.values()],
            "ys": [np.array([row[1][0] for row in rows], "f4") for rows in paths.values()],
            "x": [rows[-1][0] for rows in paths.values()],
            "y": [rows[-1][1][0] for rows in paths.values()],
        }
        self._frame_empty()
        self.name(self._named)

    def _reach(self, values: np.ndarray) -> None:
        """Widen the axes in leaps, as each change repaints them."""
        self._low = np.nanmin(values, initial=self._low)
        self._high = np.nanmax(values, initial=self._high)
        low, high = self._corners.data["y"] if self.latest else (np.inf, -np.inf)
        if self._low < low or self._high > high:
            spare = max(0.4 * (self._high - self._low), 0.05 * abs(self._high), 1e-3)
            self._frame(min(low, self._low - 0.1 * spare), max(high, self._high + spare))

    def _frame(self, *heights: float) -> None:
        self._corners.data = {"x": [0, max(self._path.end, 10)][: len(heights)], "y": list(heights)}

    def _frame_empty(self) -> None:
        if not self.latest:
            self._frame(*(() if self._earlier.data["name"] else (0, 1)))

    def _resized(self, attr: str, old: int, new: int) -> None:
        if abs(new - self._width) > 0.1 * self._width:
            self._width = new
            self.name(self._named)

    def _columns(self, rows: list[Row]) -> dict[str, Any]:
        columns = {f"y{n}": y for n, y in enumerate(table(rows, len(self._lines)).astype("f4"))}
        xs = np.array([row[0] for row in rows], "f4")
        return {"x": xs, "stage": [row[2] for row in rows], **columns}

    def _add_glyphs(self, lines: int) -> None:
        plot = self.figure
        plot.vstrip(
            "start", "end", color="colour", line_color=None, source=self._bands, level="image"
        )
        plot.scatter("x", "y", size=0, source=self._corners)
        plot.multi_line("xs", "ys", color=GREY, line_width=1.5, source=self._earlier)
        font: dict[str, Any] = {"text_font": value(FONT)}
        runs = LabelSet(x="x", y="y", text="name", source=self._earlier, **font)
        runs.update(text_align="right", text_baseline="top", x_offset=-2, y_offset=-3)
        stages = LabelSet(x="middle", y="lift", text="label", source=self._bands, **font)
        stages.update(y_units="screen", angle="angle", text_align="align", text_baseline="middle")
        self._labels = [runs, stages]
        plot.center += [runs, stages, self._note]
        tips = "@stage, at @x{0}: @y0{0.000}"
        plot.x_range.renderers = plot.y_range.renderers = list(plot.renderers)
        self._add_lines(lines, quick=True)
        plot.add_tools(HoverTool(renderers=self._lines[:1], tooltips=tips, mode="vline"))
        plot.js_on_event(DoubleTap, CustomJS(code="cb_obj.origin.reset.emit()"))
        plot.js_on_event(RangesUpdate, CustomJS(args={"lines": self._lines[:]}, code=_CLIP))
        plot.on_change("inner_width", self._resized)

    def _add_lines(self, count: int, quick: bool = False) -> None:
        for n in range(len(self._lines), count):
            self._may_stream = False
            self._points.data[f"y{n}"] = np.full(len(self._points.data["x"]), np.nan, "f4")
            look = {
                "color": SOURCES[n - 1],
                "line_width": 1.5 if n else 2.2,
                "line_join": "round",
            }
            points = {"x": "x", "y": f"y{n}", "source": self._points}
            level = "overlay" if quick else "glyph"
            self._lines.append(self.figure.line(**points, **look, level=level))


def _note() -> Label:
    centre = Node(target="frame", symbol="center")
    return Label(
        x=centre,
        y=centre,
        text_align="center",
        text_baseline="middle",
        text_font=FONT,
        text_line_height=1.4,
        background_fill_alpha=0.95,
    )
