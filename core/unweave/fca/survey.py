"""The pass that evaluates a model: its likelihood, the powers' statistics and the Wiener filter.

`windows` has the notation and the shapes.
"""

from ..simd.matrices import (
    expand,
    tri,
)
from ..simd.memory import Buffer, allocate, clear, gather, release, scatter, tiles, write, zero
from ..simd.threads import (
    Complex3,
    Complex4,
    Counter,
    Indices1,
    Indices2,
    Indices3,
    Kernel,
    Real1,
    Real3,
    claim,
    routine,
)
from ..simd.vectors import (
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
from .windows import allocate_block, load_block, solve_windows


@routine
def _log_likelihood(block: tuple, t: int, shape: tuple, lags: Indices1) -> Vector:
    """Eq. 19 for a tile of windows, without its constant: −ln det X̄ − x̄ᴴ y."""
    x, _, _, _, _, _, y, reciprocals = block
    _, channels, frames, reach = shape
    total = zero(REAL_TILE)
    for i in range(len(lags)):
        for m in range(channels):
            observed = tiles(x + (m * (frames + reach) + t + lags[i]))[0]
            total += 2.0 * log(reciprocals[i * channels + m]) - dot(observed, y[i * channels + m])
    return sum_frames(total)


@routine
def _add_traces(
    block: tuple,
    t: int,
    shape: tuple,
    views: Indices2,
    entries: Indices2,
    wanted: Buffer,
    given: Buffer,
) -> None:
    """Add tr(Ā^(k) Q) and tr(Ā^(k) P) of a tile of windows to the sums of the powers s_n(t+k)."""
    _, _, a, _, p, q, _, _ = block
    sources, _, frames, reach = shape
    size = views[0, SIZE]
    for i in range(size):  # every other packed entry stands for two
        p[tri(i) + i] *= 0.5
        q[tri(i) + i] *= 0.5
    for view in range(len(views)):
        start = views[view, START]
        for n in range(sources):
            own, trace_q, trace_p = a + n * tri(size), zero(REAL_TILE), zero(REAL_TILE)
            for e in range(start, start + tri(views[view, SIZE])):
                trace_q += dot(own[entries[e, OWN]], q[entries[e, WINDOW]])
                trace_p += dot(own[entries[e, OWN]], p[entries[e, WINDOW]])
            at = n * (frames + 2 * reach) + t + views[view, SHIFT]
            tiles(wanted + at)[0] += 2.0 * trace_q
            tiles(given + at)[0] += 2.0 * trace_p


@routine
def _prepare_filters(
    a: Buffer,
    colour: Buffer,
    square: Buffer,
    filters: Buffer,
    shape: tuple,
    size: int,
    outputs: int,
) -> None:
    """filters[n, block, output] = colour[output] · (that block of Ā_n's rows)."""
    sources, channels, _, _ = shape
    at = 0
    for n in range(sources):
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
    block: tuple,
    t: int,
    shape: tuple,
    lags: Indices1,
    views: Indices2,
    rows: Indices3,
    filters: Buffer,
    outputs: int,
    early: bool,
    images: Buffer,
) -> None:
    """Eq. 21: add each block of μ̄ = s_n(t+k) Ā^(k) y to the frame that it estimates."""
    _, s, _, _, _, _, y, _ = block
    sources, channels, frames, reach = shape
    size = channels * len(lags)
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
def survey(
    counter: Counter,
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
    wanted: Real3,
    given: Real3,
    images: Complex4,
) -> None:
    """Evaluate the model. The last four arrays are results:

    log_likelihood  (F)
    wanted, given   like `powers`: Σ_k tr(Ā^(k) Q_t−k) and Σ_k tr(Ā^(k) P_t−k), the numerator and
                    denominator of eq. 27, over the first `fitted` views
    images          (N, C, T + R, F): Wiener estimates, mapped to C outputs (perhaps none) by
                    `colour` (C, M, F) and summed over the windows that hold a frame; if `early`,
                    only the first block of the k = 0 term
    """
    sources, channels, bins, reach = len(powers), len(x), x.shape[2], lags[-1]
    frames, size, outputs = x.shape[1] - reach, channels * len(lags), len(colour)
    shape = (sources, channels, frames, reach)
    parameters = (x, powers, covariances, noise)
    block = allocate_block(parameters, size)
    sums, estimates = wanted.size // bins, images.size // bins
    traces_q, traces_p = allocate(sums, REAL), allocate(sums, REAL)
    mixing, square = allocate(outputs * channels, COMPLEX), allocate(size * size, COMPLEX)
    filters = allocate(sources * len(lags) * outputs * size, COMPLEX)
    means = allocate(estimates, COMPLEX)
    while True:
        first = claim(counter, LANES)
        if first >= bins:
            break
        load_block(parameters, first, block)
        clear(traces_q, sums)
        clear(traces_p, sums)
        if outputs:
            clear(means, estimates)
            gather(colour, first, mixing)
            _prepare_filters(block[2], mixing, square, filters, shape, size, outputs)
        total = zero(REAL)
        for t in range(0, frames, TILE):
            solve_windows(block, t, shape, lags, views, entries)
            total += _log_likelihood(block, t, shape, lags)
            if fitted:
                _add_traces(block, t, shape, views[:fitted], entries, traces_q, traces_p)
            if outputs:
                _add_means(block, t, shape, lags, views, rows, filters, outputs, early, means)
        write(log_likelihood, first, total)
        scatter(traces_q, wanted, first)
        scatter(traces_p, given, first)
        scatter(means, images, first)
    release(block)
    release((traces_q, traces_p, mixing, square, filters, means))
