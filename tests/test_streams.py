"""Audio on disk gives what the same audio gives in memory."""

import io
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import own_stages
import unweave
from small_runs import RECIPE, command, small_scene
from unweave import audio
from unweave.io import encoding, streams
from unweave.io.streams import Spool
from unweave.parallel import in_parallel
from unweave.scenes import Room, simulate
from unweave.stages import Clean, Fca, Sawada, Survey, Synchronise

LIGHT = unweave.Recipe(
    stages=(
        *(Synchronise(), Clean(), Survey()),
        *(Fca(iterations=10), Sawada(), Fca(lags=(1,), update="mu", iterations=3)),
    ),
    excerpt_seconds=6,
    band_hz=3000,
    hop_ms=64,
)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 400), st.integers(1, 30), st.integers(-50, 450), st.integers(0, 200))
def test_any_piece_and_any_block_size_give_the_same_as_the_array(length, unit, start, size):
    array = np.random.default_rng(length).normal(size=(length, 2)).astype("f4")
    spool = Spool((0, 2), "f4", Path())
    for block in np.array_split(array, 3):
        spool.append(block)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_BLOCK_VALUES", 64)
        doubled = streams.keep(streams.summed([spool, spool]))
        assert isinstance(doubled, Spool) and np.array_equal(doubled, 2 * array)
        units = array[: length // unit * unit].reshape(-1, 2 * unit)
        np.testing.assert_allclose(streams.energies(spool, unit), (units**2).sum(1), rtol=1e-5)
        assert streams.peak(spool) == abs(array).max()
        np.testing.assert_allclose(
            streams.resampled(spool, 3, 2), soxr.resample(array, 3, 2), atol=1e-6
        )
    padded = np.pad(array, ((50, 700), (0, 0)))[50 + start :][:size]
    np.testing.assert_array_equal(streams.piece(spool, start, start + size), padded)


def test_work_in_parallel_keeps_its_order_and_stops_with_its_reader():
    started = []
    results = in_parallel(lambda n: started.append(n) or n * n, range(1000), most=2)
    assert [next(results) for _ in range(5)] == [0, 1, 4, 9, 16]
    results.close()
    assert len(started) <= 8


def troubled():
    """40 s from two recorders, with hum, a click, a gap and an offset."""
    scene = simulate(Room.around(2, 2, seconds=40, rt60=0.2))
    mixture, rate = scene.mixture / abs(scene.mixture).max() / 20, scene.rate
    mixture[:, 1] = np.roll(soxr.resample(mixture[:, 1], 1, 1 + 4e-5)[: len(mixture)], rate // 3)
    mixture += 0.003 * np.sin(2 * np.pi * 50 / rate * np.arange(len(mixture)))[:, None] + 0.01
    mixture[20 * rate : 20 * rate + 8] = 1
    mixture[30 * rate : 31 * rate] = 0
    return mixture, rate, scene.references


def test_the_command_streams_what_the_library_computes(capsys):
    mixture, rate, references = troubled()
    for name, sound in zip("abcd", (*mixture.T, *references), strict=True):
        audio.write_wav(f"{name}.wav", sound, rate)
    Path("light.json").write_text(LIGHT.to_json())
    options = ["--recipe", "light.json", "--sources", 2, "--reference", "c.wav", "d.wav"]
    extras = ["--dry", "--parts", "--save", "run.unweave", "--out", "out"]
    assert command("separate", "a.wav", "b.wav", *options, *extras) == 0
    result = unweave.separate(mixture, rate, 2, LIGHT, references=references)
    assert len(result.notices) == 3 and len([s for s in result.steps if s.stage == "Extend"]) == 3
    tracks = {"": result.images, "_early": result.early, "_late": result.late, "_dry": result.dry}
    for name, expected in [
        ("noise", result.noise),
        *((f"source_2{k}", t[1]) for k, t in tracks.items()),
    ]:
        np.testing.assert_allclose(sf.read(f"out/{name}.wav")[0], expected, atol=1e-6)
    saved, told = unweave.load("run.unweave").result, capsys.readouterr().err
    np.testing.assert_allclose(saved.scores.sdr, result.scores.sdr, atol=1e-3)
    np.testing.assert_allclose(saved.early, result.early, atol=1e-6)
    assert "Read 40.0 s of 2 channels at 8000 Hz" in told
    assert f"source_1.wav: confidence {result.confidence[0]:.2f}" in told
    assert sorted(path.name for path in Path().iterdir() if path.suffix != ".wav") == [
        *("light.json", "out", "run.unweave")
    ]


def test_the_commands_memory_does_not_grow_with_the_duration(monkeypatch):
    monkeypatch.setattr("unweave.parallel.cores", lambda: 1)  # whose peaks do not come by chance
    mixture = simulate(Room.around(2, 2, seconds=20, rt60=0.2)).mixture
    Path("light.json").write_text(LIGHT.to_json())
    unweave.compile_kernels()
    peaks = []
    for repeats in (6, 24):
        audio.write_wav("long.wav", np.tile(mixture, (repeats, 1)), 8000)
        tracemalloc.start()
        options = ["--recipe", "light.json", "--sources", 2, "--out", repeats]
        assert command("separate", "long.wav", *options) == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 0.3 * 18 * mixture.nbytes


def test_own_stages_still_get_arrays_from_the_command():
    recipe = RECIPE.replace(stages=(own_stages.Delay(), *RECIPE.stages, own_stages.Loudest()))
    Path("own.json").write_text(recipe.to_json())
    audio.write_wav("mixture.wav", small_scene().mixture, 8000)
    assert (
        command("separate", "mixture.wav", "--recipe", "own.json", "--sources", 2, "--out", "o")
        == 0
    )
    expected = unweave.separate(small_scene().mixture, 8000, 2, recipe).images[0]
    np.testing.assert_allclose(sf.read("o/source_1.wav")[0], expected, atol=1e-6)


def test_a_wav_too_large_for_its_header_becomes_rf64(monkeypatch):
    monkeypatch.setattr(encoding, "_WAV_BYTES", 1000)
    sound = small_scene().mixture
    data = audio.encode_wav(sound, 8000)
    assert data[:4] == b"RF64" and audio.encode_wav(sound[:100], 8000)[:4] == b"RIFF"
    np.testing.assert_array_equal(audio.read(data)[0], sound)
    np.testing.assert_array_equal(sf.read(io.BytesIO(data), dtype="float32")[0], sound)
