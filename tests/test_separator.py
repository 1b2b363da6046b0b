"""A fit, used again on more audio."""

import io
import pickle
from functools import cache

import numpy as np
import pytest

import unweave
from unweave import InputError
from unweave.audio import resample
from unweave.metrics import Scorer
from unweave.scenes import Room, Scene, simulate

RATE, SPLIT = 8000, 6 * 8000


@cache
def scene(microphones=2):
    return simulate(Room.around(2, microphones, seconds=10, rt60=0.25, spacing=0.1))


@cache
def fitted(recipe="fast", microphones=2):
    mixture, references = scene(microphones).mixture, scene(microphones).references
    return unweave.separate(mixture[:SPLIT], RATE, 2, recipe, references=references[:, :SPLIT])


def rest():
    return scene().mixture[SPLIT:]


@pytest.mark.parametrize(
    ("recipe", "microphones"),
    [("default", 2), ("fast", 5), ("em-mu", 2), ("fdica-weighted", 3), ("auxiva", 3)],
)
def test_the_rest_is_separated_as_well_and_in_the_same_order_after_saving(recipe, microphones):
    first, whole, file = fitted(recipe, microphones), scene(microphones), io.BytesIO()
    later = first.separator.transform(
        whole.mixture[SPLIT:], RATE, references=whole.references[:, SPLIT:]
    )
    assert later.finished and later.scores.match.tolist() == first.scores.match.tolist()
    assert later.scores.sdr.mean() > first.scores.sdr.mean() - 3
    np.testing.assert_allclose(later.images.sum(0) + later.noise, whole.mixture[SPLIT:], atol=1e-6)
    unweave.save(file, Scene(whole.mixture[:SPLIT], RATE), first)
    for copy in (unweave.load(file).result, pickle.loads(pickle.dumps(first))):
        again = copy.separator.transform(whole.mixture[SPLIT:], RATE)
        np.testing.assert_array_equal(again.images, later.images)


def test_its_result_is_a_whole_one():
    later, file = fitted().separator.transform(rest(), RATE), io.BytesIO()
    assert later.early.shape == later.images.shape and later.details.lags == (1, 2)
    unweave.save(file, Scene(rest(), RATE), later)
    again = unweave.load(file).result.separator.transform(rest(), RATE)
    np.testing.assert_array_equal(again.images, later.images)


def test_a_talker_alone_stays_in_their_own_source():
    for source, talker in enumerate(fitted().scores.match):
        images = fitted().separator.transform(scene().references[talker, SPLIT:], RATE).images
        assert images[source].std() > 10 * images[1 - source].std()


def test_level_type_and_rate_do_not_matter():
    separator, references = fitted().separator, scene().references[:, SPLIT:]
    expected = separator.transform(rest(), RATE).images
    integers = separator.transform((rest() * 2**30).astype(np.int32), RATE).images
    np.testing.assert_allclose(integers / 2**30, expected, atol=1e-3)
    audio = resample(rest(), RATE, 44_100)[:-1]
    result = separator.transform(audio, 44_100, references=references, reference_rate=RATE)
    assert (result.rate, result.images.shape) == (44_100, (2, *audio.shape))
    assert "4000 Hz" in result.notices[0]
    assert result.scores.sdr.mean() > Scorer(references).sdr(expected)[0].mean() - 1


@pytest.mark.parametrize("audio", [np.zeros((5000, 2)), np.eye(2), np.ones((1, 2))])
def test_silence_and_scraps_are_no_error(audio):
    result = fitted().separator.transform(audio, RATE)
    np.testing.assert_allclose(result.images.sum(axis=0) + result.noise, audio, atol=1e-6)
    assert audio.any() or not result.images.any()


def test_the_channels_that_were_left_out_are_the_same():
    channels, gains = [0, 0, 1, 0], [1, 0, 1, 0.5]
    first = unweave.separate(scene().mixture[:SPLIT, channels] * gains, RATE, 2, "fast")
    images = first.separator.transform(rest()[:, channels] * gains, RATE).images
    np.testing.assert_allclose(images[..., 3], 0.5 * images[..., 0], atol=1e-5)
    assert images[..., 2].any() and not images[..., 1].any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x[:, 0], "for 2 channels, and this audio has 1"),
        (lambda x: x.T, "transposed"),
        (lambda x: x * [1, 0], "Channel 2 is silent"),
        (lambda x: x * np.nan, "NaN"),
    ],
)
def test_audio_from_other_microphones_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        fitted().separator.transform(change(rest()), RATE)
