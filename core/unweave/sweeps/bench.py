"""Running cells. What they have in common, from a scene to its stages, is made once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..io.recording import Recording, check_recording
from ..io.references import check_references
from ..pipeline import blas
from ..pipeline.cache import Kept, StageCache
from ..pipeline.judge import Judge
from ..pipeline.result import Step
from ..separation import compile_kernels, start
from .cells import Cell
from .rows import Row

CACHE_BYTES = 800_000_000
_FAMILY = 16  # the most cells that go to one worker together, so that others get work too


@dataclass(frozen=True)
class _Stand(Kept):
    mixture: np.ndarray
    recording: Recording
    judge: Judge | None
    weight: tuple[np.ndarray, ...]  # about what the judge holds


def follow_cell(cell: Cell, cache: StageCache | None = None) -> Iterator[Step | Row]:
    """A cell's steps, and last its row: for a scheduler that may stop between any two.

    Only its result is scored, and its time leaves that out.
    """
    try:
        stand = _stand(cell, cache or StageCache())
        compile_kernels()
        choices = (cell.n_sources, cell.method, cell.seed)
        run = start(stand.mixture, stand.recording, *choices, None, False, cache)
        for step in run:
            yield step
            if run.cost > (cell.max_seconds or np.inf):
                break
        else:
            result = replace(run.result(), seconds=run.cost)
        if run.cost > (cell.max_seconds or np.inf):
            run.close()
            late = Row.failed(cell, InputError(f"It takes over {cell.max_seconds:g} s."))
            yield replace(late, figures={"seconds": run.cost})
            return
        if stand.judge:
            with blas.single_threaded():
                scores, unprocessed = stand.judge.scores(result.tracks, cell.measures)
            result = replace(result, scores=scores, mixture_sdr=unprocessed)
        yield Row.of(cell, result)
    except Exception as error:
        yield Row.failed(cell, error)


def run_cell(cell: Cell, cache: StageCache | None = None) -> Row:
    """Separate and score. A failure becomes the row's `error`.

    A `cache` reuses what cells have in common. Their `seconds` still count it.
    """
    return next(each for each in follow_cell(cell, cache) if isinstance(each, Row))


def run_family(cells: Sequence[Cell]) -> list[Row]:
    cache = StageCache(CACHE_BYTES)
    return [run_cell(cell, cache) for cell in cells]


def families(cells: Sequence[Cell]) -> list[list[Cell]]:
    """Scene by scene, the cells that start their fit alike, and so can share stages."""
    scenes: dict[object, dict[object, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        scene: object = cell.key
        beginning: object = None
        with suppress(InputError):  # it will fail on its own
            recipe, scene = cell.recipe, _scene_key(cell)
            count = 1 + [stage.role for stage in recipe.stages].count("before")
            beginning = cell.seed, recipe.replace(stages=recipe.stages[:count]).model_dump_json()
        scenes[scene][beginning].append(cell)
    every = (family for scene in scenes.values() for family in scene.values())
    return [each[n : n + _FAMILY] for each in every for n in range(0, len(each), _FAMILY)]


def _scene_key(cell: Cell) -> object:
    return "scene", cell.subject.digest, cell.room


def _stand(cell: Cell, cache: StageCache) -> _Stand:
    stand: _Stand | None = cache.get(_scene_key(cell))
    if stand:
        return stand
    scene, judge = cell.scene(), None
    weight: tuple[np.ndarray, ...] = ()
    with blas.single_threaded():
        recording = check_recording(scene.mixture, scene.rate)
    if scene.references is not None:
        judge = Judge(check_references(scene.references, recording), recording)
        weight = (np.broadcast_to(0.0, (len(scene.references), 2 * len(scene.mixture) + 512**2)),)
    cache.put(_scene_key(cell), stand := _Stand(scene.mixture, recording, judge, weight))
    return stand
