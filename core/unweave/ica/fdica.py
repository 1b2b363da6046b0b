"""SU-FDICA: in each whitened bin, the unitary W whose outputs y = W z have the least ℓ1 norm.

With G = mean_t (y/|y|) yᴴ and S = G − Gᴴ, the Cayley step W ← (I + τS/2)⁻¹ (I − τS/2) W stays
unitary. A bin keeps a step only if its norm falls, and adapts its own τ.
"""

from collections.abc import Iterator

import numpy as np

from ..problem import Model, Problem, Progress, apply
from ..simd.matrices import cholesky, expand, gram, gram_lower, invert_lower, multiply, tri
from ..simd.memory import (
    Buffer,
    allocate,
    gather,
    padded,
    read,
    release,
    scatter,
    tiles,
    write,
    zero,
    zeros,
)
from ..simd.threads import Complex3, Counter, Kernel, Real1, claim, routine
from ..simd.vectors import (
    COMPLEX,
    COMPLEX_TILE,
    LANES,
    REAL,
    REAL_TILE,
    TILE,
    Vector,
    conj,
    dot,
    maximum,
    sqrt,
    sum_frames,
    where,
)
from ..stages import Fdica
from .model import Unmixed

FIRST_STEP, GROW, SHRINK, LONGEST_STEP = 2.0, 1.3, 0.4, 100.0


@routine
def _cayley(w: Buffer, g: Buffer, tau: Vector, result: Buffer, size: int, work: tuple) -> None:
    """With B = I − τS/2, I + τS/2 is Bᴴ, so the step is (Bᴴ B)⁻¹ B B W."""
    b, product, packed, reciprocals = work
    for i in range(size):
        for j in range(size):
            b[i * size + j] = (conj(g[j * size + i]) - g[i * size + j]) * (0.5 * tau)
        b[i * size + i] += 1.0
    multiply(b, w, result, size)
    multiply(b, result, product, size)
    gram(b, packed, size)
    cholesky(packed, reciprocals, size)
    invert_lower(packed, reciprocals, size)
    gram_lower(packed, reciprocals, size)
    expand(packed, b, size, True)
    multiply(b, product, result, size)


@routine
def _evaluate(z: Buffer, w: Buffer, g: Buffer, y: Buffer, size: int, tiled: int) -> Vector:
    """Set G, and return mean_t Σ_n |y_n|."""
    total, mean = zero(REAL_TILE), 1.0 / (tiled * TILE)
    for e in range(size * size):
        g[e] = zero(COMPLEX)
    for t in range(tiled):
        for i in range(size):
            value = zero(COMPLEX_TILE)
            for j in range(size):
                value += w[i * size + j] * z[j * tiled + t]
            y[i] = value
        for i in range(size):
            modulus = sqrt(dot(y[i], y[i]) + 1e-12)
            total += modulus
            sign = y[i] * (mean / modulus)
            for j in range(size):
                g[i * size + j] += sum_frames(sign * conj(y[j]))
    return sum_frames(total) * mean


@Kernel
def _step(counter: Counter, z: Complex3, w: Complex3, g: Complex3, norm: Real1, tau: Real1) -> None:
    """Try one step in every bin. z is (N, T, F); w and its g are (N, N, F); the rest (F)."""
    size, frames, bins = z.shape
    data, y = allocate(size * frames, COMPLEX), allocate(size, COMPLEX_TILE)
    n = size * size
    old, new, spare = allocate(2 * n, COMPLEX), allocate(2 * n, COMPLEX), allocate(2 * n, COMPLEX)
    work = (spare, spare + n, allocate(tri(size), COMPLEX), allocate(size, REAL))
    while True:
        first = claim(counter, LANES)
        if first >= bins:
            break
        gather(z, first, data)
        gather(w, first, old)
        gather(g, first, old + n)
        length, before = read(tau, first), read(norm, first)
        _cayley(old, old + n, length, new, size, work)
        after = _evaluate(tiles(data), new, new + n, y, size, frames // TILE)
        better = before > after
        for e in range(2 * n):
            old[e] = where(better, new[e], old[e])
        scatter(old, w, first)
        scatter(old + n, g, first)
        write(norm, first, where(better, after, before))
        longer = where(length * GROW > LONGEST_STEP, length, length * GROW)
        write(tau, first, where(better, longer, maximum(length * SHRINK, 1e-6)))
    release((data, y, old, new, spare, work[2], work[3]))


def execute(stage: Fdica, problem: Problem, previous: Model | None) -> Iterator[Progress]:
    size, bins = problem.sources, problem.bins
    whitening = problem.whitening.first(size)
    z = whitening(problem.spectra)
    w = padded(np.eye(size, dtype=np.complex64)[..., None].repeat(bins, axis=-1))
    g = zeros(w.shape, np.complex64)  # zero, so that the first call only evaluates W = I
    norm, tau = padded(np.full(bins, np.inf)), padded(np.full(bins, FIRST_STEP / GROW))

    def model() -> Unmixed:
        unmixing = w[..., :bins]
        mixing = np.einsum("cmf,nmf->ncf", whitening.colour, unmixing.conj())
        return Unmixed(apply(unmixing, z[..., :bins]), mixing)

    for iteration in range(stage.iterations + 1):
        _step(z, w, g, norm, tau)
        laplace = -norm[:bins].mean(dtype=float) / size - np.log(2 * np.pi)
        yield Progress(iteration, model, lambda: model().images(1)[:, 0], float(laplace))
