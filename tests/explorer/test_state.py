"""What a page shows is what ran, and nothing is lost: without a browser."""

import io

import numpy as np
import pytest
import soundfile as sf
from driving import wait_until
from hands import Hands
from small_pages import ENDLESS, QUICK, ROOM, files, with_recording

import own_stages  # noqa: F401
from unweave import Recipe, StageCache, audio
from unweave.scenes import demo_scene
from unweave.stages import Fca, Manifold
from unweave_explorer import Explorer, tracks
from unweave_explorer.jobs import separation
from unweave_explorer.jobs.queue import QUEUE
from unweave_explorer.sharing.differences import differences


def test_thirty_identical_runs_are_computed_once(monkeypatch):
    monkeypatch.setattr(separation, "STAGES", StageCache())
    pages = [Hands(QUICK) for _ in range(30)]
    for hands in pages:
        hands.click("run")
    runs = [hands.settle() for hands in pages]
    assert sum(not step.reused for run in runs for step in run.steps) == len(runs[0].steps)


def test_quick_edits_build_on_each_other_and_a_crop_moves_by_either_end():
    hands = with_recording()
    hands["From (s)"], hands["To (s)"] = "0.5", "1,25"
    assert hands.run().outcome.images.shape[1] == 6000
    hands["From (s)"] = "1.3"
    assert (hands["From (s)"], hands["To (s)"], hands.state) == ("1.3", "2", "loading")
    assert hands.run().take.uploads.crop == (1.3, 2)


def test_references_and_a_run_wait_for_the_recording_that_is_on_its_way():
    hands, (recording, references) = with_recording(), files(1)
    finish = hands.begin_upload("mixture", recording)
    hands.begin_upload("references", references)()
    hands.click("run")
    assert hands.state == "loading" and not hands.work.runner.job
    finish()
    run = hands.settle()
    assert run.take.scene.name == ", ".join(recording) and run.outcome.scores.sdr.min() > 0
    assert "scored against true 1" in hands.layout.player.player.caption


def test_a_refused_recording_takes_its_references_and_its_run_along_and_nothing_else():
    hands = with_recording()
    before = hands.run()
    finish = hands.begin_upload("mixture", dict([*files(1)[0].items()][:1]))
    hands.begin_upload("references", files(1)[1])()
    hands["mu"] = "3"
    finish()
    assert hands.settle() is before and "mono" in hands["error"] and hands.state == "outdated"
    assert hands.work.draft.uploads == before.draft.uploads and hands["mu"] == "3"


def test_of_edits_that_wait_together_only_the_impossible_one_is_refused():
    hands = Hands(QUICK)
    hands["tab"] = "Room"
    hands["room seed"], hands["room rt60"], hands["room rotation"] = "4", "2", "30"
    hands.settle()
    assert hands.work.draft.take.scene.room == ROOM.change(seed=4, rotation=30)
    assert hands["room rt60"] == "0.12" and "too many to simulate" in hands["error"]


def test_a_crop_may_pass_a_short_reference_whose_truth_keeps_its_channels():
    hands = with_recording(references=False)
    first, second = (audio.read(data)[0] for data in files()[1].values())
    short = {"a.wav": audio.encode_wav(first[:4000], 8000), "b.wav": audio.encode_wav(second, 8000)}
    hands.upload("references", short)
    hands["From (s)"] = "1"
    hands["track"] = int(hands.run().outcome.scores.match.argmax())
    hands["version"] = "truth"
    np.testing.assert_array_equal(audio.read(hands.download("download")[1])[0], second[8000:])


def test_a_recording_that_is_too_short_says_so_before_it_is_run():
    hands = with_recording()
    hands["To (s)"] = "0.1"
    hands.settle()
    assert hands.state == "blocked" and "too short" in hands["obstacle"]


def test_steps_add_up_and_a_pause_outlasts_an_edit_that_is_taken_back():
    hands = Hands(QUICK)
    for _ in range(5):
        hands.click("step")
    assert len(hands.settle().outcome.steps) == 5
    hands.send("lags", {"add": "4"})
    assert (hands.widget("run").label, hands.state) == ("Run", "outdated")
    hands.send("lags", {"remove": 4})
    assert (hands.widget("run").label, hands.state) == ("Resume", "paused")
    paused = hands.work.shown
    assert hands.run() is paused and paused.outcome.finished


