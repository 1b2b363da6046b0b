"""Colours that stay apart under colour blindness: Okabe and Ito's, then Paul Tol's."""

import numpy as np

SOURCES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#999933", "#882255", "#44aa99", "#661100", "#aa4499"),
)
INK = "#1b2437"
MUTED = "#5f6b80"
GREY = "#a6aebc"
LINE = "#e3e6ec"
FONT = "Helvetica, Arial, sans-serif"


def blend(weights: np.ndarray, colours: tuple[str, ...] = SOURCES) -> np.ndarray:
    """Mix colours by the last axis of `weights`, and return RGB bytes in its place."""
    rgb = np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.float32)
    shares = weights / (weights.sum(axis=-1, keepdims=True) + 1e-30)
    return (shares @ rgb[: weights.shape[-1]]).astype(np.uint8)
