"""The way in: check the input, choose the recipe, and start the run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache as cache_calls
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .io.recording import Recording, check_recording
from .io.references import check_references
from .io.streams import Sound, Tracks
from .methods.helpers import HELPERS
from .methods.synchronise import check_one_clock
from .pipeline import blas
from .pipeline.cache import StageCache
from .pipeline.checks import check_plan, check_seed, check_sources
from .pipeline.judge import Judge
from .pipeline.legs import Separation
from .pipeline.plan import Plan
from .pipeline.result import Result
from .pipeline.run import Run
from .settings import Choice, Method
from .simd.threads import compile_all


def compile_kernels(on_compile: Callable[[], object] | None = None) -> None:
    """Get the kernels ready now, and not during the first run.

    They are compiled once per installation; `on_compile` is called when that begins.
    """
    compile_all(on_compile)


def run(
    mixture: ArrayLike,
    rate: int,
    n_sources: int | None = None,
    recipe: Choice = "default",
    *,
    lags: Sequence[int] | None = None,
    seed: int = 0,
    references: np.ndarray | Sequence[ArrayLike] | None = None,
    reference_rate: int | Sequence[int] | None = None,
    cache: StageCache | None = None,
    sdr_curves: bool = True,
) -> Run:
    """Check the input and return the `Run`, which yields a `Step` per iteration.

    `mixture` is (samples, channels). Without `n_sources`, the talkers are counted. `recipe` is a
    preset's name, a JSON file, a `Recipe` or a `Method`, and `lags` replaces its own. `references`,
    one per source, are scored against but never steer the run; `reference_rate` is their rate if
    it is not the mixture's. Without `sdr_curves`, only each stage's last step is scored. Raises
    `InputError`.

    >>> steps = run(scene.mixture, scene.rate, n_sources=3, references=scene.references)
    >>> for step in steps:
    ...     print(step.stage, step.log_likelihood, step.j, step.sdr)
    >>> steps.result().images
    """
    method = Method.of(recipe, **({} if lags is None else {"lags": lags}))
    with blas.single_threaded():
        recording = check_recording(mixture, rate)
    heard = None if references is None else check_references(references, recording, reference_rate)
    return start(np.asarray(mixture), recording, n_sources, method, seed, heard, sdr_curves, cache)


def start(
    mixture: Sound,
    checked: Recording,
    sources: int | None,
    method: Method,
    seed: int,
    references: Tracks | None,
    sdr_curves: bool,
    cache: StageCache | None = None,
) -> Run:
    """`run` for audio that has passed its checks. It may be on disk."""
    sources, seed = check_sources(sources), check_seed(seed)
    recording = replace(checked, talkers=sources)

    @cache_calls
    def plan_for(talkers: int | None) -> Plan:
        plan = Plan(recording, method.recipe(talkers or 1, len(recording.used)), talkers or 1)
        check_plan(plan, recording)
        return plan

    if plan_for(sources).recipe.stages[0].role != "before":
        check_one_clock(recording)
    judge = None if references is None else Judge(references, recording, sdr_curves)
    return Run(
        Separation(plan_for, mixture, recording.rate, recording, seed, judge, HELPERS), cache
    )


def separate(
    mixture: ArrayLike,
    rate: int,
    n_sources: int | None = None,
    recipe: Choice = "default",
    **options: Any,
) -> Result:
    """Separate the talkers in a mixture (samples, channels). Arguments as for `run`.

    >>> mixture, rate = soundfile.read("meeting.wav")
    >>> separate(mixture, rate).images.shape  # (sources, samples, channels)
    (3, 48000, 2)
    """
    return run(mixture, rate, n_sources, recipe, **options).result()
