"""Small dense linear algebra, for many bins at once.

A Hermitian or lower-triangular matrix is *packed*: entry (i, j ≤ i) sits at `tri(i) + j`, the
order of `np.tril_indices`. A *square* matrix is stored by rows.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .memory import Buffer, padded, zero
from .threads import inlined, routine
from .vectors import (
    COMPLEX,
    Vector,
    as_complex,
    conj,
    dot,
    maximum,
    real,
    sqrt,
    where,
)

TINY = 1e-30
ROUNDING = 5e-7  # a few units in the last place of a float32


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


@inlined
def inverse_entry(a: Buffer, reciprocals: Buffer, i: int, j: int, size: int) -> Vector:
    """Entry (i, j ≤ i) of A⁻¹ = L⁻ᴴ L⁻¹, from the L⁻¹ that `invert_lower` left."""
    row = a + tri(i)
    value = row[j] * reciprocals[i]
    for k in range(i + 1, size):
        row = row + k
        value += conj(row[i]) * row[j]
    return value


@routine
def gram_lower(a: Buffer, reciprocals: Buffer, size: int) -> None:
    """Replace the L⁻¹ that `invert_lower` left by A⁻¹."""
    for i in range(size):
        for j in range(i + 1):
            a[tri(i) + j] = inverse_entry(a, reciprocals, i, j, size)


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
