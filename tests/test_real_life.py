"""Recordings with nothing to set: who is there, noise, separate recorders, order and confidence."""

import io
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

import unweave
from conversations import (
    RATE,
    at_own_microphones,
    conversation,
    in_turn,
    on_another_clock,
    responses,
    with_noise,
)
from small_runs import command
from unweave import InputError
from unweave.metrics import Scorer
from unweave.scenes import Room, Scene, Talker, demo_scene, simulate

LINDA, JOHN = ("linda", 0, 0), ("john", 3, -3)


def separate(mixture, references=None, sources=None, recipe="fast", **options):
    result = unweave.separate(mixture, RATE, sources, recipe, references=references, **options)
    np.testing.assert_allclose(result.images.sum(axis=0) + result.noise, mixture, atol=1e-6)
    return result


def reopened(mixture, result):
    file = io.BytesIO()
    unweave.save(file, Scene(mixture, RATE), result)
    return unweave.load(file).result


@cache
def together(count=2):
    voices = [("linda", 0), ("john", 3), ("cori", 1)][:count]
    return conversation([(voice, seat, 0, 8, 0) for voice, seat in voices], 8)


@cache
def chat():
    return conversation(in_turn(LINDA, JOHN, seconds=40), 40)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("snr_db", [60, 12])
def test_those_who_talk_at_once_are_counted(count, snr_db):
    result = separate(with_noise(together(count), snr_db))
    assert len(result.images) == count and result.counted
    assert result.notices == (f"Counted {count} talker{'s' * (count > 1)}.",)


@pytest.mark.parametrize("recipe", ["default", "fca", "fdica-sawada"])
def test_any_preset_counts_and_then_runs_as_if_it_had_been_told(recipe):
    mixture = simulate(Room.around(2, 5, seconds=4, rt60=0.2)).mixture
    counted, told = separate(mixture, recipe=recipe), separate(mixture, sources=2, recipe=recipe)
    np.testing.assert_array_equal(counted.images, told.images)
    assert counted.recipe == told.recipe and not told.counted


def test_a_count_is_reused_by_another_schedule():
    cache, mixture = unweave.StageCache(), together().sum(axis=0)
    separate(mixture, recipe="fca", cache=cache)
    result = separate(mixture, recipe=unweave.Method.of("em-mu", iterations=1), cache=cache)
    assert result.steps[0].reused and reopened(mixture, result).counted


def test_a_count_that_the_method_cannot_separate_is_refused():
    with pytest.raises(InputError, match="3 sources share 2"):
        separate(demo_scene().mixture, recipe="auxiva")


@pytest.mark.parametrize("sources", [1, 3])
def test_a_given_number_wins(sources):
    for images in (together(), chat()):
        assert len(separate(with_noise(images, 30), sources=sources).images) == sources


@pytest.mark.parametrize("recipe", ["fast", "default"])
def test_noise_is_its_own_track_and_takes_nobodys_place(recipe):
    mixture = with_noise(together(), 5)
    result, noise = separate(mixture, together(), 2, recipe), mixture - together().sum(axis=0)
    assert result.scores.sdr.min() > 7
    assert np.corrcoef(result.noise[:, 0], noise[:, 0])[0, 1] > 0.7
    louder = reopened(mixture, result).separator.transform(30 * mixture, RATE)
    assert Scorer(together()).sdr(louder.images)[0].min() > 7


def test_a_quiet_brief_and_late_guest_is_found():
    turns = [*in_turn(LINDA, JOHN, seconds=84), ("cori", 1, 84.5, 89, -6)]
    images = conversation(turns, 90)
    result = separate(with_noise(images, 30), images)
    assert result.scores.match.tolist() == [0, 1, 2] and result.scores.sdr.min() > 10
    assert not result.doubtful.any()


