import csv
import dataclasses
import io
import json
import pickle
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

import unweave
from small_runs import RECIPE, contents, small_scene
from unweave import InputError, Recipe, limits
from unweave.pipeline.model import Fit
from unweave.saved import curves_csv, writing
from unweave.scenes import Scene
from unweave.stages import Fdica

FIXTURE = Path(__file__).parent / "fixtures" / "format_1.unweave"


@pytest.fixture(scope="module")
def result():
    scene = small_scene()
    return unweave.separate(scene.mixture, scene.rate, 2, RECIPE, references=scene.references)


def assert_same(a, b):
    if isinstance(a, np.ndarray):
        np.testing.assert_array_equal(a, b, strict=True)
    elif dataclasses.is_dataclass(a):
        names = [field.name.removeprefix("make_") for field in dataclasses.fields(a)]
        assert_same(*(tuple(getattr(each, name) for name in names) for each in (a, b)))
    elif isinstance(a, dict | Fit):
        assert_same(tuple(dict(a).items()), tuple(dict(b).items()))
    elif isinstance(a, tuple):
        for pair in zip(a, b, strict=True):
            assert_same(*pair)
    else:
        assert a == b


def saved(*arguments):
    file = io.BytesIO()
    unweave.save(file, *arguments)
    return file.getvalue()


def edited(members, method=zipfile.ZIP_DEFLATED, original=FIXTURE):
    """The fixture with some members replaced, or removed by None."""
    file = io.BytesIO()
    with zipfile.ZipFile(original) as old, zipfile.ZipFile(file, "w", method) as new:
        for name, data in ({name: old.read(name) for name in old.namelist()} | members).items():
            if data is not None:
                new.writestr(name, data)
    return file.getvalue()


def member(name):
    with zipfile.ZipFile(FIXTURE) as archive:
        return archive.read(name)


def with_json(name, path, value):
    node = data = json.loads(member(name))
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    return {name: json.dumps(data)}


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def sound(samples, **options):
    file = io.BytesIO()
    sf.write(file, samples, 8000, **{"format": "WAV", "subtype": "FLOAT"} | options)
    return file.getvalue()


def lying_npy():
    file = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**9,)}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + bytes(64)


def test_reopens_exactly_from_paths_bytes_and_files(tmp_path, result):
    run = (small_scene(), result, "=Café <b>", {"mu": 0.1, "lags": [2, 4], "crop": None})
    path = tmp_path / "new folder" / "take.unweave"
    unweave.save(path, *run)
    for source in (path, str(path), path.read_bytes(), io.BytesIO(saved(*run))):
        assert_same(unweave.load(source), run)
    assert_same(pickle.loads(pickle.dumps(unweave.load(path))), run)


@pytest.mark.parametrize("dtype", [np.float64, np.int16, np.int64])
def test_recordings_keep_their_type(dtype):
    scene = Scene((30_000.1 * small_scene().mixture.astype(float)).astype(dtype), 8000)
    recipe = Recipe(stages=(Fdica(iterations=3),), window_ms=32, hop_ms=16)
    result = unweave.separate(scene.mixture, scene.rate, 2, recipe)
    assert_same(unweave.load(saved(scene, result)), (scene, result, "", None))


@pytest.mark.parametrize("channels", [0, slice(1)])
def test_an_unfinished_run_with_a_silent_mono_reference(channels):
    references = small_scene().references[..., channels].copy()
    references[1] = 0
    scene = Scene(small_scene().mixture, 8000, references)
    run = unweave.run(scene.mixture, 8000, 2, RECIPE, references=references)
    for _ in range(16):
        next(run)
    result = run.snapshot()
    assert np.isnan(result.scores.sdr).sum() == 1 and not result.finished
    assert_same(unweave.load(saved(scene, result)), (scene, result, "", None))


