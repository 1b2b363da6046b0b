import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile as sf

import unweave
from small_runs import RECIPE, command, contents, small_scene, write_scene
from unweave import limits
from unweave.cli import printing
from unweave.stages import Reseed

SEPARATE = ["separate", "scene/mixture.wav", "--recipe", "recipe.json", "--sources", "2"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scene(tmp_path / "scene", small_scene())
    Path("recipe.json").write_text(RECIPE.to_json())
    Path("reseeded.json").write_text(RECIPE.replace(stages=(*RECIPE.stages, Reseed())).to_json())
    return tmp_path


def in_new_process(preparation, *arguments):
    code = f"import os, signal, sys, unweave.cli\n{preparation}\nsys.exit(unweave.cli.main())"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_help_imports_nothing_heavy():
    arguments = [sys.executable, "-X", "importtime", "-m", "unweave", "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "separate" in done.stdout
    assert not any(name in done.stderr for name in ("numpy", "pydantic", "numba", "tqdm"))


def test_the_documented_modules_are_attributes_of_the_package():
    names = "metrics.Scorer sweeps.sweepable saved.curves_csv limits.MAX_LAG audio.read stages.Fca"
    code = "import unweave; " + "; ".join(f"unweave.{name}" for name in names.split())
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_writes_what_the_library_computes(capsys):
    references = ["--reference", "scene/source_1.wav", "scene/source_2.wav"]
    extras = ["--parts", "--save", "runs/a.unweave", "--curves", "a/b/curves.csv", "--seed", 3]
    assert command(*SEPARATE, "--out", "a/b", *references, *extras) == 0
    scene = small_scene()
    result = unweave.separate(scene.mixture, 8000, 2, RECIPE, seed=3, references=scene.references)
    for part, tracks in (("", result.images), ("_early", result.early), ("_late", result.late)):
        np.testing.assert_allclose(sf.read(f"a/b/source_2{part}.wav")[0], tracks[1], atol=1e-5)
    run = unweave.load("runs/a.unweave")
    np.testing.assert_array_equal(run.scene.references, scene.references)
    assert len(Path("a/b/curves.csv").read_text().splitlines()) == 1 + len(result.steps)
    out, err = capsys.readouterr()
    assert out.splitlines()[1].split()[:2] == ["source_1.wav", f"{run.result.scores.sdr[0]:.1f}"]
    assert "MU {0,2}" in err and "log-likelihood" in err


def test_says_when_it_compiles(monkeypatch, capsys):
    monkeypatch.setattr("unweave.separation.compile_all", lambda on_compile: on_compile())
    assert command(*SEPARATE, "--out", "out", "--lags", "-2") == 1
    assert "Compiling" not in capsys.readouterr().err
    assert command(*SEPARATE, "--out", "out") == 0
    assert "Compiling" in capsys.readouterr().err


def test_overwrites_only_when_asked_and_leaves_no_stale_track(here, capsys):
    assert command(*SEPARATE, "--out", "out", "--sources", 3, "--parts", "--dry") == 0
    Path("out/source_notes.wav").write_text("mine")
    before = contents(here)
    assert command(*SEPARATE, "--out", "out") == 1
    assert "--overwrite" in capsys.readouterr().err and contents(here) == before
    assert command(*SEPARATE, "--out", "out", "--overwrite") == 0
    names = {path.name for path in Path("out").iterdir()}
    assert names == {"source_1.wav", "source_2.wav", "noise.wav", "source_notes.wav"}


def test_keeps_a_file_that_appears_during_the_run(here, monkeypatch):
    def follow(run, *_):
        Path("source_2.wav").write_text("mine")
        return run.result()

    before = contents(here)
    monkeypatch.setattr(printing, "follow", follow)
    assert command(*SEPARATE, "--out", ".") == 1
    assert contents(here) == before | {here / "source_2.wav": b"mine"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out scene", "already exists"),
        ("--out scene --overwrite --reference scene/source_2.wav", "is an input"),
        ("--save scene/../scene/mixture.wav --overwrite", "is an input"),
        ("--curves recipe.json --overwrite", "is an input"),
        ("--curves scene/source_1.wav", "already exists"),
        ("--curves scene --overwrite", "not an ordinary file"),
        ("--curves same --save same", "Two outputs"),
        ("--curves new/out/source_1.wav", "Two outputs"),
        ("--save new", "Two outputs"),
        ("--out recipe.json/out", "not a folder"),
        ("--sources 0", "source count"),
        ("--seed -1", "seed"),
        ("--recipe best", "no preset"),
        ("--recipe missing.json", "cannot be read"),
        ("--recipe scene/mixture.wav", "not valid JSON"),
        ("--recipe fca --parts", "early and late"),
        ("--set stage4.lags none --parts", "early and late"),
        ("--recipe reseeded.json --parts", "early and late"),
        ("--set colour 1", "no setting 'colour'"),
        ("--set mu 0", "mu cannot be 0"),
        ("--set lags 1 --lags 2", "given twice"),
        ("--recipe fca --lags 2", "no lags"),
        ("--recipe auxiva --sources 3", "microphone per source"),
        ("--reference missing.wav", "cannot be opened"),
        ("--save run.unweave", "limit for a saved run"),
    ],
)
def test_refuses_before_computing(here, monkeypatch, capsys, arguments, message):
    before = contents(here)
    monkeypatch.delattr(printing, "follow")
    monkeypatch.setattr(limits, "MAX_SAVED_BYTES", 1000)
    assert command(*SEPARATE, "--out", "new/out", *arguments.split()) == 1
    out, err = capsys.readouterr()
    assert message in err and err.count("\n") == 1 and not out
    assert contents(here) == before


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_while_writing_leaves_nothing(here, name, status):
    before = contents(here)
    preparation = (
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"unweave.save = lambda *_: signal.raise_signal(signal.{name})"
    )
    done = in_new_process(preparation, *SEPARATE, "--out", "new/out", "--save", "run.unweave")
    assert done.returncode == status and "Traceback" not in done.stderr
    assert contents(here) == before


@posix
def test_a_full_disk_keeps_the_earlier_results(here):
    assert command(*SEPARATE, "--out", "out", "--sources", 3) == 0
    before = contents(here)
    # The tracks fit within this limit on the size of files, and the saved run does not.
    preparation = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))"
    done = in_new_process(preparation, *SEPARATE, "--out", "out", "--overwrite", "--save", "a/b")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "cannot be written" in done.stderr and "100%" in done.stderr
    assert contents(here) == before


