"""What both passes over the data start from: X̄_t of each window, inverted.

With P_t = X̄_t⁻¹, y_t = P_t x̄_t and Q_t = y_t y_tᴴ, every update needs only sums of P and Q.
`survey` gathers those for the powers, and `covariances` those for Ā. Shapes, with F bins,
M channels, N sources, T frames, R = max(L) and D = M·|L|:

    x            (M, T + R, F)            whitened spectra, zero beyond T
    powers       (N, R + T + R, F)        s_nt, which also drives windows from outside 1…T
    covariances  (N, D(D + 1)/2, F)       Ā_n, packed
    noise        (T + R)                  β, which is higher in frames that are partly missing

The tables `lags`, `views`, `rows` and `entries` are those of `lags.Layout`.
"""

from ..simd.matrices import (
    cholesky,
    gram_lower,
    invert_lower,
    tri,
)
from ..simd.memory import allocate, gather, tiles, zero
from ..simd.threads import (
    Indices1,
    Indices2,
    routine,
)
from ..simd.vectors import (
    COMPLEX,
    COMPLEX_TILE,
    REAL,
    REAL_TILE,
    conj,
)
from .lags import OWN, SHIFT, SIZE, START, WINDOW


@routine
def allocate_block(parameters: tuple, size: int) -> tuple:
    """Buffers for one block of bins: x, s, Ā, β, and a tile of windows' P, Q, y, 1 / diag(L)."""
    x, powers, covariances, noise = parameters
    bins = x.shape[2]
    levels = allocate(len(noise), REAL)
    for t in range(len(noise)):
        levels[t] += noise[t]
    return (
        allocate(x.size // bins, COMPLEX),
        allocate(powers.size // bins, REAL),
        allocate(covariances.size // bins, COMPLEX),
        levels,
        allocate(tri(size), COMPLEX_TILE),
        allocate(tri(size), COMPLEX_TILE),
        allocate(size, COMPLEX_TILE),
        allocate(size, REAL_TILE),
    )


@routine
def load_block(parameters: tuple, first: int, block: tuple) -> None:
    gather(parameters[0], first, block[0])
    gather(parameters[1], first, block[1])
    gather(parameters[2], first, block[2])


@routine
def solve_windows(
    block: tuple,
    t: int,
    shape: tuple,
    lags: Indices1,
    views: Indices2,
    entries: Indices2,
) -> None:
    """Set the block's P, Q and y for the tile of windows from t. Q's buffer is scratch at first."""
    x, s, a, noise, p, q, y, reciprocals = block
    sources, channels, frames, reach = shape
    size = channels * len(lags)
    packed, span = tri(size), frames + 2 * reach

    # Eq. 18: X̄_t = Σ_n Σ_k s_n(t+k) Ā_n^(k) + βI. The first view, k = 0, fills every entry.
    for view in range(len(views)):
        power, start = s + (t + views[view, SHIFT]), views[view, START]
        for e in range(start, start + tri(views[view, SIZE])):
            own = a + entries[e, OWN]
            value = p[entries[e, WINDOW]] if view else zero(p)
            for n in range(sources):
                value += tiles(power + n * span)[0] * own[n * packed]
            p[entries[e, WINDOW]] = value
    for i in range(len(lags)):
        for row in range(i * channels, (i + 1) * channels):
            p[tri(row) + row] += tiles(noise + (t + lags[i]))[0]

    cholesky(p, reciprocals, size)
    invert_lower(p, reciprocals, size)
    for i in range(len(lags)):  # eq. 4
        for m in range(channels):
            q[i * channels + m] = tiles(x + (m * (frames + reach) + t + lags[i]))[0]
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
