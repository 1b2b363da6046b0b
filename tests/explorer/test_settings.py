"""A setting means the same in the sidebar, a link, a lesson, a sweep and the command line."""

import json
from pathlib import Path
from typing import get_args

import pytest

from own_stages import Shuffle
from small_runs import ROOM, command
from unweave import InputError, Method, Recipe, preset
from unweave.scenes.room import ROOM_SETTINGS
from unweave.settings import edit
from unweave.stages import Fca, Manifold, Sawada
from unweave.sweeps import plan_cells, sweepable
from unweave_explorer import lessons
from unweave_explorer.jobs.batch import SceneSet
from unweave_explorer.jobs.sweep import Sweep, parse_values
from unweave_explorer.sharing import links
from unweave_explorer.state.setups import Setup
from unweave_explorer.state.takes import Draft, prepare

FORMAT_1 = json.loads((Path(__file__).parents[1] / "fixtures/format_1_settings.json").read_bytes())
ROOM = ROOM.change(seconds=1.5)
OTHER = {  # a value that no preset has, where the field does not list its choices
    **{"recipe": "em-em", "seed": 3, "lags": (1, 3, 5), "iterations": 7, "share": 2, "mu": 0.3},
    **{"smooth_hz": 33, "widths": (90, 9), "harmonics": 2, "width_hz": 70, "rounds": 2, "taken": 1},
    **{"window_ms": 200, "hop_ms": 20, "beta": 0.02, "band_hz": 1500, "excerpt_seconds": 5},
    **{"components": 3, "rt60": 0.15, "rotation": 20, "microphones": 4, "spacing": 0.1},
    **{"sparsity": 0.5, "fraction": 0.7, "below_hz": 900},
    **{
        "snr_db": 30,
        "rate": 11025,
        "room.seconds": 2,
        "room.seed": 9,
        "diffuse": True,
        "turns": True,
    },
}
SETUPS = {
    "default": {},
    "an edited preset": {"preset": "fast", "mu": 5},
    "another β": {"preset": "em-mu", "beta": 0.01, "share": 8},
    "the poster": {"preset": "fdica-manifold"},
    "a baseline": {"preset": "auxiva"},
    "by hand": {"stages": (Fca(), Shuffle(), Fca(lags=(2,)), Manifold(), Fca(lags=(2, 4)))},
}


def other_value(recipe, name):
    number, _, field = name.rpartition(".")
    if name in OTHER or field in OTHER:
        return OTHER.get(name, OTHER.get(field))
    owners = [recipe.stages[int(number[5:]) - 1]] if number else [recipe, *recipe.stages]
    owner = next(each for each in owners if field in type(each).model_fields)
    choices = get_args(type(owner).model_fields[field].annotation) or (True, False)
    return [each for each in choices if each != getattr(owner, field)][-1]


def in_the_sidebar(setup, name, value):
    if name in ROOM_SETTINGS:
        return setup.change(room=setup.room.change(**{ROOM_SETTINGS[name]: value}))
    if name.startswith("stage"):  # in the stage's editor
        number, field = name.removeprefix("stage").split(".")
        stages = list(setup.recipe().stages)
        stages[int(number) - 1] = edit(stages[int(number) - 1], {field: value})
        return setup.replace(method=setup.method.with_stages(stages))
    return setup.change(**{"preset" if name == "recipe" else name: value})


@pytest.mark.parametrize("case", SETUPS)
def test_a_sweeps_cell_is_the_same_choice_in_the_sidebar(case):
    setup = Setup().change(scene="room", room=ROOM, **SETUPS[case])
    draft, before = prepare(Draft(setup)), (setup.room, setup.recipe(), setup.seed)
    for name in sweepable(setup.recipe(), simulated=True):
        value = other_value(setup.recipe(), name)
        chosen = in_the_sidebar(setup, name, value)
        channels = chosen.room.microphones
        expected = (chosen.room, chosen.recipe(channels), chosen.seed)
        assert expected != before, name
        typed = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
        sweep = Sweep(draft, {name: parse_values(setup.recipe(), name, typed)}, SceneSet())
        scene, recipe, seed = sweep.cells[0].prepare()
        assert (scene.room, recipe, seed) == expected, name
        linked, _ = links.from_query(links.to_query(sweep.draft_of(sweep.cells[0]).setup))
        assert (linked.room, linked.recipe(channels), linked.seed) == expected, name


def test_the_command_line_and_the_library_agree_with_the_sidebar(capsys):
    expected = Setup().change(preset="em-mu", lags=(1, 3), share=2, beta=0.1).recipe()
    assert Method.of("em-mu", lags=[1, 3], share=2, beta=0.1).recipe() == expected
    command("recipe", "em-mu", "--lags", "1,3", "--set", "share", 2, "--set", "beta", ".1")
    assert Recipe.from_json(capsys.readouterr().out) == expected


def swept(recipe, name, value):
    return plan_cells(ROOM, {name: [value]}, recipe)[0].prepare()[1]


@pytest.mark.parametrize("name", ["share", "smooth_hz"])
def test_powers_are_pooled_only_after_an_alignment(name):
    recipe = Recipe(stages=(Fca(), Sawada(), Fca(share=8), Fca(smooth_hz=9)))
    pooled = Fca(**{name: 4})
    assert swept(recipe, name, 4).stages == (Fca(), Sawada(), pooled, pooled)
    assert swept(recipe, f"stage1.{name}", 4).stages[0] == pooled
    with pytest.raises(InputError, match=f"no setting '{name}'"):
        swept("fca", name, 4)


def test_an_edited_preset_still_suits_the_microphones():
    recipe = swept(Method.of("fast", mu=5), "microphones", 4)
    assert recipe.components == preset("fast", n_sources=2, n_channels=4).components == 3


@pytest.mark.parametrize("recipe", [Method.of("em-mu", beta=0.01), preset("em-mu")])
def test_a_schedule_that_grows_still_grows_with_other_lags(recipe):
    assert swept(recipe, "lags", (1, 3)).lag_sets[2:] == [(1,), (1, 3), (1, 3)]


def test_the_later_of_two_settings_wins():
    method = Method.of("fast", **{"stage6.mu": 0.1, "mu": 2, "share": 4})
    assert [stage.mu for stage in method.recipe().stages[5:9:3]] == [0.1, 2]
    stages = method.change(mu=3).change(smooth_hz=9).recipe().stages
    assert (stages[5].mu, stages[7].share, stages[7].smooth_hz) == (3, 1, 9)
    assert method.change(mu=None, share=None).recipe() == preset("fast")


def test_links_and_lessons_of_the_first_format_mean_what_they_did():
    for link, recipe in FORMAT_1["links"].items():
        assert links.from_query(link)[0].recipe(5) == Recipe(**recipe)
    for name, recipe in FORMAT_1["lessons"].items():
        number, trial = name.split("/")
        lesson = lessons.bundled()[int(number) + 2]
        index = next(n for n, step in enumerate(lesson.steps) if trial in step.trials)
        assert lesson.setup(index, trial).recipe() == Recipe(**recipe)
