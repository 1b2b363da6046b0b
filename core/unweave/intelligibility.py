"""Short-time objective intelligibility (STOI; Taal, Hendriks, Heusdens and Jensen, 2011)."""

import math
import warnings

import numpy as np

from .io.streams import Sound, energies, mapped

_WHOLE_SECONDS = 120  # beyond which pieces stand for the whole, as pystoi holds all frames at once
_PIECE_SECONDS = 2
_SHORTEST = 0.4  # s: one of its segments
_TOO_SHORT = 1e-5  # what pystoi gives for less speech than that

warnings.filterwarnings("ignore", "Not enough STFT frames", module="pystoi")


def stoi(estimate: Sound, reference: Sound, rate: int | None) -> float:
    """From 0 to 1. NaN without a rate, or with too little speech."""
    if not rate or len(reference) < _SHORTEST * rate:
        return math.nan
    import pystoi  # slow to import

    pieces = _pieces(reference, rate)
    clean, heard = (
        np.concatenate([s[p] for p in pieces], dtype=float) for s in (reference, estimate)
    )
    value = pystoi.stoi(*(x / (np.abs(x).max() or 1) for x in (clean, heard)), rate)
    return math.nan if value == _TOO_SHORT else float(value)


def _pieces(reference: Sound, rate: int) -> list[slice]:
    """All of a short one, and of a long one pieces spread over where its talker speaks."""
    if len(reference) <= _WHOLE_SECONDS * rate:
        return [slice(None)]
    size = _PIECE_SECONDS * rate
    power = energies(mapped(lambda samples: samples.astype(float), reference), size)
    spoken = np.flatnonzero(power >= 1e-4 * power.max())
    places = np.linspace(0, len(spoken) - 1, _WHOLE_SECONDS // _PIECE_SECONDS).round().astype(int)
    return [slice(n * size, (n + 1) * size) for n in np.unique(spoken[places]).tolist()]
