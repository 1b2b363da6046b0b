"""The pass that updates the covariances Ā, by EM or multiplicatively.

`windows` has the notation and the shapes.
"""

from ..simd.matrices import (
    adjoint,
    cholesky,
    expand,
    gram,
    invert_lower,
    multiply,
    root_factor,
    tri,
)
from ..simd.memory import Buffer, allocate, clear, release, scatter, tiles
from ..simd.threads import (
    Complex3,
    Counter,
    Indices1,
    Indices2,
    Kernel,
    Real1,
    Real3,
    claim,
    routine,
)
from ..simd.vectors import (
    COMPLEX,
    LANES,
    REAL,
    TILE,
    as_complex,
    real,
    sum_frames,
)
from .lags import OWN, SHIFT, SIZE, START, WINDOW
from .windows import allocate_block, load_block, solve_windows

EM, MU, TIED_MU = range(3)
LOADING = 1e-4  # added to Ā's diagonal after every update


@routine
def _add_moments(
    block: tuple,
    t: int,
    shape: tuple,
    views: Indices2,
    entries: Indices2,
    sum_q: Buffer,
    sum_p: Buffer,
    rule: int,
) -> None:
    """Add s_n(t+k) Q_t and s_n(t+k) P_t of a tile of windows to their sums, (N, entries).

    EM needs only their difference, and keeps it in `sum_q`.
    """
    _, s, _, _, p, q, _, _ = block
    sources, _, frames, reach = shape
    if rule == EM:
        for e in range(tri(views[0, SIZE])):
            q[e] -= p[e]
    for view in range(len(views)):
        start = views[view, START]
        for n in range(sources):
            power = tiles(s + (n * (frames + 2 * reach) + t + views[view, SHIFT]))[0]
            for e in range(start, start + tri(views[view, SIZE])):
                at = n * len(entries) + (entries[e, OWN] if rule == TIED_MU else e)
                sum_q[at] += sum_frames(power * q[entries[e, WINDOW]])
                if rule != EM:
                    sum_p[at] += sum_frames(power * p[entries[e, WINDOW]])


@routine
def _em_step(a: Buffer, difference: Buffer, size: int, frames: int, work: tuple) -> None:
    """Eq. 23 on packed Ā^(k), as Ā^(k) += Ā^(k) mean_t[s (Q − P)] Ā^(k)."""
    u, v, w, _ = work
    expand(a, u, size, True)
    expand(difference, v, size, True)
    multiply(u, v, w, size)
    multiply(w, u, v, size)
    for i in range(size):
        for j in range(i + 1):
            a[tri(i) + j] += v[i * size + j] * (1.0 / frames)


@routine
def _mu_step(a: Buffer, sum_q: Buffer, sum_p: Buffer, size: int, work: tuple) -> None:
    """Eq. 28 on packed Ā^(k): the geometric mean (Σ sP)⁻¹ # Ā^(k) (Σ sQ) Ā^(k).

    With Σ sP = L Lᴴ and Σ sQ = R Rᴴ, it is L⁻ᴴ (Gᴴ G)^½ L⁻¹ for G = Rᴴ Ā^(k) L.
    """
    u, v, w, reals = work
    cholesky(sum_q, reals, size)
    expand(sum_q, u, size, False)
    adjoint(u, size)
    expand(a, v, size, True)
    multiply(u, v, w, size)
    cholesky(sum_p, reals, size)
    expand(sum_p, u, size, False)
    multiply(w, u, v, size)
    invert_lower(sum_p, reals, size)
    root_factor(v, size)
    expand(sum_p, u, size, False)
    multiply(v, u, w, size)
    gram(w, a, size)


@routine
def _clip(a: Buffer, modulus: Buffer, square: Buffer, size: int) -> None:
    """Zero the negative eigenvalues that tying leaves in Ā, as (Ā + |Ā|) / 2."""
    expand(a, square, size, True)
    root_factor(square, size)
    gram(square, modulus, size)
    for e in range(tri(size)):
        a[e] = (a[e] + modulus[e]) * 0.5


@Kernel
def update_covariances(
    counter: Counter,
    x: Complex3,
    powers: Real3,
    covariances: Complex3,
    noise: Real1,
    lags: Indices1,
    views: Indices2,
    entries: Indices2,
    fitted: int,
    rule: int,
) -> None:
    """Update Ā^(k) for the first `fitted` views by `rule`, and average the tied blocks into Ā."""
    sources, channels, bins, reach = len(powers), len(x), x.shape[2], lags[-1]
    frames, size = x.shape[1] - reach, channels * len(lags)
    shape, packed = (sources, channels, frames, reach), tri(size)
    solved = 1 if rule == TIED_MU else fitted
    parameters = (x, powers, covariances, noise)
    block = allocate_block(parameters, size)
    sums = sources * len(entries)
    sum_q, sum_p = allocate(sums, COMPLEX), allocate(sums, COMPLEX)
    part, tied, copies = (
        allocate(packed, COMPLEX),
        allocate(packed, COMPLEX),
        allocate(packed, REAL),
    )
    squares = allocate(3 * size * size, COMPLEX)
    work = (squares, squares + size * size, squares + 2 * size * size, allocate(size, REAL))
    for e in range(views[solved - 1, START] + tri(views[solved - 1, SIZE])):
        copies[entries[e, OWN]] += 1.0
    while True:
        first = claim(counter, LANES)
        if first >= bins:
            break
        load_block(parameters, first, block)
        clear(sum_q, sums)
        clear(sum_p, sums)
        for t in range(0, frames, TILE):
            solve_windows(block, t, shape, lags, views, entries)
            _add_moments(block, t, shape, views[:fitted], entries, sum_q, sum_p, rule)
        for n in range(sources):
            a = block[2] + n * packed
            clear(tied, packed)
            for view in range(solved):
                start, rank = views[view, START], views[view, SIZE]
                at = n * len(entries) + start
                for e in range(tri(rank)):
                    part[e] = a[entries[start + e, OWN]]
                if rule == EM:
                    _em_step(part, sum_q + at, rank, frames, work)
                else:
                    _mu_step(part, sum_q + at, sum_p + at, rank, work)
                for e in range(tri(rank)):
                    tied[entries[start + e, OWN]] += part[e]
            for e in range(packed):
                a[e] = tied[e] / copies[e]
            if solved > 1 or rule == EM:  # a lone geometric mean is positive as it stands
                _clip(a, part, squares, size)
            for i in range(size):
                a[tri(i) + i] = as_complex(real(a[tri(i) + i]) + LOADING)
        scatter(block[2], covariances, first)
    release(block)
    release((sum_q, sum_p, part, tied, copies, squares, work[3]))
