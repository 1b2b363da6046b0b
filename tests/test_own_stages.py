"""Anyone's stage runs, and is cached, saved and swept, like a built-in one."""

import ast
import io
import json
import os
import re
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import numpy as np
import pytest

import unweave
from own_stages import Delay, Fussy, Hiss, Loudest, Merge, Shuffle
from small_runs import RECIPE, as_package, command, small_scene, write_scene
from unweave import InputError, Recipe, metrics
from unweave.pipeline import kinds
from unweave.stages import AlignmentStage, Fca, Fdica, Manifold, Sawada, SeparationStage
from unweave.sweeps import rows_csv

ROOT = Path(__file__).parents[1]
FIRST, LAST = Fca(iterations=8), Fca(lags=(1,), iterations=3)


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    monkeypatch.setattr(kinds, "_kinds", kinds.kinds())


def start(*stages, sources=2, **options):
    scene, recipe = small_scene(), RECIPE.replace(stages=stages)
    return unweave.run(scene.mixture, 8000, sources, recipe, references=scene.references, **options)


def saved(result):
    file = io.BytesIO()
    unweave.save(file, small_scene(), result)
    return file.getvalue()


def reopened(result):
    again = unweave.load(saved(result)).result
    assert (again.recipe, again.notices) == (result.recipe, result.notices)
    np.testing.assert_array_equal(again.images, result.images)
    return again


def python(*arguments, cwd, **options):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode() + done.stderr.decode()


def test_the_demo_runs_from_any_folder_and_separates(tmp_path):
    output = python(ROOT / "demos" / "own_stage.py", cwd=tmp_path)
    clustered, aligned, fitted, forgetful, _, same = map(float, re.findall(r"(\S+) dB", output))
    assert fitted > aligned + 2 > clustered + 5
    assert forgetful < same == fitted and not list(tmp_path.iterdir())


def test_stages_from_a_script_are_swept_on_dask_processes_and_their_fit_is_reused(tmp_path):
    demo = (ROOT / "demos" / "own_stage.py").read_text("utf-8").partition("def main")[0]
    script = """
        from distributed import Client, LocalCluster
        from unweave.scenes import Room, simulate

        scene = simulate(Room.around(2, 2, seconds=5, rt60=0.15))
        recipe = unweave.Recipe(stages=(Directions(iterations=6), Chain()))
        grid = {"memory": [0, 1]}
        here = unweave.sweep(scene, grid, recipe)
        options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(
            n_workers=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=options
        ) as cluster, Client(cluster) as client:
            there = unweave.sweep(scene, grid, recipe, executor=client.get_executor())
        assert [row.error for row in there] == ["", ""], there
        np.testing.assert_allclose([r.sdr for r in there], [r.sdr for r in here], atol=1e-3)

        early, late = np.split(scene.references, [24000], axis=1)
        first = unweave.separate(early.sum(0), 8000, 2, recipe, references=early)
        later = first.separator.transform(late.sum(0), 8000, references=late)
        assert later.scores.sdr.mean() > first.scores.sdr.mean() - 3 > 3
        assert (later.scores.match == first.scores.match).all()
    """
    python("-c", demo + textwrap.dedent(script), cwd=tmp_path)


def test_a_package_registers_by_entry_point_and_a_broken_one_stops_nothing(tmp_path):
    write_scene(tmp_path / "scene", small_scene())
    (tmp_path / "own.json").write_text(RECIPE.replace(stages=(FIRST, Shuffle())).to_json())
    arguments = ["-m", "unweave", "separate", "scene/mixture.wav", "--sources", "2", "--out", "out"]
    options = ["--recipe", "own.json", "--set", "taken", "1", "--save", "run.unweave"]
    environment = os.environ | as_package(tmp_path, "no_such_module", "own_stages")
    assert "no_such_module" in python(*arguments, *options, cwd=tmp_path, env=environment)
    assert unweave.load(tmp_path / "run.unweave").result.recipe.stages[1] == Shuffle(taken=1)