def test_run_twice_is_one_run_and_a_new_run_shows_nothing_of_the_last():
    hands = Hands(QUICK)
    hands.run()
    hands.tell(link=ENDLESS)
    hands.click("run")
    job = hands.work.runner.job
    hands.click("run")
    assert hands.work.runner.job is job and not job.paused
    assert list(hands.widget("track").options) == ["Mixture", "Source 1", "Source 2", "Noise"]
    assert "Waiting" in hands.layout.player.player.note
    hands.page.close()


@pytest.mark.parametrize("repeat", range(10))
def test_stop_always_leaves_the_estimate_of_the_last_step(repeat):
    hands = Hands(ENDLESS)
    hands.click("run")
    wait_until(
        lambda: hands.page.tick() and hands.work.shown and len(hands.work.shown.steps) > repeat
    )
    job = hands.work.runner.job
    hands.click("stop")
    run = hands.settle()
    assert job.state == "stopped" and len(run.outcome.steps) == len(job.steps)
    assert run.title == "#1 custom (stopped)"
    assert hands.download("download")[0] == "1_custom_unfinished_source_1.wav"


def test_work_rests_without_a_page_and_goes_on_after_a_reload():
    hands = Hands(ENDLESS)
    hands.click("run")
    wait_until(lambda: hands.page.tick() and hands.work.shown and hands.work.shown.steps)
    job = hands.work.runner.job
    hands.page.close()
    wait_until(lambda: job not in QUEUE)
    taken, again = len(job.steps), hands.reloaded()
    wait_until(lambda: len(job.steps) > taken)
    assert again.work.runner.job is job
    again.page.close()


def test_a_reload_keeps_the_lesson_the_tab_the_grey_runs_and_a_sweep():
    hands = Hands()
    hands["lessons"] = 4
    hands.settle()
    for trial in ("choice 1", "trial 1", "trial 2"):
        hands.click(trial)
        hands.settle()
    hands["tab"], hands["values 0"], hands["scenes"] = "Sweep", "1, 2", "1"
    hands.click("grid")
    hands.settle()
    again = hands.reloaded()
    assert again.settle().title == "#2 μ = 4" and again.work.runner.overlaid[0].number == 1
    assert "Greek letter mu" in again["text"] and "2 of 2 runs" in again["about sweep"]


def test_a_second_tab_shares_the_runs_and_changes_nothing_in_the_first():
    first = with_recording()
    run = first.run()
    second = Hands("", first.secret)
    second["scene"] = "file"
    assert second.work.draft.uploads == first.work.draft.uploads
    second.upload("mixture", files(1)[0])
    second.run()
    again = first.reloaded()
    assert again.settle() is run and again.work.draft.uploads == run.draft.uploads
    assert len(again.work.history.records) == 2
    stranger = Hands(first.page.browser.query)
    assert stranger.state == "empty" and not stranger.work.history.records


def test_edits_and_deletions_are_undone_and_done_again():
    hands = Hands(QUICK)
    run = hands.run()
    hands.send("stages", ["remove", 2, "EM {0,2}"])
    hands["talkers"] = "3"
    hands.settle()
    hands.page.act(None, lambda: hands.work.delete(run))
    for _ in range(3):
        hands.click("undo")
    assert (
        hands.settle() is run and hands.state == "finished" and hands.work.history.records == [run]
    )
    hands.click("redo")
    assert len(hands.widget("stages").rows) == 2 and hands.state == "outdated"


def test_the_room_that_was_built_outlasts_the_demo():
    hands = Hands(QUICK)
    hands["scene"], hands["tab"] = "demo", "Room"
    hands.settle()
    hands.send("plan", [0, 1.0, 1.0])
    assert "This is the demo" in hands["error"] and hands.widget("room rt60").disabled
    again = hands.reloaded()
    again["scene"] = "room"
    assert again.work.draft.setup.room == ROOM


def test_clips_are_named_kept_and_found_again_by_a_server_that_has_forgotten_them():
    hands, clips = Hands(QUICK), files()[1]
    hands["tab"] = "Room"
    for name, data in clips.items():
        hands.upload("clips", {name: data})
    room = hands.work.draft.take.scene.room
    assert [talker["voice"] for talker in hands.widget("plan").room["talkers"]] == [
        "true 0 0",
        "true 0 1",
    ]
    assert "true" not in hands.page.browser.query
    fresh = Hands(hands.page.browser.query, tab=hands.tab)
    fresh.settle()
    assert "Add it again" in fresh["obstacle"] and "restarted" in fresh["notice"]
    fresh["tab"] = "Room"
    for name, data in clips.items():
        fresh.upload("clips", {name: data})
    assert fresh.work.draft.take.scene.room == room


