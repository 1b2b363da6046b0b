"""The part of a long recording that the stages get to hear."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..io.streams import Sound, energies

_PIECE_SECONDS = 2.0
_SLOTS = 20  # per piece, in which loudness is measured; a piece fades in and out over half of one


def is_long(duration: float, excerpt_seconds: float | None) -> bool:
    """Whether a recording is so much longer than a recipe's excerpt that cutting it pays."""
    return excerpt_seconds is not None and duration > 1.25 * excerpt_seconds


def loudness_of(samples: Sound, slot: int) -> tuple[np.ndarray, np.ndarray]:
    """Of each slot, in logarithms so that one bang makes no piece busy; and its energy."""
    power = energies(samples, slot)
    return np.log(power + 1e-3 * power.mean() + 1e-30), power


def _busy(loudness: np.ndarray, active: float) -> int:
    """The loudest of a few pieces. Of many it is the one at the upper quartile of those that are
    `active`, because the loudest of many is applause, or one voice raised above the others.
    """
    rank = max(int((loudness > active).sum()) // 4 - _SLOTS, 0)
    return int(np.argsort(-loudness, kind="stable")[rank])


@dataclass(frozen=True)
class Excerpt:
    """Pieces of equal length, spread over a recording so that every talker has a turn in them."""

    starts: tuple[int, ...]
    piece: int  # samples in each
    length: int  # of the recording

    @classmethod
    def choose(cls, samples: Sound, rate: int, seconds: float | None) -> Self:
        """A busy piece of each equal part, or all of a recording that is hardly longer."""
        if seconds is None or not is_long(len(samples) / rate, seconds):
            return cls((0,), len(samples), len(samples))
        count = int(seconds / _PIECE_SECONDS)
        slot = int(seconds / count * rate) // _SLOTS
        loudness, power = loudness_of(samples, slot)
        candidates = np.convolve(loudness, np.ones(_SLOTS), "valid")
        # A part ends after its share of the sound and not of the time: silence gets no pieces.
        sounding = np.cumsum(power > 1e-4 * power.mean())
        ends = np.searchsorted(sounding, sounding[-1] * np.arange(1, count + 1) / count) + 1
        starts, first, active = [], 0, _SLOTS * np.log(0.1 * power.mean() + 1e-30)
        for end in ends:
            if first < len(candidates):
                part = candidates[first : max(first, end - _SLOTS) + 1]
                starts.append(first + _busy(part, active))
                first = max(end, starts[-1] + _SLOTS)
        return cls(tuple(start * slot for start in starts), _SLOTS * slot, len(samples))

    @property
    def whole(self) -> bool:
        return self.piece == self.length

    @property
    def samples(self) -> int:
        return len(self.starts) * self.piece

    def origins(self, positions: np.ndarray) -> np.ndarray:
        """Where in the recording these samples of the excerpt come from."""
        pieces, within = np.divmod(np.clip(positions, 0, self.samples - 1), self.piece)
        return np.array(self.starts)[pieces] + within

    def cut(self, sound: Sound) -> np.ndarray:
        """The pieces of (length, ...), one after another."""
        if self.whole:
            return sound[:]
        edge = np.minimum(np.arange(self.piece), np.arange(self.piece)[::-1])
        fade = np.minimum(2 * _SLOTS * edge / self.piece, 1).astype(np.float32)
        return np.concatenate([(fade * sound[s : s + self.piece].T).T for s in self.starts])

    def spread(self, signals: np.ndarray) -> np.ndarray:
        """The reverse of `cut` for (..., samples), with silence between the pieces."""
        if self.whole:
            return signals
        result = np.zeros((*signals.shape[:-1], self.length), signals.dtype)
        for start, piece in zip(self.starts, np.split(signals, len(self.starts), -1), strict=True):
            result[..., start : start + self.piece] = piece
        return result