@pytest.mark.parametrize("kind", ["this", "this:s", "own_stages.Shuffle", ["fca"]])
def test_a_file_never_imports_anything(kind):
    with pytest.raises(InputError, match="there is no kind"):
        Recipe.from_json(json.dumps({"stages": [{"kind": kind}]}))
    assert "this" not in sys.modules


def test_a_saved_run_opens_without_its_stage_and_is_whole_again_with_it():
    result = start(FIRST, Fussy(rate=2), LAST).result()
    content = saved(result)
    del kinds._kinds["fussy"]
    orphan = unweave.load(content).result
    np.testing.assert_array_equal(orphan.early, result.early)
    assert "'fussy' is not installed" in orphan.notices[0] and orphan.details.alignments
    assert orphan.separator.transform(small_scene().mixture, 8000).finished
    with pytest.raises(InputError, match="'fussy' is not installed"):
        start(*orphan.recipe.stages)
    content = saved(orphan)
    kinds.register(Fussy)
    again = unweave.load(content).result
    assert (again.recipe, again.notices) == (result.recipe, ())


def test_a_class_that_is_defined_again_is_another_stage(tmp_path):
    def define(body):
        names = {"Sawada": Sawada, "__name__": "notebook"}
        exec(f"class Mine(Sawada):\n kind = 'mine'\n {body}", names)
        return names["Mine"]()

    def sweep(stage):
        recipe = RECIPE.replace(stages=(FIRST, stage))
        return unweave.sweep(small_scene(), {"seed": [0]}, recipe, out=tmp_path / "a.csv")

    cache, first = unweave.StageCache(), define("old: int = 1")
    result = start(FIRST, first, cache=cache).result()
    assert type(reopened(result).recipe.stages[1]) is type(first)
    assert all(step.reused for step in start(FIRST, first, cache=cache))
    assert sweep(first) == sweep(define("old: int = 1"))
    second = define("old: int = 1\n def align(self, bins): yield from ()")
    assert {s.stage_index for s in start(FIRST, second, cache=cache) if s.reused} == {0}
    with pytest.raises(InputError, match="other than this sweep"):
        sweep(second)
    define("new: int = 1")
    assert "has other settings here" in unweave.load(saved(result)).result.notices[0]


def test_a_stage_needs_a_kind_of_its_own_and_defaults():
    class Nameless(Sawada):
        pass

    with pytest.raises(InputError, match="Nameless has no kind of its own"):
        Nameless()
    with pytest.raises(TypeError, match="belongs to unweave"):
        type("Sawada", (Sawada,), {"kind": "sawada", "__module__": __name__})
    with pytest.raises(TypeError, match="a default"):

        class Needy(Sawada):
            kind = "needy"
            size: int

    with pytest.raises(TypeError, match=r"lacks align\(\)"):

        class Idle(AlignmentStage):
            kind = "idle"


@pytest.mark.parametrize("taken", [0, 2, 3, 200])
def test_a_stage_may_take_more_or_fewer_steps_than_it_says(taken):
    run = start(FIRST, Shuffle(taken=taken))
    for _ in range(FIRST.steps + min(taken, 4)):
        next(run)
        assert not run.snapshot().finished
    result = run.result()
    assert result.finished and len(result.steps) == run.total == FIRST.steps + 1 + taken
    (alignment,) = reopened(result).details.alignments
    assert alignment.iterations[-1] == taken and len(alignment.iterations) < 70


def test_a_stage_may_change_the_number_of_sources():
    result = start(FIRST, Sawada(), Merge(), Manifold(iterations=2), LAST, sources=3).result()
    assert [len(step.sdr) for step in (result.steps[0], result.steps[-1])] == [3, 2]
    assert [each.order.shape[1] for each in reopened(result).details.alignments] == [3, 2]
    assert len(result.images) == len(result.separator.transform(result.noise, 8000).images) == 2
    assert (
        len({line.count(",") for line in unweave.saved.curves_csv(result.steps[:12]).split()}) == 1
    )


def test_noise_is_no_talker_and_stays_out_of_alignment():
    mixture = small_scene().mixture
    result = start(FIRST, Hiss(), Shuffle()).result()
    assert len(result.images) == result.details.alignments[0].order.shape[1] == 2
    assert np.std(result.noise - 0.1 * mixture) < 0.02 * np.std(mixture)
    later = reopened(start(FIRST, Hiss(), Sawada(), LAST).result())
    assert len(later.separator.transform(mixture, 8000).images) == len(later.images) == 2


