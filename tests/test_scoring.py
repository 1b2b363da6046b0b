"""Other programs' results, and what goes into a paper or a handout."""

import csv
import io
import json
import re
from base64 import b64decode
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import fast_bss_eval
import numpy as np
import pystoi
import pytest
import soundfile as sf

import unweave
from small_runs import RECIPE, ROOM, command, write_scene
from unweave import audio, paper
from unweave.handout import tracks
from unweave.io.tables import Column, Table
from unweave.scenes import demo_scene, simulate

NAME = "</script><img src=x onerror=alert(1)> $a_1$ 5% é"
REFERENCES = ["--reference", "scene/source_1.wav", "scene/source_2.wav"]


@cache
def separated():
    scene = simulate(ROOM.change(seconds=2), name=NAME)
    return scene, unweave.separate(scene.mixture, 8000, 2, RECIPE, references=scene.references)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scene(tmp_path / "scene", separated()[0])


def sounds(page):
    listed = json.loads(re.search(r'id="sounds">(.*?)</script>', page)[1])
    return [audio.read(b64decode(each["sound"].partition(",")[2])) for each in listed]


def test_si_sdr_and_stoi_are_those_of_their_libraries():
    scene, result = separated()
    true, heard = scene.references[result.scores.match, :, 0], result.images[..., 0]
    expected = fast_bss_eval.numpy.si_sdr(true.astype(float), heard.astype(float), clamp_db=99)
    np.testing.assert_allclose(result.scores.si_sdr, expected, atol=1e-3)
    expected = [pystoi.stoi(*pair, 8000) for pair in zip(true, heard, strict=True)]
    np.testing.assert_allclose(result.scores.stoi, expected, atol=1e-4)


def test_sources_score_the_same_in_any_order_level_rate_and_channels():
    scene, result = separated()
    theirs = [audio.resample(30 * result.images[1, :, :1], 8000, 44_100), result.images[0]]
    rates = {"estimate_rate": [44_100, 8000], "mixture": scene.mixture}
    scored = unweave.score(theirs, scene.references, 8000, **rates)
    assert scored.scores.match.tolist() == result.scores.match[::-1].tolist()
    np.testing.assert_allclose(scored.sdr_improvement, result.sdr_improvement[::-1], atol=0.15)
    unweave.save(file := io.BytesIO(), scene, scored)
    assert unweave.load(file.getvalue()).result.imported


def test_score_prints_the_table_that_separate_prints(here, capsys):
    options = ["--sources", 2, "--recipe", RECIPE.to_json(), "--out", "out", *REFERENCES]
    assert command("separate", "scene/mixture.wav", *options) == 0
    table = capsys.readouterr().out
    files = ["out/source_1.wav", "out/source_2.wav"]
    assert command("score", *files, *REFERENCES, "--mixture", "scene/mixture.wav") == 0
    assert capsys.readouterr().out == table and "SI-SDR  STOI" in table
    sf.write("both.wav", np.c_[*(sf.read(file)[0][:, 0] for file in files)], 8000, "FLOAT")
    assert command("score", "both.wav", "--split", *REFERENCES, "--paper", "paper") == 0
    assert capsys.readouterr().out.splitlines()[3].split()[2] == table.splitlines()[3].split()[2]
    assert "from another program" in Path("paper/methods.txt").read_text("utf-8")


def test_a_missing_or_short_estimate_is_told(here, capsys):
    sf.write("short.wav", separated()[1].images[0, :8000], 8000)
    assert command("score", "short.wav", *REFERENCES) == 0
    out, err = capsys.readouterr()
    assert "(none)" in out and "lasts only 1.0 of 2.0 s" in err
    assert command("score", "absent.wav", *REFERENCES) == 1


def test_a_runs_files_hold_its_figures_its_version_and_its_references():
    result = separated()[1]
    files = paper.run_files(result)
    plots = [name for name in files if name.endswith(".svg")]
    assert len(plots) == 3 and all(ElementTree.fromstring(files[name]).tag for name in plots)
    data = files[plots[0].replace(".svg", ".csv")]
    assert str(result.steps[-1].log_likelihood) in data
    first = next(csv.DictReader(io.StringIO(files["table_scores.csv"])))
    assert float(first["SDR"]) == result.scores.sdr[0]
    assert f"${result.scores.sdr[0]:.1f}$" in files["table_scores.tex"]
    assert all(word in files["methods.txt"] for word in (unweave.__version__, "Furunaga", "Emura"))


def test_text_stays_text_in_every_form_of_a_table():
    table = Table([Column("a & b"), Column("n", ".1f")], [[r"=\input{x}_<i>", -1], ["[1]", None]])
    assert table.csv().splitlines()[1:] == [r"'=\input{x}_<i>,-1", "[1],"]
    assert table.latex().splitlines()[2:6] == [
        r"a \& b & n \\",
        r"\midrule",
        r"=\textbackslash{}input\{x\}\_\textless{}i\textgreater{} & $-1.0$ \\",
        r"{[}1{]} & n/a \\",
    ]
    assert "<i>" not in table.html()


def test_a_handout_has_every_track_once_and_names_as_text(here):
    scene, result = separated()
    unweave.save("a.unweave", scene, result, name=NAME)
    unweave.save("b.unweave", scene, result)
    assert command("report", "a.unweave", "b.unweave", "--out", "page.html") == 0
    page = Path("page.html").read_text("utf-8")
    assert "<img src=x" not in page and page.count("&lt;img src=x") > 2 and "<h2>b</h2>" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    heard = [samples[:, 0] for samples, _ in sounds(page)]
    assert len(heard) == 2 + 2 * 5
    for track in (scene.mixture, *scene.references, *result.images, *result.late):
        assert max(np.corrcoef(track[:, 0], each)[0, 1] for each in heard) > 0.9999
    assert command("report", "a.unweave", "--out", "page.html") == 1
    assert command("report", "a.unweave", "--out", "a.unweave", "--overwrite") == 1


def test_a_long_handout_is_compressed_and_runs_of_every_format_get_one(monkeypatch):
    monkeypatch.setattr(tracks, "_LOSSLESS", 0)
    page = unweave.report(sorted((Path(__file__).parent / "fixtures").glob("*.unweave")))
    assert "audio/flac" not in page and all(samples.any() for samples, _ in sounds(page))


def test_the_demos_handout_is_under_8_mb():
    scene = demo_scene("three")
    result = unweave.separate(scene.mixture, scene.rate, 3, references=scene.references)
    assert len(unweave.report(unweave.SavedRun(scene, result, "", {})).encode()) < 8e6
