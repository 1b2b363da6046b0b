"""What a sweep's rows come to: intervals, verdicts and a winner."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import unweave
from small_runs import RECIPE, ROOM, command
from unweave import InputError, Recipe
from unweave.scenes import varied_rooms
from unweave.stages import Fca
from unweave.sweeps import Row, Summary, read_rows

QUICK = settings(max_examples=40, deadline=None, derandomize=True, database=None)
POOR = RECIPE.replace(stages=(Fca(iterations=1),))


def rows_of(scores, **fixed):
    """From a line of scores, one per scene, for each value of mu. NaN is a failed run."""
    return [
        Row(
            f"scene {scene}",
            {"mu": mu, **fixed},
            f"c{mu}.{scene}.{fixed}",
            {} if np.isnan(score) else {"sdr": float(score), "seconds": 1.0 + mu},
            "Lost" * bool(np.isnan(score)),
        )
        for mu, line in enumerate(scores)
        for scene, score in enumerate(line)
    ]


def verdicts(summary):
    return [entry.verdict for entry in summary.overall.entries]


@QUICK
@given(st.integers(0, 10**6), st.integers(2, 12))
def test_the_interval_is_that_of_a_paired_t_test_in_any_order_of_rows(seed, scenes):
    rng = np.random.default_rng(seed)
    scores = rng.normal(10, 5, scenes) + rng.normal(0, 1, (2, scenes)) + [[0], [rng.normal()]]
    rows, expected = rows_of(scores), stats.ttest_rel(scores[1], scores[0])
    shuffled = [rows[n] for n in rng.permutation(len(rows))]
    line = Summary(shuffled, baseline={"mu": 0}).frame.set_index("mu").loc[1]
    assert (line["mean"], line.seconds, line.scenes) == pytest.approx((scores[1].mean(), 2, scenes))
    assert (line.low, line.high) == pytest.approx(expected.confidence_interval())
    assert (line.verdict == "inconclusive") == (expected.pvalue >= 0.05)


@pytest.mark.parametrize(("values", "scenes"), [(2, 3), (2, 8), (10, 8)])
def test_equals_get_a_winner_in_about_one_repeat_in_twenty_at_most(values, scenes):
    rng = np.random.default_rng(0)
    draws = rng.normal(10, 4, (600, 1, scenes)) + rng.normal(0, 0.5, (600, values, scenes))
    claims = [Summary(rows_of(scores)).overall.winner is not None for scores in draws]
    assert 0.005 < np.mean(claims) < 0.07


def test_the_best_single_scene_does_not_decide():
    summary = Summary(rows_of([[5, 6, 7, 8], [6, 7.1, 8, 9.1], [0, 0, 0, 20]]))
    assert verdicts(summary) == ["baseline", "better", "inconclusive"]
    assert summary.conclusion.startswith("The winner is μ 1: it beats the baseline, μ 0, by +1.05")


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ([[5, 6, 7], [6, 5, 9]], "Inconclusive.*may be chance"),
        ([[5], [15]], "One scene cannot tell"),
        ([[5, 6], [5, 6]], "All give the same"),
        ([[5, 6, 7], [1, 2.1, 3]], "The baseline, μ 0, wins"),
        ([[np.nan], [np.nan]], "Every run failed"),
    ],
)
def test_the_conclusion_is_in_words(scores, words):
    assert re.search(words, str(Summary(rows_of(scores))))


def test_a_value_gains_nothing_by_failing_on_the_hard_scenes():
    summary = Summary(rows_of([[0, 10, 11, 12], [np.nan, 9, 10.1, 11], [np.nan] * 3 + [30]]))
    assert verdicts(summary) == ["baseline", "worse", "no result"]
    assert summary.frame["mean"][0] == 11 and "left out: scene 0" in summary.conclusion


def test_seeds_are_no_extra_scenes_and_each_room_setting_gets_its_lines():
    seeds = [row for seed in range(9) for row in rows_of([[5], [6 + seed / 99]], seed=seed)]
    assert verdicts(Summary(seeds)) == ["baseline", "inconclusive"]
    dry, wet = [[5, 6, 7], [6, 7.1, 8]], [[5, 6, 7], [4, 5, 6.1]]
    summary = Summary(rows_of(dry, rt60=0.2) + rows_of(wet, rt60=0.6))
    assert summary.frame.verdict[1::2].tolist() == ["inconclusive", "better", "worse"]


def test_a_baseline_or_measure_that_is_not_there_is_refused():
    for options, message in (
        ({"baseline": {"mu": 9}}, "No row has"),
        ({"measure": "pesq"}, "stoi"),
    ):
        with pytest.raises(InputError, match=message):
            Summary(rows_of([[1], [2]]), **options)


def test_whole_recipes_give_a_winner_to_run(tmp_path):
    rooms, path = varied_rooms(ROOM.change(seconds=1.5), 5), tmp_path / "sweep.csv"
    grid = {"recipe": {"poor": POOR, "good": RECIPE}, "beta": [0.001], "seed": [0, 1]}
    summary = unweave.sweep(rooms, grid, out=path, progress=False).summary()
    assert summary.winner == summary.best == RECIPE
    assert "5 simulated scenes" in summary.methods and unweave.__version__ in summary.methods
    assert str(read_rows(path).summary()) == str(summary)


def test_the_recipes_own_value_is_the_baseline():
    rows = unweave.sweep(ROOM, {"mu": [0.1, 1, 4]}, RECIPE, progress=False)
    assert rows.summary().overall.baseline.settings == {"mu": 1}


def test_the_command_prints_the_summary_and_writes_the_winner_and_a_papers_files(tmp_path, capsys):
    for name, recipe in (("poor", POOR), ("good", RECIPE)):
        (tmp_path / name).write_text(recipe.to_json())
    rooms = ["--rooms", 4, "--talkers", 2, "--duration", 1.5, "--set", "rt60", 0.15]
    vary = ["--vary", "recipe", tmp_path / "poor", tmp_path / "good"]
    outputs = ["--out", tmp_path / "a.csv", "--best", tmp_path / "best", "--paper", tmp_path / "p"]
    assert command("sweep", *rooms, *vary, *outputs) == 0
    assert "The winner is" in capsys.readouterr().out
    assert Recipe.from_json((tmp_path / "best").read_text()) == RECIPE
    endings = sorted(path.suffix for path in (tmp_path / "p").iterdir())
    assert endings == [".csv", ".csv", ".svg", ".tex", ".txt"]
    assert command("sweep", *rooms, *vary, *outputs) == 1
    assert command("sweep", *rooms, *vary, *outputs, "--overwrite") == 0
