"""What the tuner may change in a recipe, found from the fields of its stages.

A field is searched within its bounds, or over the range that `searched` gives it. Stages of one
kind that have the same value keep having the same.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from pydantic_core import to_jsonable_python

from ..errors import InputError
from ..pipeline.fields import Settings
from ..pipeline.recipe import COMMON, Recipe
from ..settings import Method, titles

Params = Mapping[str, Any]
_AROUND = (0.25, 4)  # times its present value, for a field that lacks a bound
_OVERLAPS = (2, 4)  # frames that hold a sample


class Param(NamedTuple):
    distribution: BaseDistribution
    present: Any


@dataclass(frozen=True)
class Dimension:
    """A field in some stages, or in the recipe. A list takes several of Optuna's parameters."""

    field: str
    title: str
    settings: tuple[str, ...]  # the names by which `Method` reaches it
    params: Mapping[str, Param]
    value: Callable[[Params], Any]
    switch: tuple[str, str] | None = None  # a parameter, and its value if this field is to be set


class Space:
    def __init__(self, recipe: Recipe, search: Sequence[str] | None = None) -> None:
        """`search` names the only fields to change, and may name some that are otherwise left."""
        self.recipe = recipe
        self.dimensions = [*_common(recipe, search), *_of_stages(recipe, search)]
        found = {name for each in self.dimensions for name in (each.field, *each.settings)}
        if missing := [name for name in search or () if name not in found] or not found:
            usual = ", ".join(dict.fromkeys(d.field for d in Space(recipe).dimensions))
            raise InputError(
                f"{missing!r:.60} cannot be searched in this recipe. Use some of: {usual}.",
                "search",
            )
        params = {name: p for each in self.dimensions for name, p in each.params.items()}
        self.distributions = {name: p.distribution for name, p in params.items()}
        self.present = {name: p.present for name, p in params.items()}

    def settings(self, params: Params) -> dict[str, Any]:
        """The changes that Optuna's choice stands for, by the names that links and sweeps use."""
        chosen = (
            each
            for each in self.dimensions
            if not each.switch or params[each.switch[0]] == each.switch[1]
        )
        values: dict[str, Any] = {}
        for each in chosen:  # the window comes before the shift, which depends on it
            value = each.value(
                {
                    **params,
                    "window_ms": values.get(
                        "window_ms", params.get("window_ms", self.recipe.window_ms)
                    ),
                }
            )
            values |= dict.fromkeys(each.settings, value)
        return values

    def apply(self, settings: Mapping[str, Any]) -> Recipe:
        """Raises `InputError` for settings that do not go together."""
        return Method.of(self.recipe, **settings).recipe()


def _wanted(schema: Params, search: Sequence[str] | None, *names: str) -> bool:
    return (
        schema.get("search") is not False if search is None else not set(names).isdisjoint(search)
    )


def _common(recipe: Recipe, search: Sequence[str] | None) -> Iterator[Dimension]:
    """The shift is searched as a share of the window, and keeps that share if it is not."""
    overlap = recipe.window_ms / recipe.hop_ms
    for name in filter(recipe.heeds, COMMON):
        schema, title = recipe.schema_of(name), recipe.titles()[name]
        if name != "hop_ms":
            if _wanted(schema, search, name):
                yield from _dimension(name, name, title, (name,), schema, getattr(recipe, name))
        elif _wanted(schema, search, name, "window_ms"):
            whole = round(overlap)
            shares = (
                {name: _range(*_OVERLAPS, whole, True)} if _wanted(schema, search, name) else {}
            )
            yield Dimension(
                name,
                title,
                (name,),
                shares,
                lambda p: _shift(p["window_ms"], p.get("hop_ms", overlap)),
            )


def _of_stages(recipe: Recipe, search: Sequence[str] | None) -> Iterator[Dimension]:
    groups: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    aligned = False
    for number, stage in enumerate(recipe.stages, start=1):
        for name, value in stage:
            schema, rival = stage.schema_of(name), stage.rivals.get(name)
            if stage.heeds(name, aligned) and _wanted(
                schema, search, name, f"stage{number}.{name}"
            ):
                alike = (
                    ""
                    if name == "lags"
                    else repr({value, getattr(stage, rival)} if rival else value)
                )
                groups[stage.kind, name, alike].append(number)
        aligned |= stage.role == "align"
    for (kind, name, _), numbers in groups.items():
        stage, key = recipe.stages[numbers[0] - 1], f"stage{numbers[0]}.{name}"
        title, names = stage.titles()[name], tuple(f"stage{n}.{name}" for n in numbers)
        if sum(group[1] == name for group in groups) > 1:
            title += f", stage{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
        value = getattr(stage, name)
        if name == "lags":
            value, names, title = recipe.lags, ("lags",), titles(recipe)["lags"]
        rival = stage.rivals.get(name, "")
        paired = any(group[:2] == (kind, rival) and own == numbers for group, own in groups.items())
        for found in _dimension(key, name, title, names, stage.schema_of(name), value):
            yield _switched(found, stage, rival, numbers[0]) if paired else found


