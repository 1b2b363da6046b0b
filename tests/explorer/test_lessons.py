"""Every lesson's answer holds on its scene, with a margin."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import unweave
from unweave import InputError, listening
from unweave.metrics import Scorer
from unweave.pipeline.stft import Stft
from unweave.scenes import demo_scene
from unweave_explorer import lessons, server
from unweave_explorer.jobs.separation import STAGES
from unweave_explorer.state.takes import Draft, prepare

ROOT = Path(__file__).parents[2]
BUNDLED = Path(lessons.__file__).parent / "bundled_lessons"


def scene_of(number, trial=0):
    return prepare(Draft(setup_of(number, trial))).ready.scene


def setup_of(number, trial):
    """A lesson's trials are counted through all its steps."""
    lesson = lessons.bundled()[number - 1]
    trials = [(n, label) for n, step in enumerate(lesson.steps) for label in step.trials]
    return lesson.setup(*trials[trial])


@cache
def run(number, trial):
    setup, scene = setup_of(number, trial), scene_of(number, trial)
    options = {"seed": setup.seed, "references": scene.references, "cache": STAGES}
    given = scene.mixture, scene.rate, setup.sources, setup.method
    return unweave.run(*given, sdr_curves=False, **options).result()


def sdr(result):
    return result.scores.sdr.mean()


def last_stage(result, figure):
    final = len(result.recipe.stages) - 1
    return [getattr(step, figure) for step in result.steps if step.stage_index == final]


def spectra(sounds, rate):
    """(sounds, frames, bins), with the frames of `default`."""
    return Stft.at(rate, 192, 48).forward(sounds)


def test_the_course_is_the_one_in_the_docs_lasts_90_minutes_and_predicts_before_each_run():
    text = (ROOT / "docs" / "course.md").read_text("utf-8")
    rows = text.partition("| Lesson |")[2].partition("\n\n")[0].splitlines()[2:]
    course = [lessons.parse(path.read_bytes()) for path in sorted(BUNDLED.glob("*.toml"))]
    assert [[f"{n}. {each.title}", str(each.minutes)] for n, each in enumerate(course, 1)] == [
        [cell.strip() for cell in row.split("|")[1:3]] for row in rows
    ]
    assert sum(lesson.minutes for lesson in course) == 90
    assert all(step.right for lesson in course for step in lesson.steps if step.trials)


def test_two_microphones_hear_almost_the_same_and_three_voices_come_out():
    scene, result = scene_of(1), run(1, 0)
    assert 0.8 < np.corrcoef(scene.mixture.T)[0, 1] < 0.999 and scene.room.spacing == 0.04
    assert np.abs(20 * np.log10(np.divide(*scene.references.std(axis=1).T))).max() < 1
    assert result.scores.sdr.min() > 10 and result.scores.sdr.max() < 20


def test_talkers_take_turns_spot_by_spot_and_differ_in_phase_more_at_higher_frequencies():
    scene = scene_of(2)
    first, second = (spectra(scene.references[..., m], scene.rate) for m in (0, 1))
    power = np.abs(first) ** 2
    bright = power.sum(axis=0) > np.quantile(power.sum(axis=0), 0.8)
    assert (power.max(axis=0) > 0.8 * power.sum(axis=0))[bright].mean() > 0.7
    hertz = np.linspace(0, scene.rate / 2, power.shape[-1])
    bins = [np.abs(hertz - each).argmin() for each in lessons.bundled()[1].steps[2].bins]
    ratios = (second * first.conj()).sum(axis=1)[:, bins] / power.sum(axis=1)[:, bins]
    low, high = np.diff(np.sort(np.angle(ratios, deg=True), axis=0), axis=0).T
    assert low.min() > 30 and high.sum() > 1.2 * low.sum()


def test_narrow_bins_separate_better():
    assert sdr(run(2, 2)) > sdr(run(2, 1)) + 5


def test_the_examples_have_their_sdr_and_the_demo_ends_between_10_and_15_db():
    references, result = scene_of(3).references, run(3, 0)
    for level in (0, 10, 20):
        example = [listening.at_sdr(references, level), *references[1:]]
        assert Scorer(references).scores(example).sdr[0] == pytest.approx(level, abs=0.5)
    assert result.mixture_sdr.mean() == pytest.approx(-3, abs=0.5) and 10.5 < sdr(result) < 14.7


def test_separated_frequencies_are_useless_until_aligned():
    unaligned, aligned = run(4, 0), run(4, 1)
    assert unaligned.sdr_improvement.mean() < 0
    assert sdr(aligned) > sdr(unaligned) + 12


def test_a_small_step_aligns_nothing_and_a_large_one_snaps_to_the_same_answer():
    small, good, large = (run(5, trial) for trial in range(3))
    j_small, j_good, j_large = (last_stage(result, "j") for result in (small, good, large))
    assert j_small[-1] < 0.05 * j_good[-1] and sdr(small) < sdr(good) - 10
    assert j_large[10] > 0.95 * j_large[-1] and j_good[5] < 0.5 * j_good[-1]
    assert j_large[-1] == pytest.approx(j_good[-1], rel=0.05) and sdr(large) > sdr(good) - 1


