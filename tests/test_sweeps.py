import csv
import io
import itertools
import multiprocessing
import re
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import unweave
from small_runs import RECIPE, ROOM, command, contents, local_cluster, small_scene, write_scene
from unweave import InputError
from unweave.scenes import Scene, simulate
from unweave.settings import parse_value
from unweave.stages import Fca
from unweave.sweeps import driver, plan_cells, read_rows, rows_csv, run_cell

GRID = {"stage1.iterations": [2, 6], "lags": [(1,), (1, 2)]}


def sweep(scenes=None, grid=GRID, recipe=RECIPE, **options):
    return unweave.sweep(scenes or small_scene(), grid, recipe, progress=False, **options)


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def prepared(grid, recipe=RECIPE, scene=None, **options):
    return plan_cells(scene or small_scene(), grid, recipe, **options)[0].prepare()


def assert_same_scores(rows, expected):
    assert [(row.key, row.error) for row in rows] == [(row.key, "") for row in expected]
    np.testing.assert_allclose([r.sdr for r in rows], [r.sdr for r in expected], atol=1e-3)


@pytest.fixture(scope="module")
def rows():
    return sweep()


def test_a_row_is_the_run_with_those_settings(rows):
    scene, (first, *middle, last) = small_scene(), RECIPE.stages
    stages = (first.replace(iterations=6), *middle, last.replace(lags=(1,)))
    recipe = RECIPE.replace(stages=stages)
    result = unweave.separate(scene.mixture, scene.rate, 2, recipe, references=scene.references)
    row, scores = rows[2], result.scores
    assert row.settings == {"stage1.iterations": 6, "lags": (1,)}
    expected = np.mean([scores.sdr, result.sdr_improvement, scores.sir, scores.sar], axis=1)
    np.testing.assert_allclose([row.sdr, row.sdri, row.sir, row.sar], expected, atol=1e-3)
    assert row.log_likelihood == pytest.approx(result.steps[-1].log_likelihood)
    assert row.j == pytest.approx([step.j for step in result.steps if step.j is not None][-1])
    assert len({row.sdr for row in rows}) == 4


def test_stages_that_cells_share_are_computed_once(monkeypatch):
    fits, run = [], Fca.run
    monkeypatch.setattr(Fca, "run", lambda stage, *given: fits.append(stage) or run(stage, *given))
    grid = {"stage4.share": [2, 4], "stage1.iterations": [2, 6], "stage4.update": ["em", "mu"]}
    assert len(sweep(grid=grid)) == 8
    assert sorted(stage.iterations for stage in fits if not stage.lags) == [2, 6]


def test_settings_reach_the_right_place():
    stages = prepared({"iterations": np.array([4]), "stage3.iterations": [9]})[1].stages
    assert [getattr(stage, "iterations", None) for stage in stages] == [4, None, 9, 4]
    recipe = prepared({"window_ms": [8], "hop_ms": [4]})[1]
    assert (recipe.window_ms, recipe.hop_ms) == (8, 4)
    assert prepared({"recipe": ["em-mu"], "lags": [3]})[1] == unweave.preset("em-mu", lags=(3,))
    scene, _, seed = prepared({"seed": [5], "room.seed": [6]})
    assert (seed, scene.room.seed) == (5, 6)
    assert prepared({"rt60": [0.2]}, scene=ROOM)[0].measured_rt60 == pytest.approx(0.2, rel=0.05)


def test_a_table_of_the_first_format_is_resumed_and_not_computed_again(tmp_path, monkeypatch):
    path = Path(shutil.copy(Path(__file__).parent / "fixtures" / "format_1_sweep.csv", tmp_path))
    before = table(path)
    monkeypatch.delattr(driver, "run_cell")
    grid = {"mu": [1, 2.5], "stage1.iterations": [2, 6]}
    rows = sweep(ROOM, grid, RECIPE.replace(beta=1e-5), out=path)
    assert table(path) == [row | dict.fromkeys(("si_sdr", "stoi", "version"), "") for row in before]
    assert rows[3].sdr == float(before[3]["sdr"]) and "rows are older" in str(rows.summary("stoi"))


