"""What every stage is given and what it reports: the contract between stages and the loop."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np

from .simd.memory import padded

if TYPE_CHECKING:
    from .alignment.record import Recorder


def apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """In every bin, matrices (I, J, bins) times vectors (..., J, frames, bins)."""
    result = matrices[:, 0, None] * vectors[..., None, 0, :, :]
    for j in range(1, matrices.shape[1]):
        result += matrices[:, j, None] * vectors[..., None, j, :, :]
    return result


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
    sources: int
    bin_hz: float  # the distance between bins
    beta: float
    components: int  # how many principal components FCA models
    seed: int = 0
    scored: bool = False  # whether the loop will ask for every `Progress.preview`

    @property
    def bins(self) -> int:
        return self.spectra.shape[2]

    def band(self, start: int, stop: int) -> "Problem":
        return replace(self, spectra=np.ascontiguousarray(self.spectra[..., start:stop]))

    @cached_property
    def whitening(self) -> Whitening:
        return Whitening.of(self.spectra)


class Model(Protocol):
    """What a stage hands to the next."""

    def images(self, channels: int | None = None) -> np.ndarray:
        """Each source at the first `channels` microphones: (sources, channels, frames, bins)."""

    def energies(self) -> np.ndarray:
        """Each source's power over all microphones, for alignment: (sources, frames, bins)."""

    def reordered(self, order: np.ndarray) -> "Model":
        """The model in which source n of bin f is this one's source `order[f, n]`."""


def reorder(array: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A copy of (sources, ..., bins) with the sources of bin f in `order[f]`; padding stays."""
    result = array.copy()
    for n, chosen in enumerate(order.T):
        moved = np.flatnonzero(chosen != n)
        result[n][..., moved] = np.moveaxis(array[chosen[moved], ..., moved], 0, -1)
    return result


def share_out(images: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """Add to the images, in place and by their energy, what their sum lacks of the spectra."""
    energies = images.real**2 + images.imag**2 + 1e-20
    rest = (spectra - images.sum(axis=0)) / energies.sum(axis=0)
    for image, energy in zip(images, energies, strict=True):
        image += energy * rest
    return images


@dataclass(frozen=True)
class Progress:
    """A stage's state after one iteration. The callables hold until the stage is resumed."""

    iteration: int
    model: Callable[[], Model]
    preview: Callable[[], np.ndarray] | None  # the images at microphone 1; None if unchanged
    log_likelihood: float | None = None
    j: float | None = None
    detail: str = ""  # extends the stage's label; a new one starts a new curve
    alignment: "Recorder | None" = None
