"""Recipe JSON as people write it."""

import pytest

from unweave import InputError, Recipe
from unweave.stages import Fca

GOOD = '{"format": 1, "stages": [{"kind": "fca", "iterations": 7, "lags": [2]}], "beta": 0.01}'


@pytest.mark.parametrize(
    "text",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.replace(": 1,", ': "1",').replace("7", '"7"').replace("0.01", '"1e-2"'),
        GOOD.replace("7", "7.0").replace('"format": 1,', ""),
    ],
)
def test_other_spellings_mean_the_same(text):
    assert Recipe.from_json(text) == Recipe(stages=(Fca(iterations=7, lags=(2,)),), beta=0.01)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7", "true", "Stage 1: iterations is not a switch"),
        ("[2]", "[true]", "lags is not a switch"),
        ("0.01", "true", "beta is not a switch"),
        ("7", "7.5", "iterations cannot be 7.5"),
        ("0.01", '"0,01"', "beta cannot be '0,01'"),
        ("0.01", "NaN", "beta cannot be nan"),
        ("[2]", '"24"', "Give a list"),
        ('"fca"', '"FCA"', "no kind 'FCA'.*fca, "),
        ('"kind": "fca",', "", "Stage 1: it has no kind"),
        ('"beta"', '"self"', "no setting 'self'"),
        ('"lags"', '"self"', "Stage 1: There is no setting 'self'"),
        ('"beta"', r'"\ud800"', "no setting"),
        ('"lags"', '"iterations"', "twice"),
        ('"format": 1', '"format": 2', "Upgrade"),
        ("0.01}", "0.01,}", "not valid JSON.*line 1"),
        pytest.param("[2]", "[" * 100_000, "not valid JSON", id="nested"),
    ],
)
def test_mistakes_are_named(old, new, message):
    with pytest.raises(InputError, match=message):
        Recipe.from_json(GOOD.replace(old, new))
