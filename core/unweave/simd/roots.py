"""Square roots of small Hermitian matrices, for many bins at once, by one-sided Jacobi rotations.

A rotation's cosine is not multiplied into its rows but kept aside as their weight, and their norms
are updated by formula. That leaves 12 multiply-adds per pair of entries, in place of 20.
"""

from typing import NamedTuple

from .memory import Buffer, allocate, zero
from .threads import Work, inlined, routine
from .vectors import COMPLEX, REAL, Vector, conj, dot, maximum, sqrt, sum_lanes, where

MOST_SWEEPS = 12
SETTLED = 1e-3  # a squared cosine; convergence is quadratic, so a sweep below this does the rest
TINY = 1e-36


class Rotations(NamedTuple):
    """Scratch, with an entry for each row."""

    weights: Buffer  # the true row is the stored one times the root of this
    norms: Buffer  # of the true row, squared
    steps: Buffer  # how much of its partner the row gets


@routine
def allocate_rotations(work: Work, size: int) -> Rotations:
    return Rotations(
        allocate(work, size, REAL), allocate(work, size, REAL), allocate(work, size, COMPLEX)
    )


@routine
def root_factor(g: Buffer, size: int, scratch: Rotations) -> None:
    """Replace square G by F with Fᴴ F = (Gᴴ G)^½.

    Rotations make G's rows orthogonal. Gᴴ G is never formed, which would square the condition
    number and lose the small eigenvalues in float32.
    """
    total = zero(REAL) + TINY
    for e in range(size * size):
        total += dot(g[e], g[e])
    for i in range(size):
        scratch.weights[i] = 1.0 / total
    _measure(g, size, scratch)
    for _ in range(MOST_SWEEPS):
        excess = zero(REAL)
        for turn in range(size):
            excess = maximum(_rotate(g, size, turn, scratch), excess)
        _measure(g, size, scratch)
        if sum_lanes(excess > 0) == 0:
            break
    for i in range(size):
        weight = sqrt(sqrt(total) / sqrt(scratch.norms[i] + TINY))
        for k in range(size):
            g[i * size + k] *= weight


@inlined
def _measure(g: Buffer, size: int, scratch: Rotations) -> None:
    """Multiply the weights into the rows, and find their norms anew."""
    for i in range(size):
        row, scale, norm = g + i * size, sqrt(scratch.weights[i]), zero(REAL)
        for k in range(size):
            row[k] *= scale
            norm += dot(row[k], row[k])
        scratch.weights[i], scratch.norms[i] = zero(REAL) + 1.0, norm


@inlined
def _rotate(g: Buffer, size: int, turn: int, scratch: Rotations) -> Vector:
    """Make rows i < j orthogonal where i + j is `turn` or `turn + size`. Positive unless settled.

    These pairs share no row. Each of the three loops covers all, so that the CPU overlaps them.
    """
    weights, norms, steps = scratch
    low, excess = (turn + 1) >> 1, zero(REAL)
    pairs = low + ((size - turn - 1) >> 1)
    for pair in range(pairs):
        i, j = _rows(pair, low, turn, size)
        a, b, inner = g + i * size, g + j * size, zero(COMPLEX)
        for k in range(size):
            inner += a[k] * conj(b[k])
        steps[i] = inner
    for pair in range(pairs):
        i, j = _rows(pair, low, turn, size)
        inner, first, second = steps[i], norms[i], norms[j]
        overlap, gap = dot(inner, inner) * weights[i] * weights[j], (first - second) * 0.5
        radius = sqrt(gap * gap + overlap + TINY)
        ratio = 1.0 / (gap + where(gap > 0, radius, -radius))
        steps[i], steps[j] = inner * (ratio * weights[j]), -conj(inner) * (ratio * weights[i])
        norms[i], norms[j] = first + overlap * ratio, second - overlap * ratio
        square = 1.0 / (1.0 + overlap * ratio * ratio)  # of the cosine
        weights[i] *= square
        weights[j] *= square
        allowed = SETTLED * (first * second + 1e-12 * (first + second) * (first + second)) + TINY
        excess = maximum(overlap - allowed, excess)
    for pair in range(pairs):
        i, j = _rows(pair, low, turn, size)
        a, b, to_a, to_b = g + i * size, g + j * size, steps[i], steps[j]
        for k in range(size):
            first, second = a[k], b[k]
            first += to_a * b[k]
            second += to_b * a[k]
            a[k], b[k] = first, second
    return excess


@inlined
def _rows(pair: int, low: int, turn: int, size: int) -> tuple[int, int]:
    return (pair, turn - pair) if pair < low else (turn + 1 + pair - low, size - 1 - pair + low)
