"""Sets of scenes: from folders and zips, in measured rooms, and in varied simulated ones."""

import io
import itertools
import zipfile

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import coherence, fftconvolve

import unweave
from small_runs import RECIPE, ROOM, command, small_scene, write_scene, zipped
from unweave import InputError, audio, limits
from unweave.scenes import (
    DEMOS,
    Room,
    demo_scene,
    load_responses,
    load_scenes,
    measured_scenes,
    simulate,
    varied_rooms,
)


@pytest.fixture
def folder(tmp_path):
    """Two good scenes, and three bad ones."""
    (root := tmp_path / "set").mkdir()
    for name in ("10", "2", "cut", "gap", "mono"):
        write_scene(root / name, small_scene())
    (root / "cut" / "source_2.wav").write_bytes(b"RIFF")
    (root / "gap" / "source_1.wav").unlink()
    for path in (root / "mono").iterdir():
        sf.write(path, sf.read(path)[0][:, 0], 8000)
    return root


@pytest.fixture
def responses(tmp_path):
    """Four positions, of which each has its own delay between two microphones."""
    (root := tmp_path / "rooms" / "hall").mkdir(parents=True)
    for position in range(4):
        taps = 1e-3 * np.random.default_rng(position).standard_normal((1500, 3))
        taps[:500], taps[500], taps[501 + position, 1] = 0, (1, 0, 1), 1
        sf.write(root / f"seat {position}.wav", taps, 8000, "FLOAT")
    sf.write(root / "mono.wav", taps[:, 0], 8000)
    return root.parent


@pytest.mark.parametrize("form", ["folder", "zip", "macOS", "Windows"])
def test_a_set_gives_its_good_scenes_and_names_the_others(folder, form):
    rename = {"Windows": lambda name: name.replace("/", "\\").replace("wav", "WAV")}.get(form, str)
    extra = {"__MACOSX/set/2/._mixture.wav": b"0", "set/.DS_Store": b"0"} if form == "macOS" else {}
    scenes = load_scenes(folder if form == "folder" else zipped(folder, rename, extra))
    assert [scene.name for scene in scenes] == ["2", "10"]
    np.testing.assert_array_equal(scenes[1].references, small_scene().references)
    assert [sentence.split("'")[1] for sentence in scenes.skipped] == ["cut", "gap", "mono"]


def test_a_sweep_of_a_zip_skips_bad_scenes_from_python_and_the_command_line(folder, capsys):
    (path := folder.parent / "set.zip").write_bytes(zipped(folder))
    with pytest.warns(UserWarning, match="is skipped"):
        rows = unweave.sweep(path, {"seed": [0]}, RECIPE, progress=False)
    assert [row.scene for row in rows] == ["2", "10"] and len(rows.skipped) == 3
    assert command("sweep", path, "--recipe", RECIPE.to_json(), "--out", folder / "a.csv") == 0
    assert "'gap' is skipped. source_1.wav is missing" in capsys.readouterr().err


def test_a_zip_keeps_to_the_limits_whatever_it_says_of_itself(folder, monkeypatch):
    content = zipped(folder)
    with pytest.raises(InputError, match="million samples"):
        load_scenes(content, most=30_000)
    with pytest.raises(InputError, match="not a zip"):
        load_scenes(content[:-30])
    with zipfile.ZipFile(lying := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/mixture.wav", bytes(10**7))
        archive.filelist[0].file_size = 100
    with pytest.raises(InputError, match="damaged"):
        load_scenes(lying.getvalue())
    monkeypatch.setattr(limits, "MAX_SAVED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to"):
        load_scenes(content)


def test_measured_scenes_are_the_clips_through_the_responses(responses):
    rng = np.random.default_rng(0)
    clips = {name: (rng.standard_normal(8000).astype("f4"), 8000) for name in "ab"}
    scenes = measured_scenes(responses, clips, 5, talkers=2, seconds=1)
    assert len(scenes) == 5 and "mono.wav" in scenes.skipped[0]

    def delays(scene):
        pairs = (fftconvolve(x[:, 1], x[::-1, 0]) for x in scene.references)
        return tuple(each.argmax() - 7999 for each in pairs)

    assert len(set(map(delays, scenes))) > 1 and set(map(delays, scenes)) <= {
        *itertools.product((1, 2), (3, 4))
    }
    first = scenes[0].references[0, 40:, 0]
    assert max(np.corrcoef(first, clip[:-40])[0, 1] for clip, _ in clips.values()) > 0.95
    np.testing.assert_allclose(scenes[0].references.sum(axis=0), scenes[0].mixture, atol=1e-6)


def test_measured_rooms_take_noise_and_turns_and_refuse_what_they_lack(responses, tmp_path):
    (scene,) = measured_scenes(load_responses(zipped(responses)), None, 1, seconds=2, snr_db=10)
    voices = scene.references.sum(axis=0)
    assert 20 * np.log10(voices.std() / (scene.mixture - voices).std()) == pytest.approx(
        10, abs=0.1
    )
    with pytest.raises(InputError, match="needs 3 positions with 4 channels"):
        measured_scenes(responses, microphones=4)
    (tmp_path / "speech").mkdir()
    for n, image in enumerate(small_scene().references):
        audio.write_wav(tmp_path / "speech" / f"{n}.wav", image[:, 0], 8000)
    given = ["--responses", responses, "--clips", tmp_path / "speech", "--rooms", 2, "--turns"]
    given += ["--duration", 1, "--recipe", RECIPE.to_json(), "--out", tmp_path / "a.csv"]
    assert command("sweep", *given) == 1  # three talkers, and two clips
    assert command("sweep", *given, "--talkers", 2) == 0
    assert "\nhall 2," in (tmp_path / "a.csv").read_text()


@pytest.mark.parametrize(("talkers", "microphones"), [(1, 2), (3, 2), (5, 4), (12, 8)])
def test_varied_rooms_move_everyone_and_keep_the_rest(talkers, microphones):
    room = Room.around(talkers, microphones, rt60=0.2, snr_db=20)
    rooms = varied_rooms(room, 12)
    assert rooms[0] == room and rooms[:5] == varied_rooms(room, 5)
    assert len({each.talkers[0].position for each in rooms}) == len({r.seed for r in rooms}) == 12
    assert {(r.rt60, r.snr_db, len(r.talkers), r.microphones) for r in rooms} == {
        (0.2, 20, talkers, microphones)
    }


def test_diffuse_noise_has_the_coherence_of_a_diffuse_field():
    scene = simulate(ROOM.change(seconds=8, snr_db=0, diffuse=True, spacing=0.1))
    noise = scene.mixture - scene.references.sum(axis=0)
    hertz, found = coherence(*noise.T, fs=8000, nperseg=128)
    np.testing.assert_allclose(found[2:-1], np.sinc(2 * hertz[2:-1] * 0.1 / 343) ** 2, atol=0.08)


def test_talkers_who_take_turns_all_speak_and_seldom_together():
    scene = simulate(Room.around(3, seconds=12, rt60=0.15, turns=True))
    levels = scene.references[..., 0].reshape(3, -1, 800).std(axis=2)
    speaking = levels > 0.1 * levels.max()
    assert speaking.mean(axis=1).min() > 0.1 > (speaking.sum(axis=0) > 1).mean()


def test_the_plain_demo_keeps_its_meaning_and_the_others_have_16_khz():
    assert demo_scene().room == Room.around(3, 2) and demo_scene().mixture.shape == (48_000, 2)
    assert {demo.room.rate for name, demo in DEMOS.items() if name != "classic"} == {16_000}
