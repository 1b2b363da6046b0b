"""What every stage of the fit is given: the spectra of a mixture."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..simd.memory import padded
from .turns import Turns


def apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """In every bin, matrices (I, J, bins) times vectors (..., J, frames, bins)."""
    result = matrices[:, 0, None] * vectors[..., None, 0, :, :]
    for j in range(1, matrices.shape[1]):
        result += matrices[:, j, None] * vectors[..., None, j, :, :]
    return result


def power(spectra: np.ndarray) -> np.ndarray:
    """Summed over the channels of (..., channels, frames, bins)."""
    sizes = np.abs(spectra)
    return np.einsum("...ctf,...ctf->...tf", sizes, sizes)


def whole_frames(gaps: np.ndarray) -> np.ndarray:
    """Those without padding or digital silence, or else those with the least."""
    return gaps < gaps.min() + 0.01


@dataclass(frozen=True)
class Whitening:
    """Principal components of unit power in each bin, strongest first, and the way back."""

    whiten: np.ndarray  # (components, channels, bins)
    colour: np.ndarray  # (channels, components, bins)

    @classmethod
    def of(cls, spectra: np.ndarray) -> Self:
        x = spectra.transpose(2, 0, 1).astype(complex, order="C")
        power, axes = np.linalg.eigh(x @ x.conj().mT / x.shape[-1])
        # Directions that hold only rounding error are not blown up to unit power.
        power = np.maximum(power, 1e-8 * power[:, -1:] + 1e-13 * power.max() + 1e-30)
        gains, axes = np.sqrt(power[:, None, ::-1]), axes[..., ::-1]
        return cls(
            (axes / gains).conj().transpose(2, 1, 0).astype(np.complex64, order="C"),
            (axes * gains).transpose(1, 2, 0).astype(np.complex64, order="C"),
        )

    def first(self, components: int) -> "Whitening":
        return Whitening(self.whiten[:components], self.colour[:, :components])

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        """Whitened spectra (components, frames, bins), padded for the kernels."""
        return padded(apply(self.whiten, spectra))


@dataclass(frozen=True)
class Problem:
    """A mixture to separate. The references are not in it, so that no stage can use them."""

    spectra: np.ndarray  # complex64 (channels, frames, bins)
    gaps: np.ndarray  # (frames,): see `Stft.gaps`
    sources: int  # as asked for; a model knows how many it has
    bin_hz: float  # the distance between bins
    beta: float
    components: int  # how many principal components FCA models
    seed: int = 0
    scored: bool = False  # whether the loop will ask for every `Progress.preview`
    hop_seconds: float = 0.032  # the distance between frames
    turns: Turns | None = None  # with a column per frame, if a stage has found them

    @property
    def bins(self) -> int:
        return self.spectra.shape[2]

    @property
    def frequencies(self) -> np.ndarray:
        return self.bin_hz * np.arange(self.bins)

    @property
    def whole_frames(self) -> np.ndarray:
        return whole_frames(self.gaps)

    def rng(self) -> np.random.Generator:
        """A fresh one each time, so that a stage repeats whatever ran before it."""
        return np.random.default_rng(self.seed)

    def below(self, hertz: float) -> "Problem":
        return self.band(0, int(hertz / self.bin_hz) + 1)

    def band(self, start: int, stop: int) -> "Problem":
        if start == 0 and stop >= self.bins:
            return self
        return replace(self, spectra=np.ascontiguousarray(self.spectra[..., start:stop]))

    @cached_property
    def whitening(self) -> Whitening:
        return Whitening.of(self.spectra)
