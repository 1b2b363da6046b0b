"""Telling by the voice whether two seats are those of one talker, who has moved."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import uniform_filter1d

_MOVING = 4  # segments that it takes at least to change seat
_SAME_VOICE = 1.5  # the largest distance between two seats of one talker


@dataclass(frozen=True)
class Voice:
    pitch: float  # the median, in octaves
    mean: np.ndarray  # of the mel cepstra
    covariance: np.ndarray

    @classmethod
    def of(cls, signals: np.ndarray, rate: int) -> "Voice":
        """The voice in (channels, samples) of one talker."""
        size = fft.next_fast_len(round(0.064 * rate), real=True)
        frames = sliding_window_view(signals, size, axis=-1)[:, :: size // 4]
        power = (abs(fft.rfft(frames * np.hanning(size))) ** 2).sum(axis=0)
        hz = fft.rfftfreq(size, 1 / rate)
        loudness = power[:, (hz > 70) & (hz < 4000)].sum(axis=1)
        power = power[loudness >= np.quantile(loudness, 0.4)]

        low, octaves = hz[hz < 2020, None], np.arange(120) / 48
        peaks = power[:, : len(low)] ** 0.25
        peaks -= uniform_filter1d(peaks, 21, axis=1)
        salience = peaks @ (
            np.cos(2 * np.pi * low / (70 * 2**octaves)) * (low > 60) / (low + 100) ** 0.5
        )
        clear = salience.max(axis=1) >= np.median(salience.max(axis=1))

        edges = 700 * ((1 + min(7000, 0.45 * rate) / 700) ** np.linspace(0.05, 1, 33) - 1)
        bands = np.add.reduceat(power, (edges / hz[1]).astype(int), axis=1)[:, :-1]
        cepstra = fft.dct(np.log(bands + 1e-12 * bands.mean()), norm="ortho")[:, 1:21]
        pitch = np.median(octaves[salience[clear].argmax(axis=1)])
        return cls(float(pitch), cepstra.mean(axis=0), np.cov(cepstra.T))

    def distance(self, other: "Voice") -> float:
        """About 1.1 for one talker in two seats, and rarely under 1.4 for two talkers."""
        step = self.mean - other.mean
        spread = (self.covariance + other.covariance) / 2 + 1e-6 * np.eye(len(step))
        timbre = np.sqrt(step @ np.linalg.solve(spread, step))
        return float(abs(self.pitch - other.pitch) + 0.47 * timbre)


def link(turns: np.ndarray, voices: list[Voice], talkers: int | None, most: int) -> tuple[int, ...]:
    """Each seat's talker, numbered as they first speak.

    Seats are one talker's if they sound alike and the turn hardly ever passes between them, least
    of all faster than anyone could move.
    """
    distances = np.array([[a.distance(b) for a in voices] for b in voices])
    groups = [[seat] for seat in range(len(voices))]

    def cost(a: list[int], b: list[int]) -> float:
        moments = np.flatnonzero(np.isin(turns, a + b))
        changes = np.diff(np.isin(turns[moments], a))
        at_once = np.count_nonzero(changes & (np.diff(moments) <= _MOVING))
        penalty = 0.3 * np.log2(np.count_nonzero(changes)) + 0.3 * (at_once > 1)
        return float(distances[np.ix_(a, b)].mean() + penalty)

    while len(groups) > (talkers or 1):
        least, a, b = min((cost(a, b), a, b) for a in groups for b in groups if a < b)
        if talkers is None and least > _SAME_VOICE and len(groups) <= most:
            break
        groups = [group for group in groups if group not in (a, b)] + [a + b]
    groups.sort(key=lambda group: int(np.isin(turns, group).argmax()))
    owners = {seat: talker for talker, group in enumerate(groups) for seat in group}
    return tuple(owners[seat] for seat in range(len(voices)))
