"""Running a study to its end, here or on an executor."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import closing, suppress
from typing import Any, Literal

from tqdm import tqdm

from ..io.files import FilePath
from ..pipeline.cache import StageCache
from ..separation import compile_kernels
from ..settings import Choice
from ..sweeps.bench import CACHE_BYTES
from ..sweeps.cells import plan_cells
from ..sweeps.driver import as_they_finish, warn_of
from ..sweeps.subjects import Scenes
from .outcome import Tuning
from .records import Goal
from .study import Study

_PARALLEL = 4  # trials at a time on an executor


def tune(
    scenes: Scenes,
    recipe: Choice = "default",
    *,
    trials: int | None = None,
    minutes: float | None = None,
    max_run_seconds: float | None = None,
    measure: str = "sdr",
    search: Sequence[str] | None = None,
    held_out: int | None = None,
    sampler: Literal["tpe", "random"] = "tpe",
    study: FilePath | None = None,
    executor: Executor | None = None,
    parallel: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Tuning:
    """Search a recipe's settings on some of the scenes, and measure the gain on the others.

    It ends after `trials` or `minutes`, and with neither after 60 trials. A recipe that takes over
    `max_run_seconds` on a scene is dropped. `search` names the only settings to change, and
    `held_out` says how many scenes to hold back in place of a third. The JSON file `study` keeps
    the progress, and a second call goes on from it. An `executor` runs `parallel` trials at a
    time. Scenes and the other options are as for `sweep`.

    >>> tuning = tune("scenes", "fdica-manifold", trials=60, study="study.json")
    >>> tuning.gain, tuning.interval
    >>> separate(mixture, rate, 3, tuning.recipe)
    """
    goal = Goal(
        trials=trials,
        minutes=minutes,
        max_run_seconds=max_run_seconds,
        measure=measure,
        search=None if search is None else (search,) if isinstance(search, str) else tuple(search),
        held_out=held_out,
        sampler=sampler,
        parallel=parallel or (_PARALLEL if executor else 1),
    )
    tuning = run_study(
        Study(plan_cells(scenes, {}, recipe, **options), goal, study), executor, progress
    )
    warn_of(tuning.skipped)
    return tuning


def run_study(
    study: Study,
    executor: Executor | None = None,
    progress: bool = True,
    on_compile: Callable[[], object] | None = None,
) -> Tuning:
    """`on_compile` is as for `compile_kernels`."""
    if executor is None:
        compile_kernels(on_compile)
    cache = StageCache(CACHE_BYTES)
    bar = tqdm(total=study.budget, initial=len(study.trials), unit="trial", disable=not progress)
    with bar, closing(study.work()) as work, suppress(StopIteration):
        cells = next(work)
        while True:
            with closing(as_they_finish(cells, executor, cache)) as batches:
                rows = [row for batch in batches for row in batch]
            try:
                cells = work.send(rows)
            finally:
                best = study.best
                bar.set_postfix_str(f"best so far {best.gain if best else 0:+.2f}", False)
                bar.update(len(study.trials) - bar.n)
    return Tuning(study)
