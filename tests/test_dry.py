import numpy as np
import pytest

from unweave.dry import dry
from unweave.scenes import Room, simulate


def error_db(estimate: np.ndarray, target: np.ndarray) -> float:
    return 20 * np.log10(np.linalg.norm(estimate - target) / np.linalg.norm(target) + 1e-12)


@pytest.fixture(scope="module")
def talker() -> tuple[np.ndarray, np.ndarray]:
    """A reverberant image at 8 kHz, and its first 50 ms at microphone 1."""
    voice = simulate(Room.around(1, 2, rt60=0.1)).mixture[:, 0]
    response = simulate(Room.around(1, 2, spacing=0.1, rt60=0.6)).impulse_responses[0]
    *image, early = (np.convolve(voice, h)[: len(voice)] for h in (*response.T, response[:430, 0]))
    return np.transpose(image), early


def test_late_reverberation_goes(talker):
    image, early = talker
    assert error_db(dry(image, 8000), early) < error_db(image[:, 0], early) - 4


def test_a_brief_talker_across_two_parts(talker):
    image, early = talker
    voice = dry(np.pad(image, ((27 * 8000,) * 2, (0, 0))), 8000)
    assert not voice[: 27 * 8000].any()
    assert error_db(voice[27 * 8000 : 33 * 8000], early) < error_db(image[:, 0], early) - 3


def test_a_dry_room_is_left_alone():
    image = simulate(Room.around(1, 2, rt60=0.1)).mixture
    assert error_db(dry(image, 8000), image[:, 0]) < -40


@pytest.mark.parametrize(("rate", "channels", "seconds"), [(8000, 32, 2), (96_000, 2, 0.5)])
def test_any_shape(rate, channels, seconds):
    image = simulate(Room.around(1, channels, rt60=0.15, rate=rate, seconds=seconds)).mixture
    assert error_db(dry(image, rate), image[:, 0]) < -15


def test_silence_and_identical_channels(talker):
    assert not dry(np.zeros((4000, 2), "f4"), 8000).any()
    assert np.isfinite(dry(1e-20 * talker[0][:, [0, 0]], 8000)).all()
