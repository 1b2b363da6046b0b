"""SU-FDICA against its plain form, and the pyroomacoustics baselines against the library."""

import threading

import numpy as np
import pytest
from pyroomacoustics import bss

import ica_oracle
import unweave
from unweave.pipeline.alignment import true_sources
from unweave.pipeline.model import reorder
from unweave.pipeline.problem import Problem
from unweave.scenes import Room, simulate
from unweave.stages import Baseline, Fdica


def mixed(sources, channels, frames=800, bins=5):
    """A problem of sparse sources, and their images at microphone 1."""
    rng = np.random.default_rng(sources)
    shape = (sources, frames, bins)
    signals = rng.exponential(size=shape) ** 2 * np.exp(2j * np.pi * rng.random(shape))
    mixing = rng.normal(size=(channels, sources, bins, 2)).view(complex)[..., 0]
    spectra = np.einsum("mnf,ntf->mtf", mixing, signals).astype("c8")
    problem = Problem(spectra, np.zeros(frames, "f4"), sources, 10.0, 1e-3, channels)
    return problem, mixing[0, :, None] * signals


@pytest.mark.parametrize("sources", [2, 3, 5])
def test_the_kernel_takes_cayley_steps(sources):
    problem, _ = mixed(sources, sources)
    *_, last = Fdica(iterations=4).run(problem, None)
    z = problem.whitening(problem.spectra)
    for f in range(problem.bins):
        expected = ica_oracle.fdica(z[..., f].astype(complex), 4)
        np.testing.assert_allclose(last.model().outputs[..., f], expected, atol=2e-3)


@pytest.mark.parametrize(("sources", "channels"), [(2, 2), (3, 3), (2, 6), (5, 5), (7, 8)])
def test_sparse_sources_come_back_at_their_scale(sources, channels):
    problem, images = mixed(sources, channels)
    reports = list(Fdica().run(problem, None))
    assert (np.diff([report.log_likelihood for report in reports]) >= 0).all()
    found = reports[-1].model().images()
    np.testing.assert_allclose(found.sum(axis=0), problem.spectra, atol=1e-3 * abs(images).max())
    found = reorder(found[:, 0], np.argsort(true_sources(found[:, 0], images), axis=1))
    assert np.linalg.norm(found - images) < 0.15 * np.linalg.norm(images)


@pytest.mark.parametrize("method", ["auxiva", "ilrma"])
def test_a_baseline_is_the_librarys_result(method):
    problem, _ = mixed(2, 2, frames=60)
    reports = list(Baseline(method=method, iterations=25).run(problem, None))
    assert [report.iteration for report in reports] == [0, 10, 20, 25]
    assert reports[-1].log_likelihood > reports[0].log_likelihood
    np.random.seed(0)  # noqa: NPY002
    x = problem.spectra.transpose(1, 2, 0).astype(complex)
    expected = getattr(bss, method)(x, n_iter=25, proj_back=False).transpose(2, 0, 1)
    np.testing.assert_allclose(reports[-1].model().outputs, expected, rtol=1e-4)


def test_digital_silence_does_not_mislead_the_alignment():
    references = simulate(Room.around(2, 2, rt60=0.25, seconds=5.0, rate=8000)).references
    clean, gapped = (
        unweave.separate(images.sum(axis=0), 8000, 2, "fdica-weighted", references=images)
        for images in (references, np.insert(references, [0] * 60_000, 0, axis=1))
    )
    assert gapped.scores.sdr.mean() > clean.scores.sdr.mean() - 1


def test_closing_a_baseline_ends_its_thread():
    before = set(threading.enumerate())
    reports = Baseline(iterations=10_000).run(mixed(2, 2)[0], None)
    next(reports)
    (worker,) = set(threading.enumerate()) - before
    reports.close()
    worker.join(30)
    assert not worker.is_alive()


@pytest.mark.parametrize(
    "recipe", ["fdica-sawada", "fdica-manifold", "fdica-weighted", "auxiva", "ilrma"]
)
def test_presets_separate_two_talkers_and_refuse_three(recipe):
    scene = simulate(Room.around(2, 2, rt60=0.15, seconds=8.0, rate=8000, spacing=0.1))
    result = unweave.separate(scene.mixture, scene.rate, 2, recipe, references=scene.references)
    assert result.sdr_improvement.mean() > 6
    with pytest.raises(unweave.InputError, match=r"microphone per source.*default.*em-mu"):
        unweave.run(scene.mixture, scene.rate, 3, recipe)