def test_notes_in_a_table_change_no_summary_and_are_never_overwritten(tmp_path, rows):
    head, *lines = rows_csv(rows).splitlines()
    total = ",".join(["Mean", "", "", "12.5", *[""] * (head.count(",") - 2)])
    noted = [f"{head},Remarks", *(f"{line},note {n}" for n, line in enumerate(lines)), " ", total]
    (path := tmp_path / "sweep.csv").write_text("\n".join(noted))
    assert read_rows(path) == rows
    with pytest.raises(InputError, match="other than this sweep"):
        sweep(out=path)
    spreadsheet = io.StringIO()
    cells = ([re.sub(r"(?<=\d)\.", ",", c) for c in line] for line in csv.reader([head, *lines]))
    csv.writer(spreadsheet, delimiter=";").writerows([head.split(","), *list(cells)[1:]])
    path.write_text(spreadsheet.getvalue(), "utf-8-sig", newline="")
    assert [(r.settings, r.sdr) for r in read_rows(path)] == [(r.settings, r.sdr) for r in rows]


def test_settings_for_all_cells_outlast_a_swept_preset():
    settings = {"mu": 2, "rt60": 0.15}
    scene, recipe, _ = prepared({"recipe": ["fdica-manifold"]}, scene=ROOM, settings=settings)
    assert (scene.room.rt60, recipe.stages[1].mu) == (0.15, 2)


def test_scenes_rooms_and_folders_agree(tmp_path):
    folder = write_scene(tmp_path / "=Room", small_scene())
    rows = sweep([small_scene(), ROOM, ROOM, folder], {"seed": [1]})
    assert [row.scene for row in rows] == ["Two talkers", "Room", "Room (2)", "=Room"]
    assert np.ptp([row.sdr for row in rows]) < 1e-3
    assert "\n'=Room,1," in rows_csv(rows)


def test_a_recording_is_counted_and_has_no_scores():
    scene = Scene(small_scene().mixture, 8000)
    with pytest.raises(InputError, match="not a simulated room"):
        sweep(scene, {"rt60": [0.2]}, n_sources=2)
    (row,) = sweep(scene, {"seed": [0]})
    assert row.sdr is None and np.isfinite(row.log_likelihood)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (["mu"], "with their values"),
        ({"mu": []}, "no values"),
        ({"update": "mu"}, "no values"),
        ({"mu": [1, 1]}, "twice"),
        ({"mu": [1, -1]}, "mu cannot be -1"),
        ({"colour": [1]}, "no setting 'colour'.* mu,"),
        ({"stage1.mu": [1]}, "no setting"),
        ({"recipe": ["fca", "best"]}, "no preset"),
        ({"recipe": ["fca"], "lags": [2]}, "no lags"),
        ({"rt60": [0.2, 50]}, "RT60"),
        ({"rt60": ["long"]}, "rt60 cannot be"),
        ({"spacing": [True]}, "spacing is not a switch"),
        ({"seed": itertools.count()}, "more than 10000"),
        ({"seed": range(200), "iterations": range(1, 200)}, "more than 10000"),
    ],
)
def test_bad_grids_are_refused_before_any_output(tmp_path, grid, message):
    with pytest.raises(InputError, match=message):
        sweep(grid=grid, out=tmp_path / "new" / "sweep.csv")
    assert not contents(tmp_path)


def test_an_impossible_combination_fails_alone(tmp_path):
    rows = sweep(grid={"window_ms": [16, 32], "hop_ms": [16, 8]}, out=tmp_path / "sweep.csv")
    assert [row.sdr is None for row in rows] == [True, False, False, False]
    assert "does not suit" in table(tmp_path / "sweep.csv")[0]["error"]


