"""What both passes over the data start from: X̄_t of each window, inverted.

With P_t = X̄_t⁻¹, y_t = P_t x̄_t and Q_t = y_t y_tᴴ, every update needs only sums of P and Q.
`evaluation` gathers those for the powers, and `covariances` those for Ā. Shapes, with F bins,
M channels, N sources, T frames, R = max(L) and D = M·|L|:

    x            (M, T + R, F)            whitened spectra, zero beyond T
    powers       (N, R + T + R, F)        s_nt, which also drives windows from outside 1…T
    covariances  (N, D(D + 1)/2, F)       Ā_n, packed
    noise        (T + R)                  β, which is higher in frames that are partly missing

The tables `lags`, `views`, `rows` and `entries` are those of `lags.Layout`.
"""

from typing import NamedTuple

import numpy as np

from ...simd.matrices import cholesky, gram_lower, invert_lower, tri
from ...simd.memory import Buffer, allocate, gather, tiles, zero
from ...simd.threads import Indices1, Indices2, Work, routine
from ...simd.vectors import COMPLEX, COMPLEX_TILE, REAL, REAL_TILE, conj
from .lags import OWN, SHIFT, SIZE, START, WINDOW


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
    p: Buffer  # P_t, packed
    q: Buffer  # Q_t, packed
    y: Buffer  # y_t
    reciprocals: Buffer  # 1 / diag(L), where X̄_t = L Lᴴ


@routine
def sizes_of(x: np.ndarray, powers: np.ndarray, lags: Indices1) -> Sizes:
    return Sizes(len(powers), len(x), x.shape[1] - lags[-1], lags[-1], len(x) * len(lags))


@routine
def allocate_block(work: Work, sizes: Sizes, noise: np.ndarray) -> Block:
    sources, channels, frames, reach, size = sizes
    beta = allocate(work, len(noise), REAL)
    for t in range(len(noise)):
        beta[t] += noise[t]
    return Block(
        x=allocate(work, channels * (frames + reach), COMPLEX),
        s=allocate(work, sources * (frames + 2 * reach), REAL),
        a=allocate(work, sources * tri(size), COMPLEX),
        beta=beta,
        p=allocate(work, tri(size), COMPLEX_TILE),
        q=allocate(work, tri(size), COMPLEX_TILE),
        y=allocate(work, size, COMPLEX_TILE),
        reciprocals=allocate(work, size, REAL_TILE),
    )


@routine
def load_block(
    block: Block, first: int, x: np.ndarray, powers: np.ndarray, covariances: np.ndarray
) -> None:
    gather(x, first, block.x)
    gather(powers, first, block.s)
    gather(covariances, first, block.a)


@routine
def solve_windows(
    block: Block, t: int, sizes: Sizes, lags: Indices1, views: Indices2, entries: Indices2
) -> None:
    """Set the block's P, Q and y for the tile of windows from t. Q's buffer is scratch at first.

    Plain twin: `fca_oracle.Bin.invert`.
    """
    sources, channels, frames, reach, size = sizes
    p, q, y, reciprocals = block.p, block.q, block.y, block.reciprocals
    packed, span = tri(size), frames + 2 * reach

    # Eq. 18: X̄_t = Σ_n Σ_k s_n(t+k) Ā_n^(k) + βI. The first view, k = 0, fills every entry.
    for view in range(len(views)):
        power, start = block.s + (t + views[view, SHIFT]), views[view, START]
        for e in range(start, start + tri(views[view, SIZE])):
            own = block.a + entries[e, OWN]
            value = p[entries[e, WINDOW]] if view else zero(p)
            for n in range(sources):
                value += tiles(power + n * span)[0] * own[n * packed]
            p[entries[e, WINDOW]] = value
    for i in range(len(lags)):
        for row in range(i * channels, (i + 1) * channels):
            p[tri(row) + row] += tiles(block.beta + (t + lags[i]))[0]

    cholesky(p, reciprocals, size)
    invert_lower(p, reciprocals, size)
    for i in range(len(lags)):  # eq. 4
        for m in range(channels):
            q[i * channels + m] = tiles(block.x + (m * (frames + reach) + t + lags[i]))[0]
    for i in range(size):  # y = L⁻¹ x̄
        value = q[i] * reciprocals[i]
        for j in range(i):
            value += p[tri(i) + j] * q[j]
        y[i] = value
    for j in range(size):  # y = L⁻ᴴ y
        value = y[j] * reciprocals[j]
        for i in range(j + 1, size):
            value += conj(p[tri(i) + j]) * y[i]
        y[j] = value
    gram_lower(p, reciprocals, size)
    for i in range(size):
        for j in range(i + 1):
            q[tri(i) + j] = y[i] * conj(y[j])
