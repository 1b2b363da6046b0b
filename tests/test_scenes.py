from importlib.resources import files

import numpy as np
import pytest

from unweave import audio
from unweave.errors import InputError
from unweave.io.recording import check_recording
from unweave.scenes import DEMO, VOICES, Room, Talker, check_room, demo_scene, load_scene, simulate


def talker(position=(1, 1, 1), voice="john", **fields):
    return (Talker(position=position, voice=voice, **fields),)


def decibels(signal, other):
    return 20 * np.log10(signal.std() / other.std())


def schroeder_rt60(response, rate):
    energy = np.cumsum(response[::-1].astype(float) ** 2)[::-1]
    (decay,) = np.nonzero((energy < 10**-0.5 * energy[0]) & (energy > 10**-3.5 * energy[0]))
    return -60 / np.polyfit(decay / rate, 10 * np.log10(energy[decay]), 1)[0]


@pytest.mark.parametrize("voice", VOICES)
def test_voices_last_ten_seconds(voice):
    samples, rate = audio.read((files("unweave.scenes") / f"voices/{voice}.flac").read_bytes())
    assert len(samples) >= 10 * rate


def test_demo_references_add_up_to_the_mixture():
    scene = demo_scene()
    assert scene.references.shape == (3, 48_000, 2)
    np.testing.assert_allclose(scene.references.sum(axis=0), scene.mixture, atol=1e-6)
    assert not scene.mixture.flags.writeable


def test_room_round_trips_through_json():
    assert {Room.model_validate_json(DEMO.model_dump_json())} == {DEMO}


@pytest.mark.parametrize("rt60", [0.13, 0.3, 0.7])
def test_measured_rt60_is_the_one_asked_for(rt60):
    scene = simulate(Room.around(1, rt60=rt60, seconds=1))
    measured = np.mean([schroeder_rt60(path, scene.rate) for path in scene.impulse_responses[0].T])
    assert measured == pytest.approx(rt60, rel=0.05)
    assert measured == pytest.approx(scene.measured_rt60, rel=0.01)


def test_sound_arrives_after_its_travel_time():
    click = np.zeros((44_100, 2))
    click[4409:4413] = np.outer([1, 1, 1, -1], [1, -1])
    room = Room(talkers=talker((2.4, 1, 1.2), "click"), seconds=1, rt60=0.15)
    scene = simulate(room, {"click": (click, 44_100)})
    travel = 0.8 / 343 * room.rate
    assert np.abs(scene.impulse_responses[0, :, 0]).argmax() == pytest.approx(travel, abs=1)
    assert np.abs(scene.mixture[:, 0]).argmax() == pytest.approx(800 + travel, abs=1)


def test_gain_noise_and_seed():
    talkers = talker() + talker((3, 3, 1), "cori", gain_db=-6)
    room = Room(talkers=talkers, snr_db=20, rt60=0.15, seconds=2)
    scene = simulate(room)
    clean = scene.references.sum(axis=0)
    assert decibels(*scene.references) == pytest.approx(6, abs=0.01)
    assert decibels(clean, scene.mixture - clean) == pytest.approx(20, abs=0.2)
    np.testing.assert_array_equal(simulate(room).mixture, scene.mixture)
    assert not np.allclose(simulate(room.model_copy(update={"seed": 1})).mixture, scene.mixture)


def test_a_dense_ring_has_no_duplicate_channels():
    room = Room.around(2, 16, spacing=0.02, rt60=0.15, seconds=2)
    steps = np.diff(room.microphone_positions, axis=0)
    np.testing.assert_allclose(np.linalg.norm(steps, axis=1), 0.02)
    assert len(check_recording(simulate(room).mixture, room.rate).used) == 16


@pytest.mark.parametrize("size", [(1, 1, 1), (2, 9, 2.4), (30, 20, 8)])
def test_talkers_are_placed_inside_any_room(size):
    check_room(Room.around(12, 4, size=size))


@pytest.mark.parametrize(
    ("change", "setting", "cause"),
    [
        ({"talkers": talker((9, 1, 1))}, "talkers", "outside"),
        ({"talkers": talker(DEMO.centre)}, "talkers", "on microphone"),
        ({"talkers": talker(voice="nobody")}, "talkers", "no voice"),
        ({"talkers": talker(voice="hush")}, "clips", "silent"),
        ({"talkers": ()}, "talkers", "number of talkers"),
        ({"centre": (1, 1, 3)}, "centre", "outside"),
        ({"spacing": 6}, "spacing", "outside"),
        ({"microphones": 10**9}, "microphones", "number of microphones"),
        ({"size": (500, 4, 3)}, "size", "side"),
        ({"size": (40, 40, 20), "rt60": 0.05}, "rt60", "cannot have"),
        ({"rt60": 2}, "rt60", "reflections"),
        ({"seconds": 600, "rate": 96_000}, "seconds", "at most"),
    ],
)
def test_refusals_name_the_field(change, setting, cause):
    with pytest.raises(InputError, match=cause) as error:
        simulate(DEMO.model_copy(update=change), {"hush": (np.zeros(8000), 8000)})
    assert error.value.setting == setting


def test_loads_a_folder(tmp_path):
    scene = demo_scene()
    audio.write_wav(tmp_path / "mixture.wav", scene.mixture, scene.rate)
    assert load_scene(tmp_path).references is None
    for n, image in enumerate(scene.references, start=1):
        audio.write_wav(tmp_path / f"source_{n}.wav", image, scene.rate)
    np.testing.assert_array_equal(load_scene(tmp_path).references, scene.references)
    audio.write_wav(tmp_path / "source_2.wav", scene.mixture[:100], scene.rate)
    with pytest.raises(InputError, match="source_2"):
        load_scene(tmp_path)