def test_a_talker_who_changes_seat_stays_one_source():
    turns = in_turn(LINDA, JOHN, seconds=24) + in_turn(LINDA, ("john", 1, 0), seconds=48, start=24)
    images = conversation(turns, 48)
    mixture = with_noise(images, 30)
    result = separate(mixture, images)
    assert result.scores.match.tolist() == [0, 1] and result.scores.sdr.min() > 14
    assert "changed seat" in result.notices[1] and result.details.covariances.shape[1] == 2
    later = reopened(mixture, result).separator.transform(mixture[-12 * RATE :], RATE)
    sdr, match = Scorer(images[:, -12 * RATE :]).sdr(later.images)
    assert match.tolist() == [0, 1] and sdr.min() > 12


def test_hum_and_a_click_cost_under_a_decibel_elsewhere():
    mixture, time = with_noise(together(), 50), np.arange(8 * RATE)[:, None] / RATE
    hum = sum(np.sin(2 * np.pi * 59.97 * h * time + h) / h for h in range(1, 8)) * [1, 0.7]
    click = np.zeros_like(mixture)
    click[4 * RATE :][:300] = 100 * responses()[2, :300] / np.abs(responses()[2]).max()
    elsewhere = np.abs(time - 4.1) > 0.3

    def score(added):
        result = separate(mixture + (mixture.std() * added).astype("f4"), sources=2)
        return Scorer(together() * elsewhere).sdr(result.images * elsewhere)[0].mean(), result

    clean, result = score(0 * hum)
    assert not result.notices
    for word, added in (("hum", hum), ("clicks", click)):
        sdr, result = score(added)
        assert sdr > clean - 1 and word in result.notices[0]
        assert np.corrcoef(result.noise[:, 0], added[:, 0])[0, 1] > 0.95


@pytest.mark.parametrize(("offset", "ppm"), [(0.6, -90), (-0.7, 60)])
def test_two_recorders_separate_as_well_as_one(offset, ppm):
    def recorded(audio):
        return np.c_[audio[:, :1], on_another_clock(audio[:, 1:], offset, ppm)]

    mixture, images = with_noise(chat(), 30), np.array([recorded(image) for image in chat()])
    result = separate(recorded(mixture), chat())
    assert result.scores.sdr.mean() > separate(mixture, chat()).scores.sdr.mean() - 1.5
    assert f"{abs(offset):.2f}" in result.notices[0] and "ppm" in result.notices[0]
    assert Scorer(images[..., 1]).sdr(result.images[..., 1])[0].min() > 10  # on its own clock
    assert Scorer(chat()).sdr(result.dry)[0].min() > 10

    separator, piece = reopened(recorded(mixture), result).separator, slice(21 * RATE, 33 * RATE)
    later = separator.transform(recorded(mixture)[piece], RATE, references=chat()[:, piece])
    assert later.scores.match.tolist() == [0, 1] and later.scores.sdr.min() > 10
    with pytest.raises(InputError, match="cannot be found"):
        separator.transform(recorded(mixture)[5 * RATE : 6 * RATE], RATE)


def test_files_of_different_lengths_and_files_that_share_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mixture = with_noise(chat(), 30)
    sf.write("a.wav", mixture[:, 0], RATE)
    sf.write("b.flac", on_another_clock(mixture[:, 1:], -12, 50)[: 28 * RATE], RATE)
    sf.write("other.wav", conversation([("cori", 1, 0, 30, 0)], 30)[0, :, 0], RATE)
    assert command("separate", "a.wav", "b.flac", "--recipe", "fast", "--dry", "--out", "out") == 0
    told = capsys.readouterr().err
    assert all(words in told for words in ("12.00", "Counted 2", "noise track", "confidence"))
    tracks = {path.stem: sf.read(path)[0] for path in Path("out").iterdir()}
    assert tracks.keys() == {"noise", "source_1", "source_2", "source_1_dry", "source_2_dry"}
    assert tracks["source_1_dry"].shape == (40 * RATE,)
    total = tracks["noise"] + tracks["source_1"] + tracks["source_2"]
    np.testing.assert_allclose(total[:, 0], mixture[:, 0], atol=1e-4)
    both = np.array([tracks["source_1"], tracks["source_2"]])[:, 12 * RATE :]
    assert Scorer(chat()[:, 12 * RATE :]).sdr(both)[0].min() > 14

    for arguments, message in (
        ("a.wav other.wav", "shares no sound"),
        ("a.wav other.wav --recipe fca", "shares no sound"),
        ("a.wav b.flac --recipe fca", "does not synchronise"),
    ):
        assert command("separate", *arguments.split(), "--out", "refused") == 1
        assert message in capsys.readouterr().err and not Path("refused").exists()