def test_resumes_after_an_interruption_and_retries_failures(tmp_path, monkeypatch, rows):
    path, ran = tmp_path / "sweep.csv", []

    def unreliable(cell, cache):
        ran.append(cell.key)
        if len(ran) == 3:
            raise KeyboardInterrupt
        return replace(run_cell(cell), error="Lost" if len(ran) == 1 else "")

    monkeypatch.setattr(driver, "run_cell", unreliable)
    with pytest.raises(KeyboardInterrupt):
        sweep(out=path)
    before = table(path)
    assert [line["error"] for line in before] == ["Lost", ""]
    assert_same_scores(sweep(out=path), rows)
    assert ran[3:] == [rows[n].key for n in (0, 2, 3)]
    assert table(path)[1] == before[1]
    assert len(sweep(grid=GRID | {"stage1.iterations": [1, 2, 6]}, out=path)) == 6
    assert len(ran) == 8


def test_never_touches_another_file(tmp_path):
    path, grid = tmp_path / "sweep.csv", {"mu": [1, 2]}
    sweep(grid=grid, out=path)
    (tmp_path / "notes.csv").write_text("name,age\n")
    (tmp_path / "sound.wav").write_bytes(bytes(range(256)))
    before = contents(tmp_path)
    namesake = simulate(ROOM.model_copy(update={"seed": 1}), name=small_scene().name)
    for changes in (
        {"scenes": namesake},
        {"seed": 1},
        {"recipe": RECIPE.replace(beta=0.1)},
        {"grid": {"mu": [1]}},
        {"out": tmp_path / "notes.csv"},
        {"out": tmp_path / "sound.wav"},
    ):
        with pytest.raises(InputError, match="other than this sweep"):
            sweep(**{"grid": grid, "out": path} | changes)
    assert contents(tmp_path) == before


def test_runs_on_threads_and_processes(monkeypatch, rows):
    monkeypatch.setattr(driver, "_IN_FLIGHT", 3)
    spawn = multiprocessing.get_context("spawn")
    for executor in (ThreadPoolExecutor(2), ProcessPoolExecutor(1, spawn)):
        with executor:
            assert_same_scores(sweep(executor=executor), rows)


def test_runs_on_dask_from_python_and_the_command_line(tmp_path, rows):
    (tmp_path / "recipe.json").write_text(RECIPE.to_json())
    folder, path = write_scene(tmp_path / "scene", small_scene()), tmp_path / "sweep.csv"
    with local_cluster() as cluster:
        with cluster.get_client() as client:
            assert_same_scores(sweep(executor=client.get_executor()), rows)
        options = ["--recipe", tmp_path / "recipe.json", "--scheduler", cluster.scheduler_address]
        vary = ["--vary", "stage1.iterations", 2, 6, "--vary", "lags", 1, "1,2"]
        assert command("sweep", folder, *vary, *options, "--out", path) == 0
    scores = [float(line["sdr"]) for line in table(path)]
    np.testing.assert_allclose(scores, [row.sdr for row in rows], atol=1e-3)


def test_the_command_simulates_rooms_and_reports_failures(tmp_path, capsys):
    (tmp_path / "recipe.json").write_text(RECIPE.to_json())
    options = ["--recipe", tmp_path / "recipe.json", "--out", tmp_path / "sweep.csv"]
    vary = ["--vary", "room.seconds", 0.5, "--vary", "lags", 2, 900]
    assert command("sweep", "--rooms", 2, "--talkers", 2, *vary, *options) == 1
    assert "2 of them failed" in capsys.readouterr().err
    good, bad, other, _ = table(tmp_path / "sweep.csv")
    assert "too short" in bad["error"] and float(good["sdr"]) != float(other["sdr"])


def test_a_malformed_scheduler_address_is_refused(tmp_path, capsys):
    options = ["--scheduler", "tpc://127.0.0.1", "--out", tmp_path / "sweep.csv"]
    assert command("sweep", "--vary", "seed", 1, *options) == 1
    assert "Check its address" in capsys.readouterr().err and not contents(tmp_path)


def test_values_as_people_type_them():
    typed = ["2", ".5", "1e-3", "tied-mu", "True", "none", "2,4", "{0, 2}", "[]"]
    assert list(map(parse_value, typed)) == [
        2,
        0.5,
        1e-3,
        "tied-mu",
        True,
        None,
        (2, 4),
        (0, 2),
        (),
    ]
