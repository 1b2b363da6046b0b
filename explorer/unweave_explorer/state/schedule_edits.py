"""Changes to the stages and their lags. Each makes a draft from a draft and the recipe it shows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from unweave import InputError, Recipe
from unweave.settings import edit
from unweave.stages import Fca, Stage

from .takes import Draft


def set_field(draft: Draft, recipe: Recipe, index: int, name: str, value: Any) -> Draft:
    stages = list(recipe.stages)
    stages[index] = edit(stages[index], {name: value})
    if name in misplaced(stages, index):
        raise InputError(
            "Before an alignment, neighbouring bins may hold different talkers, so they cannot "
            "pool their powers. Set this in a stage after one."
        )
    return _with(draft, stages)


def misplaced(stages: Sequence[Stage], index: int) -> list[str]:
    """The fields that a stage has set, and that make no sense in its place."""
    stage, aligned = stages[index], any(other.role == "align" for other in stages[:index])
    changed = stage.model_dump(exclude_defaults=True)
    return [name for name in stage.rivals if name in changed and not stage.heeds(name, aligned)]


def remove(draft: Draft, recipe: Recipe, index: int) -> Draft:
    return _with(draft, [stage for n, stage in enumerate(recipe.stages) if n != index])


def move(draft: Draft, recipe: Recipe, index: int, to: int) -> Draft:
    stages = list(recipe.stages)
    stages.insert(to, stages.pop(index))
    return _with(draft, stages)


def place_for(recipe: Recipe, kind: type[Stage], chosen: int | None) -> int:
    """After the chosen stage, or as near to that as the new one's role allows."""
    roles = [stage.role for stage in recipe.stages]
    start, end = roles.count("before"), len(roles) - roles.count("after")
    if kind.role == "start" and roles[start] == "start":
        raise InputError(
            f"{kind.title} and {recipe.stages[start].label} can each only start the fit. Choose a "
            f"preset that starts with {kind.title}."
        )
    places = {"before": (0, start), "start": (start, start), "after": (end, len(roles))}
    first, last = places.get(kind.role, (start + 1, end))
    return last if chosen is None else min(max(chosen + 1, first), last)


def add(draft: Draft, recipe: Recipe, index: int, kind: type[Stage]) -> Draft:
    """It starts as a copy of the last one of its kind."""
    stages = list(recipe.stages)
    alike = [stage for stage in stages[:index] if stage.kind == kind.kind]
    stages.insert(index, kind(**dict(alike[-1])) if alike else kind())
    return _with(draft, stages)


def change_lags(draft: Draft, recipe: Recipe, added: Iterable[int], removed: int | None) -> Draft:
    """In a schedule made by hand, a new lag goes to the stages with the most; no other moves."""

    def changed(lags: Iterable[int], more: Iterable[int]) -> tuple[int, ...]:
        return Fca().replace(lags=[lag for lag in (*lags, *more) if lag != removed]).lags

    if draft.setup.method.stages is None:
        return draft.change(lags=changed(recipe.lags, added))
    stages = list(recipe.stages)
    own = {n: stage.lags for n, stage in enumerate(stages) if isinstance(stage, Fca)}
    most = max(map(len, own.values()), default=0)
    for n, lags in own.items():
        grows = len(lags) == most if most else n == max(own)
        stages[n] = stages[n].replace(lags=changed(lags, added if grows else ()))
    return _with(draft, stages)


def _with(draft: Draft, stages: Sequence[Stage]) -> Draft:
    return replace(draft, setup=draft.setup.replace(method=draft.setup.method.with_stages(stages)))
