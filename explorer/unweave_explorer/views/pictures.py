"""HoloViews plots in the page's style."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import panel as pn
from bokeh.events import Tap
from bokeh.models.annotations.legends import ColorBar

from ..components.widgets import Box
from ..palette import FONT, Look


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


def _text(prefix: str, look: dict[str, str]) -> dict[str, str]:
    return {f"{prefix}text_{name}": value for name, value in look.items()}


def styled(element: Any, **options: Any) -> Any:
    """`element.opts` for Bokeh, whichever backend a notebook has chosen for itself."""
    return element.opts(backend="bokeh", **options)


class Gallery:
    """A row of plots. New data goes into the plots that are there, unless their `shape` changes."""

    def __init__(self, on_tap: Callable[[float, float], None] | None) -> None:
        self.box = Box(css_classes=["pictures"])
        self.box.display(False)
        self._on_tap = on_tap
        self._pipes: list[hv.streams.Pipe] = []
        self._shape: Hashable = None

    def mark(self, stale: bool) -> None:
        """Dim the plots while others are on their way."""
        self.box.mark("stale", stale)

    def show(self, look: Look, elements: Sequence[Any], shape: Hashable = None) -> None:
        options: dict[str, Any] = {
            "responsive": True,
            "framewise": True,
            "toolbar": None,
            "default_tools": [],
        }
        elements = [styled(e, hooks=[partial(self._finish, look)], **options) for e in elements]
        self.box.display(bool(elements))
        if not elements:
            return
        if ((look, shape), len(elements)) == (self._shape, len(self._pipes)):
            for pipe, element in zip(self._pipes, elements, strict=True):
                pipe.send(element)
            return
        self._shape, self._pipes = (look, shape), [hv.streams.Pipe(data=each) for each in elements]
        self.box.objects = [
            pn.pane.HoloViews(
                hv.DynamicMap(lambda data: data, streams=[pipe]),
                backend="bokeh",
                linked_axes=False,
                sizing_mode="stretch_both",
                margin=0,
            )
            for pipe in self._pipes
        ]

    def _finish(self, look: Look, plot: Any, _: object) -> None:
        apply_theme(plot.state, look)
        on_tap = self._on_tap
        if on_tap and Tap.event_name not in plot.state.subscribed_events:
            plot.state.on_event(Tap, lambda event: on_tap(event.x, event.y))
