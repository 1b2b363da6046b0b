"""A plot that grows by streaming. It is plain Bokeh, as an update must cost next to nothing."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from bokeh.core.properties import value
from bokeh.models import ColumnDataSource, DataRange1d, HoverTool, Label, LabelSet, Node
from bokeh.plotting import figure

from unweave.results import Step

from .. import palette
from .pictures import apply_theme

Point = list[float] | None  # a step's main value, then one per source; None if it has none
_COLOURS = (palette.INK, *palette.SOURCES)
_LETTERS = 44  # that fit across a plot on a small screen


class Band(NamedTuple):
    label: str
    steps: int
    aligns: bool


class _Path:
    """Turns steps into rows (x, values, stage), with an empty row wherever the line breaks."""

    def __init__(self, read: Callable[[Step], Point], own_count: bool) -> None:
        self._read, self._own_count = read, own_count
        self._count = 0
        self._segment: int | None = None

    def rows(self, steps: Sequence[Step]) -> list[tuple[float, list[float], str]]:
        rows: list[tuple[float, list[float], str]] = []
        for step in steps:
            if (values := self._read(step)) is None:
                continue
            x = self._count if self._own_count else step.index
            comparable = len(values) > 1  # SDR means the same in every stage
            if self._count and step.segment != self._segment and not comparable:
                rows.append((x, [np.nan], ""))
            rows.append((x, values, step.stage))
            self._count, self._segment = self._count + 1, step.segment
        return rows


class LivePlot:
    """`read` picks the plot's values from a step. With `own_count`, x counts only those steps."""

    def __init__(
        self, x_label: str, y_label: str, read: Callable[[Step], Point], own_count: bool = False
    ) -> None:
        self._new_path = lambda: _Path(read, own_count)
        self._path = self._new_path()
        self.latest: Sequence[float] = ()
        self.figure = plot = figure(
            x_axis_label=x_label,
            y_axis_label=y_label,
            x_range=DataRange1d(range_padding=0),
            y_range=DataRange1d(range_padding=0.25),
            tools="box_zoom,pan,reset",
            toolbar_location="above",
            toolbar_inner=True,
            min_border_left=54,
            min_border_top=4,
            sizing_mode="stretch_width",
            stylesheets=[":host { height: clamp(180px, 28vh, 360px) !important; }"],
        )
        apply_theme(plot)
        plot.xgrid.visible = False
        plot.xaxis.ticker.desired_num_ticks = plot.yaxis.ticker.desired_num_ticks = 5
        self._bands, self._earlier = ColumnDataSource(), ColumnDataSource()
        self._points = ColumnDataSource(name=y_label)
        self._corners = ColumnDataSource()  # unseen; they give an empty plot its axes
        self._lines = 0
        self._note = _note()
        self.begin([])
        self.overlay({})
        self._add_glyphs()

    def begin(self, bands: Sequence[Band], note: str = "") -> None:
        """Clear the plot for a new run. `note` says why it will stay empty."""
        self._path, self.latest = self._new_path(), ()
        self._points.data = self._columns([])
        self._bands.data = _band_columns(bands)
        self._corners.data = {"x": [0, 1 if bands else 100], "y": [0, 1]}
        self._note.update(text=note, visible=bool(note))

    def extend(self, steps: Sequence[Step]) -> None:
        if not (rows := self._path.rows(steps)):
            return
        if not self.latest:
            self._corners.data = {"x": [], "y": []}
        self.latest = rows[-1][1]
        while self._lines < len(self.latest):
            self._add_line()
        self._points.stream(self._columns(rows))

    def overlay(self, runs: Mapping[str, Sequence[Step]]) -> None:
        paths = {name: self._new_path().rows(steps) for name, steps in runs.items()}
        paths = {name: rows for name, rows in paths.items() if rows}
        self._earlier.data = {
            "name": list(paths),
            "xs": [np.array([row[0] for row in rows], "f4") for rows in paths.values()],
            "ys": [np.array([row[1][0] for row in rows], "f4") for rows in paths.values()],
            "x": [rows[-1][0] for rows in paths.values()],
            "y": [rows[-1][1][0] for rows in paths.values()],
        }

    def _columns(self, rows: list[tuple[float, list[float], str]]) -> dict[str, Any]:
        table = np.full((self._lines, len(rows)), np.nan, "f4")
        for index, (_, values, _) in enumerate(rows):
            table[: len(values), index] = values
        columns = {f"y{n}": values for n, values in enumerate(table)}
        xs = np.array([row[0] for row in rows], "f4")
        return {"x": xs, "stage": [row[2] for row in rows], **columns}

    def _add_glyphs(self) -> None:
        plot = self.figure
        plot.vstrip(
            "start", "end", color="colour", line_color=None, source=self._bands, level="image"
        )
        plot.scatter("x", "y", size=0, source=self._corners)
        plot.multi_line("xs", "ys", color=palette.GREY, line_width=1.5, source=self._earlier)
        font = {
            "text_font": value(palette.FONT),
            "text_font_size": "10px",
            "text_color": palette.MUTED,
        }
        names = {"text_align": "right", "text_baseline": "top", "x_offset": -2, "y_offset": -3}
        plot.add_layout(LabelSet(x="x", y="y", text="name", source=self._earlier, **names, **font))
        fields = {"x": "middle", "text": "label", "angle": "angle", "text_align": "align"}
        place = {"y": "lift", "y_units": "screen", "text_baseline": "middle"}
        plot.add_layout(LabelSet(source=self._bands, **fields, **place, **font))
        plot.add_layout(self._note)
        tips = "@stage, at @x{0}: @y0{0.000}"
        plot.add_tools(HoverTool(renderers=[self._add_line()], tooltips=tips, visible=False))

    def _add_line(self) -> Any:
        n, self._lines = self._lines, self._lines + 1
        self._points.data[f"y{n}"] = np.full(len(self._points.data["x"]), np.nan, "f4")
        look = {"color": _COLOURS[n], "line_width": 1.5 if n else 2.2, "line_join": "round"}
        return self.figure.line("x", f"y{n}", source=self._points, **look)


def _note() -> Label:
    centre = Node(target="frame", symbol="center")
    return Label(
        x=centre,
        y=centre,
        text_align="center",
        text_baseline="middle",
        text_font=palette.FONT,
        text_font_size="12px",
        text_color=palette.MUTED,
        text_line_height=1.4,
        background_fill_color="white",
        background_fill_alpha=0.85,
        padding=6,
    )


def _band_columns(bands: Sequence[Band]) -> dict[str, Any]:
    """A name lies flat if it fits, stands up if the band is narrow, or is left to the tooltip."""
    edges = np.array([0, *accumulate(band.steps for band in bands)], float)
    room = _LETTERS * np.diff(edges) / max(edges[-1], 1)
    flat = room >= [len(band.label) for band in bands]
    return {
        "start": edges[:-1],
        "end": edges[1:],
        "middle": (edges[:-1] + edges[1:]) / 2,
        "label": [band.label * bool(r >= 1.5) for band, r in zip(bands, room, strict=True)],
        "angle": np.where(flat, 0, np.pi / 2),
        "align": ["center" if fits else "left" for fits in flat],
        "lift": np.where(flat, 9.0, 4.0),
        "colour": [
            "#fdf6e3" if band.aligns else ("#f1f3f7", "#fafbfc")[n % 2]
            for n, band in enumerate(bands)
        ],
    }