def test_talkers_find_room_when_the_array_is_in_a_corner():
    hands = Hands("scene=room")
    hands["tab"] = "Room"
    hands.send("plan", [None, 0.1, 0.1])
    hands["talkers"] = "4"
    room = hands.work.draft.setup.room
    points = np.vstack([room.talker_positions, room.centre])[:, :2]
    assert np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(5, 1)].min() > 0.3


def test_the_schedule_changes_only_where_it_is_asked_to():
    hands = Hands("preset=em-mu&lags=[2,4]")
    hands.send("stages", ["open", 2, "EM {0,2}"])
    hands["stage 3 lags"] = "3"
    hands.send("lags", {"remove": 4})
    assert hands.work.recipe.lag_sets[2:] == [(3,), (2,), (2,)]
    hands["add"] = "fdica"
    assert [row[0] for row in hands.widget("stages").rows[:2]] == ["FDICA", "FCA"]
    hands.send("stages", ["open", 1, "FCA"])
    hands["stage 2 share"] = "4"
    assert "Before an alignment" in hands["error"] and hands["stage 2 share"] == "1"
    hands["recipe"] = "em-mu"
    for lag in hands.work.recipe.lags:
        hands.send("lags", {"remove": lag})
    assert list(hands.widget("recipe").groups["As edited"]) == ["em-mu without lags"]


def test_one_stages_mu_shows_in_the_sidebar_and_in_what_differs():
    hands = Hands(f"preset=fast&room={ROOM.model_dump_json()}")
    hands.run()
    hands.send("stages", ["open", 5, "Manifold"])
    hands["stage 6 mu"] = "0.01"
    assert hands["mu"] == "" and hands.widget("mu slider").label.endswith("0.01 to 6")
    hands.run()
    hands["stage 6 mu"] = "0.1"
    hands.run()
    assert differences(hands.work.history.records) == [
        *("fast, stage 6 μ 6", "custom, stage 6 μ 0.01", "custom, stage 6 μ 0.1")
    ]


def test_the_two_latest_runs_stay_in_grey_with_those_that_were_ticked():
    hands = Hands(QUICK)
    hands.work.runner.overlay(hands.run(), True)
    for mu in (2, 3, 4, 5):
        hands["mu"] = str(mu)
        hands.settle()
    assert [record.number for record in hands.work.runner.overlaid] == [1, 3, 4]
    assert differences(hands.work.history.records)[-2:] == ["μ 4", "μ 5"]


@pytest.mark.parametrize(
    ("name", "typed", "told"),
    [
        ("mu", "", "Step size μ cannot be empty. Give a number from 0.001 to 1000."),
        ("seed", "1.5", "Seed cannot be 1.5. Give a whole number from 0 to 4294967295."),
        ("widths", "wide", "Widths (Hz) cannot be"),
    ],
)
def test_a_refusal_is_in_plain_words_and_leaves_the_status(name, typed, told):
    hands = Hands(QUICK)
    hands.run()
    hands.click("advanced")
    before, hands[name] = hands[name], typed
    assert told in hands["error"] and hands.state == "finished" and hands[name] == before


def test_tracks_share_a_gain_and_never_clip():
    take = Hands(QUICK).run().take

    def peak(gain):
        clip = tracks.clip(tracks.mixture(take)._replace(samples=lambda: gain * take.scene.mixture))
        return np.abs(sf.read(io.BytesIO(clip["wav"]))[0]).max()

    assert peak(0.5) == pytest.approx(peak(1) / 2, abs=1e-3)
    assert peak(1) < peak(50) < 1


def test_the_explorer_takes_arrays_and_hands_back_results():
    scene, recipe = demo_scene(), Recipe(stages=(Fca(iterations=3), Manifold(iterations=3)))
    explorer = Explorer(scene.mixture, scene.rate, 3, recipe, references=scene.references)
    explorer.run()
    explorer.wait()
    assert explorer.result.images.shape == scene.references.shape
    assert explorer.result.recipe == recipe
    assert list(explorer.results.values()) == [explorer.result]
