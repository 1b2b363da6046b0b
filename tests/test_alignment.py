"""Permutation alignment against the long form of Emura's equations, and on scrambled sources."""

import numpy as np
import pytest

import unweave
from alignment_oracle import eq_9, sinkhorn
from unweave.methods.alignment import manifold, sawada
from unweave.methods.alignment.harmonics import HarmonicPairs, overtones
from unweave.methods.alignment.similarity import Objective, activity, standardise
from unweave.methods.ica.model import Unmixed
from unweave.pipeline.alignment import assign, true_sources
from unweave.pipeline.problem import Problem
from unweave.pipeline.stft import Stft
from unweave.scenes import DEMO, Room, simulate
from unweave.simd.memory import padded
from unweave.stages import Manifold, Sawada

BINS, SOURCES, FRAMES, BIN_HZ = 21, 3, 37, 40.0


@pytest.fixture
def point():
    """Power ratios (bins, N, frames), their sequences, and matrices D (bins, N, N)."""
    rng = np.random.default_rng(1)
    energies = rng.random((SOURCES, FRAMES, 1)) ** 3 + rng.random((SOURCES, FRAMES, BINS)) ** 3
    ratios = (energies / energies.sum(axis=0)).transpose(2, 0, 1)  # eq. 5
    sequences = standardise(activity(energies.astype("f4"), "power-ratio"), np.zeros(FRAMES, "f4"))
    return ratios, sequences, sinkhorn(rng.uniform(0.1, 1, (BINS, SOURCES, SOURCES)))


def for_kernels(matrices):
    return padded(np.resize(matrices, (32, SOURCES, SOURCES)).transpose(1, 2, 0))


def pair_weights(width, harmonics):
    f = np.arange(BINS)
    weights = np.exp(-(abs(f[:, None] - f) - 1) / width) * (f[:, None] != f)
    upwards = overtones(BINS, BIN_HZ).toarray()
    return weights + harmonics * weights.sum(axis=1).mean() * (upwards + upwards.T)


@pytest.mark.parametrize(("width", "harmonics"), [(np.inf, 0), (3.0, 0), (3.0, 0.7)])
def test_j_and_its_gradient_match_eq_9_by_finite_differences(point, width, harmonics):
    ratios, sequences, d = point
    weights = pair_weights(width, harmonics)
    pairs = HarmonicPairs(sequences, BIN_HZ) if harmonics else None
    value, gradient = Objective(sequences, width, pairs, harmonics)(for_kernels(d))
    assert value == pytest.approx(eq_9(ratios, d, weights) / (SOURCES * weights.sum()), rel=1e-4)
    for f, n, i in [(0, 0, 1), (3, 2, 2), (9, 1, 0), (BINS - 1, 1, 2)]:
        nudge = np.zeros_like(d)
        nudge[f, n, i] = 1e-5
        slope = (eq_9(ratios, d + nudge, weights) - eq_9(ratios, d - nudge, weights)) / 2e-5
        assert gradient[n, i, f] == pytest.approx(slope / 2 / weights[f].sum(), abs=1e-5)


@pytest.mark.parametrize("mu", [0.01, 1, 10])
def test_the_step_matches_the_long_form_of_eqs_14_to_16(point, mu):
    _, sequences, d = point
    gradient = Objective(sequences)(for_kernels(d))[1]
    stepped = manifold.step(for_kernels(d), gradient, mu)
    one = np.ones(SOURCES)
    for f, x in enumerate(d):
        y = gradient[..., f] * x  # the Fisher metric
        alpha = np.linalg.pinv(np.eye(SOURCES) - x @ x.T, rcond=1e-9) @ (y - x @ y.T) @ one
        beta = y.T @ one - x.T @ alpha
        xi = mu * (y - (np.outer(alpha, one) + np.outer(one, beta)) * x)
        np.testing.assert_allclose([xi @ one, xi.T @ one], 0, atol=1e-9)  # it is tangent
        np.testing.assert_allclose(stepped[..., f], sinkhorn(x * np.exp(xi / x)), atol=2e-4)


