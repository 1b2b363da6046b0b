"""The two passes over the data that make an iteration of multi-frame FCA, and the updates.

With P_t = X̄_t⁻¹, y_t = P_t x̄_t and Q_t = y_t y_tᴴ, every update needs only sums of P and Q:
`survey` gathers those for the powers, and `update_covariances` those for Ā. Shapes, with F bins,
M channels, N sources, T frames, R = max(L) and D = M·|L|:

    x            (M, T + R, F)            whitened spectra, zero beyond T
    powers       (N, R + T + R, F)        s_nt, which also drives windows from outside 1…T
    covariances  (N, D(D + 1)/2, F)       Ā_n, packed
    noise        (M, F)                   β, for each whitened channel

The tables `lags`, `views`, `rows` and `entries` are those of `lags.Layout`.
"""

from ..simd.matrices import (
    adjoint,
    cholesky,
    expand,
    gram,
    gram_lower,
    invert_lower,
    multiply,
    root_factor,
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
    Real2,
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
    as_complex,
    conj,
    dot,
    log,
    maximum,
    real,
    sqrt,
    sum_frames,
)
from .lags import OWN, SHIFT, SIZE, START, WINDOW

EM, MU, TIED_MU = range(3)
LOADING = 1e-4  # added to Ā's diagonal after every update


@routine
def _allocate_block(parameters: tuple, size: int) -> tuple:
    """Buffers for one block of bins: x, s, Ā, β, and a tile of windows' P, Q, y, 1 / diag(L)."""
    x, powers, covariances, noise = parameters
    bins = x.shape[2]
    return (
        allocate(x.size // bins, COMPLEX),
        allocate(powers.size // bins, REAL),
        allocate(covariances.size // bins, COMPLEX),
        allocate(len(noise), REAL),
        allocate(tri(size), COMPLEX_TILE),
        allocate(tri(size), COMPLEX_TILE),
        allocate(size, COMPLEX_TILE),
        allocate(size, REAL_TILE),
    )


@routine
def _load_block(parameters: tuple, first: int, block: tuple) -> None:
    gather(parameters[0], first, block[0])
    gather(parameters[1], first, block[1])
    gather(parameters[2], first, block[2])
    gather(parameters[3], first, block[3])


@routine
def _solve_windows(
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
    for top in range(0, size, channels):
        for m in range(channels):
            p[tri(top + m) + top + m] += noise[m]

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
    noise: Real2,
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
    block = _allocate_block(parameters, size)
    sums, estimates = wanted.size // bins, images.size // bins
    traces_q, traces_p = allocate(sums, REAL), allocate(sums, REAL)
    mixing, square = allocate(outputs * channels, COMPLEX), allocate(size * size, COMPLEX)
    filters = allocate(sources * len(lags) * outputs * size, COMPLEX)
    means = allocate(estimates, COMPLEX)
    while True:
        first = claim(counter, LANES)
        if first >= bins:
            break
        _load_block(parameters, first, block)
        clear(traces_q, sums)
        clear(traces_p, sums)
        if outputs:
            clear(means, estimates)
            gather(colour, first, mixing)
            _prepare_filters(block[2], mixing, square, filters, shape, size, outputs)
        total = zero(REAL)
        for t in range(0, frames, TILE):
            _solve_windows(block, t, shape, lags, views, entries)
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
def _add_diagonals(block: tuple, channels: int, size: int, sums: Buffer) -> None:
    """Add each channel's diagonal entries of Q, and then of P, to `sums` (2, M)."""
    _, _, _, _, p, q, _, _ = block
    for top in range(0, size, channels):
        for m in range(channels):
            sums[m] += sum_frames(real(q[tri(top + m) + top + m]))
            sums[channels + m] += sum_frames(real(p[tri(top + m) + top + m]))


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
    noise: Real2,
    lags: Indices1,
    views: Indices2,
    entries: Indices2,
    fitted: int,
    rule: int,
    least_noise: float,
) -> None:
    """Update Ā^(k) for the first `fitted` views by `rule`, and average the tied blocks into Ā.

    If `least_noise` is not 0, update the noise too, and keep it above that.
    """
    sources, channels, bins, reach = len(powers), len(x), x.shape[2], lags[-1]
    frames, size = x.shape[1] - reach, channels * len(lags)
    shape, packed = (sources, channels, frames, reach), tri(size)
    solved = 1 if rule == TIED_MU else fitted
    parameters = (x, powers, covariances, noise)
    block = _allocate_block(parameters, size)
    sums = sources * len(entries)
    sum_q, sum_p = allocate(sums, COMPLEX), allocate(sums, COMPLEX)
    part, tied, copies = (
        allocate(packed, COMPLEX),
        allocate(packed, COMPLEX),
        allocate(packed, REAL),
    )
    diagonals = allocate(2 * channels, REAL)
    squares = allocate(3 * size * size, COMPLEX)
    work = (squares, squares + size * size, squares + 2 * size * size, allocate(size, REAL))
    for e in range(views[solved - 1, START] + tri(views[solved - 1, SIZE])):
        copies[entries[e, OWN]] += 1.0
    while True:
        first = claim(counter, LANES)
        if first >= bins:
            break
        _load_block(parameters, first, block)
        clear(sum_q, sums)
        clear(sum_p, sums)
        clear(diagonals, 2 * channels)
        for t in range(0, frames, TILE):
            _solve_windows(block, t, shape, lags, views, entries)
            if least_noise:
                _add_diagonals(block, channels, size, diagonals)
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
        if least_noise:  # eq. 28 for a stationary source whose covariance is diagonal
            for m in range(channels):
                level = block[3][m] * sqrt(diagonals[m] / diagonals[channels + m])
                write(noise, m * bins + first, maximum(level, least_noise))
    release(block)
    release((sum_q, sum_p, part, tied, copies, diagonals, squares, work[3]))
