"""Setups, and the links that hold them."""

from urllib.parse import parse_qsl

import pytest

from unweave import InputError, preset
from unweave.scenes import Room
from unweave.stages import Fca, Manifold, Sawada
from unweave_explorer import links
from unweave_explorer.setups import Setup
from unweave_explorer.sweeping import parse_values


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"preset": "em-mu", "lags": (1, 3, 6), "seed": 4},
        {"preset": "fdica-manifold", "mu": 10, "start": "random", "widths": [800, 50]},
        {"scene": "room", "room": Room.around(4, 3, rt60=0.45), "band_hz": None},
        {"scene": "file", "n_sources": 4, "stages": (Fca(), Sawada(), Fca(lags=(2,), share=4))},
    ],
)
def test_a_link_repeats_its_setup(changes):
    setup = Setup().change(**changes)
    assert links.from_query(dict(parse_qsl(links.to_query(setup)[1:]))) == setup


@pytest.mark.parametrize(
    "query",
    [
        {"preset": "recipe.json"},
        {"mu": "NaN"},
        {"lags": "[99999999]"},
        {"stages": "[]"},
        {"stages": '[{"kind": "fca", "iterations": 1e9}]'},
        {"room": '{"talkers": 1000000000}'},
        {"room": '{"talkers": 2, "microphones": 1000000000}'},
        {"room": '{"talkers": 2, "seconds": 1e9}'},
        {"room": "[" * 100_000},
        {"window_ms": "1e9"},
        {"n_sources": "1000"},
    ],
)
def test_a_link_beyond_the_limits_is_refused(query):
    with pytest.raises(InputError, match="The link is broken"):
        links.from_query(query)


def test_the_alignment_controls_act_on_every_manifold_stage():
    setup = Setup().change(stages=(Fca(), Manifold(), Fca(), Manifold(mu=2)), mu=7)
    assert [stage.mu for stage in setup.recipe().stages[1::2]] == [7, 7]


def test_new_lags_keep_an_edited_schedule():
    edited = Setup().change(stages=(Fca(), Sawada(), Fca(lags=(2,)), Fca(lags=(2, 4), share=8)))
    stages = edited.change(lags=(1, 3, 5)).recipe().stages
    assert stages == (Fca(), Sawada(), Fca(lags=(1,)), Fca(lags=(1, 3, 5), share=8))


def test_choosing_a_preset_drops_the_edits():
    edited = Setup().change(lags=(3,), mu=9, window_ms=256)
    assert edited.change(preset="fdica-manifold").recipe() == preset("fdica-manifold")


def test_a_sweep_takes_presets_and_no_paths():
    assert parse_values(preset("fca"), "lags", "2; 2, 4") == [2, (2, 4)]
    assert parse_values(preset("fca"), "recipe", "fca, em-mu") == ["fca", "em-mu"]
    with pytest.raises(InputError, match="names of presets"):
        parse_values(preset("fca"), "recipe", "fca, recipe.json")
