"""Comparing two channels, at moments all through a recording."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import soxr
from scipy import fft, ndimage

from ..io.streams import Sound, energies, per_unit, pick
from ..pipeline.stft import Stft
from .clock import Clock, cut

_FRAME = 0.128  # s
_BLOCK = 8  # frames that make one cross-spectrum
SEARCH_RATE = 4000  # Hz
CLEAR = 7.5  # a correlation peak that chance does not reach, in standard deviations
_FAINT = 6.0  # the same for coherence over all frequencies
_UNLIKE = 0.2  # the likeness of two moments that means nothing
_TINY = 1e-12
_STEADY = 2.0  # the ratio of loud to quiet moments' power within which nobody speaks


@dataclass(frozen=True)
class Channel:
    samples: Sound
    rate: int
    levels: np.ndarray  # a rough one for each whole second

    @classmethod
    def all_of(cls, audio: Sound, rate: int) -> list["Channel"]:
        levels = per_unit(lambda s: s[:, :: rate // 250].std(axis=1, dtype=float), audio, rate)
        return [cls(pick(audio, n), rate, own) for n, own in enumerate(levels.T)]

    @cached_property
    def sounding(self) -> np.ndarray:
        return np.flatnonzero(self.levels)

    @property
    def steady(self) -> bool:
        """Whether it holds only hiss or hum, which says nothing about clocks."""
        power = energies(self.samples, self.rate // 8)
        quiet, loud = np.quantile(power[power > 0], (0.1, 0.9))
        return bool(loud < _STEADY * quiet)

    def phases(self, starts: np.ndarray, size: int, bins: int) -> np.ndarray:
        """Unit spectra (..., bins) of the frames that begin at samples `starts`."""
        starts = starts.clip(0, len(self.samples) - size)
        frames = np.reshape(
            [self.samples[s : s + size] for s in starts.flat], (*starts.shape, size)
        )
        window = np.sin(np.pi * np.arange(size) / size) / self.levels.max()
        return _unit(fft.rfft(np.multiply(frames, window).astype("f4"))[..., :bins])

    def whitened(self, start: int, seconds: int) -> np.ndarray:
        """A piece at the search rate, with every moment and frequency equally loud."""
        piece = cut(self.samples, start * self.rate, seconds * self.rate) / self.levels.max()
        low = soxr.resample(piece, self.rate, SEARCH_RATE, "LQ")
        stft = Stft.at(SEARCH_RATE, 64, 32, "sine")
        return stft.inverse(_unit(stft.forward(low)), seconds * SEARCH_RATE)


class Comparison:
    """Cross-spectra of two channels at moments all through the recording, given a rough clock."""

    def __init__(self, a: Channel, b: Channel, clock: Clock, blocks: int, hertz: int) -> None:
        rate = a.rate
        size = 2 * fft.next_fast_len(round(_FRAME * rate / 2), real=True)
        self._frame, self._bins = size / rate, min(size // 2, hertz * size // rate)
        theirs = np.interp(clock.at(np.arange(len(a.levels))), range(len(b.levels)), b.levels, 0, 0)
        self._times = loudest(a.levels * theirs, blocks)
        starts = rate * self._times[:, None] + np.linspace(0, rate - size, _BLOCK).astype(int)
        exact = rate * clock.at(starts / rate)
        nearest = np.rint(exact).astype(int)
        cross = a.phases(starts, size, self._bins).conj() * b.phases(nearest, size, self._bins)
        if clock:
            cross *= self._advance((exact - nearest) / rate)
        self._spectra = cross.sum(axis=1)

    def _advance(self, seconds: np.ndarray) -> np.ndarray:
        """The spectra (..., bins) that take back delays of `seconds`."""
        angles = (2 * np.pi / self._frame * seconds[..., None] * np.arange(self._bins)).astype("f4")
        return np.cos(angles) + 1j * np.sin(angles)

    def delay(self, drift: float = 0.0, part: slice = slice(None)) -> tuple[float, float]:
        """The strongest path's delay in seconds, and its height in standard deviations."""
        total = (self._spectra * self._advance(drift * self._times))[part].sum(axis=0)
        paths = np.abs(fft.fftshift(fft.irfft(total, 4 * self._bins)))
        delay = (paths.argmax() / len(paths) - 0.5) * self._frame
        return float(delay), float(paths.max() / (np.sqrt(np.mean(paths**2)) + _TINY))

    def coherence(self) -> np.ndarray:
        """How well the moments agree in each bin. Chance gives 1 on average."""
        chance = (np.abs(self._spectra) ** 2).sum(axis=0) + _TINY
        return np.abs(self._spectra.sum(axis=0)) ** 2 / chance

    def related(self) -> bool:
        """Whether there is one clear path, or many faint ones. A hum's few bins cannot decide."""
        faint = (np.minimum(self.coherence(), 3).mean() - 0.95) * np.sqrt(self._bins)
        return self.delay()[1] > CLEAR or faint > _FAINT

    def _echoes(self) -> np.ndarray:
        """Unit spectra with the direct sound turned down, because echoes tell seats apart."""
        paths = fft.ifft(self._spectra * np.sqrt(np.hanning(self._bins), dtype="f4"))
        power = ndimage.uniform_filter1d(np.abs(paths) ** 2, 5, mode="wrap")
        spectra = fft.fft(paths / np.sqrt(power + 3 * np.median(power, 1, keepdims=True) + _TINY))
        return spectra / (np.linalg.norm(spectra, axis=1, keepdims=True) + _TINY)

    def drift(self, most: float) -> tuple[float, float]:
        """The drift that makes pairs of moments most alike, and its score relative to no drift."""
        times, spectra = self._times, self._echoes()
        if len(times) < 2:
            return 0.0, 1.0
        size = fft.next_fast_len(8 * self._bins, real=True)
        per_second, span = size / self._frame, times[-1] - times[0]
        reach = min(int(most * span * per_second) + 1, size // 2 - 2)
        lags = np.linspace(-reach, reach, 2 * max(reach, 50) + 1)  # after the whole span
        scores = np.full(len(lags), _UNLIKE**4 * len(times) * (len(times) - 1) / 2)
        for n in range(len(times) - 1):
            alike = fft.irfft(spectra[n + 1 :] * spectra[n].conj(), size) * (size / 2)
            alike = _between(alike, np.outer((times[n + 1 :] - times[n]) / span, lags))
            scores += np.square(np.maximum(alike, 0) ** 2).sum(axis=0)  # the same seat counts most
        best = scores.argmax()
        return float(lags[best] / per_second / span), float(scores[best] / scores[len(lags) // 2])


def loudest(levels: np.ndarray, count: int) -> np.ndarray:
    """Indices of the highest level in each of `count` even shares of those above zero."""
    shares = np.array_split(np.flatnonzero(levels), count)
    return np.array([share[levels[share].argmax()] for share in shares if len(share)], int)


def _between(rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Each periodic row at its own fractional positions, by parabolas."""
    nearest = np.rint(positions).astype(int)
    left, middle, right = (np.take_along_axis(rows, nearest + k, 1) for k in (-1, 0, 1))
    x = (positions - nearest).astype("f4")
    return middle + x / 2 * (right - left + x * (right + left - 2 * middle))


def _unit(spectra: np.ndarray) -> np.ndarray:
    return spectra * (1 / (np.abs(spectra) + _TINY))
