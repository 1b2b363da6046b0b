"""The plots' colours. The sources' are after Okabe and Ito, and safe for the colour-blind."""

from typing import NamedTuple

import numpy as np

SOURCES = (
    *("#1682c2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#7a68d8", "#999933", "#b5407a", "#44aa99", "#a5603a", "#aa4499"),
)
GREY = "#8f99ab"
FONT = "Helvetica, Arial, sans-serif"


class Look(NamedTuple):
    """As the variables of the same names in components/css/page.css."""

    dark: bool = False
    large: bool = False  # type for a projector

    @property
    def ink(self) -> str:
        return "#e6e9f0" if self.dark else "#1b2437"

    @property
    def muted(self) -> str:
        return "#a0aabd" if self.dark else "#5f6b80"

    @property
    def paper(self) -> str:
        return "#1a2130" if self.dark else "#ffffff"

    @property
    def wash(self) -> str:
        return "#262f42" if self.dark else "#f1f3f7"

    def pixels(self, size: float) -> int:
        return round(size * (1.3 if self.large else 1))

    def font(self, size: float) -> str:
        return f"{self.pixels(size)}px"


def blend(weights: np.ndarray, colours: tuple[str, ...] = SOURCES) -> np.ndarray:
    """Mix colours by the last axis of `weights`, and return RGB bytes in its place."""
    rgb = np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.float32)
    shares = weights / (weights.sum(axis=-1, keepdims=True) + 1e-30)
    return (shares @ rgb[: weights.shape[-1]]).astype(np.uint8)
