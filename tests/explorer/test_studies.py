"""Sweeps, the tuner and other programs' results in the page: without a browser."""

import io
import zipfile
from html import escape

import numpy as np
import pytest
from hands import Hands
from small_pages import QUICK, ROOM

from small_runs import write_scene, zipped
from unweave import Recipe, audio, saved
from unweave.scenes import simulate, varied_rooms
from unweave_explorer.views.tabs import TABS


def start(hands, tab, **values):
    hands["tab"] = tab
    for name, value in values.items():
        hands[name.replace("_", " ")] = value
    hands.click("grid")
    hands.settle()
    return hands.work.batches[tab]


def names_in(download):
    return zipfile.ZipFile(io.BytesIO(download[1])).namelist()


def test_a_stopped_sweep_compares_only_whole_scenes():
    hands = Hands(QUICK)
    sweep = start(hands, "Sweep", values_0="1; 2; 3", scenes="2")
    np.testing.assert_array_equal(sweep.table("sdr", 4), [[row.sdr for row in sweep.rows(3)]])
    assert sweep.table("sdr", 6).shape == (2, 3)
    sweep.done, sweep.outcome = 4, "cancelled"
    hands["figure"] = "sir"
    assert "Stopped with 4 of 6" in hands["about sweep"]
    assert "1 of the 2 scenes" in hands["about sweep"] and "One scene" in hands["conclusion"]


def test_the_winner_of_three_settings_on_uploaded_scenes_is_one_click(tmp_path):
    for n, room in enumerate(varied_rooms(ROOM, 5)):
        write_scene(tmp_path / f"<b>{n}", simulate(room))
    (tmp_path / "<b>4" / "mixture.wav").write_text("broken")
    hands = Hands(QUICK)
    hands["tab"], hands["set"] = "Sweep", "scenes"
    hands.upload("own scenes", {"set.zip": zipped(tmp_path)})
    assert hands["skipped"].startswith(escape("'<b>4' is skipped"))
    axes = {"Vary": "share", "values_0": "1, 4", "and_1": "seed", "values_1": "0", "and_2": "mu"}
    sweep = start(hands, "Sweep", **axes, values_2="4")
    assert len(sweep.cells) == 8 and "over 4 scenes" in hands["conclusion"]
    summary = sweep.rows(8).summary()
    hands.click("winner")
    result = hands.settle().result
    assert result.recipe == summary.best
    assert result.scores.sdr.mean() == pytest.approx(summary.overall.ranked[0].row.sdr, abs=1e-3)
    assert hands.download("table tex")[1].decode() == summary.table.latex()
    assert "methods.txt" in names_in(hands.download("paper"))


def test_a_study_goes_on_with_more_trials_and_a_click_loads_the_trial_that_was_scored():
    hands = Hands(QUICK)
    first = start(hands, "Tune", trials="3", scenes="4").tuning
    tuning = start(hands, "Tune", trials="8").tuning
    assert tuning.trials[:3] == first.trials and "of 8 trials" in hands["conclusion"]
    assert Recipe.from_json(hands.download("recipe file")[1].decode()) == tuning.recipe
    trials, (numbers, _, gains) = tuning.points
    hands.layout.tabs.built["Tune"]._tapped(0, numbers[-1], gains[-1])
    assert hands.settle().result.recipe == tuning.study.recipe(trials[-1])
    assert "of 8 trials" in hands.reloaded()["conclusion"]


def test_another_programs_sources_become_a_run_to_compare_save_and_hand_out():
    hands = Hands(QUICK)
    own = hands.run()
    hands["tab"] = "Runs"
    files = {f"{n}.wav": audio.encode_wav(x[:, 0], 8000) for n, x in enumerate(own.result.images)}
    hands.upload("estimates", files)
    theirs = hands.work.shown
    assert theirs.imported and hands.state == "finished"
    np.testing.assert_allclose(theirs.result.scores.stoi, own.result.scores.stoi, atol=1e-4)
    assert len(hands.download("table csv")[1].splitlines()) == 3
    assert hands.download("handout")[1].count(b"<section>") == 2
    file = hands.download("save")[1]
    assert saved.load(file).result.imported
    for title in TABS:
        hands["tab"] = title
        hands.settle()
        assert hands.work.problem is None
    hands["tab"] = "Runs"
    hands.upload("open", {"a.unweave": file})
    assert hands.run().result.recipe == own.result.recipe


def test_every_plot_downloads_as_svg_with_its_data():
    hands = Hands(QUICK)
    hands.run()
    start(hands, "Sweep", scenes="2")
    start(hands, "Tune", trials="2", scenes="3")
    for title in ("Lanes", "One bin", "Permutations", "Model", "Room", "Sweep", "Tune"):
        hands["tab"] = title
        hands.settle()
        endings = [name[-3:] for name in names_in(hands.download("plots of these plots"))]
        assert endings.count("svg") == endings.count("csv") > 0, title
