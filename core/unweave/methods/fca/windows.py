"""What both passes over the data start from: X̄_t of each window, inverted.

With P_t = X̄_t⁻¹, y_t = P_t x̄_t and Q_t = y_t y_tᴴ, every update needs only sums of P and Q.
`evaluation` gathers those for the powers, and `covariances` those for Ā. Shapes, with F bins,
M channels, N sources, T frames, R = max(L) and D = M·|L|:

    x            (M, T + R, F)            whitened spectra, zero beyond T
    powers       (N, R + T + R, F)        s_nt, which also drives windows from outside 1…T
    covariances  (N, D(D + 1)/2, F)       Ā_n, packed
    noise        (T + R)                  β, which is higher in frames that are partly missing

The index tables are those of `lags`.
"""

from typing import NamedTuple

import numpy as np

from ...simd.matrices import cholesky, invert_lower, tri
from ...simd.memory import Buffer, allocate, gather, tiles, zero
from ...simd.threads import Indices1, Indices2, Work, routine
from ...simd.vectors import COMPLEX, COMPLEX_TILE, REAL, REAL_TILE, TILE, conj
from .lags import ENTRY, NEWEST, TERMS


class Sizes(NamedTuple):
    sources: int  # N
    channels: int  # M
    frames: int  # T
    reach: int  # R
    dimension: int  # D


class Block(NamedTuple):
    """The buffers for one block of bins. The last four hold one tile of windows."""

    x: Buffer  # the spectra
    s: Buffer  # the powers
    a: Buffer  # Ā_n, packed
    beta: Buffer  # the noise in each frame
    band: Buffer  # the mixture's covariance, as `lags.Band` lays it out
    w: Buffer  # W = L⁻¹, packed, where X̄_t = L Lᴴ; so P_t = Wᴴ W
    reciprocals: Buffer  # its diagonal
    z: Buffer  # W x̄_t
    y: Buffer  # y_t


@routine
def sizes_of(x: np.ndarray, powers: np.ndarray, lags: Indices1) -> Sizes:
    return Sizes(len(powers), len(x), x.shape[1] - lags[-1], lags[-1], len(x) * len(lags))


@routine
def margin(sizes: Sizes) -> int:
    """How many windows before the first, or after the last, a band slides through."""
    return (sizes.reach + TILE - 1) // TILE * TILE


@routine
def allocate_band(work: Work, sizes: Sizes, diagonals: Indices2) -> Buffer:
    return allocate(work, diagonals[-1, NEWEST] + sizes.frames + margin(sizes), COMPLEX)


@routine
def allocate_block(work: Work, sizes: Sizes, noise: np.ndarray, diagonals: Indices2) -> Block:
    sources, channels, frames, reach, size = sizes
    beta = allocate(work, len(noise), REAL)
    for t in range(len(noise)):
        beta[t] += noise[t]
    return Block(
        x=allocate(work, channels * (frames + reach), COMPLEX),
        s=allocate(work, TILE + sources * (frames + 2 * reach), REAL) + TILE,
        a=allocate(work, sources * tri(size), COMPLEX),
        beta=beta,
        band=allocate_band(work, sizes, diagonals) + margin(sizes),
        w=allocate(work, tri(size), COMPLEX_TILE),
        reciprocals=allocate(work, size, REAL_TILE),
        z=allocate(work, size, COMPLEX_TILE),
        y=allocate(work, size, COMPLEX_TILE),
    )


@routine
def load_block(
    block: Block, first: int, x: np.ndarray, powers: np.ndarray, covariances: np.ndarray
) -> None:
    gather(x, first, block.x)
    gather(powers, first, block.s)
    gather(covariances, first, block.a)


@routine
def _extend_band(block: Block, t: int, sizes: Sizes, diagonals: Indices2, terms: Indices2) -> None:
    """Eq. 18's Σ_n Σ_k s_n(t+k) Ā_n^(k), for the newest tile of each diagonal."""
    packed, span = tri(sizes.dimension), sizes.frames + 2 * sizes.reach
    for d in range(len(diagonals) - 1):
        value = zero(COMPLEX_TILE)
        for term in range(diagonals[d, TERMS], diagonals[d + 1, TERMS]):
            power, own = block.s + (t + terms[term, NEWEST]), block.a + terms[term, ENTRY]
            for n in range(sizes.sources):
                value += tiles(power + n * span)[0] * own[n * packed]
        tiles(block.band + (t + diagonals[d, NEWEST]))[0] = value


@routine
def solve_windows(
    block: Block,
    t: int,
    sizes: Sizes,
    lags: Indices1,
    places: Indices1,
    diagonals: Indices2,
    terms: Indices2,
) -> None:
    """Set the block's W, z and y for the tile of windows from t. Tiles must come in order.

    Plain twin: `fca_oracle.Bin.invert`.
    """
    _, channels, frames, reach, size = sizes
    w, z, y, reciprocals = block.w, block.z, block.y, block.reciprocals
    for start in range(t if t else -margin(sizes), t + TILE, TILE):
        _extend_band(block, start, sizes, diagonals, terms)
    for e in range(tri(size)):
        w[e] = tiles(block.band + (t + places[e]))[0]
    for i in range(len(lags)):  # X̄_t's βI, and x̄_t of eq. 4 in y's place
        for m in range(channels):
            row = i * channels + m
            w[tri(row) + row] += tiles(block.beta + (t + lags[i]))[0]
            y[row] = tiles(block.x + (m * (frames + reach) + t + lags[i]))[0]

    cholesky(w, reciprocals, size)
    invert_lower(w, reciprocals, size)
    for i in range(size):
        value = y[i] * reciprocals[i]
        for j in range(i):
            value += w[tri(i) + j] * y[j]
        z[i] = value
    for j in range(size):
        value = z[j] * reciprocals[j]
        for i in range(j + 1, size):
            value += conj(w[tri(i) + j]) * z[i]
        y[j] = value
