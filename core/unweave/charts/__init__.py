"""Plots as data. The explorer draws them with Bokeh, and `Chart.svg` with Matplotlib."""

from .chart import (
    GREY,
    INK,
    SOURCES,
    Axis,
    Bands,
    Chart,
    Intervals,
    Labels,
    Line,
    Mark,
    Picture,
    Points,
    Scale,
    blend,
)

__all__ = [
    "GREY",
    "INK",
    "SOURCES",
    "Axis",
    "Bands",
    "Chart",
    "Intervals",
    "Labels",
    "Line",
    "Mark",
    "Picture",
    "Points",
    "Scale",
    "blend",
]
