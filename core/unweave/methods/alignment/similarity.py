"""The sequences that are compared between bins, and the objective J that compares them."""

import numpy as np

from ...pipeline.alignment import assign
from ...simd.memory import allocate, clear, padded, read, zero, zeros
from ...simd.threads import Kernel, Real3, Real4, Work, claim
from ...simd.vectors import BLOCK, LANES, REAL, sum_lanes
from .harmonics import HarmonicPairs


def activity(energies: np.ndarray, measure: str) -> np.ndarray:
    """Sawada's power ratios (eq. 5) or Murata's envelopes, from (sources, frames, bins)."""
    if measure == "envelope":
        return np.sqrt(energies / (energies.max(axis=(0, 1)) + 1e-30))
    energies = energies + (1e-10 * energies.mean(axis=(0, 1)) + 1e-30)  # silence is shared evenly
    return energies / energies.sum(axis=0)


def standardise(activities: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Eq. 11, centred and of unit length so that a product is a correlation: (bins, N, frames).

    A frame counts as far as it is not missing, or silence would make all bins look alike.
    """
    heard = 1 - gaps
    centred = activities - ((heard / heard.sum()) @ activities)[:, None]
    centred *= heard[:, None]
    centred /= np.sqrt(np.einsum("ntf,ntf->nf", centred, centred) + 1e-8)[:, None]
    return padded(centred.transpose(2, 0, 1))


def as_found(bins: int, sources: int) -> np.ndarray:
    return np.tile(np.arange(sources), (bins, 1))


def to_matrices(order: np.ndarray) -> np.ndarray:
    """The permutation matrices of eq. 10."""
    return padded(order.T[:, None] == np.arange(order.shape[1])[:, None])


def to_order(matrices: np.ndarray, bins: int) -> np.ndarray:
    """Round to the nearest permutations."""
    return assign(matrices[..., :bins].transpose(2, 0, 1))


@Kernel
def _sweep(work: Work, v: Real3, d: Real3, decay: float, halves: Real4) -> None:
    """Eq. 13 with pair weights decay^(|f − g| − 1), in two halves: over g < f, and over g > f.

    Each half is a recursive filter along frequency, so the cost is O(F) and not O(F²). Here the
    lanes are frames: v is (F, N, T), d is (N, N, F) and `halves` is (2, N, N, F).

    Plain twin: `alignment_oracle.eq_9`, of which this is half the gradient.
    """
    bins, sources, frames = v.shape
    length = frames // LANES
    others = allocate(work, sources * length, REAL)  # Σ_g weight · D(g) Ṽ_g
    while True:
        half = claim(work, 1)
        if half >= 2:
            break
        clear(others, sources * length)
        for step in range(bins):
            f = bins - 1 - step if half else step
            for n in range(sources):
                row = others + n * length
                for i in range(sources):
                    total = zero(REAL)
                    for t in range(length):
                        total += row[t] * read(v, (f * sources + i) * frames + t * LANES)
                    halves[half, n, i, f] = sum_lanes(total)
                for i in range(sources):
                    kept, weight = 1.0 if i else decay, d[n, i, f]
                    for t in range(length):
                        row[t] = (
                            row[t] * kept + read(v, (f * sources + i) * frames + t * LANES) * weight
                        )


class Objective:
    """J(D) of eq. 9, with a pair of bins weighted by exp(−|f − g| / width).

    The `harmonic` pairs, if any, add `share` times the weight of an average bin's other pairs.
    J is divided by the sum of the weights and by N, which makes it a mean correlation.
    """

    def __init__(
        self,
        sequences: np.ndarray,
        width: float = np.inf,
        harmonic: HarmonicPairs | None = None,
        share: float = 1.0,
    ) -> None:
        self._sequences = padded(sequences) if sequences.shape[2] % BLOCK else sequences
        self._harmonic = harmonic
        self._decay = float(np.exp(-1 / width))
        bins, sources, _ = sequences.shape
        below = np.r_[0, np.cumsum(self._decay ** np.arange(bins - 1))]
        self._weights = (below + below[::-1]).astype(np.float32)  # of each bin's pairs
        self._boost = share * self._weights.mean()
        if harmonic:
            self._weights += self._boost * harmonic.weights
        self._halves = zeros((2, sources, sources, bins))

    def __call__(self, d: np.ndarray) -> tuple[float, np.ndarray]:
        """J, and eq. 13 divided by each bin's sum of weights, laid out like `d`."""
        _sweep(self._sequences, d, self._decay, self._halves)
        gradient, bins = self._halves[0] + self._halves[1], len(self._weights)
        if self._harmonic:
            gradient[..., :bins] += self._boost * self._harmonic.gradient(d[..., :bins])
        value = (d * gradient).sum(dtype=float) / (len(d) * self._weights.sum(dtype=float))
        gradient[..., :bins] /= self._weights
        return float(value), gradient
