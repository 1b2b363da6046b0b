"""The manifold of doubly stochastic matrices (eq. 12), with the Fisher metric."""

import numpy as np

from ...simd.memory import Buffer, allocate, gather, padded, scatter, zero
from ...simd.threads import Kernel, Real3, Work, first_bins, next_bins, routine
from ...simd.vectors import REAL, Vector, maximum, sum_lanes

FLOOR = 1e-3  # relative to a row's largest entry; a zero could never grow again
HARDNESS = 0.2  # what `soften` keeps
_MOST_SWEEPS = 200


@routine
def _normalise(d: Buffer, size: int, line: int, entry: int) -> Vector:
    """Make each row (or column, by the strides) sum to 1; return the largest squared error."""
    worst = zero(REAL)
    for i in range(size):
        total = zero(REAL)
        for j in range(size):
            total += d[i * line + j * entry]
        worst = maximum((total - 1.0) * (total - 1.0), worst)
        reciprocal = 1.0 / total
        for j in range(size):
            d[i * line + j * entry] *= reciprocal
    return worst


@Kernel
def _sinkhorn(work: Work, matrices: Real3) -> None:
    """P of eq. 16, in place on positive (N, N, F).

    Plain twin: `alignment_oracle.sinkhorn`.
    """
    size, _, bins = matrices.shape
    d = allocate(work, size * size, REAL)
    first = first_bins(work)
    while first < bins:
        gather(matrices, first, d)
        for _ in range(_MOST_SWEEPS):
            _normalise(d, size, size, 1)
            if sum_lanes(_normalise(d, size, 1, size) > 1e-9) == 0:
                break
        scatter(d, matrices, first)
        first = next_bins(work, first)


def step(d: np.ndarray, gradient: np.ndarray, mu: float) -> np.ndarray:
    """Eqs. 14 to 16 in one: Sinkhorn-Knopp of D ⊙ exp(μ · gradient).

    The tangent projection of eq. 14 only subtracts a number from each row and each column of the
    exponent, and Sinkhorn-Knopp cancels those. So we are free to subtract the largest entries
    instead, which keeps the exponential finite for any μ.
    """
    exponent = np.log(d) + np.float32(mu) * gradient
    exponent -= exponent.max(axis=1, keepdims=True)
    exponent -= exponent.max(axis=0, keepdims=True)
    result = padded(np.exp(np.maximum(exponent, np.float32(np.log(FLOOR)))))
    _sinkhorn(result)
    return result


def soften(d: np.ndarray) -> np.ndarray:
    """Move towards the uniform matrix: a permutation lies on the boundary and cannot move."""
    return HARDNESS * d + np.float32((1 - HARDNESS) / len(d))
