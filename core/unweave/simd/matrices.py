"""Small dense linear algebra, for many bins at once.

A Hermitian or lower-triangular matrix is *packed*: entry (i, j ≤ i) sits at `tri(i) + j`, the
order of `np.tril_indices`. A *square* matrix is stored by rows.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .memory import Buffer, padded, zero
from .threads import routine
from .vectors import (
    COMPLEX,
    REAL,
    Vector,
    as_complex,
    conj,
    dot,
    maximum,
    real,
    sqrt,
    sum_lanes,
    where,
)

TINY = 1e-30
ROUNDING = 5e-7  # a few units in the last place of a float32
MOST_SWEEPS = 12


@routine
def tri(size: int) -> int:
    return size * (size + 1) >> 1


@routine
def cholesky(a: Buffer, reciprocals: Buffer, size: int) -> None:
    """Replace packed A by L with A = L Lᴴ, and set `reciprocals` to 1 / diag(L).

    A pivot that rounding has wiped out is set to the rounding error and the rest of its column
    to zero, so L always exists.
    """
    for j in range(size):
        upper = a + tri(j)
        pivot = real(upper[j])
        least = pivot * ROUNDING
        pivot += least
        for k in range(j):
            pivot -= dot(upper[k], upper[k])
        root = sqrt(maximum(maximum(pivot, least), TINY))
        upper[j] = as_complex(root)
        reciprocals[j] = 1.0 / root
        scale = where(pivot > least, reciprocals[j], 0.0)
        for i in range(j + 1, size):
            lower = a + tri(i)
            value = lower[j]
            for k in range(j):
                value -= lower[k] * conj(upper[k])
            lower[j] = value * scale


@routine
def invert_lower(a: Buffer, reciprocals: Buffer, size: int) -> None:
    """Replace the L that `cholesky` left by L⁻¹."""
    for i in range(size):
        row = a + tri(i)
        for j in range(i):
            value = row[j] * reciprocals[j]
            column = a + (tri(j + 1) + j)
            for k in range(j + 1, i):
                value += row[k] * column[0]
                column = column + (k + 1)
            row[j] = -value * reciprocals[i]
        row[i] = as_complex(reciprocals[i])


@routine
def gram_lower(a: Buffer, reciprocals: Buffer, size: int) -> None:
    """Replace the L⁻¹ that `invert_lower` left by L⁻ᴴ L⁻¹ = A⁻¹."""
    for i in range(size):
        row = a + tri(i)
        for j in range(i + 1):
            value = row[j] * reciprocals[i]
            below = row
            for k in range(i + 1, size):
                below = below + k
                value += conj(below[i]) * below[j]
            row[j] = value


@routine
def expand(packed: Buffer, square: Buffer, size: int, hermitian: bool) -> None:
    """A packed matrix, Hermitian or else lower-triangular, as a square one."""
    for i in range(size):
        for j in range(i + 1):
            value = packed[tri(i) + j]
            square[j * size + i] = conj(value) if hermitian else zero(COMPLEX)
            square[i * size + j] = value


@routine
def adjoint(a: Buffer, size: int) -> None:
    """Replace square A by Aᴴ."""
    for i in range(size):
        for j in range(i + 1):
            a[i * size + j], a[j * size + i] = conj(a[j * size + i]), conj(a[i * size + j])


@routine
def multiply(a: Buffer, b: Buffer, product: Buffer, size: int) -> None:
    """product = A B, all square."""
    for i in range(size):
        for j in range(size):
            value = zero(COMPLEX)
            for k in range(size):
                value += a[i * size + k] * b[k * size + j]
            product[i * size + j] = value


@routine
def gram(a: Buffer, packed: Buffer, size: int) -> None:
    """packed = Aᴴ A, for square A."""
    for i in range(size):
        for j in range(i + 1):
            value = zero(COMPLEX)
            for k in range(size):
                value += conj(a[k * size + i]) * a[k * size + j]
            packed[tri(i) + j] = value


@routine
def root_factor(g: Buffer, size: int) -> None:
    """Replace square G by F with Fᴴ F = (Gᴴ G)^½.

    One-sided Jacobi rotations make G's rows orthogonal. Gᴴ G is never formed, which would square
    the condition number and lose the small eigenvalues in float32.
    """
    for _ in range(MOST_SWEEPS):
        skew = zero(REAL)
        # Pairs with the same i + j share no row, so the CPU overlaps their rotations.
        for total in range(1, 2 * size - 2):
            for i in range(max(0, total - size + 1), (total + 1) >> 1):
                skew = maximum(_rotate(g + i * size, g + (total - i) * size, size), skew)
        if sum_lanes(skew > 1e-4) == 0:  # convergence is quadratic, so that sweep did the rest
            break
    for i in range(size):
        row, norm = g + i * size, zero(REAL) + TINY
        for k in range(size):
            norm += dot(row[k], row[k])
        weight = 1.0 / sqrt(sqrt(norm))
        for k in range(size):
            row[k] *= weight


@routine
def _rotate(a: Buffer, b: Buffer, size: int) -> Vector:
    """Make two rows orthogonal, and return the squared cosine that they had."""
    inner, first, second = zero(COMPLEX), zero(REAL), zero(REAL)
    for k in range(size):
        inner += a[k] * conj(b[k])
        first += dot(a[k], a[k])
        second += dot(b[k], b[k])
    scale = 1.0 / (first + second + TINY)
    inner, gap = inner * scale, (first - second) * scale * 0.5
    overlap = dot(inner, inner)
    radius = sqrt(gap * gap + overlap + 1e-20)
    ratio = 1.0 / (gap + where(gap > 0, radius, -radius))
    cosine = 1.0 / sqrt(1.0 + overlap * ratio * ratio)
    sine = inner * (ratio * cosine)
    for k in range(size):
        a[k], b[k] = cosine * a[k] + sine * b[k], cosine * b[k] - conj(sine) * a[k]
    return overlap / ((first * scale) * (second * scale) + 1e-12)


def pack(matrices: NDArray[Any]) -> NDArray[np.complex64]:
    """Hermitian (..., D, D, bins) as packed (..., D(D + 1)/2, bins), ready for a kernel."""
    rows, columns = np.tril_indices(matrices.shape[-2])
    return padded(matrices[..., rows, columns, :].astype(np.complex64))


def unpack(packed: NDArray[np.complex64]) -> NDArray[np.complex64]:
    """The reverse of `pack`."""
    size = int(np.sqrt(2 * packed.shape[-2]))
    rows, columns = np.tril_indices(size)
    matrices = np.empty((*packed.shape[:-2], size, size, packed.shape[-1]), np.complex64)
    matrices[..., columns, rows, :] = packed.conj()
    matrices[..., rows, columns, :] = packed
    return matrices
