"""The pass that updates the covariances Ā, by EM or multiplicatively.

`windows` has the notation and the shapes.
"""

from typing import NamedTuple

from ...simd.matrices import (
    adjoint,
    cholesky,
    expand,
    gram,
    inverse_entry,
    invert_lower,
    multiply,
    tri,
)
from ...simd.memory import Buffer, allocate, clear, scatter, tiles
from ...simd.roots import Rotations, allocate_rotations, root_factor
from ...simd.threads import (
    Complex3,
    Indices1,
    Indices2,
    Kernel,
    Real1,
    Real3,
    Work,
    first_bins,
    next_bins,
    routine,
)
from ...simd.vectors import (
    COMPLEX,
    REAL,
    TILE,
    as_complex,
    conj,
    real,
    sum_frames,
)
from .lags import OWN, SIZE, START
from .windows import Block, allocate_block, load_block, sizes_of, solve_windows

EM, MU, TIED_MU = range(3)
LOADING = 1e-4  # added to Ā's diagonal after every update


class Scratch(NamedTuple):
    """Three square matrices, the reciprocals of a Cholesky factor's diagonal, and rotations."""

    u: Buffer
    v: Buffer
    w: Buffer
    reciprocals: Buffer
    rotations: Rotations


@routine
def _add_moments(
    block: Block,
    t: int,
    size: int,
    first_use: Indices1,
    weights: Indices1,
    sum_q: Buffer,
    sum_p: Buffer,
    rule: int,
) -> None:
    """Add s_n(t+k) Q_t and s_n(t+k) P_t of a tile of windows to their sums, one for each use.

    EM needs only their difference, and keeps it in `sum_q`.

    Plain twin: `fca_oracle.Bin.weighted_sums`.
    """
    for i in range(size):
        for j in range(i + 1):
            start, stop = first_use[tri(i) + j], first_use[tri(i) + j + 1]
            p = inverse_entry(block.w, block.reciprocals, i, j, size)
            q = block.y[i] * conj(block.y[j])
            if rule == EM:
                q -= p
                for use in range(start, stop):
                    sum_q[use] += sum_frames(tiles(block.s + (t + weights[use]))[0] * q)
            else:
                for use in range(start, stop):
                    power = tiles(block.s + (t + weights[use]))[0]
                    sum_q[use] += sum_frames(power * q)
                    sum_p[use] += sum_frames(power * p)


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
    u, v, w, reciprocals, rotations = scratch
    cholesky(sum_q, reciprocals, size)
    expand(sum_q, u, size, False)
    adjoint(u, size)
    expand(a, v, size, True)
    multiply(u, v, w, size)
    cholesky(sum_p, reciprocals, size)
    expand(sum_p, u, size, False)
    multiply(w, u, v, size)
    invert_lower(sum_p, reciprocals, size)
    root_factor(v, size, rotations)
    expand(sum_p, u, size, False)
    multiply(v, u, w, size)
    gram(w, a, size)


@routine
def _clip(a: Buffer, modulus: Buffer, size: int, scratch: Scratch) -> None:
    """Zero the negative eigenvalues that tying leaves in Ā, as (Ā + |Ā|) / 2."""
    expand(a, scratch.u, size, True)
    root_factor(scratch.u, size, scratch.rotations)
    gram(scratch.u, modulus, size)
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
    places: Indices1,
    diagonals: Indices2,
    terms: Indices2,
    first_use: Indices1,
    weights: Indices1,
    use_of: Indices1,
    rule: int,
) -> None:
    """Update Ā^(k) for each of `views` by `rule`, and average the tied blocks into Ā.

    Plain twin: `fca_oracle.Bin.update_covariances`.
    """
    sizes, bins = sizes_of(x, powers, lags), x.shape[2]
    sources, frames, size = sizes.sources, sizes.frames, sizes.dimension
    solved = 1 if rule == TIED_MU else len(views)
    block, packed = allocate_block(work, sizes, noise, diagonals), tri(size)
    sums = len(weights)
    sum_q, sum_p = allocate(work, sums, COMPLEX), allocate(work, sums, COMPLEX)
    part = allocate(work, packed, COMPLEX)  # one Ā^(k), without its zero blocks
    part_q, part_p = allocate(work, packed, COMPLEX), allocate(work, packed, COMPLEX)  # its sums
    tied = allocate(work, packed, COMPLEX)  # the sum of the new Ā^(k), on Ā's own blocks
    copies = allocate(work, packed, REAL)  # how many terms each entry of that sum has
    scratch = Scratch(
        u=allocate(work, size * size, COMPLEX),
        v=allocate(work, size * size, COMPLEX),
        w=allocate(work, size * size, COMPLEX),
        reciprocals=allocate(work, size, REAL),
        rotations=allocate_rotations(work, size),
    )
    for e in range(views[solved - 1, START] + tri(views[solved - 1, SIZE])):
        copies[entries[e, OWN]] += 1.0
    first = first_bins(work)
    while first < bins:
        load_block(block, first, x, powers, covariances)
        clear(sum_q, sums)
        clear(sum_p, sums)
        for t in range(0, frames, TILE):
            solve_windows(block, t, sizes, lags, places, diagonals, terms)
            _add_moments(block, t, size, first_use, weights, sum_q, sum_p, rule)
        for e in range(packed, len(use_of) if rule == TIED_MU else 0):  # all onto k = 0
            for n in range(sources):
                own, other = use_of[entries[e, OWN]] + n, use_of[e] + n
                sum_q[own] += sum_q[other]
                sum_p[own] += sum_p[other]
        for n in range(sources):
            a = block.a + n * packed
            clear(tied, packed)
            for view in range(solved):
                start, rank = views[view, START], views[view, SIZE]
                for e in range(tri(rank)):
                    at = use_of[start + e] + n
                    part[e], part_q[e], part_p[e] = a[entries[start + e, OWN]], sum_q[at], sum_p[at]
                if rule == EM:
                    _em_step(part, part_q, rank, frames, scratch)
                else:
                    _mu_step(part, part_q, part_p, rank, scratch)
                for e in range(tri(rank)):
                    tied[entries[start + e, OWN]] += part[e]
            for e in range(packed):
                a[e] = tied[e] / copies[e]
            if solved > 1 or rule == EM:  # a lone geometric mean is positive as it stands
                _clip(a, part, size, scratch)
            for i in range(size):
                a[tri(i) + i] = as_complex(real(a[tri(i) + i]) + LOADING)
        scatter(block.a, covariances, first)
        first = next_bins(work, first)
