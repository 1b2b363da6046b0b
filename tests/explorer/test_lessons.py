"""Every lesson's answer holds on its scene, with a margin; and the notebook runs."""

from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import unweave
from unweave import InputError
from unweave_explorer import lessons, server
from unweave_explorer.jobs.separation import STAGES
from unweave_explorer.state.takes import Draft, prepare

DEMOS = Path(__file__).parents[2] / "demos"


def run(number, trial):
    lesson = lessons.bundled()[number - 1]
    setup = lesson.setup(list(lesson.trials)[trial])
    scene = prepare(Draft(setup)).ready.scene
    recipe = setup.method
    return unweave.run(
        scene.mixture,
        scene.rate,
        setup.sources,
        recipe,
        seed=setup.seed,
        references=scene.references,
        cache=STAGES,
    ).result()


def sdr(result):
    return result.scores.sdr.mean()


def last_stage(result, figure):
    final = len(result.recipe.stages) - 1
    return [getattr(step, figure) for step in result.steps if step.stage_index == final]


def test_the_lessons_are_those_that_the_docs_list():
    text = (DEMOS.parent / "docs" / "explorer.md").read_text("utf-8")
    rows = text.partition("| Lesson |")[2].partition("\n\n")[0].splitlines()[2:]
    assert [lesson.title for lesson in lessons.bundled()] == [
        row.split("|")[1].strip() for row in rows
    ]


def test_separated_frequencies_are_useless_until_aligned():
    unaligned, aligned = run(1, 0), run(1, 1)
    assert unaligned.sdr_improvement.mean() < 0
    assert sdr(aligned) > sdr(unaligned) + 12


def test_a_small_step_aligns_nothing_and_a_large_one_snaps_to_the_same_answer():
    small, good, large = (run(2, trial) for trial in range(3))
    j_small, j_good, j_large = (last_stage(result, "j") for result in (small, good, large))
    assert j_small[-1] < 0.05 * j_good[-1] and sdr(small) < sdr(good) - 10
    assert j_large[10] > 0.95 * j_large[-1] and j_good[5] < 0.5 * j_good[-1]
    assert j_large[-1] == pytest.approx(j_good[-1], rel=0.05) and sdr(large) > sdr(good) - 1


def test_fca_separates_more_talkers_than_microphones_at_a_cost_and_fdica_cannot():
    two, three, four = (run(3, trial) for trial in range(3))
    assert sdr(two) > sdr(three) + 3 > sdr(four) + 6
    assert four.sdr_improvement.mean() > 2
    with pytest.raises(InputError, match="a microphone per source"):
        run(3, 3)


def test_the_first_lag_gains_the_most():
    none, one, three = (sdr(run(4, trial)) for trial in range(3))
    assert one - none > three - one + 0.5 > 0.8


def test_mu_climbs_faster_than_em_and_the_schedule_matters_more():
    em, mu, unscheduled = (run(5, trial) for trial in range(3))
    by_em, by_mu = (np.array(last_stage(result, "log_likelihood")) for result in (em, mu))
    assert by_mu[len(by_mu) // 3] > by_em[-1]
    assert sdr(mu) - sdr(unscheduled) > abs(sdr(mu) - sdr(em)) + 1


def test_free_powers_raise_the_likelihood_and_lower_the_sdr():
    shared, free = run(6, 0), run(6, 1)
    assert free.steps[-1].log_likelihood > shared.steps[-1].log_likelihood + 0.1
    assert sdr(free) < sdr(shared) - 1.5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"title = ", "Invalid value"),
        (b"\xff\xfe", "cannot be opened"),
        (b'title = "No question"', "'question' is missing"),
        (b'title = "a"\nquestion = "b"\n[trials.c]\nmu = 0', "mu cannot be 0"),
        (b'title = "a"\nquestion = "b"\n[settings]\npreset = "recipe.json"', "no preset"),
    ],
)
def test_a_broken_lesson_is_explained(content, message):
    with pytest.raises(InputError, match=message):
        lessons.parse(content)


def test_the_notebook_goes_from_arrays_to_the_explorer(tmp_path):
    notebook = nbformat.read(DEMOS / "separate.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("assert result.sdr_improvement.mean() > 5"))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<audio" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert any("application/vnd.holoviews_exec.v0+json" in o.get("data", {}) for o in outputs)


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
    assert lesson.setup("room").sources == 2
    assert lesson.setup("preset").recipe() == unweave.preset("auxiva")