def _switched(dimension: Dimension, stage: Settings, rival: str, number: int) -> Dimension:
    """Only one of two rival fields can be set, so a parameter chooses which."""
    pair = sorted((dimension.field, rival))
    in_use = stage.model_dump(exclude_defaults=True).keys() & set(pair)
    key = f"stage{number}.{'|'.join(pair)}"
    params = {**dimension.params, key: Param(CategoricalDistribution(pair), min(in_use or pair))}
    return replace(dimension, params=params, switch=(key, dimension.field))


def _dimension(
    key: str, field: str, title: str, names: tuple[str, ...], schema: Params, value: Any
) -> Iterator[Dimension]:
    """Nothing for a field of a type that cannot be searched."""
    value, hint = to_jsonable_python(value), schema.get("search") or {}
    if options := schema.get("enum", [False, True] * (schema.get("type") == "boolean")):
        choice = Param(CategoricalDistribution(options), value if value in options else options[0])
        yield Dimension(field, title, names, {key: choice}, lambda p: p[key])
    elif schema.get("type") in ("integer", "number"):
        if param := _number(schema, hint, value):
            low, high = param.distribution.low, param.distribution.high  # type: ignore[attr-defined]
            yield Dimension(
                field,
                title,
                names,
                {key: param},
                lambda p: p[key] if p[key] == value else _within(_rounded(p[key]), low, high),
            )
    elif schema.get("items", {}).get("type") in ("integer", "number"):
        yield from _series(key, field, title, names, schema, value)


def _series(
    key: str, field: str, title: str, names: tuple[str, ...], schema: Params, value: list[float]
) -> Iterator[Dimension]:
    """A list is searched as a geometric series, by its length and its two ends."""
    hint, item = schema.get("search") or {}, schema["items"]
    ends = [
        _number(item, {"between": hint[end]} if hint else {}, value[index] if value else None)
        for end, index in (("first", 0), ("last", -1))
    ]
    if not (ends[0] and ends[1]):
        return
    fewest, most = hint.get("count", (len(value), len(value)))
    count = _range(fewest, most, len(value), True)
    params = {f"{key}.count": count, f"{key}.first": ends[0], f"{key}.last": ends[1]}

    def series(p: Params) -> tuple[float, ...]:
        if all(p[name] == param.present for name, param in params.items()):
            return tuple(value)
        first, last = p[f"{key}.first"], p[f"{key}.last"]
        spaced = (np.geomspace if first * last > 0 else np.linspace)(first, last, p[f"{key}.count"])
        rounded = [round(x) if item["type"] == "integer" else _rounded(x) for x in spaced.tolist()]
        return tuple(sorted(set(rounded)) if field == "lags" else rounded)

    yield Dimension(field, title, names, params, series)


def _number(schema: Params, hint: Params, value: float | None) -> Param | None:
    whole = schema["type"] == "integer"
    nudge = 1 if whole else 1e-6
    least = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf) + nudge)
    most = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - nudge)
    if "between" in hint:
        low, high = hint["between"]
    elif "times" not in hint and math.isfinite(most - least):
        low, high = least, most
    elif value:
        low, high = sorted(factor * value for factor in hint.get("times", _AROUND))
    else:
        return None
    low, high = max(low, least), min(high, most)
    if value is None or (low > 0 and not value):  # it is off at present
        value = math.sqrt(low * high) if low > 0 else (low + high) / 2
    return _range(low, high, value, whole)


def _range(low: float, high: float, present: float, whole: bool) -> Param:
    """It is widened to hold the present value."""
    low, high = min(low, present), max(high, present)
    log = low > 0 and high >= 5 * low
    if whole:
        return Param(
            IntDistribution(math.ceil(low), max(math.floor(high), round(present)), log=log),
            round(present),
        )
    return Param(FloatDistribution(low, high, log=log), float(present))


def _rounded(value: Any) -> Any:
    """To the digits that a person would write."""
    return float(f"{value:.2g}") if isinstance(value, float) else value


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _shift(window_ms: float, overlap: float) -> float:
    return _within(round(window_ms / overlap, 1), window_ms / 16, window_ms / 2)
