"""The pass that evaluates a model: its likelihood, the powers' statistics and the Wiener filter.

`windows` has the notation and the shapes.
"""

from typing import NamedTuple

from ...simd.matrices import expand, inverse_entry, tri
from ...simd.memory import Buffer, allocate, clear, gather, scatter, tiles, write, zero
from ...simd.threads import (
    Complex3,
    Complex4,
    Indices1,
    Indices2,
    Indices3,
    Kernel,
    Real1,
    Real3,
    Work,
    first_bins,
    inlined,
    next_bins,
    routine,
)
from ...simd.vectors import (
    COMPLEX,
    COMPLEX_TILE,
    REAL,
    REAL_TILE,
    TILE,
    Vector,
    conj,
    dot,
    log,
    multiply_frames,
    sum_frames,
)
from .lags import ENTRY, OLDEST, OWN, SHIFT, SIZE, TERMS, WINDOW
from .windows import (
    Block,
    Sizes,
    allocate_band,
    allocate_block,
    load_block,
    margin,
    sizes_of,
    solve_windows,
)


class Traces(NamedTuple):
    """What eq. 27 needs of P, or of Q."""

    band: Buffer  # its sum over the windows, as `lags.Band` lays it out
    sums: Buffer  # Σ_k tr(Ā^(k) ·) for each power


@routine
def _log_likelihood(block: Block, size: int) -> Vector:
    """Eq. 19 for a tile of windows, without its constant: −ln det X̄ − x̄ᴴ y.

    Plain twin: `fca_oracle.Bin.log_likelihood`.
    """
    logarithms, squares = zero(REAL), zero(REAL_TILE)
    for i in range(size):
        logarithms += log(multiply_frames(block.reciprocals[i]))
        squares += dot(block.z[i], block.z[i])
    return 2.0 * logarithms - sum_frames(squares)


@inlined
def _add_trace(block: Block, sizes: Sizes, entry: int, value: Vector, sums: Buffer) -> None:
    """One entry's term of every source's trace."""
    packed, span = tri(sizes.dimension), sizes.frames + 2 * sizes.reach
    for n in range(sizes.sources):
        tiles(sums + n * span)[0] += dot(2.0 * block.a[n * packed + entry], value)


@routine
def _add_windows(
    block: Block, t: int, sizes: Sizes, places: Indices1, shifted: bool, q: Traces, p: Traces
) -> None:
    """Add Q and P of a tile of windows to their bands or, for k = 0 alone, to the traces at once.

    Plain twin: `fca_oracle.Bin.power_terms`.
    """
    size = sizes.dimension
    for i in range(size):
        for j in range(i + 1):
            entry, outer = tri(i) + j, block.y[i] * conj(block.y[j])
            inverse = inverse_entry(block.w, block.reciprocals, i, j, size)
            if i == j:  # every other packed entry stands for two
                outer, inverse = 0.5 * outer, 0.5 * inverse
            if shifted:
                tiles(q.band + (t + places[entry]))[0] += outer
                tiles(p.band + (t + places[entry]))[0] += inverse
            else:
                _add_trace(block, sizes, entry, outer, q.sums + (t + sizes.reach))
                _add_trace(block, sizes, entry, inverse, p.sums + (t + sizes.reach))


@routine
def _drain_band(
    block: Block, t: int, sizes: Sizes, diagonals: Indices2, terms: Indices2, traces: Traces
) -> None:
    """Move the oldest tile of each diagonal, which no later window touches, into the traces."""
    for d in range(len(diagonals) - 1):
        oldest = tiles(traces.band + (t + diagonals[d, OLDEST]))
        value, oldest[0] = oldest[0], zero(COMPLEX_TILE)
        for term in range(diagonals[d, TERMS], diagonals[d + 1, TERMS]):
            sums = traces.sums + (t + terms[term, OLDEST])
            _add_trace(block, sizes, terms[term, ENTRY], value, sums)


@routine
def _prepare_filters(
    a: Buffer,
    colour: Buffer,
    square: Buffer,
    filters: Buffer,
    sizes: Sizes,
    outputs: int,
) -> None:
    """filters[n, block, output] = colour[output] · (that block of Ā_n's rows)."""
    channels, size, at = sizes.channels, sizes.dimension, 0
    for n in range(sizes.sources):
        expand(a + n * tri(size), square, size, True)
        for top in range(0, size, channels):
            for c in range(outputs):
                for column in range(size):
                    value = zero(COMPLEX)
                    for m in range(channels):
                        value += colour[c * channels + m] * square[(top + m) * size + column]
                    filters[at] = value
                    at += 1


