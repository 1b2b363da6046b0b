"""The `default` recipe with one ingredient taken out at a time."""

from unweave.stages import Fca, Manifold, Onsets, Sawada


def _each(kind, change):
    """Replace each stage of a kind by `change(stage)`, or drop it where that is None."""

    def edit(recipe):
        stages = (change(stage) if isinstance(stage, kind) else stage for stage in recipe.stages)
        return recipe.replace(stages=tuple(filter(None, stages)))

    return edit


def _no_late_alignment(recipe):
    first = next(i for i, stage in enumerate(recipe.stages) if getattr(stage, "lags", ()))
    later = (stage for stage in recipe.stages[first:] if not isinstance(stage, Manifold))
    return recipe.replace(stages=(*recipe.stages[:first], *later))


def _one_start(recipe):
    first = next(i for i, stage in enumerate(recipe.stages) if isinstance(stage, Onsets))
    later = (stage for stage in recipe.stages[first + 1 :] if not isinstance(stage, Onsets))
    return recipe.replace(stages=(*recipe.stages[:first], Onsets(), *later))


def _paper_frames(recipe):
    doubled = _each(Fca, lambda stage: stage.replace(lags=[2 * lag for lag in stage.lags]))
    return doubled(recipe).replace(window_ms=128, hop_ms=32)


WITHOUT = {
    "no lags": _each(Fca, lambda stage: stage.replace(lags=())),
    "the paper's frames and even lags": _paper_frames,
    "groups of 4 bins, not smoothing": _each(
        Fca, lambda stage: stage.replace(smooth_hz=0, share=4) if stage.smooth_hz else stage
    ),
    "Sawada, not manifold": _each(Manifold, lambda stage: Sawada()),
    "no overtones in J": _each(Manifold, lambda stage: stage.replace(harmonics=0)),
    "all frames, not onsets": _each(Onsets, lambda stage: stage.replace(fraction=1)),
    "one start only": _one_start,
    "no alignment after the lags": _no_late_alignment,
}
