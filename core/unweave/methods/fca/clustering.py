"""A first guess for FCA: soft clustering of each bin's observations by direction (cACGMM)."""

import numpy as np

from ...simd.matrices import cholesky, invert_lower, tri
from ...simd.memory import Buffer, allocate, gather, padded, scatter, tiles, zero, zeros
from ...simd.threads import Complex3, Kernel, Real3, Work, first_bins, next_bins, routine
from ...simd.vectors import (
    COMPLEX,
    COMPLEX_TILE,
    REAL,
    REAL_TILE,
    TILE,
    as_complex,
    conj,
    dot,
    exp,
    log,
    maximum,
    real,
    sum_frames,
)

_SILENCE = 1e-8  # added to squared lengths, so that a silent frame has no direction


@routine
def _fit_shape(x: Buffer, weights: Buffer, shape: Buffer, channels: int, tiled: int) -> None:
    """B = Σ_t weight_t x_t x_tᴴ, scaled to the trace M."""
    trace = zero(REAL) + 1e-20
    for i in range(channels):
        for j in range(i + 1):
            total = zero(COMPLEX_TILE)
            for t in range(tiled):
                total += weights[t] * x[i * tiled + t] * conj(x[j * tiled + t])
            shape[tri(i) + j] = sum_frames(total)
        trace += real(shape[tri(i) + i])
    for e in range(tri(channels)):
        shape[e] *= channels / trace
    for i in range(channels):
        shape[tri(i) + i] = as_complex(real(shape[tri(i) + i]) + 1e-3)


@routine
def _distances(x: Buffer, inverse: Buffer, result: Buffer, channels: int, tiled: int) -> None:
    """q_t = ‖L⁻¹ x_t‖² = x_tᴴ B⁻¹ x_t."""
    for t in range(tiled):
        total = zero(REAL_TILE) + _SILENCE
        for i in range(channels):
            value = zero(COMPLEX_TILE)
            for j in range(i + 1):
                value += inverse[tri(i) + j] * x[j * tiled + t]
            total += dot(value, value)
        result[t] = total


@routine
def _posteriors(
    q: Buffer, scales: Buffer, posterior: Buffer, sources: int, channels: int, tiled: int
) -> None:
    """γ_nt ∝ (scale_n / q_nt)^M, without overflow."""
    for t in range(tiled):
        best, total = zero(REAL_TILE), zero(REAL_TILE)
        for n in range(sources):
            posterior[n * tiled + t] = scales[n] / q[n * tiled + t]
            best = maximum(posterior[n * tiled + t], best)
        for n in range(sources):
            ratio = maximum(posterior[n * tiled + t] / best, 1e-3)
            value = ratio
            for _ in range(channels - 1):
                value = maximum(value * ratio, 1e-12)
            posterior[n * tiled + t] = value
            total += value
        for n in range(sources):
            posterior[n * tiled + t] /= total


@Kernel
def _cluster(work: Work, x: Complex3, powers: Real3, covariances: Complex3, steps: int) -> None:
    """EM from the posteriors in `powers` (N, T, F), which end as γ q / M; B goes with them.

    Plain twin: `fca_oracle.cluster`.
    """
    channels, frames, bins = x.shape
    sources, tiled, packed = len(powers), frames // TILE, tri(channels)
    data, shapes = (
        allocate(work, channels * frames, COMPLEX),
        allocate(work, sources * packed, COMPLEX),
    )
    values, factor = allocate(work, sources * frames, REAL), allocate(work, packed, COMPLEX)
    q, weights = allocate(work, sources * tiled, REAL_TILE), allocate(work, tiled, REAL_TILE)
    scales, reciprocals = allocate(work, sources, REAL), allocate(work, channels, REAL)
    observed, posterior = tiles(data), tiles(values)
    first = first_bins(work)
    while first < bins:
        gather(x, first, data)
        gather(powers, first, values)
        for t in range(tiled):
            length = zero(REAL_TILE) + _SILENCE
            for m in range(channels):
                length += dot(observed[m * tiled + t], observed[m * tiled + t])
            for n in range(sources):
                q[n * tiled + t] = length
        for _ in range(steps):
            for n in range(sources):
                mass = zero(REAL_TILE) + 1e-6
                for t in range(tiled):
                    weights[t] = posterior[n * tiled + t] / q[n * tiled + t]
                    mass += posterior[n * tiled + t] * (q[n * tiled + t] > 2 * _SILENCE)
                _fit_shape(observed, weights, shapes + n * packed, channels, tiled)
                for e in range(packed):
                    factor[e] = shapes[n * packed + e]
                cholesky(factor, reciprocals, channels)
                invert_lower(factor, reciprocals, channels)
                _distances(observed, factor, q + n * tiled, channels, tiled)
                level = log(sum_frames(mass))  # of π_n / det B_n
                for m in range(channels):
                    level += 2.0 * log(reciprocals[m])
                scales[n] = exp(level / channels)
            _posteriors(q, scales, posterior, sources, channels, tiled)
        for i in range(sources * tiled):
            posterior[i] *= q[i] / channels
        scatter(values, powers, first)
        scatter(shapes, covariances, first)
        first = next_bins(work, first)


def cluster(x: np.ndarray, posteriors: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Powers (N, T, F) and packed covariances for whitened `x`, from a guess at the posteriors."""
    channels, _, bins = x.shape
    powers = padded(posteriors)
    covariances = zeros((len(powers), channels * (channels + 1) // 2, bins), np.complex64)
    _cluster(x, powers, covariances, steps)
    return powers, covariances
