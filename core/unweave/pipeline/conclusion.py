"""From the state of a run to its result. What few people ask for is left for later."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..io.streams import Tracks
from .legs import Separation
from .model import Fit, Model
from .problem import Problem
from .result import Details, Result, Step, rest_of
from .separator import Separator
from .state import State
from .synthesis import Synthesis


def conclude(separation: Separation, state: State, steps: tuple[Step, ...]) -> Result:
    judge, helpers, seed = separation.judge, separation.helpers, separation.seed
    analysis, model, given_fit = separation.analysis(state), state.model, separation.fit
    plan, widen = analysis.plan, helpers.widen
    images = Synthesis(analysis, widen).of_excerpt(model) if state.audio is None else state.audio
    scores, mixture_sdr = judge.scores(images) if judge else (None, None)
    inputs = (plan.rate, state.recording.used, state.recording.restore, state.recording.memories)

    def fit() -> Fit | None:
        return given_fit or (model.fit if model else None)

    def separator() -> Separator | None:
        return Separator(found, plan.recipe, seed, *inputs, helpers) if (found := fit()) else None

    early = Synthesis(replace(analysis), widen, early=True)  # a copy, which holds no spectra
    make_early = partial(early.of_excerpt, model)
    if state.audio is not None:
        make_early = partial(_whole, early, separation.models(state), len(images))
    return Result(
        tracks=images,
        rest=rest_of(separation.mixture, images),
        rate=separation.rate,
        recipe=plan.recipe,
        seed=seed,
        steps=steps,
        scores=scores,
        mixture_sdr=mixture_sdr,
        notices=state.recording.notices,
        seconds=steps[-1].seconds,
        has_parts=bool(given_fit or model) and plan.recipe.has_parts(steps[-1].stage_index),
        make_early=make_early,
        make_details=lambda: Details.of(state.alignments, fit(), plan.bin_hz),
        make_separator=separator,
    )


def _whole(synthesis: Synthesis, models: Callable[[Problem], Model], talkers: int) -> Tracks:
    *_, audio = synthesis.in_parts(models, talkers)
    assert audio is not None
    return audio
