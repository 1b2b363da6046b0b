"""A chart and the marks in it. The sources' colours are after Okabe and Ito, and safe for the
colour-blind.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from ..io.tables import to_csv

SOURCES = (
    *("#1682c2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#7a68d8", "#999933", "#b5407a", "#44aa99", "#a5603a", "#aa4499"),
)
GREY = "#8f99ab"
INK = "#1b2437"  # which a dark page replaces with its own

Values = Sequence[float] | np.ndarray
Datum = tuple[Any, Any, Any]  # x, y and a value, if it has one


class Axis(NamedTuple):
    label: str = ""
    ends: tuple[float, float] | None = None  # by default around the marks
    ticks: Mapping[Any, str] | None = None
    log: bool = False


class Line(NamedTuple):
    """It breaks at NaN. The legend leaves out a mark whose name starts with an underscore."""

    name: str
    x: Values
    y: Values
    colour: str = INK
    width: float = 1.5

    def data(self) -> Iterator[Datum]:
        return zip(self.x, self.y, repeat(None))


class Points(NamedTuple):
    name: str
    x: Values
    y: Values
    colour: str = INK
    size: float | np.ndarray = 7  # in pixels
    opacity: float = 1
    marker: str = "circle"  # or "x" or "diamond"

    def data(self) -> Iterator[Datum]:
        return zip(self.x, self.y, repeat(None))


class Intervals(NamedTuple):
    """Level strokes from `low` to `high`, or bars if they are wide."""

    name: str
    low: Values
    high: Values
    y: Values
    colour: str = INK
    width: float = 2

    def data(self) -> Iterator[Datum]:
        return zip(self.low, self.y, self.high, strict=True)


class Labels(NamedTuple):
    name: str
    x: Values
    y: Values
    texts: Sequence[str]
    colour: str = INK

    def data(self) -> Iterator[Datum]:
        return zip(self.x, self.y, self.texts, strict=True)


class Bands(NamedTuple):
    """Named stretches of the x axis, behind the other marks."""

    name: str
    starts: Values
    ends: Values
    texts: Sequence[str]
    colours: Sequence[str]

    def data(self) -> Iterator[Datum]:
        return zip(self.starts, repeat(None), self.texts)


class Scale(NamedTuple):
    label: str
    low: float
    high: float
    colours: tuple[str, ...]

    def paint(self, values: np.ndarray) -> np.ndarray:
        """RGB bytes on a new last axis."""
        places = np.linspace(self.low, max(self.high, self.low + 1e-9), len(self.colours))
        planes = [np.interp(values, places, plane) for plane in _rgb(self.colours).T]
        return np.nan_to_num(np.stack(planes, -1)).astype(np.uint8)


class Picture(NamedTuple):
    """`values` (rows from the bottom, columns) in the colours of a scale, or in RGB bytes given.

    NaN is left clear.
    """

    name: str
    values: np.ndarray
    extent: tuple[float, float, float, float]  # left, right, bottom, top
    colours: Scale | np.ndarray

    def rgba(self) -> np.ndarray:
        rgb = self.colours.paint(self.values) if isinstance(self.colours, Scale) else self.colours
        return np.dstack([rgb, np.where(np.isnan(self.values), 0, 255).astype(np.uint8)])

    def data(self) -> Iterator[Datum]:
        (left, right, bottom, top), (rows, columns) = self.extent, self.values.shape
        x = (left + (np.arange(columns) + 0.5) * (right - left) / columns).round(5)
        y = (bottom + (np.arange(rows) + 0.5) * (top - bottom) / rows).round(5)
        values = self.values.astype(float).round(4).ravel()
        return zip(
            np.tile(x, rows).tolist(), y.repeat(columns).tolist(), values.tolist(), strict=True
        )


Mark = Line | Points | Intervals | Labels | Bands | Picture


@dataclass(frozen=True, eq=False)
class Chart:
    """A notebook displays it."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    square: bool = False  # whether a unit is as long on both axes

    def svg(self) -> str:
        from .svg import draw  # Matplotlib is slow to import

        return draw(self)

    def csv(self) -> str:
        """A row for each point or pixel. `value` is a pixel's, a text, or an interval's end."""

        def named(place: Any, axis: Axis) -> Any:
            return (axis.ticks or {}).get(place, place)

        rows = (
            (mark.name.lstrip("_"), named(x, self.x), named(y, self.y), value)
            for mark in self.marks
            for x, y, value in mark.data()
            if y == y
        )
        return to_csv([("series", self.x.label or "x", self.y.label or "y", "value"), *rows])

    def _repr_svg_(self) -> str:
        return self.svg()


def blend(weights: np.ndarray, colours: tuple[str, ...] = SOURCES) -> np.ndarray:
    """Mix colours by the last axis of `weights`, and return RGB bytes in its place."""
    shares = weights / (weights.sum(axis=-1, keepdims=True) + 1e-30)
    return (shares @ _rgb(colours)[: weights.shape[-1]]).astype(np.uint8)


def _rgb(colours: Sequence[str]) -> np.ndarray:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.float32)