@routine
def _add_means(
    block: Block,
    t: int,
    sizes: Sizes,
    lags: Indices1,
    views: Indices2,
    rows: Indices3,
    filters: Buffer,
    outputs: int,
    early: bool,
    images: Buffer,
) -> None:
    """Eq. 21: add each block of μ̄ = s_n(t+k) Ā^(k) y to the frame that it estimates.

    Plain twin: `fca_oracle.Bin.images`.
    """
    sources, channels, frames, reach, size = sizes
    s, y = block.s, block.y
    for view in range(1 if early else len(views)):
        for top in range(0, 1 if early else views[view, SIZE], channels):
            frame = t + lags[rows[view, top, WINDOW] // channels]
            own_block = rows[view, top, OWN] // channels
            for n in range(sources):
                power = tiles(s + (n * (frames + 2 * reach) + t + views[view, SHIFT]))[0]
                for c in range(outputs):
                    taps = filters + ((n * len(lags) + own_block) * outputs + c) * size
                    mean = zero(COMPLEX_TILE)
                    for row in range(views[view, SIZE]):
                        mean += taps[rows[view, row, OWN]] * y[rows[view, row, WINDOW]]
                    tiles(images + ((n * outputs + c) * (frames + reach) + frame))[0] += (
                        power * mean
                    )


@Kernel
def evaluate(
    work: Work,
    x: Complex3,
    powers: Real3,
    covariances: Complex3,
    noise: Real1,
    lags: Indices1,
    views: Indices2,
    rows: Indices3,
    places: Indices1,
    diagonals: Indices2,
    terms: Indices2,
    fitted: int,
    colour: Complex3,
    early: bool,
    log_likelihood: Real1,
    numerators: Real3,
    denominators: Real3,
    images: Complex4,
) -> None:
    """Evaluate the model. The last four arrays are results:

    log_likelihood  (F)
    numerators      of eq. 27, like `powers`: Σ_k tr(Ā^(k) Q_t−k) over `fitted` views: 0, 1 or all
    denominators    the same for P_t−k
    images          (N, C, T + R, F): Wiener estimates, mapped to C outputs (perhaps none) by
                    `colour` (C, M, F) and summed over the windows that hold a frame; if `early`,
                    only the first block of the k = 0 term

    Plain twin: `fca_oracle.Bin`.
    """
    sizes, bins, outputs = sizes_of(x, powers, lags), x.shape[2], len(colour)
    block, size = allocate_block(work, sizes, noise, diagonals), sizes.dimension
    sums, estimates = numerators.size // bins, images.size // bins
    q = Traces(allocate_band(work, sizes, diagonals), allocate(work, sums + TILE, REAL))
    p = Traces(allocate_band(work, sizes, diagonals), allocate(work, sums + TILE, REAL))
    mixing, square = (
        allocate(work, outputs * sizes.channels, COMPLEX),
        allocate(work, size * size, COMPLEX),
    )
    filters = allocate(work, sizes.sources * len(lags) * outputs * size, COMPLEX)
    means = allocate(work, estimates, COMPLEX)
    first = first_bins(work)
    while first < bins:
        load_block(block, first, x, powers, covariances)
        clear(q.sums, sums)
        clear(p.sums, sums)
        if outputs:
            clear(means, estimates)
            gather(colour, first, mixing)
            _prepare_filters(block.a, mixing, square, filters, sizes, outputs)
        total = zero(REAL)
        for t in range(0, sizes.frames + margin(sizes), TILE):
            if t < sizes.frames:
                solve_windows(block, t, sizes, lags, places, diagonals, terms)
                total += _log_likelihood(block, size)
                if fitted:
                    _add_windows(block, t, sizes, places, fitted > 1, q, p)
                if outputs:
                    _add_means(block, t, sizes, lags, views, rows, filters, outputs, early, means)
            if fitted > 1:
                _drain_band(block, t, sizes, diagonals, terms, q)
                _drain_band(block, t, sizes, diagonals, terms, p)
        write(log_likelihood, first, total)
        scatter(q.sums, numerators, first)
        scatter(p.sums, denominators, first)
        scatter(means, images, first)
        first = next_bins(work, first)
