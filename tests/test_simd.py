"""The vectors, buffers and matrices that kernels are made of, against NumPy."""

import importlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fca_oracle
import unweave
from unweave.simd import threads
from unweave.simd.matrices import (
    cholesky,
    expand,
    gram,
    gram_lower,
    invert_lower,
    pack,
    tri,
    unpack,
)
from unweave.simd.memory import allocate, gather, padded, read, scatter, tiles, write, zeros
from unweave.simd.roots import allocate_rotations, root_factor
from unweave.simd.threads import Complex3, Kernel, Real1, Work, claim
from unweave.simd.vectors import (
    BLOCK,
    COMPLEX,
    LANES,
    REAL,
    as_complex,
    conj,
    dot,
    exp,
    log,
    maximum,
    real,
    sqrt,
    sum_frames,
    sum_lanes,
    where,
)

PACKAGE = Path(unweave.__file__).parent


def complex_normal(*shape):
    return np.random.default_rng(shape).normal(size=(*shape, 2)).view(complex)[..., 0]


@Kernel
def arithmetic(work: Work, x: Complex3, results: Complex3) -> None:
    bins = x.shape[2]
    v, out = allocate(work, 4, COMPLEX), allocate(work, 8, COMPLEX)
    while True:
        first = claim(work, LANES)
        if first >= bins:
            break
        gather(x, first, v)
        a, b = v[0], v[1]
        out[0] = a * conj(b) - 2 * a + 0.5
        out[1] = -a / dot(b, b)
        out[2] = where(real(a) > real(b), a, 3.0)
        out[3] = as_complex(maximum(real(a), 0.25))
        out[4] = as_complex(log(dot(a, a) * 1e-20))
        out[5] = as_complex(exp(real(a)) + sqrt(dot(b, b)))
        out[6] = sum_frames(tiles(v)[0] * a)
        out[7] = a * sum_lanes(real(b))
        scatter(out, results, first)


@Kernel
def linear_algebra(work: Work, inverses: Complex3, moduli: Complex3, size: int) -> None:
    a, square = allocate(work, tri(size), COMPLEX), allocate(work, size * size, COMPLEX)
    reciprocals, rotations = allocate(work, size, REAL), allocate_rotations(work, size)
    while True:
        first = claim(work, LANES)
        if first >= inverses.shape[2]:
            break
        gather(inverses, first, a)
        cholesky(a, reciprocals, size)
        invert_lower(a, reciprocals, size)
        gram_lower(a, reciprocals, size)
        scatter(a, inverses, first)
        gather(moduli, first, a)
        expand(a, square, size, True)
        root_factor(square, size, rotations)
        gram(square, a, size)
        scatter(a, moduli, first)


@Kernel
def count(work: Work, counts: Real1, vectors: int) -> None:
    one = allocate(work, vectors, REAL)
    one[vectors - 1] += 1.0
    while True:
        first = claim(work, LANES)
        if first >= len(counts):
            break
        write(counts, first, read(counts, first) + one[vectors - 1])


def test_vectors_compute_as_numbers_do():
    x, results = padded(complex_normal(1, 4, 48)), zeros((1, 8, 48), np.complex64)
    arithmetic(x, results)
    a, b, *_ = x[0].astype(complex)
    expected = [
        a * b.conj() - 2 * a + 0.5,
        -a / abs(b) ** 2,
        np.where(a.real > b.real, a, 3),
        np.maximum(a.real, 0.25),
        np.log(abs(a) ** 2 * 1e-20),
        np.exp(a.real) + abs(b),
        x[0].sum(axis=0) * a,
        a * b.real.reshape(-1, LANES).sum(axis=1).repeat(LANES),
    ]
    np.testing.assert_allclose(results[0], expected, rtol=2e-5, atol=1e-6)


@pytest.mark.parametrize("size", [1, 2, 5, 12])
def test_inverses_and_moduli_of_hermitian_matrices(size):
    factors = complex_normal(19, size, size + 3)
    positive = factors @ factors.conj().mT
    indefinite = positive - 2 * size * np.eye(size)
    inverses, moduli = (pack(np.moveaxis(a, 0, -1)[None]) for a in (positive, indefinite))
    linear_algebra(inverses, moduli, size)
    found = [np.moveaxis(unpack(a)[0, ..., :19], -1, 0) for a in (inverses, moduli)]
    np.testing.assert_allclose(found[0], np.linalg.inv(positive), rtol=1e-3, atol=1e-5)
    expected = [fca_oracle.matrix_power(a @ a, 0.5) for a in indefinite]
    np.testing.assert_allclose(found[1], expected, atol=1e-3 * size)
    assert np.isfinite(moduli).all()  # in the padding too, where the matrix is zero


def test_arrays_are_padded_to_aligned_vectors():
    array = padded(np.ones((3, BLOCK + 1)))
    assert (array.shape, array.dtype, array.sum()) == ((3, 2 * BLOCK), np.float32, 3 * BLOCK + 3)
    assert array.ctypes.data % 64 == 0


def test_every_item_of_work_is_done_once_and_buffers_start_at_zero():
    counts = zeros((100_000,))
    for _ in range(50):
        count(counts, 1000)
    assert (counts == 50).all()


def test_a_buffer_that_cannot_be_had_is_a_memory_error():
    counts = zeros((LANES,))
    with pytest.raises(MemoryError):
        count(counts, 2**54)
    count(counts, 1)
    assert (counts == 1).all()


@pytest.mark.parametrize("file", ["methods/fca/lags.py", "simd/vectors.py"])
def test_an_edit_to_what_a_kernel_uses_gives_it_another_name_in_the_cache(tmp_path, file):
    shutil.copytree(PACKAGE, tmp_path / "unweave", ignore=shutil.ignore_patterns("__py*", "*.flac"))
    code = (
        "from unweave.methods.fca.evaluation import evaluate as k; print(k._function.__qualname__)"
    )

    def name():
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)

    before = name()
    with (tmp_path / "unweave" / file).open("a") as source:
        source.write("# edited\n")
    assert name() != before


def test_every_kernel_names_its_plain_twin():
    importlib.import_module("unweave.stages")
    ours = [k for k in threads._kernels if k._function.__module__.startswith("unweave.methods")]
    assert len(ours) >= 7
    for kernel in ours:
        module, *path = re.search(r"Plain twin: `([\w.]+)`", kernel.__doc__)[1].split(".")
        twin = importlib.import_module(module)
        for name in path:
            twin = getattr(twin, name)
        assert callable(twin)