def test_lists_and_prints_recipes(capsys):
    assert command("recipe") == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == [*unweave.PRESETS]
    assert command("recipe", "em-mu", "--lags", "1,3") == 0
    assert unweave.Recipe.from_json(capsys.readouterr().out) == unweave.preset("em-mu", lags=(1, 3))
    assert command("recipe", "recipe.json", "--settings") == 0
    assert "stage3.mu" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "subtype"),
    [("wav16", "PCM_16"), ("wav24", "PCM_24"), ("flac16", "PCM_16"), ("flac24", "PCM_24")],
)
@pytest.mark.parametrize("level", [0.5, 4])
def test_integer_formats_share_one_gain_where_they_would_clip(capsys, name, subtype, level):
    mixture = small_scene().mixture * (level / abs(small_scene().mixture).max())
    sf.write("scene/mixture.wav", mixture, 8000, "FLOAT")
    assert command(*SEPARATE, "--out", "out") == 0
    assert command(*SEPARATE, "--out", "out", "--format", name, "--overwrite") == 0
    files = sorted(Path("out").iterdir())
    assert [(f.suffix[1:], sf.info(f).subtype) for f in files] == [(name[:-2], subtype)] * 3
    tracks = np.array([sf.read(file)[0] for file in files])
    gain = tracks.sum(axis=0).std() / mixture.std()
    np.testing.assert_allclose(tracks.sum(axis=0), gain * mixture, atol=2e-4)
    assert abs(tracks).max() > 0.99 if level > 1 else gain == pytest.approx(1, abs=1e-4)
    assert ("quieter" in capsys.readouterr().err) == (level > 1)


def test_too_many_channels_for_flac_and_too_little_room_are_refused_at_once(capsys, monkeypatch):
    monkeypatch.delattr(printing, "follow")
    sf.write("many.wav", np.random.default_rng(0).uniform(-1, 1, (16000, 9)), 8000)
    assert command("separate", "many.wav", "--out", "out", "--format", "flac16") == 1
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    assert command(*SEPARATE, "--out", "out") == 1
    first, second = capsys.readouterr().err.splitlines()
    assert "wav24" in first and "another disk" in second and not Path("out").exists()
