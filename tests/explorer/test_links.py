"""Setups, and the links that hold them."""

from urllib.parse import quote, urlencode

import pytest

from unweave import InputError, preset
from unweave.scenes import Room, demo_scene
from unweave.stages import Fca, Manifold, Sawada
from unweave_explorer.jobs.sweep import parse_recipes, parse_values
from unweave_explorer.sharing import links
from unweave_explorer.state.setups import Setup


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
    assert links.from_query(links.to_query(setup)) == (setup, "")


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
    setup, remark = links.from_query(urlencode(query))
    assert setup == links.from_query("")[0] and remark.startswith("The link is broken")


@pytest.mark.parametrize(
    "mangle",
    [
        lambda query: query.replace("&", "&amp;"),
        lambda query: query.replace("&", "&amp;amp;"),
        lambda query: query.replace("%", "%25"),
        lambda query: quote(query, safe=""),
        lambda query: quote(quote(query, safe=""), safe=""),
        lambda query: query + "&utm_source=mail&fbclid=1",
    ],
)
def test_a_link_that_was_mangled_on_its_way_means_the_same(mangle):
    setup = Setup().change(preset="em-mu", lags=(1, 3), room=Room.around(2), seed=2)
    assert links.from_query(mangle(links.to_query(setup)[1:])) == (setup, "")


def test_what_a_link_cannot_set_is_named():
    setup, remark = links.from_query("prest=em-mu&seed=2")
    assert setup.seed == 2 and "'prest' is no setting" in remark and "'preset'" in remark
    assert "mu changes nothing" in links.from_query("preset=fca&mu=2")[1]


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
    own = Setup().change(mu=2).method
    assert parse_recipes("fca, sidebar", own, []) == {"fca": "fca", "sidebar": own}
    with pytest.raises(InputError, match="names of presets"):
        parse_recipes("fca, recipe.json", own, [])


def test_a_link_keeps_the_demo_that_it_was_made_on_and_a_bare_address_has_the_new_one():
    assert links.from_query("preset=fca")[0].simulated == demo_scene().room
    opening = links.from_query("")[0]
    assert opening.simulated.rate == 16_000
    for setup in (opening.change(mu=2), Setup()):
        assert links.from_query(links.to_query(setup))[0] == setup
