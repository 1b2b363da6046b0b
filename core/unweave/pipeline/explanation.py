"""What a stage says about itself, for the explorer and the manual alike."""

from typing import NamedTuple


class Symbol(NamedTuple):
    """Its present value is that of a `setting` of the stage or the recipe, or else `value`.

    That may name the sources {N}, channels {M}, bins {F}, frames {T}, dimension {D}, and the
    latest {likelihood} and {j}.
    """

    tex: str
    meaning: str
    setting: str = ""
    value: str = ""


class Explanation(NamedTuple):
    words: str  # two plain sentences
    equations: tuple[tuple[str, str], ...] = ()  # each a caption, and TeX that Matplotlib can set
    symbols: tuple[Symbol, ...] = ()


SOURCES = Symbol("n, N", "a source, and how many there are", value="{N}, set under Scene")
FRAMES = Symbol("t, T", "a frame, of {T}; their distance in ms", "hop_ms")
BINS = Symbol("f, F", "a frequency bin, of {F}; the window in ms", "window_ms")
ITERATIONS = Symbol(r"\leftarrow", "one iteration; how many there are", "iterations")
