"""Updating the powers s_nt, with each bin borrowing evidence from the bins around it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...simd.memory import Buffer, allocate, padded, read, write, zero
from ...simd.threads import Kernel, Real1, Real2, Real3, Work, claim, inlined
from ...simd.vectors import LANES, REAL, Vector, maximum, sqrt

EM, MU, LONG_MU = range(3)
FLOOR = 1e-4
_ROWS = 32  # claimed at a time


@dataclass(frozen=True)
class Pooling:
    """Whose statistics decide a bin's power: its group's, as in the paper, or a triangle's.

    A triangle makes it a local likelihood estimate, which has no seams between groups.
    """

    group: int = 1  # bins
    triangle: float = 0.0  # from its peak to either foot, in bins

    def covers(self, other: "Pooling") -> bool:
        """Whether powers pooled like this need no more averaging to go on like `other`."""
        return self.group % other.group == 0 and other.triangle <= max(self.triangle, 1)

    @lru_cache(maxsize=32)  # noqa: B019 (equal poolings share an entry)
    def weights(self, bins: int) -> np.ndarray:
        """Row R + d holds each bin's weight for the bin d above it: (2R + 1, bins), padded."""
        reach = min(max(self.group, int(np.ceil(self.triangle))), bins) - 1
        own, distance = np.arange(bins), np.arange(-reach, reach + 1)[:, None]
        other = own + distance
        if self.triangle > 1:
            weights = 1 - abs(distance) / self.triangle
        else:
            weights = other // self.group == own // self.group
        weights = weights * (other >= 0) * (other < bins)
        return padded(weights / weights.sum(axis=0))


@inlined
def _pooled(upper: Buffer, lower: Buffer, weights: Real2, first: int) -> tuple[Vector, Vector]:
    taps, bins = weights.shape
    above, below = zero(REAL), zero(REAL)
    for tap in range(taps):
        weight, at = read(weights, tap * bins + first), first + tap - (taps >> 1)
        above += weight * read(upper, at)
        below += weight * read(lower, at)
    return above, below


@Kernel
def update_powers(
    work: Work,
    powers: Real3,
    numerators: Real3,
    denominators: Real3,
    steps: Real1,
    weights: Real2,
    rule: int,
) -> None:
    """Eq. 27 or eq. 22, with ⟨·⟩ the mean that `Pooling.weights` gives:

        MU       s = √(⟨s² numerator⟩ / ⟨denominator⟩)
        LONG_MU  the same step twice over, which halves the iterations while Ā stands still
        EM       s = ⟨s + s² (numerator − denominator) steps_t⟩

    The two sums come from `evaluate`; `steps` is 1 / (D · terms in them), or 0 for a power that
    no window fits, which goes to the floor.

    Plain twin: `fca_oracle.iterate`.
    """
    sources, frames, bins = powers.shape
    spare = len(weights) // (2 * LANES) + 1  # vectors of zeros at each end of a row
    upper = allocate(work, bins // LANES + 2 * spare, REAL) + spare
    lower = allocate(work, bins // LANES + 2 * spare, REAL) + spare
    while True:
        first = claim(work, _ROWS)
        if first >= sources * frames:
            break
        for row in range(first, min(first + _ROWS, sources * frames)):
            step = steps[row % frames]
            for block in range(bins // LANES):
                at = row * bins + block * LANES
                s, up, down = read(powers, at), read(numerators, at), read(denominators, at)
                upper[block] = s * s * up if rule != EM else s + s * s * (up - down) * step
                lower[block] = down
            for f in range(0, bins, LANES):
                s, down = _pooled(upper, lower, weights, f)
                if rule != EM:
                    s /= maximum(down, 1e-12)
                    s = sqrt(s) if rule == MU else s / maximum(read(powers, row * bins + f), FLOOR)
                write(powers, row * bins + f, maximum(s if step else zero(REAL), FLOOR))


def average(powers: np.ndarray, pooling: Pooling, bins: int) -> None:
    """s = ⟨s⟩ in place: an EM step whose two statistics cancel."""
    steps = np.ones(powers.shape[1], np.float32)
    update_powers(powers, powers, powers, steps, pooling.weights(bins), EM)
