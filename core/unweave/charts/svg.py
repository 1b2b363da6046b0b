"""Charts as SVG, by Matplotlib. Their text stays text, and so can be edited."""

import io
import threading
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from ..wording import as_text
from .chart import Axis, Bands, Chart, Intervals, Labels, Line, Mark, Picture, Points, Scale

MATPLOTLIB = threading.Lock()  # its settings and parsers are the whole process's

_STYLE: dict[Any, Any] = {
    **{"svg.fonttype": "none", "svg.hashsalt": "unweave", "svg.image_inline": True},
    **{"text.parse_math": False, "text.usetex": False, "font.size": 9, "legend.frameon": False},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.titlelocation": "left"},
    **{"font.family": "sans-serif", "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"]},
}
_POINT = 0.75  # to a pixel

warnings.filterwarnings("ignore", "Glyph .* missing from", module=__name__)  # the viewer has fonts


def draw(chart: Chart) -> str:
    with MATPLOTLIB, matplotlib.rc_context(_STYLE):
        figure = Figure((4.8, max(3, 1 + 0.2 * len(chart.y.ticks or ()))))
        axes = figure.add_axes((0, 0, 0.8, 0.75), title=as_text(chart.title))
        for mark in chart.marks:
            _add(axes, mark)
        _style(axes.xaxis, axes.set_xscale, axes.set_xlim, chart.x)
        _style(axes.yaxis, axes.set_yscale, axes.set_ylim, chart.y)
        axes.set_aspect("equal" if chart.square else "auto")
        if len(axes.get_legend_handles_labels()[0]) > 1:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        text = io.StringIO()
        bare = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", bbox_inches="tight", metadata=bare)
    return text.getvalue()[text.getvalue().index("<svg") :]


def _style(drawn: Any, set_scale: Any, set_ends: Any, axis: Axis) -> None:
    drawn.set_label_text(as_text(axis.label))
    if axis.log:
        set_scale("log")
        drawn.set_major_formatter("{x:g}")
        drawn.set_minor_formatter(lambda x, _: f"{x:g}" * (f"{x:e}"[0] in "25"))
    if axis.ticks:
        drawn.set_ticks(list(axis.ticks), list(map(as_text, axis.ticks.values())))
    if axis.ends:
        set_ends(axis.ends)


def _add(axes: Any, mark: Mark) -> None:
    name = as_text(mark.name)
    match mark:
        case Line(_, x, y, colour, width):
            axes.plot(x, y, color=colour, linewidth=_POINT * width, label=name)
        case Points(_, x, y, colour, size, opacity, marker) if len(x):
            look = {"marker": {"circle": "o", "diamond": "D"}.get(marker, marker), "zorder": 3}
            look["linewidths"] = 1.2 * (marker == "x")
            axes.scatter(x, y, np.square(_POINT * size), colour, alpha=opacity, label=name, **look)
        case Intervals(_, low, high, y, colour, width):
            axes.hlines(y, low, high, colour, linewidth=_POINT * width, label=name)
        case Labels(_, x, y, texts, colour):
            for place in zip(x, y, map(as_text, texts), strict=True):
                axes.text(*place, color=colour, ha="center", va="center", zorder=4)
        case Bands(_, starts, ends, texts, colours):
            upright = {"rotation": 90, "ha": "center", "size": 7, "color": "#5f6b80"}
            for start, end, text, colour in zip(starts, ends, texts, colours, strict=True):
                axes.axvspan(start, end, color=colour, linewidth=0)
                if end - start > 0.03 * ends[-1]:
                    foot = axes.get_xaxis_transform()
                    axes.text((start + end) / 2, 0.03, as_text(text), transform=foot, **upright)
        case Picture(_, _, extent, colours):
            axes.imshow(mark.rgba(), extent=extent, origin="lower", interpolation="none")
            if isinstance(colours, Scale):
                shades = LinearSegmentedColormap.from_list("", colours.colours)
                key = ScalarMappable(Normalize(colours.low, colours.high), shades)
                axes.figure.colorbar(key, axes.inset_axes((1.03, 0, 0.03, 1)), label=colours.label)
