"""A run shows one state wherever it is stopped, and goes on after Ctrl-C."""

import itertools
import sys

import numpy as np
import pytest

import unweave
from small_runs import RECIPE, small_scene
from unweave.stages import Fca, Manifold, Sawada


def start(recipe=RECIPE, **options):
    scene = small_scene()
    return unweave.run(scene.mixture, scene.rate, 2, recipe, references=scene.references, **options)


def assert_same_state(result, expected):
    np.testing.assert_array_equal(result.images, expected.images)
    np.testing.assert_array_equal(result.early, expected.early)
    np.testing.assert_array_equal([s.sdr for s in result.steps], [s.sdr for s in expected.steps])
    assert result.finished == expected.finished
    for ours, theirs in zip(result.details.alignments, expected.details.alignments, strict=True):
        np.testing.assert_array_equal(ours.matrices, theirs.matrices)


def test_every_step_of_a_reused_stage_has_its_own_audio_scores_and_alignments():
    cache = unweave.StageCache()
    start(cache=cache).result()
    fresh = start()
    for step in (replayed := start(cache=cache)):
        next(fresh)
        snapshot = replayed.snapshot()
        assert step.reused
        assert_same_state(snapshot, fresh.snapshot())
        np.testing.assert_allclose(snapshot.scores.sdr, step.sdr, atol=0.3)
        assert len(replayed.alignments()) == len(snapshot.details.alignments)
    assert snapshot.finished


@pytest.mark.parametrize("cached", [False, True])
def test_a_closed_run_keeps_the_state_of_its_last_step(cached):
    cache = unweave.StageCache()
    if cached:
        start(cache=cache).result()
    run, fresh = start(cache=cache), start()
    for _ in range(3):
        next(run), next(fresh)
    run.close()
    assert_same_state(run.result(), fresh.snapshot())
    assert not run.result().finished


def test_the_cache_tells_levels_apart():
    scene, cache = small_scene(), unweave.StageCache()
    loud, quiet = (
        unweave.separate(gain * scene.mixture, 8000, 2, RECIPE, cache=cache) for gain in (2, 1)
    )
    np.testing.assert_allclose(loud.images, 2 * quiet.images, atol=1e-6)


def test_ctrl_c_at_any_line_loses_nothing():
    stages = (Fca(iterations=2), Sawada(), Manifold(iterations=2), Fca(lags=(1,), iterations=2))
    recipe = RECIPE.replace(stages=stages, band_hz=3000)
    expected = start(recipe).result()
    for moment in itertools.count(7, 97):
        run, lines = start(recipe, cache=unweave.StageCache()), itertools.count()

        def trace(frame, event, _, lines=lines, moment=moment):
            file = frame.f_code.co_filename
            if event == "line" and next(lines) == moment:
                raise KeyboardInterrupt
            ours = "unweave" in file and ("pipeline" in file or "methods" in file)
            return trace if ours and not file.endswith("blas.py") else None

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            run.result()
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(before)
        if moment % 2:
            np.testing.assert_allclose(run.snapshot().scores.sdr, run.steps[-1].sdr, atol=0.3)
        assert_same_state(run.result(), expected)
    assert moment > 1000