def test_steps_before_and_after_the_fit():
    mixture, cache = small_scene().mixture, unweave.StageCache()
    run = start(Delay(), Fdica(iterations=5), Sawada(), cache=cache)
    np.testing.assert_allclose(run.snapshot().images[0], mixture / 2, atol=1e-3)
    both = run.result()
    assert both.notices == ("Shifted.",) and np.std(both.noise) < 0.01 * np.std(mixture)
    assert not np.allclose(both.images, start(*both.recipe.stages[1:]).result().images, atol=1e-3)
    one = reopened(start(*both.recipe.stages, Loudest(), cache=cache).result())
    assert [step.reused for step in one.steps] == [True] * len(both.steps) + [False]
    np.testing.assert_array_equal(one.images, Loudest().finish(both.images, 8000))
    np.testing.assert_allclose(one.separator.transform(mixture, 8000).images, one.images, atol=1e-4)


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ((FIRST, Delay()), "Put it before"),
        ((Delay(),), "No stage separates"),
        ((Delay(), Sawada()), "nothing to align"),
        ((Loudest(),), "nothing to work on"),
        ((FIRST, Loudest(), LAST), "Move it earlier"),
    ],
)
def test_stages_have_their_places(stages, message):
    with pytest.raises(InputError, match=message):
        Recipe(stages=stages)


@pytest.mark.parametrize(
    ("give", "message"),
    [
        (lambda x: [], "gave no sources"),
        (lambda x: [x], r"masks of shape .* Give \(129, sources, \d+\)"),
        (lambda x: [x[:, None] * np.nan], "not finite"),
        (lambda x: [x[:, None].repeat(13, axis=1)], "1 to 12 sources"),
    ],
)
def test_a_broken_separator_is_named(give, message):
    class Broken(SeparationStage):
        kind = "broken"

        def separate(self, heard):
            assert heard.spectra.any(axis=(0, 2)).all()  # no padding
            yield from give(heard.spectra)

    run = start(Broken())
    for _ in range(2):  # and never a partial result
        with pytest.raises(InputError, match=f"The stage Broken .*{message}"):
            run.result()


def test_an_order_that_is_no_permutation_is_named():
    class Greedy(AlignmentStage):
        kind = "greedy"

        def align(self, bins):
            yield np.zeros(bins.sequences.shape[:2], int)

    with pytest.raises(InputError, match=r"Greedy gave bin 0 the order \[0, 0\]"):
        start(FIRST, Greedy()).result()


def test_a_measure_is_added_in_one_place(monkeypatch, tmp_path, capsys):
    def correlation(pairs):
        return [
            np.corrcoef(*two)[0, 1] for two in zip(pairs.estimates, pairs.references, strict=True)
        ]

    before = saved(start(FIRST).result())
    monkeypatch.setitem(metrics.MEASURES, "rho", metrics.Measure("Rho", "", correlation))
    assert unweave.load(before).result.scores.figures.keys() == metrics.MEASURES.keys() - {"rho"}
    result = reopened(start(*RECIPE.stages).result())
    assert result.scores.rho.min() > 0.8 and b'"rho"' in zipfile.ZipFile(
        io.BytesIO(saved(result))
    ).read("run.json")
    (row,) = unweave.sweep(small_scene(), {"seed": [0]}, RECIPE)
    assert row.rho == pytest.approx(result.scores.rho.mean()) and ",stoi,rho," in rows_csv([row])
    files = sorted(write_scene(tmp_path / "scene", small_scene()).iterdir())
    command(
        "separate",
        files[0],
        "--sources",
        2,
        "--out",
        tmp_path,
        "--recipe",
        "fca",
        "--reference",
        *files[1:],
    )
    assert "STOI   Rho  Reference" in capsys.readouterr().out


def test_the_pipeline_knows_no_method():
    for file in (ROOT / "core" / "unweave" / "pipeline").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not {"methods", "stages"} & {*(node.module or "").split(".")}, file
