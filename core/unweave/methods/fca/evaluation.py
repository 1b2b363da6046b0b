"""The pass that evaluates a model: its likelihood, the powers' statistics and the Wiener filter.

`windows` has the notation and the shapes.
"""

from ...simd.matrices import expand, tri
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
    claim,
    routine,
)
from ...simd.vectors import (
    COMPLEX,
    COMPLEX_TILE,
    LANES,
    REAL,
    REAL_TILE,
    TILE,
    Vector,
    dot,
    log,
    sum_frames,
)
from .lags import OWN, SHIFT, SIZE, START, WINDOW
from .windows import Block, Sizes, allocate_block, load_block, sizes_of, solve_windows


@routine
def _log_likelihood(block: Block, t: int, sizes: Sizes, lags: Indices1) -> Vector:
    """Eq. 19 for a tile of windows, without its constant: −ln det X̄ − x̄ᴴ y.

    Plain twin: `fca_oracle.Bin.log_likelihood`.
    """
    channels, span = sizes.channels, sizes.frames + sizes.reach
    total = zero(REAL_TILE)
    for i in range(len(lags)):
        for m in range(channels):
            row, observed = i * channels + m, tiles(block.x + (m * span + t + lags[i]))[0]
            total += 2.0 * log(block.reciprocals[row]) - dot(observed, block.y[row])
    return sum_frames(total)


@routine
def _add_traces(
    block: Block,
    t: int,
    sizes: Sizes,
    views: Indices2,
    entries: Indices2,
    numerators: Buffer,
    denominators: Buffer,
) -> None:
    """Eq. 27's sums: add tr(Ā^(k) Q) and tr(Ā^(k) P) of a tile of windows to those of s_n(t+k).

    Plain twin: `fca_oracle.Bin.power_terms`.
    """
    a, p, q, size = block.a, block.p, block.q, sizes.dimension
    for i in range(size):  # every other packed entry stands for two
        p[tri(i) + i] *= 0.5
        q[tri(i) + i] *= 0.5
    for view in range(len(views)):
        start = views[view, START]
        for n in range(sizes.sources):
            own, trace_q, trace_p = a + n * tri(size), zero(REAL_TILE), zero(REAL_TILE)
            for e in range(start, start + tri(views[view, SIZE])):
                trace_q += dot(own[entries[e, OWN]], q[entries[e, WINDOW]])
                trace_p += dot(own[entries[e, OWN]], p[entries[e, WINDOW]])
            at = n * (sizes.frames + 2 * sizes.reach) + t + views[view, SHIFT]
            tiles(numerators + at)[0] += 2.0 * trace_q
            tiles(denominators + at)[0] += 2.0 * trace_p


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
    entries: Indices2,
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
    numerators      of eq. 27, like `powers`: Σ_k tr(Ā^(k) Q_t−k) over the first `fitted` views
    denominators    the same for P_t−k
    images          (N, C, T + R, F): Wiener estimates, mapped to C outputs (perhaps none) by
                    `colour` (C, M, F) and summed over the windows that hold a frame; if `early`,
                    only the first block of the k = 0 term

    Plain twin: `fca_oracle.Bin`.
    """
    sizes, bins, outputs = sizes_of(x, powers, lags), x.shape[2], len(colour)
    block, size = allocate_block(work, sizes, noise), sizes.dimension
    sums, estimates = numerators.size // bins, images.size // bins
    traces_q, traces_p = allocate(work, sums, REAL), allocate(work, sums, REAL)
    mixing, square = (
        allocate(work, outputs * sizes.channels, COMPLEX),
        allocate(work, size * size, COMPLEX),
    )
    filters = allocate(work, sizes.sources * len(lags) * outputs * size, COMPLEX)
    means = allocate(work, estimates, COMPLEX)
    while True:
        first = claim(work, LANES)
        if first >= bins:
            break
        load_block(block, first, x, powers, covariances)
        clear(traces_q, sums)
        clear(traces_p, sums)
        if outputs:
            clear(means, estimates)
            gather(colour, first, mixing)
            _prepare_filters(block.a, mixing, square, filters, sizes, outputs)
        total = zero(REAL)
        for t in range(0, sizes.frames, TILE):
            solve_windows(block, t, sizes, lags, views, entries)
            total += _log_likelihood(block, t, sizes, lags)
            if fitted:
                _add_traces(block, t, sizes, views[:fitted], entries, traces_q, traces_p)
            if outputs:
                _add_means(block, t, sizes, lags, views, rows, filters, outputs, early, means)
        write(log_likelihood, first, total)
        scatter(traces_q, numerators, first)
        scatter(traces_p, denominators, first)
        scatter(means, images, first)
