"""The FCA kernels against the plain transcription of the paper."""

import numpy as np
import pytest

import fca_oracle
from unweave.methods.fca.estimator import Estimator
from unweave.methods.fca.model import FcaModel
from unweave.methods.fca.powers import Pooling
from unweave.pipeline.problem import Whitening
from unweave.simd.matrices import pack, unpack
from unweave.simd.memory import padded

BETA = 1e-3
UPDATES = ("em", "mu", "tied-mu", "mffcao")


def complex_normal(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / 2**0.5


def random_model(lags, channels=2, sources=3, frames=24, bins=3, seed=0):
    rng = np.random.default_rng(seed)
    reach, size = max(lags, default=0), channels * (1 + len(lags))
    x = complex_normal(rng, channels, frames + reach, bins) * rng.random((frames + reach, 1))
    x[:, frames:] = 0
    powers = rng.uniform(0.02, 1, (sources, frames + 2 * reach, bins))
    factors = complex_normal(rng, sources, size, size + 1, bins) / size
    covariances = np.einsum("nikf,njkf->nijf", factors, factors.conj())
    identity = np.eye(channels, dtype="c8")[..., None].repeat(bins, axis=-1)
    gaps = np.zeros(frames, np.float32)
    gaps[[2, -1]] = 1, 0.4
    arrays = (padded(powers), pack(covariances), BETA, gaps)
    return FcaModel(padded(x), Whitening(identity, identity), *arrays, lags)


def oracle_of(model):
    covariances = unpack(model.covariances)
    return [
        fca_oracle.Bin(
            model.x[:, : model.frames, f].T,
            model.powers[..., f],
            covariances[..., f],
            model.lags,
            BETA,
            model.gaps,
        )
        for f in range(model.bins)
    ]


def assert_agree(fit, bins):
    model, covariances = fit.model, unpack(fit.model.covariances)
    for f, one in enumerate(bins):
        np.testing.assert_allclose(model.powers[..., f], one.powers, rtol=2e-3, atol=1e-6)
        scale = np.abs(one.covariances).max()
        np.testing.assert_allclose(covariances[..., f], one.covariances, atol=3e-4 * scale)
    expected = np.mean([one.log_likelihood() for one in bins]) / (model.frames * model.size)
    assert fit.log_likelihood == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize(
    ("lags", "channels", "sources"),
    [
        ((), 2, 3),
        ((2, 4), 2, 3),
        ((1, 3, 6), 2, 2),
        ((5,), 3, 4),
        ((1, 2), 4, 1),
        ((1, 2, 3, 5), 2, 2),
        ((1, 30), 2, 2),
    ],
)
def test_iterations_follow_the_paper(update, lags, channels, sources):
    model = random_model(lags, channels, sources, bins=2)
    bins, fit = oracle_of(model), Estimator(model, update)
    assert_agree(fit, bins)
    for _ in range(2):
        fit.iterate()
        fca_oracle.iterate(bins, update, np.eye(2))
    assert_agree(fit, bins)


@pytest.mark.parametrize("update", ["em", "mu"])
@pytest.mark.parametrize("pooling", [Pooling(group=3), Pooling(triangle=2.5)])
def test_pooled_powers_follow_the_oracle(update, pooling):
    model = random_model((2,), sources=2, frames=8, bins=19).pooled(pooling)
    f = np.arange(19)
    neighbours = f[:, None] // 3 == f // 3
    if pooling.triangle:
        neighbours = np.maximum(1 - abs(f[:, None] - f) / 2.5, 0)
    bins, fit = oracle_of(model), Estimator(model, update)
    fit.iterate()
    fca_oracle.iterate(bins, update, neighbours)
    assert_agree(fit, bins)


def test_a_group_shares_one_power_from_the_start():
    powers = random_model((1,), bins=10).pooled(Pooling(group=4)).powers
    assert (powers[..., :4] == powers[..., :1]).all()
    assert (powers[..., 8] == powers[..., 9]).all()
    assert (powers[..., 3] != powers[..., 4]).any()


@pytest.mark.parametrize("lags", [(), (2, 4), (1, 3, 6)])
def test_the_wiener_filter_follows_the_paper(lags):
    model = random_model(lags)
    edge = model.images()[:, :, -1].sum(axis=0)  # of a gap, where the noise term is shared out
    np.testing.assert_allclose(edge, model.x[:, model.frames - 1, : model.bins], atol=1e-5)
    for f, one in enumerate(oracle_of(model)):
        images, early = one.images()
        np.testing.assert_allclose(model.images()[..., :-1, f], images.mT[..., :-1], atol=1e-4)
        np.testing.assert_allclose(model.early()[..., f], early.mT, atol=1e-4)


@pytest.mark.parametrize(("update", "lags"), [("em", ()), ("mu", ()), ("tied-mu", (1, 3))])
def test_exact_updates_never_lower_the_likelihood(update, lags):
    fit = Estimator(random_model(lags, frames=64, bins=20), update)
    curve = [fit.log_likelihood]
    for _ in range(20):
        fit.iterate()
        curve.append(fit.log_likelihood)
    assert (np.diff(curve) > 0).all()


def test_a_new_lag_set_keeps_the_blocks_that_both_have():
    model = random_model((2, 4))
    old, new = unpack(model.covariances), unpack(model.with_lags((1, 4)).covariances)
    kept = np.ix_(range(3), [0, 1, 4, 5], [0, 1, 4, 5])
    np.testing.assert_array_equal(new[kept], old[kept])
    np.testing.assert_allclose(new[:, 2, 2], 0.1 * np.einsum("niif->nf", old) / 6, rtol=1e-5)


@pytest.mark.parametrize("update", UPDATES)
def test_nearly_singular_bins_stay_finite(update):
    model = random_model((2, 4, 6), frames=32, bins=64)
    model.x[1] = model.x[0] * np.logspace(-8, 0, 64)
    model.x[:, 8:20] = 0
    model.x[:, 3] *= 100
    fit = Estimator(model, update)
    for _ in range(150):
        fit.iterate()
    assert np.isfinite(fit.log_likelihood)
    assert np.isfinite(model.images()).all()
