"""The tuner: its space, its budget, and scenes that it never sees."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import optuna
import pytest

import unweave
from own_stages import Fussy
from small_runs import RECIPE, ROOM, command, contents, local_cluster, write_scene
from unweave import PRESETS, InputError, Recipe
from unweave.scenes import Scene, simulate, varied_rooms
from unweave.stages import AfterFit, Field, searched
from unweave.sweeps import driver
from unweave.tuning.space import Space


class Leak(AfterFit):
    """Spoils each source with the others, unless its amount is 0.2."""

    kind = "leak"
    amount: float = Field(0.9, ge=0, le=1)
    idle: int = Field(3, ge=1, le=9)
    fixed: int = Field(1, json_schema_extra=searched())

    def finish(self, images, rate):
        return images + abs(self.amount - 0.2) * images[::-1]


LEAKY = RECIPE.replace(stages=(*RECIPE.stages, Leak()))


@cache
def scenes():
    rooms = varied_rooms(ROOM.change(seconds=1), 6)
    return [simulate(room, name=f"s{n}") for n, room in enumerate(rooms)]


def tune(given=None, recipe=LEAKY, **options):
    options = {"search": ["amount", "idle"], "trials": 20, "progress": False} | options
    return unweave.tune(given or scenes(), recipe, **options)


def story(tuning):
    return [(trial.settings, trial.state) for trial in tuning.trials]


@pytest.fixture(scope="module")
def tuning():
    return tune()


def test_it_finds_the_best_value_of_an_own_stage_and_says_what_mattered(tuning):
    assert tuning.recipe.stages[-1].amount == pytest.approx(0.2, abs=0.1)
    assert next(iter(tuning.importances)) == "Amount"
    assert any(t.state == "dropped" and len(t.scores) < 4 for t in tuning.trials)
    assert len(tuning.frame) == 20 and "On 2 held-out scenes" in str(tuning)
    assert sum(name.endswith(".svg") for name in tuning.files()) == 3


def test_the_gain_is_that_on_the_held_out_scenes_alone(tuning):
    def sdr(scene, recipe):
        result = unweave.separate(scene.mixture, 8000, 2, recipe, references=scene.references)
        return result.scores.sdr.mean()

    held = [scene for scene in scenes() if scene.name in tuning.held_out]
    gains = [sdr(scene, tuning.recipe) - sdr(scene, LEAKY) for scene in held]
    assert tuning.gain == pytest.approx(np.mean(gains), abs=1e-3) and tuning.gain > 2
    assert tuning.interval[0] < tuning.gain < tuning.interval[1]


def test_held_out_scenes_steer_nothing(tuning):
    others = [
        simulate(ROOM.change(seed=70 + n), name=s.name) if s.name in tuning.held_out else s
        for n, s in enumerate(scenes())
    ]
    other = tune(others)
    assert story(other) == story(tuning) and other.gain != tuning.gain


def test_a_scene_on_which_the_baseline_is_lucky_does_not_drop_every_trial(monkeypatch):
    def rigged(cell, cache):
        row, plain = run_cell(cell, cache), cell.recipe.stages[-1].idle == 3
        sdr = (4 if cell.scene_name == lucky else -2) if plain else 0
        return replace(row, figures=row.figures | {"sdr": sdr})

    run_cell, lucky = driver.run_cell, tune(trials=1).study.tuning[0].scene_name
    monkeypatch.setattr(driver, "run_cell", rigged)
    assert tune(trials=3, search=["idle"]).gain == 2


def test_a_study_of_the_first_format_goes_on(tmp_path):
    path = shutil.copy(Path(__file__).parent / "fixtures" / "format_1_study.json", tmp_path)
    kept = json.loads(Path(path).read_text())["trials"]
    rooms = [ROOM.change(seed=seed) for seed in range(4)]
    trials = tune(rooms, RECIPE, search=None, trials=4, study=path).trials
    assert [trial.model_dump(mode="json") for trial in trials[:3]] == kept and len(trials) == 4


def test_an_interrupted_study_goes_on_as_it_would_have(tuning, tmp_path, monkeypatch):
    path, run_cell, ran = tmp_path / "study.json", driver.run_cell, []

    def unreliable(cell, cache):
        ran.append(cell.settings["recipe"])
        if ran.count("trial 8") == 1 == ran[-1:].count("trial 8"):
            raise KeyboardInterrupt
        return run_cell(cell, cache)

    monkeypatch.setattr(driver, "run_cell", unreliable)
    with pytest.raises(KeyboardInterrupt):
        tune(study=path)
    before = len(ran)
    assert story(tune(study=path)) == story(tuning) and ran[before] == "trial 8"
    before = len(ran)
    assert tune(study=path).gain == pytest.approx(tuning.gain) and len(ran) == before
    assert len(tune(study=path, trials=22).trials) == 22


def test_the_file_of_another_study_is_left_alone(tmp_path):
    tune(study=tmp_path / "study.json", trials=1)
    (tmp_path / "notes.json").write_text("[]")
    before = contents(tmp_path)
    for changes in ({"seed": 1}, {"measure": "sir"}, {"study": tmp_path / "notes.json"}):
        with pytest.raises(InputError, match="other than this study"):
            tune(**{"study": tmp_path / "study.json"} | changes)
    assert contents(tmp_path) == before


def test_a_cap_drops_slow_recipes_and_a_budget_of_time_ends_the_search():
    capped = tune(max_run_seconds=1e-6, trials=3)
    assert [trial.state for trial in capped.trials] == ["too slow"] * 3
    assert capped.recipe == LEAKY and "keeps to the cap" in capped.conclusion
    assert not tune(minutes=1e-6, trials=None).trials


def test_it_runs_on_threads_and_on_dask():
    with ThreadPoolExecutor(2) as threads, local_cluster() as cluster, cluster.get_client() as dask:
        first, second = (tune(trials=6, executor=each) for each in (threads, dask.get_executor()))
    assert story(first) == story(second) and first.gain > 0


def test_bad_and_repeated_scenes_are_named_and_skipped():
    good, *others = scenes()[:3]
    given = [good, *others, good, Scene(others[0].mixture[:-1], 8000, name="unscored")]
    with pytest.warns(UserWarning) as caught:
        tuning = tune(given, trials=1, n_sources=2)
    assert [str(each.message) for each in caught if "skipped" in str(each.message)] == [
        "'s0 (2)' is skipped. It is the same as 's0'.",
        "'unscored' is skipped. It has no references to score against.",
    ]
    assert len(tuning.held_out) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"held_out": 6}, "needs 7 or more scenes"),
        ({"search": ["colour"]}, "cannot be searched.* mu,"),
        ({"trials": 0}, "trials cannot be 0"),
        ({"measure": "seconds"}, "no measure"),
    ],
)
def test_a_goal_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        tune(**options)


def test_the_space_comes_from_the_stages_fields():
    recipe = LEAKY.replace(stages=(*RECIPE.stages, Fussy(), Leak()))
    fields = {each.field for each in Space(recipe).dimensions}
    assert {"lags", "iterations", "update", "mu", "widths", "window_ms", "hop_ms"} <= fields
    assert {"weights", "mood", "amount"} <= fields and not {"note", "table", "fixed"} & fields


@pytest.mark.parametrize("name", PRESETS)
def test_a_presets_space_holds_the_preset_and_only_valid_recipes(name):
    space = Space(unweave.preset(name))
    assert space.apply(space.settings(space.present)) == space.recipe
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    drawn = {space.apply(space.settings(study.ask(space.distributions).params)) for _ in range(15)}
    assert len(drawn) == 15


def test_the_command_writes_a_recipe_goes_on_and_keeps_other_files(tmp_path, capsys):
    (tmp_path / "set").mkdir()
    for scene in scenes()[:4]:
        write_scene(tmp_path / "set" / scene.name, scene)
    (tmp_path / "leaky.json").write_text(LEAKY.to_json())
    best = tmp_path / "best.json"
    given = ["tune", tmp_path / "set", "--recipe", tmp_path / "leaky.json", "--out", best]
    given += ["--search", "amount"]
    assert command(*given, "--trials", 3) == 0
    assert Recipe.from_json(best.read_text()).stages[-1].amount < 0.9
    assert command(*given, "--trials", 5, "--paper", tmp_path / "paper") == 0
    out, err = capsys.readouterr()
    assert "Going on after the 3 trials" in err and "The best of 5 trials" in out
    assert "5 trials of Optuna" in (tmp_path / "paper" / "methods.txt").read_text("utf-8")
    best.write_text("mine")
    assert command(*given, "--trials", 6) == 1 and best.read_text() == "mine"
