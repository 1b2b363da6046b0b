import fast_bss_eval
import numpy as np
import pytest
import soxr
from scipy.signal import lfilter

from unweave.errors import InputError
from unweave.metrics import MAX_DB, Scorer

pytestmark = pytest.mark.filterwarnings("error")


def sources(count=3, length=12_000):
    return lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(count, length)))


def distort(references, leak=0.2):
    rng = np.random.default_rng(1)
    mixing = np.eye(len(references)) + leak * rng.normal(size=(len(references),) * 2)
    filtered = lfilter([1, 0, 0.4, -0.2], [1], mixing @ references)
    return filtered + leak * rng.normal(size=references.shape)


def upsampled():
    return soxr.resample(sources(length=4000).T, 8000, 48_000).T.astype(np.float32)


@pytest.mark.parametrize("leak", [0.2, 0.002])
@pytest.mark.parametrize(
    "references",
    [sources(), sources(2, 250_000), upsampled()],
    ids=["short", "several chunks", "band-limited"],
)
def test_agrees_with_fast_bss_eval(references, leak):
    estimates = np.roll(distort(references, leak), 1, axis=0).astype(np.float32)
    *expected, order = fast_bss_eval.bss_eval_sources(
        references.astype(float), estimates.astype(float)
    )
    scorer = Scorer(references)
    scores = scorer.scores(estimates)
    assert scores.match[order].tolist() == list(range(len(references)))
    np.testing.assert_allclose(scores.sdr[order], expected[0], atol=0.01)
    # The oracle also projects onto the rounding noise in a reference's empty bands.
    np.testing.assert_allclose(scores.sir[order], expected[1], atol=0.15)
    np.testing.assert_allclose(scores.sar[order], expected[2], atol=0.15)
    np.testing.assert_array_equal(scorer.sdr(estimates), (scores.sdr, scores.match))


@pytest.mark.parametrize("level", [1e-30, 1e30])
def test_level_does_not_matter(level):
    references = sources()
    estimates = distort(references)
    sdr, _ = Scorer(np.float32(level * references)).sdr(np.float32(estimates / level))
    np.testing.assert_allclose(sdr, Scorer(references).sdr(estimates)[0], atol=1e-4)


def test_images_are_scored_at_the_first_channel_with_sound():
    references = sources()
    estimates, gains = distort(references), np.array([0, 1, 0.5])
    scorer, mono = Scorer(references[..., None] * gains), Scorer(references)
    np.testing.assert_allclose(
        scorer.scores(estimates[..., None] * gains).sdr, mono.sdr(estimates)[0]
    )
    mixture = references.sum(axis=0)
    np.testing.assert_allclose(
        scorer.mixture_sdr(mixture[:, None] * gains), mono.mixture_sdr(mixture)
    )
    for wrong in (references.T, references[0]):
        with pytest.raises(InputError, match=r"Pass \(sources, samples\)"):
            Scorer(wrong)


def test_silent_reference_leaves_one_estimate_unscored():
    references = sources()
    estimates = distort(references)
    expected, _ = Scorer(references).sdr(estimates)
    references[1] = 0
    scorer = Scorer(references)
    scores = scorer.scores(estimates)
    assert scores.match.tolist() == [0, -1, 2]
    np.testing.assert_allclose(scores.sdr, [expected[0], np.nan, expected[2]])
    assert np.isnan([scores.sir[1], scores.sar[1], scorer.mixture_sdr(estimates[0])[1]]).all()


def test_only_silent_references():
    scores = Scorer(np.zeros((2, 12_000))).scores(sources(2))
    assert np.isnan(scores.sdr).all()
    assert scores.match.tolist() == [-1, -1]


def test_silent_and_perfect_estimates_are_finite():
    references = sources(2)
    sdr, match = Scorer(references).sdr(references * [[0], [1]])
    assert sdr[0] == -MAX_DB
    assert 80 < sdr[1] <= MAX_DB
    assert match.tolist() == [0, 1]


@pytest.mark.parametrize("copies", [1, 2])
def test_one_distinct_reference_has_no_interference(copies):
    references = sources(1).repeat(copies, axis=0)
    scores = Scorer(references).scores(distort(references))
    np.testing.assert_allclose(scores.sar, scores.sdr, atol=0.01)
    assert (scores.sir > 80).all()


def test_mixture_of_two_equal_sources_scores_about_zero():
    references = sources(2, 100_000)
    np.testing.assert_allclose(Scorer(references).mixture_sdr(references.sum(0)), 0, atol=0.3)


def test_refuses_another_length():
    with pytest.raises(InputError, match="length of the references"):
        Scorer(sources()).sdr(sources(length=100))
