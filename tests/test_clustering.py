"""The clustering that starts FCA, and the stage that repeats it."""

import numpy as np
import pytest

import fca_oracle
from unweave.methods.fca.clustering import cluster
from unweave.methods.plain import Shares
from unweave.pipeline.problem import Problem
from unweave.simd.matrices import unpack
from unweave.simd.memory import padded
from unweave.stages import Reseed

BINS, FRAMES = 19, 240


def turns(sources=3, channels=2):
    """Spectra in which one source sounds in each frame, and who that is: (sources, frames)."""
    rng = np.random.default_rng(0)
    speaking = np.arange(sources)[:, None] == rng.integers(sources, size=FRAMES)
    angles = 2 * np.pi * (np.arange(sources)[:, None] / sources + rng.random(BINS))
    steering = np.exp(1j * np.arange(channels)[:, None, None] * angles)
    noise = rng.normal(size=(channels + 1, FRAMES, BINS, 2)).view(complex)[..., 0]
    spectra = np.einsum("mnf,nt,tf->mtf", steering, speaking, noise[0]) + 0.05 * noise[1:]
    return spectra.astype("c8"), speaking


@pytest.mark.parametrize(("sources", "channels", "steps"), [(3, 2, 1), (3, 2, 6), (2, 4, 3)])
def test_the_kernel_is_cacgmm(sources, channels, steps):
    x, _ = turns(sources, channels)
    guess = np.random.default_rng(1).random((sources, FRAMES, BINS)) ** 4
    powers, covariances = cluster(padded(x), guess, steps)
    for f in range(BINS):
        expected = fca_oracle.cluster(x[..., f].T.astype(complex), guess[..., f], steps)
        np.testing.assert_allclose(powers[..., f], expected[0], rtol=1e-2, atol=1e-2)
        np.testing.assert_allclose(unpack(covariances)[..., f], expected[1], atol=1e-3)


def test_silent_frames_do_not_move_the_clusters():
    x, speaking = turns()
    guess = np.broadcast_to(speaking[..., None] + 0.3, (3, FRAMES, BINS))
    gap = ((0, 0), (0, 80), (0, 0))
    _, plain = cluster(padded(x), guess, 5)
    powers, gapped = cluster(padded(np.pad(x, gap)), np.pad(guess, gap, mode="edge"), 5)
    np.testing.assert_allclose(gapped[..., :BINS], plain[..., :BINS], atol=1e-3)
    assert np.isfinite(powers).all()


@pytest.mark.parametrize(("width_hz", "mended"), [(150, True), (0, False)])
def test_reseeding_mends_a_bin_that_split_one_talker_and_merged_two(width_hz, mended):
    x, speaking = turns()
    masks = np.repeat(speaking[:, None, :, None], BINS, axis=3).astype("f4")
    first_half = np.arange(FRAMES) < FRAMES // 2
    masks[:, 0, :, 2] = speaking[0] * first_half, speaking[0] * ~first_half, ~speaking[0]
    problem = Problem(x, np.zeros(FRAMES, "f4"), 3, 20.0, 1e-3, 2)
    (report,) = Reseed(width_hz=width_hz).run(problem, Shares(masks, True, problem))
    right = (speaking.argmax(axis=0) == report.model().energies().argmax(axis=0).T).mean(axis=1)
    assert (right[2] > 0.95) == mended
    assert np.delete(right, 2).min() > 0.95