def test_the_first_format_stays_readable():
    scene, result, name, settings = unweave.load(FIXTURE)
    assert (name, settings, result.seed) == ("Café run", {"tab": "Model"}, 7)
    assert (scene.room.rt60, len(scene.room.talkers), result.recipe.window_ms) == (0.12, 2, 32)
    written = json.loads(member("recipe.json"))["stages"]
    for fields, stage in zip(written, result.recipe.stages, strict=True):
        assert fields.items() <= stage.model_dump(mode="json").items()
    assert result.finished and result.early.shape == result.images.shape == (2, 4000, 2)
    assert np.std(result.images.sum(axis=0) - scene.mixture) < 0.1 * np.std(scene.mixture)
    assert result.sdr_improvement.min() > 3 and result.separator is None
    np.testing.assert_allclose(result.images.sum(axis=0) + result.noise, scene.mixture, atol=1e-6)
    assert result.details.alignments[-1].wrong().mean() < 0.5
    assert_same(unweave.load(saved(scene, result, name, settings)), (scene, result, name, settings))
    assert [alignment.stage_index for alignment in result.details.alignments] == [1, 2]
    np.testing.assert_allclose(result.details.energy_by_lag.sum(axis=1), 1, rtol=1e-5)


def test_the_second_format_stays_readable_and_its_separator_usable():
    scene, result, name, _ = unweave.load(FIXTURE.with_stem("format_2"))
    assert (name, result.finished, result.recipe.stages[5].kind) == ("Second", True, "shuffle")
    assert result.recipe.stages[-1].sparsity == 0.03 and result.early is not None
    assert result.details.alignments[-1].wrong().mean() < 0.5
    again = result.separator.transform(scene.mixture, scene.rate, references=scene.references)
    np.testing.assert_array_equal(again.scores.match, result.scores.match)
    assert again.scores.sdr.mean() > result.scores.sdr.mean() - 2 > 3


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"run.json": None}, "not a saved run"),
        ({"run.json": "[]"}, "not a saved run"),
        ({"run.json": "{"}, "damaged"),
        (with_json("run.json", ["format"], 3), "newer version"),
        (with_json("run.json", ["steps"], []), "damaged"),
        (with_json("run.json", ["steps", 0, "sdr"], []), "curves"),
        (with_json("run.json", ["scores", "match"], [0, 5]), "scores"),
        (with_json("run.json", ["scene", "rate"], 0), "sample rate"),
        (with_json("run.json", ["scene", "room", "seconds"], 1e9), "duration"),
        (with_json("run.json", ["lags"], [1, 2]), "model"),
        (with_json("recipe.json", ["stages", 0, "iterations"], 10**9), "iterations"),
        (with_json("run.json", ["scene", "room", "talkers"], [{}] * 13), "damaged"),
        ({f"{n:01000}": "" for n in range(1000)}, "not a saved run"),
        ({"scene/mixture.wav": None}, "damaged"),
        ({"result/early_1.wav": None}, "damaged"),
        ({"result/source_3.wav": member("result/source_1.wav")}, "do not fit"),
        ({"result/source_2.wav": sound(np.ones((10, 2)))}, "damaged"),
        ({"scene/mixture.wav": sound(np.ones((10, 2)))}, "do not fit"),
        ({"scene/mixture.wav": sound(np.full((4000, 2), np.nan))}, "NaN"),
        ({"scene/mixture.wav": sound(np.zeros(10**5), format="FLAC", subtype=None)}, "damaged"),
        ({"model/frequencies.npy": lying_npy()}, "damaged"),
        ({"model/frequencies.npy": npy(np.array([{}]))}, "damaged"),
        ({"alignment_1/order.npy": npy(np.full((129, 2), 9))}, "alignment"),
    ],
)
def test_refuses_wrong_contents(members, message):
    with pytest.raises(InputError, match=message):
        unweave.load(edited(members))