def test_a_microphone_that_gives_only_hiss_is_no_reason_to_refuse():
    hiss = np.random.default_rng(0).normal(0, 1e-3, (8 * RATE, 1))
    assert len(separate(np.c_[hiss, together().sum(axis=0)], sources=2).images) == 2


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_sources_come_as_they_first_speak(seed):
    turns = [("cori", 1, 0, 8, -3), ("john", 3, 0.7, 8, 0), ("linda", 0, 1.5, 8, 3)]
    images = conversation(turns, 8)
    assert separate(images.sum(axis=0), images, 3, seed=seed).scores.match.tolist() == [0, 1, 2]


@pytest.mark.parametrize("gains", [(1, 0.2), (0.2, 1)])
@pytest.mark.parametrize("seconds", [8, 32])
def test_own_microphones_decide_whatever_their_gains(gains, seconds):
    turns = in_turn(LINDA, ("john", 1, 0), seconds=seconds)
    images = conversation(turns, seconds, at_own_microphones()) * np.float32(gains)
    assert separate(images.sum(axis=0), images, 2).scores.match.tolist() == [1, 0]


def test_two_steady_machines_are_doubtful_and_two_talkers_are_not():
    rng = np.random.default_rng(0)
    clips = {voice: (rng.normal(size=6 * RATE), RATE) for voice in ("linda", "john")}
    scene = simulate(Room.around(2, 2), clips)
    machines = separate(scene.mixture, scene.references, 2)
    assert machines.scores.sdr.max() < 3 and machines.doubtful.all()
    assert not separate(together().sum(axis=0), sources=2).doubtful.any()


def test_dry_voices_are_nearer_the_early_sound_than_the_images_are():
    room = Room.around(4, 2, rt60=0.6, spacing=0.1, seconds=0.5)
    turns = [("linda", 0, 0, 8, 0), ("john", 3, 0, 8, 0)]
    wet = conversation(turns, 8, room)
    responses(room)[:, 450:] = 0
    early = conversation(turns, 8, room)
    responses.cache_clear()
    result, scorer = separate(wet.sum(axis=0), sources=2), Scorer(early)
    assert result.dry.shape == (2, 8 * RATE)
    assert scorer.sdr(result.dry)[0].mean() > scorer.sdr(result.images)[0].mean() + 2


def test_a_lecturer_whose_head_moves_is_one_talker():
    places = [Talker(position=(1.5 + 0.04 * n, 2.8, 1.4), voice="john") for n in range(3)]
    turns = [("john", n % 3, 4 * n, 4 * n + 3.5, 0) for n in range(10)]
    images = conversation(turns, 40, Room(talkers=places, spacing=0.1, seconds=0.5))
    assert len(separate(with_noise(images, 25)).images) == 1


@pytest.mark.parametrize("seconds", [0.6, 3, 20])
def test_clips_that_are_short_or_mostly_silent_are_counted_without_error(seconds):
    mixture = np.zeros((int(seconds * RATE), 2), "f4")
    mixture[:4000] = together().sum(axis=0)[RATE:][:4000]
    result = separate(mixture)
    assert np.isfinite([*result.confidence, result.dry.sum()]).all() and result.images.any()


def test_noise_at_a_high_rate_is_set_aside_above_the_fitted_band_too():
    scene = simulate(Room.around(2, 2, seconds=5, rate=32_000, snr_db=5, spacing=0.1))
    result = unweave.separate(scene.mixture, scene.rate, 2, "fast", references=scene.references)
    high = [np.abs(np.fft.rfft(x[:, 0])[5 * 9000 :]).mean() for x in (result.noise, scene.mixture)]
    assert high[0] > 0.8 * high[1] and result.scores.sdr.min() > 8
