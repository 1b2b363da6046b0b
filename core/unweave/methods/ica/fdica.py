"""SU-FDICA: in each whitened bin, the unitary W whose outputs y = W z have the least ℓ1 norm.

With G = mean_t (y/|y|) yᴴ and S = G − Gᴴ, the Cayley step W ← (I + τS/2)⁻¹ (I − τS/2) W stays
unitary. A bin keeps a step only if its norm falls, and adapts its own τ.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import literature
from ...pipeline.explanation import Explanation, Symbol
from ...pipeline.fields import Iterations
from ...pipeline.problem import Problem, apply
from ...pipeline.stage import Progress
from ...simd.matrices import cholesky, expand, gram, gram_lower, invert_lower, multiply, tri
from ...simd.memory import (
    Buffer,
    allocate,
    gather,
    padded,
    read,
    scatter,
    tiles,
    write,
    zero,
    zeros,
)
from ...simd.threads import Complex3, Kernel, Real1, Work, first_bins, next_bins, routine
from ...simd.vectors import (
    COMPLEX,
    COMPLEX_TILE,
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
from .model import UNMIXING, Unmixed, Unmixing

FIRST_STEP, GROW, SHRINK, LONGEST_STEP = 2.0, 1.3, 0.4, 100.0


class Scratch(NamedTuple):
    b: Buffer  # square
    product: Buffer  # square
    packed: Buffer  # Hermitian
    reciprocals: Buffer  # of its Cholesky factor's diagonal


@routine
def _cayley(w: Buffer, g: Buffer, tau: Vector, result: Buffer, size: int, scratch: Scratch) -> None:
    """With B = I − τS/2, I + τS/2 is Bᴴ, so the step is (Bᴴ B)⁻¹ B B W."""
    b, product, packed, reciprocals = scratch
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
def _step(work: Work, z: Complex3, w: Complex3, g: Complex3, norm: Real1, tau: Real1) -> None:
    """Try one step in every bin. z is (N, T, F); w and its g are (N, N, F); the rest (F).

    Plain twin: `ica_oracle.fdica`.
    """
    size, frames, bins = z.shape
    data, y = allocate(work, size * frames, COMPLEX), allocate(work, size, COMPLEX_TILE)
    n = size * size
    old, new = allocate(work, 2 * n, COMPLEX), allocate(work, 2 * n, COMPLEX)  # each W, then G
    scratch = Scratch(
        b=allocate(work, n, COMPLEX),
        product=allocate(work, n, COMPLEX),
        packed=allocate(work, tri(size), COMPLEX),
        reciprocals=allocate(work, size, REAL),
    )
    first = first_bins(work)
    while first < bins:
        gather(z, first, data)
        gather(w, first, old)
        gather(g, first, old + n)
        length, before = read(tau, first), read(norm, first)
        _cayley(old, old + n, length, new, size, scratch)
        after = _evaluate(tiles(data), new, new + n, y, size, frames // TILE)
        better = before > after
        for e in range(2 * n):
            old[e] = where(better, new[e], old[e])
        scatter(old, w, first)
        scatter(old + n, g, first)
        write(norm, first, where(better, after, before))
        longer = where(length * GROW > LONGEST_STEP, length, length * GROW)
        write(tau, first, where(better, longer, maximum(length * SHRINK, 1e-6)))
        first = next_bins(work, first)


class Fdica(Unmixing):
    """Sparse unitary-constrained ICA in every bin. It needs a microphone per source."""

    title = "FDICA"
    kind = "fdica"
    gist = "unmixes each bin"
    cites = (literature.SU_FDICA,)
    iterations: Iterations = 60

    def explain(self) -> Explanation:
        return Explanation(
            "In each frequency bin it adds and subtracts the microphones so that each output holds "
            "one talker. It finds the weights by making the outputs as often silent as it can, "
            "which one voice is and a mixture is not.",
            (
                ("Unmixing (2)", r"y_t = W x_t"),
                (
                    "Its gradient",
                    r"G = \frac{1}{T} \sum_t \frac{y_t}{|y_t|} y_t^H, \quad S = G - G^H",
                ),
                ("One step", r"W \leftarrow (I + \tau S / 2)^{-1} (I - \tau S / 2)\, W"),
            ),
            (*UNMIXING, Symbol(r"\tau", "the length of a step", value="adapts in each bin")),
        )

    def run(self, problem: Problem, model: None) -> Iterator[Progress]:
        size, bins = problem.sources, problem.bins
        whitening = problem.whitening.first(size)
        z = whitening(problem.spectra)
        w = padded(np.eye(size, dtype=np.complex64)[..., None].repeat(bins, axis=-1))
        g = zeros(w.shape, np.complex64)  # zero, so that the first call only evaluates W = I
        norm, tau = padded(np.full(bins, np.inf)), padded(np.full(bins, FIRST_STEP / GROW))

        def unmixed() -> Unmixed:
            unitary = w[..., :bins]
            unmixing = np.einsum("nmf,mcf->ncf", unitary, whitening.whiten)
            mixing = np.einsum("cmf,nmf->ncf", whitening.colour, unitary.conj())
            return Unmixed(apply(unitary, z[..., :bins]), unmixing, mixing)

        for iteration in range(self.iterations + 1):
            _step(z, w, g, norm, tau)
            laplace = -norm[:bins].mean(dtype=float) / size - np.log(2 * np.pi)
            yield Progress(iteration, unmixed, float(laplace))
