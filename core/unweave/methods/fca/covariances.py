"""The pass that updates the covariances Ā, by EM or multiplicatively.

`windows` has the notation and the shapes.
"""

from typing import NamedTuple

from ...simd.matrices import (
    adjoint,
    cholesky,
    expand,
    gram,
    invert_lower,
    multiply,
    root_factor,
    tri,
)
from ...simd.memory import Buffer, allocate, clear, scatter, tiles
from ...simd.threads import (
    Complex3,
    Indices1,
    Indices2,
    Kernel,
    Real1,
    Real3,
    Work,
    claim,
    routine,
)
from ...simd.vectors import (
    COMPLEX,
    LANES,
    REAL,
    TILE,
    as_complex,
    real,
    sum_frames,
)
from .lags import OWN, SHIFT, SIZE, START, WINDOW
from .windows import Block, Sizes, allocate_block, load_block, sizes_of, solve_windows

EM, MU, TIED_MU = range(3)
LOADING = 1e-4  # added to Ā's diagonal after every update


class Scratch(NamedTuple):
    """Three square matrices, and the reciprocals of a Cholesky factor's diagonal."""

    u: Buffer
    v: Buffer
    w: Buffer
    reciprocals: Buffer


@routine
def _add_moments(
    block: Block,
    t: int,
    sizes: Sizes,
    views: Indices2,
    entries: Indices2,
    sum_q: Buffer,
    sum_p: Buffer,
    rule: int,
) -> None:
    """Add s_n(t+k) Q_t and s_n(t+k) P_t of a tile of windows to their sums, (N, entries).

    EM needs only their difference, and keeps it in `sum_q`.

    Plain twin: `fca_oracle.Bin.weighted_sums`.
    """
    p, q, span = block.p, block.q, sizes.frames + 2 * sizes.reach
    if rule == EM:
        for e in range(tri(views[0, SIZE])):
            q[e] -= p[e]
    for view in range(len(views)):
        start = views[view, START]
        for n in range(sizes.sources):
            power = tiles(block.s + (n * span + t + views[view, SHIFT]))[0]
            for e in range(start, start + tri(views[view, SIZE])):
                at = n * len(entries) + (entries[e, OWN] if rule == TIED_MU else e)
                sum_q[at] += sum_frames(power * q[entries[e, WINDOW]])
                if rule != EM:
                    sum_p[at] += sum_frames(power * p[entries[e, WINDOW]])


@routine
def _em_step(a: Buffer, difference: Buffer, size: int, frames: int, scratch: Scratch) -> None:
    """Eq. 23 on packed Ā^(k), as Ā^(k) += Ā^(k) mean_t[s (Q − P)] Ā^(k)."""
    u, v, w = scratch.u, scratch.v, scratch.w
    expand(a, u, size, True)
    expand(difference, v, size, True)
    multiply(u, v, w, size)
    multiply(w, u, v, size)
    for i in range(size):
        for j in range(i + 1):
            a[tri(i) + j] += v[i * size + j] * (1.0 / frames)


@routine
def _mu_step(a: Buffer, sum_q: Buffer, sum_p: Buffer, size: int, scratch: Scratch) -> None:
    """Eq. 28 on packed Ā^(k): the geometric mean (Σ sP)⁻¹ # Ā^(k) (Σ sQ) Ā^(k).

    With Σ sP = L Lᴴ and Σ sQ = R Rᴴ, it is L⁻ᴴ (Gᴴ G)^½ L⁻¹ for G = Rᴴ Ā^(k) L.
    """
    u, v, w, reciprocals = scratch
    cholesky(sum_q, reciprocals, size)
    expand(sum_q, u, size, False)
    adjoint(u, size)
    expand(a, v, size, True)
    multiply(u, v, w, size)
    cholesky(sum_p, reciprocals, size)
    expand(sum_p, u, size, False)
    multiply(w, u, v, size)
    invert_lower(sum_p, reciprocals, size)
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
    work: Work,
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
    """Update Ā^(k) for the first `fitted` views by `rule`, and average the tied blocks into Ā.

    Plain twin: `fca_oracle.Bin.update_covariances`.
    """
    sizes, bins = sizes_of(x, powers, lags), x.shape[2]
    sources, frames, size = sizes.sources, sizes.frames, sizes.dimension
    solved = 1 if rule == TIED_MU else fitted
    block, packed = allocate_block(work, sizes, noise), tri(size)
    sums = sources * len(entries)
    sum_q, sum_p = allocate(work, sums, COMPLEX), allocate(work, sums, COMPLEX)
    part = allocate(work, packed, COMPLEX)  # one Ā^(k), without its zero blocks
    tied = allocate(work, packed, COMPLEX)  # the sum of the new Ā^(k), on Ā's own blocks
    copies = allocate(work, packed, REAL)  # how many terms each entry of that sum has
    scratch = Scratch(
        u=allocate(work, size * size, COMPLEX),
        v=allocate(work, size * size, COMPLEX),
        w=allocate(work, size * size, COMPLEX),
        reciprocals=allocate(work, size, REAL),
    )
    for e in range(views[solved - 1, START] + tri(views[solved - 1, SIZE])):
        copies[entries[e, OWN]] += 1.0
    while True:
        first = claim(work, LANES)
        if first >= bins:
            break
        load_block(block, first, x, powers, covariances)
        clear(sum_q, sums)
        clear(sum_p, sums)
        for t in range(0, frames, TILE):
            solve_windows(block, t, sizes, lags, views, entries)
            _add_moments(block, t, sizes, views[:fitted], entries, sum_q, sum_p, rule)
        for n in range(sources):
            a = block.a + n * packed
            clear(tied, packed)
            for view in range(solved):
                start, rank = views[view, START], views[view, SIZE]
                at = n * len(entries) + start
                for e in range(tri(rank)):
                    part[e] = a[entries[start + e, OWN]]
                if rule == EM:
                    _em_step(part, sum_q + at, rank, frames, scratch)
                else:
                    _mu_step(part, sum_q + at, sum_p + at, rank, scratch)
                for e in range(tri(rank)):
                    tied[entries[start + e, OWN]] += part[e]
            for e in range(packed):
                a[e] = tied[e] / copies[e]
            if solved > 1 or rule == EM:  # a lone geometric mean is positive as it stands
                _clip(a, part, scratch.u, size)
            for i in range(size):
                a[tri(i) + i] = as_complex(real(a[tri(i) + i]) + LOADING)
        scatter(block.a, covariances, first)
