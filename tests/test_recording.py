import tracemalloc

import numpy as np
import pytest
import soxr
from scipy.signal import butter, sosfilt

from unweave.errors import InputError
from unweave.io.recording import check_recording
from unweave.io.references import check_references
from unweave.parallel import cores

pytestmark = pytest.mark.filterwarnings("error")

RATE = 8000


def noise(channels=2, length=8000):
    samples = 0.1 * np.random.default_rng(0).normal(size=(length, channels))
    return samples - samples.mean(axis=0)


def restored(recording):
    return recording.scale * recording.samples.astype(float) @ recording.restore.T


@pytest.mark.parametrize("level", [1e-30, 1, 1e30])
def test_removes_offset_and_level(level):
    mixture = noise(length=150_000)
    recording = check_recording(np.float32(level * (mixture + np.array([0.3, -2]))), 8000.0)
    assert recording.samples.dtype == np.float32
    assert np.abs(recording.samples).max() == 1
    assert (recording.used, recording.notices) == ((0, 1), ())
    np.testing.assert_allclose(restored(recording) / level, mixture, atol=1e-6)


def test_integers_keep_their_units():
    mixture = np.clip(200_000 * noise(), -32768, 32767).astype(np.int16)
    expected = mixture - mixture.mean(axis=0)
    np.testing.assert_allclose(restored(check_recording(mixture, RATE)), expected, atol=0.01)


def test_digital_silence_stays_zero():
    mixture = np.pad(noise() + 0.2, ((500, 500), (0, 0)))
    np.testing.assert_allclose(
        restored(check_recording(mixture, RATE)), np.pad(noise(), ((500, 500), (0, 0))), rtol=1e-6
    )


def test_dead_and_duplicated_channels_keep_their_places():
    a, b, hiss = noise(3).T
    mixture = np.column_stack([np.full_like(a, 0.1), a, -0.3 * a, b, 3e-4 * hiss, a + b])
    recording = check_recording(np.round(32768 * mixture) / 32768, RATE)
    assert recording.used == (1, 3)
    expected = [[0, 0], [1, 0], [-0.3, 0], [0, 1], [0, 0], [1, 1]]
    np.testing.assert_allclose(recording.restore, expected, atol=1e-4)
    assert [notice.split(" and ")[0] for notice in recording.notices] == [
        "Channel 1 is silent",
        "Channel 3 is a copy of channel 2",
        "Channel 5 is silent",
        "Channel 6 is a mix of channels 2, 4",
    ]


@pytest.mark.parametrize("level", [100, 10_000])
def test_close_microphones_on_a_low_voice_are_not_duplicates(level):
    hum = sosfilt(butter(4, 150, fs=48_000, output="sos"), noise(1, 48_000)[:, 0])
    pair = np.column_stack([hum[2:], hum[:-2]])  # 1.4 cm of travel
    assert check_recording(np.int16(level * pair / hum.max()), 48_000).used == (0, 1)


@pytest.mark.parametrize(
    ("mixture", "cause"),
    [
        (noise()[:, 0], "mono"),
        (noise(1), "mono"),
        (noise(1).T, "mono"),
        (noise(1) * [1, -0.5], "identical"),
        (noise() * [1, 0], "only one usable channel"),
        (np.zeros((100, 2)), "silent"),
        (np.full((100, 2), 0.1), "silent"),
        (np.zeros((0, 2)), "empty"),
        (noise() * [1, np.nan], "NaN"),
        (noise() * [1, np.inf], "infinite"),
        (noise().T, "transposed"),
        (noise()[None], "3 dimensions"),
        (noise() * 1j, "complex"),
        ("take.wav", "array of real"),
        ([[1, 2], [3]], "different lengths"),
        (noise(40), "40 channels"),
        (np.broadcast_to(np.float32(1), (10**11, 2)), "shorter parts"),
    ],
)
def test_refusals_name_the_cause(mixture, cause):
    with pytest.raises(InputError, match=cause) as error:
        check_recording(mixture, RATE)
    assert error.value.setting == "mixture"


@pytest.mark.parametrize("rate", [0, 44.1, 8000.5, 384_000, np.nan, "8000", None])
def test_refuses_bad_rates(rate):
    with pytest.raises(InputError) as error:
        check_recording(noise(), rate)
    assert error.value.setting == "rate"


def test_long_recordings_are_copied_once():
    mixture = np.float32(noise(length=12_000_000))
    tracemalloc.start()
    check_recording(mixture, 48_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < mixture.nbytes + 15e6 * min(cores(), 8)


def test_references_of_any_shape_length_and_rate():
    recording = check_recording(noise(3) * [0, 1, 1], RATE)
    tone = np.sin(2 * np.pi * 200 * np.arange(16_000) / RATE + 1)
    references = [
        tone + 0.5,
        np.column_stack([0 * tone, tone])[:4000],
        soxr.resample(tone, RATE, 44_100),
        np.zeros(10),
    ]
    result = check_references(references, recording, [RATE, RATE, 44_100, RATE])
    assert result.dtype == np.float32
    expected = [tone[:8000], np.pad(tone[:4000], (0, 4000)), tone[:8000], np.zeros(8000)]
    np.testing.assert_allclose(result[:, 100:-100], np.array(expected)[:, 100:-100], atol=1e-3)


@pytest.mark.parametrize(
    ("references", "cause"),
    [
        (noise(), "transposed"),
        ([noise().T], "transposed"),
        ([np.full(100, np.nan)], "NaN"),
        (noise()[:, 0], "one array per source"),
        ([], "0 references"),
    ],
)
def test_refuses_bad_references(references, cause):
    with pytest.raises(InputError, match=cause):
        check_references(references, check_recording(noise(), RATE))
