"""The short-time Fourier transform, with frequency last as the kernels want it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from ..simd.vectors import TILE

Window = Literal["hann", "sine"]
_CACHED = 200_000  # samples that are transformed back at a time
_SILENT_RUN = 33  # samples; a few zeros in a row are just a quiet signal


def sounding(signals: np.ndarray) -> np.ndarray:
    """False where all of (channels, samples) is digital silence."""
    nonzero = np.logical_or.reduce([channel != 0 for channel in signals])
    return ndimage.minimum_filter1d(ndimage.maximum_filter1d(nonzero, _SILENT_RUN), _SILENT_RUN)


@dataclass(frozen=True)
class Stft:
    """A transform that `inverse` undoes exactly. Sizes are in samples."""

    size: int
    hop: int
    window: Window = "hann"

    @classmethod
    def at(cls, rate: int, window_ms: float, hop_ms: float, window: Window = "hann") -> "Stft":
        """The same durations at any rate, rounded up to a length that the FFT is quick at."""
        size = 2 * fft.next_fast_len(round(window_ms * rate / 2000), real=True)
        return cls(size, max(1, round(size * hop_ms / window_ms)), window)

    @property
    def bins(self) -> int:
        return self.size // 2 + 1

    @property
    def lead(self) -> int:
        """Zeros before the signal, so that its first sample is in as many frames as any other."""
        return self.size - self.hop

    def frames(self, samples: int) -> int:
        """Enough frames to cover a signal, in whole tiles of the kernels."""
        return -(-(samples + self.lead) // (self.hop * TILE)) * TILE

    def centres(self, samples: int) -> np.ndarray:
        """The sample in the middle of each frame of a signal."""
        return self.hop * np.arange(self.frames(samples)) + self.size // 2 - self.lead

    @cached_property
    def _analysis(self) -> np.ndarray:
        sine = np.sin(np.pi * np.arange(self.size) / self.size)
        return (sine**2 if self.window == "hann" else sine).astype(np.float32)

    @cached_property
    def _synthesis(self) -> np.ndarray:
        phase = np.arange(self.size) % self.hop
        return (self._analysis / np.bincount(phase, self._analysis**2)[phase]).astype(np.float32)

    def _framed(self, signals: np.ndarray) -> np.ndarray:
        length = signals.shape[-1]
        padded = np.zeros((*signals.shape[:-1], self.frames(length) * self.hop + self.lead), "f4")
        padded[..., self.lead : self.lead + length] = signals
        return sliding_window_view(padded, self.size, axis=-1)[..., :: self.hop, :]

    def forward(self, signals: np.ndarray) -> np.ndarray:
        """(..., samples) to complex64 (..., frames, bins)."""
        return fft.rfft(self._framed(signals) * self._analysis)

    def gaps(self, signals: np.ndarray) -> np.ndarray:
        """The share of each frame that is padding or digital silence, for (channels, samples)."""
        missing = 1 - self._framed(sounding(signals))
        return missing @ self._analysis**2 / (self._analysis**2).sum()

    def inverse(self, spectra: np.ndarray, samples: int) -> np.ndarray:
        """(..., frames, bins) to float32 (..., samples). Missing upper bins count as zero."""
        *others, frames, _ = spectra.shape
        hops = np.zeros((*others, frames + self.size // self.hop + 1, self.hop), np.float32)
        step = 16 * max(_CACHED // (16 * self.size * math.prod(others)), 1)
        for first in range(0, frames, step):
            windows = fft.irfft(spectra[..., first : first + step, :], self.size)
            windows *= self._synthesis
            for shift, start in enumerate(range(0, self.size, self.hop), first):
                part = windows[..., start : start + self.hop]
                hops[..., shift : shift + part.shape[-2], : part.shape[-1]] += part
        return hops.reshape(*others, -1)[..., self.lead : self.lead + samples]