def test_fca_separates_more_talkers_than_microphones_at_a_cost_and_fdica_cannot():
    two, three, four = (run(6, trial) for trial in (1, 2, 3))
    assert sdr(two) > sdr(three) + 3 > sdr(four) + 6
    assert four.sdr_improvement.mean() > 2
    with pytest.raises(InputError, match="a microphone per source"):
        run(6, 0)


def test_the_first_lag_gains_the_most():
    none, one, three = (sdr(run(7, trial)) for trial in range(3))
    assert one - none > three - one + 0.5 > 0.8


def test_mu_climbs_faster_than_em_and_the_schedule_matters_more():
    em, mu, unscheduled = (run(8, trial) for trial in range(3))
    by_em, by_mu = (np.array(last_stage(result, "log_likelihood")) for result in (em, mu))
    assert by_mu[len(by_mu) // 3] > by_em[-1]
    assert sdr(mu) - sdr(unscheduled) > abs(sdr(mu) - sdr(em)) + 1


def test_free_powers_raise_the_likelihood_and_lower_the_sdr():
    shared, free = run(9, 0), run(9, 1)
    assert free.steps[-1].log_likelihood > shared.steps[-1].log_likelihood + 0.1
    assert sdr(free) < sdr(shared) - 1.5


def test_noise_goes_into_the_sources_unless_it_has_a_part_of_its_own():
    scene, without, with_part = scene_of(10), run(10, 0), run(10, 1)
    noise = (scene.mixture - scene.references.sum(axis=0)).var()
    assert without.noise.var() < 0.1 * noise and with_part.noise.var() > 0.5 * noise
    assert sdr(with_part) > sdr(without) + 3


def test_too_few_sources_merge_talkers_too_many_take_from_them_and_the_count_is_right():
    two, four, counted = (run(11, trial) for trial in range(3))
    assert two.noise.var() < 0.01 * two.images.sum(axis=0).var() and two.scores.sdr.min() < 3
    (spare,) = four.images[np.isnan(four.scores.sdr)]
    assert spare.var() > 0.01 * four.images.sum(axis=0).var()
    assert np.nanmean(four.scores.sdr) < sdr(counted) - 1 and len(counted.images) == 3


def test_a_hall_costs_several_db_and_the_dry_voice_has_deeper_gaps():
    living_room, hall = run(12, 0), run(12, 1)
    assert sdr(living_room) - 3 > sdr(hall) > 10
    levels = np.log10(np.stack([hall.images[0, :, 0], hall.dry[0]]).reshape(2, -1, 800).var(axis=2))
    wet, dry = 10 * np.ptp(np.quantile(levels, (0.1, 0.9), axis=1), axis=0)
    assert dry > wet + 2


def test_a_lesson_of_the_first_format_opens_whole_as_one_step():
    content = (ROOT / "tests" / "fixtures" / "format_1_lesson.toml").read_bytes()
    lesson, fields = lessons.parse(content), tomllib.loads(content.decode())
    (step,) = lesson.steps
    assert (
        step.model_dump(include=fields.keys() - {"settings"})
        | {
            "title": lesson.title,
            "settings": lesson.settings,
        }
        == fields
    )
    setup = lesson.setup(0, "FCA, align, MU")
    assert setup.simulated == demo_scene().room and setup.recipe().stages[2].update == "mu"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"title = ", "Invalid value"),
        (b"\xff\xfe", "cannot be opened"),
        (b'title = "No question"', "'question' is missing"),
        (b'title = "a"\nquestion = "b"\n[trials.c]\nmu = 0', "mu cannot be 0"),
        (b'title = "a"\nquestion = "b"\n[settings]\npreset = "recipe.json"', "no preset"),
        (b'title = "a"\n[[steps]]\nchoices = { b = "" }\nright = "c"', "one of the step's"),
        (b'title = "a"\n[[steps]]\nhear = { b = "talker one" }', "no track"),
        (b'title = "a"\n[[steps]]\ntext = "$$x^{$$"', "cannot be set"),
    ],
)
def test_a_broken_lesson_is_explained(content, message):
    with pytest.raises(InputError, match=message):
        lessons.parse(content)


def test_a_bad_or_hidden_file_costs_no_other_lesson(tmp_path, caplog):
    (tmp_path / "._a.toml").write_bytes(b"\0\5\26\7Mac OS X")
    (tmp_path / "a.toml").write_text('title = "Good"\nquestion = "Why?"')
    (tmp_path / "b.toml").write_text("title = ")
    assert [lesson.title for lesson in lessons.in_folder(tmp_path)] == ["Good"]
    assert "b.toml" in caplog.text and "._a" not in caplog.text


@pytest.mark.parametrize("option", [["--port", "99999"], ["--memory", "nan"]])
def test_an_impossible_option_is_explained(option, capsys):
    with pytest.raises(SystemExit):
        server.main(option)
    assert f"{option[0]}: give a" in capsys.readouterr().err


def test_a_trial_overrules_its_lesson():
    text = """title = "a"
    question = "b"
    settings = { stages = [{ kind = "fca" }] }
    trials = { room = { room = { talkers = 2 } }, preset = { preset = "auxiva" } }"""
    lesson = lessons.parse(text.encode())
    assert lesson.setup(0, "room").sources == 2
    assert lesson.setup(0, "preset").recipe() == unweave.preset("auxiva")
