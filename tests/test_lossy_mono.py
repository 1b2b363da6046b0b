import io

import numpy as np
import pytest
import soundfile as sf

from unweave import InputError
from unweave.io.lossy_mono import is_lossy_mono
from unweave.io.recording import check_recording
from unweave.scenes import Room, simulate, varied_rooms

RATE = 32_000
SCENE = simulate(Room.around(2, 2, spacing=0.02, rt60=0.15, rate=RATE, seconds=4))


def through(codec: str, audio: np.ndarray) -> np.ndarray:
    file = io.BytesIO()
    sf.write(file, audio, RATE, format=codec)
    file.seek(0)
    return sf.read(file)[0]


@pytest.mark.parametrize("codec", ["MP3", "OGG"])
def test_panned_mono_is_refused_and_stereo_is_not(codec):
    with pytest.raises(InputError, match="really mono"):
        check_recording(through(codec, SCENE.mixture[:, :1] * [1, 0.8]), RATE)
    assert not is_lossy_mono(through(codec, SCENE.mixture), RATE)


def test_a_broadside_talker_in_a_dry_room_is_stereo():
    room = Room.around(1, 2, 0.5, spacing=0.02, rt60=0.1, rate=16_000, seconds=4)
    assert not is_lossy_mono(simulate(room).mixture * [1, 0.9], room.rate)


def test_talkers_panned_close_together_are_stereo():
    assert not is_lossy_mono(SCENE.references[..., 0].T @ [[1, 0.6], [1, 0.8]], RATE)


def test_microphone_hiss_is_not_a_codec():
    hiss = np.random.default_rng(0).normal(0, 1e-3, SCENE.mixture.shape)
    assert not is_lossy_mono(SCENE.mixture[:, :1] * [1, 0.8] + hiss, RATE)


def test_silence_and_short_clips_pass():
    assert not is_lossy_mono(np.zeros((RATE, 2)), RATE)
    assert not is_lossy_mono(SCENE.mixture[:100], RATE)
    room = varied_rooms(Room.around(2, seconds=1, rt60=0.12, size=(3, 2.5, 2.2)), 6)[5]
    assert not is_lossy_mono(simulate(room).mixture, room.rate)