@pytest.mark.parametrize("mu", [1e-3, 1, 30, 1e3])
def test_d_stays_on_the_manifold_at_any_step_size(point, mu):
    _, sequences, start = point
    objective, d = Objective(sequences), manifold.soften(for_kernels(start))
    for _ in range(30):
        d = manifold.step(d, objective(d)[1], mu)
    assert (d > 0).all()
    np.testing.assert_allclose([d.sum(axis=0), d.sum(axis=1)], 1, atol=5e-3)


def test_sawadas_objective_is_eq_6(point):
    ratios, sequences, d = point
    order = assign(d)
    aligned = np.take_along_axis(ratios, order[..., None], axis=1)
    centroids = (aligned / aligned.std(axis=2, keepdims=True)).mean(axis=0)
    pairs = np.ndindex(BINS, SOURCES)
    expected = np.mean([np.corrcoef(centroids[n], aligned[f, n])[0, 1] for f, n in pairs])
    assert sawada.objective(sequences, order) == pytest.approx(expected, rel=1e-4)


def test_rounding_resolves_rows_that_want_the_same_column():
    assert assign(np.array([[[0.6, 0.4], [0.9, 0.1]], [[0.6, 0.4], [0.1, 0.9]]])).tolist() == [
        [1, 0],
        [0, 1],
    ]


@pytest.fixture(scope="module", params=[2, 5])
def true_spectra(request):
    scene = simulate(Room.around(request.param, 2, rt60=0.2, seconds=8.0, rate=8000))
    return Stft.at(scene.rate, 128, 64).forward(scene.references[..., 0])[..., 20:440]


@pytest.mark.parametrize(
    ("stage", "least"),
    [
        (Sawada(), 0.95),
        (Sawada(neighbours=False), 0.8),
        (Sawada(measure="envelope"), 0.8),
        (Manifold(), 0.8),
        (Manifold(mu=4, widths=(800, 200, 50), iterations=20), 0.95),
        (Manifold(mu=4, widths=(90000, 800, 200), iterations=100, start="random"), 0.9),
        (Manifold(mu=4, widths=(90000, 800, 200), iterations=100, start="found"), 0.9),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_scrambled_true_sources_are_recovered(true_spectra, stage, least):
    sources, frames, bins = true_spectra.shape
    scramble = np.random.default_rng(0).permuted(np.tile(np.arange(sources), (bins, 1)), axis=1)
    model = Unmixed(true_spectra, *np.ones((2, sources, 1, bins), "c8")).reordered(scramble)
    problem = Problem(true_spectra[:2], np.zeros(frames, "f4"), sources, 7.8125, 1e-3, 2)
    reports = [(r.j, r.model) for r in stage.run(problem, model)]
    heard = true_sources(reports[-1][1]().images()[:, 0], true_spectra)
    _, counts = np.unique(heard, axis=0, return_counts=True)
    assert counts.max() / bins >= least
    assert len(reports) == stage.steps
    assert reports[-1][0] > reports[0][0]


def test_wrong_bins_are_wrong_by_the_pairing_that_the_scores_use():
    scene = simulate(DEMO.change(microphones=3))
    method = unweave.Method.of("fdica-manifold", mu=4, start="random", widths=(800, 200, 50))
    result = unweave.separate(scene.mixture, scene.rate, 3, method, references=scene.references)
    (alignment,) = result.details.alignments
    heard = np.take_along_axis(alignment.truth, alignment.order, axis=1)
    np.testing.assert_array_equal(alignment.wrong(), (heard != result.scores.match).any(axis=1))
    # Most bins agree on another order, but the few that hold the energy decide the scores.
    loud = (alignment.frequencies > 200) & (alignment.frequencies < 800)
    assert alignment.wrong()[loud].mean() < 0.5 < alignment.wrong().mean()