@pytest.mark.parametrize(
    "name", ["restore", "fit/whiten", "fit/colour", "fit/covariances", "fit/levels", "fit/floor"]
)
def test_refuses_a_separator_that_would_take_a_kernel_out_of_bounds(result, name):
    file, path = io.BytesIO(saved(small_scene(), result)), f"separator/{name}.npy"
    array = np.load(io.BytesIO(zipfile.ZipFile(file).read(path)))
    for wrong in (array[..., 1:], array[1:], array[0], array * np.nan):
        with pytest.raises(InputError, match="damaged"):
            unweave.load(edited({path: npy(wrong)}, original=file))


def test_refuses_other_files(tmp_path):
    whole = FIXTURE.read_bytes()
    for data in (b"", member("scene/mixture.wav"), whole[: len(whole) // 2]):
        with pytest.raises(InputError, match="not a saved run"):
            unweave.load(data)
    with pytest.raises(InputError, match="cannot be opened"):
        unweave.load(tmp_path / "missing.unweave")
    with pytest.raises(InputError, match="damaged"):
        unweave.load(edited({}, zipfile.ZIP_BZIP2))


def test_a_flipped_byte_is_refused_or_harmless():
    whole, original, refused = FIXTURE.read_bytes(), unweave.load(FIXTURE), 0
    directory = range(whole.index(b"PK\x01\x02"), len(whole), 7)
    for position in [*range(0, len(whole), 9973), *directory]:
        data = bytearray(whole)
        data[position] ^= 0x11
        try:
            assert_same(unweave.load(bytes(data)), original)
        except InputError:
            refused += 1
    assert refused > 30


def test_bombs_are_refused_before_they_are_unpacked():
    honest = edited({"scene/mixture.wav": bytes(40_000_000)})
    lying = honest.replace(struct.pack("<I", 40_000_000), struct.pack("<I", 1000))
    header = member("scene/mixture.wav")
    size = header.index(b"data") + 4
    endless = edited({"scene/mixture.wav": header[:size] + struct.pack("<I", 2**31) + bytes(64)})
    tracemalloc.start()
    try:
        for data, message in (
            (honest, "unpacks to 40 MB"),
            (lying, "damaged"),
            (endless, "damaged"),
        ):
            with pytest.raises(InputError, match=message):
                unweave.load(data, max_bytes=10_000_000)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_refuses_to_save_what_could_not_be_loaded(tmp_path, monkeypatch, result):
    path, scene = tmp_path / "take.unweave", small_scene()
    with pytest.raises(InputError, match="do not fit"):
        unweave.save(path, Scene(scene.mixture[:100], 8000), result)
    with pytest.raises(InputError, match="JSON"):
        unweave.save(path, scene, result, settings={"set": {1}})
    with zipfile.ZipFile(io.BytesIO(saved(scene, result))) as archive:
        size = sum(each.file_size for each in archive.infolist())
    monkeypatch.setattr(limits, "MAX_SAVED_BYTES", size - 1)
    with pytest.raises(InputError, match="limit"):
        unweave.save(path, scene, result)
    assert not contents(tmp_path)


def test_an_interrupted_save_keeps_the_old_file(tmp_path, monkeypatch, result):
    def interrupt(*_):
        raise KeyboardInterrupt

    path = tmp_path / "take.unweave"
    path.write_bytes(b"old")
    monkeypatch.setattr(writing, "encode", interrupt)
    with pytest.raises(KeyboardInterrupt):
        unweave.save(path, small_scene(), result)
    assert contents(tmp_path) == {path: b"old"}


def test_curves_keep_numbers_and_disarm_formulas(result):
    last = dataclasses.replace(result.steps[-1], stage="=1+1", log_likelihood=-0.1)
    rows = list(csv.DictReader(io.StringIO(curves_csv([*result.steps[:-1], last]))))
    assert len(rows) == len(result.steps)
    assert (rows[-1]["stage"], rows[-1]["log_likelihood"], rows[-1]["j"]) == ("'=1+1", "-0.1", "")
    assert float(rows[-1]["sdr_2"]) == last.sdr[1]
