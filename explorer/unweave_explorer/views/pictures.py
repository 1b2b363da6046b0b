"""HoloViews plots in the page's style."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import panel as pn
from bokeh.events import Tap
from bokeh.models.annotations.legends import ColorBar

from .. import palette


def apply_theme(plot: Any) -> None:
    plot.update(outline_line_color=palette.LINE, output_backend="canvas")
    plot.css_variables = {"--outline-width": "0"}
    for grid in plot.grid:
        grid.update(grid_line_color=palette.INK, grid_line_alpha=0.07)
    for axis in plot.axis:
        axis.update(
            axis_line_color=None,
            major_tick_line_color=None,
            minor_tick_line_color=None,
            major_tick_out=0,
            major_label_text_color=palette.MUTED,
            major_label_text_font=palette.FONT,
            axis_label_text_color=palette.MUTED,
            axis_label_text_font=palette.FONT,
            axis_label_text_font_size="11px",
            axis_label_text_font_style="normal",
            axis_label_standoff=3,
        )
    for bar in plot.select(ColorBar):
        bar.update(width=10, bar_line_color=None, major_tick_line_color=None)
        bar.update(title_text_font_style="normal", title_text_font_size="11px")
        bar.update(title_text_color=palette.MUTED, major_label_text_color=palette.MUTED)
    if plot.title:
        plot.title.update(text_font=palette.FONT, text_font_size="12px", text_color=palette.INK)


def styled(element: Any, **options: Any) -> Any:
    """`element.opts` for Bokeh, whichever backend a notebook has chosen for itself."""
    return element.opts(backend="bokeh", **options)


class Gallery:
    """A row of plots. New data goes into the plots that are there, unless their `shape` changes."""

    def __init__(self, row: pn.Row, height: int, on_tap: Callable[..., None] | None) -> None:
        self._row, self._height, self._on_tap = row, height, on_tap
        self._pipes: list[hv.streams.Pipe] = []
        self._shape: Hashable = None

    def show(self, elements: Sequence[Any], shape: Hashable = None) -> None:
        elements = [self._fitted(element) for element in elements]
        if (shape, len(elements)) == (self._shape, len(self._pipes)):
            for pipe, element in zip(self._pipes, elements, strict=True):
                pipe.send(element)
            return
        self._shape, self._pipes = shape, [hv.streams.Pipe(data=element) for element in elements]
        self._row.objects = [
            pn.pane.HoloViews(
                hv.DynamicMap(lambda data: data, streams=[pipe]),
                backend="bokeh",
                linked_axes=False,
                sizing_mode="stretch_width",
                margin=0,
            )
            for pipe in self._pipes
        ]

    def _finish(self, plot: Any, _: object) -> None:
        apply_theme(plot.state)
        on_tap = self._on_tap
        if on_tap and Tap.event_name not in plot.state.subscribed_events:
            plot.state.on_event(Tap, lambda event: on_tap(event.x, event.y))

    def _fitted(self, element: Any) -> Any:
        return styled(
            element,
            responsive=True,
            height=self._height,
            framewise=True,
            toolbar=None,
            default_tools=[],
            hooks=[self._finish],
        )
