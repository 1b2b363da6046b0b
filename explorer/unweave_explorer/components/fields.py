"""Controls for numbers, and for the fields of any pydantic model."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from unweave import Recipe
from unweave.errors import InputError
from unweave.pipeline.fields import Settings
from unweave.scenes import Room
from unweave.settings import parse_value
from unweave.stages import kinds
from unweave.wording import RULES

from .form import Control, select, text
from .widgets import Act, Entry, Toggle

_OPTIONS = {
    **RULES,
    "mu": "MU (multiplicative)",
    **{"auxiva": "AuxIVA", "ilrma": "ILRMA", "hann": "Hann", "sine": "Sine"},
    **{"sawada": "Sawada", "found": "As found", "random": "Random"},
    **{"power-ratio": "Power ratio", "envelope": "Envelope"},
}


def number(
    name: str,
    act: Act,
    value: float | None,
    label: str,
    least: float = -math.inf,
    most: float = math.inf,
    whole: bool = False,
    empty: str = "",
    **spec: Any,
) -> Control:
    """It may be left empty only if `empty` says what that means."""

    def enter(words: str) -> None:
        if empty and not words.strip():
            act(None)
            return
        found = parse_number(words)
        if not (least <= found <= most and math.isfinite(found)) or (whole and found % 1):
            bounds = f" from {least:.10g} to {most:.10g}" * math.isfinite(most - least)
            given = f"cannot be {words.strip():.30}" if words.strip() else "cannot be empty"
            raise InputError(f"{label} {given}. Give a {'whole ' * whole}number{bounds}.")
        act(int(found) if whole else found)

    spec.setdefault("placeholder", empty)
    return Control(Entry, name, enter, label=label, value=shown(value), **spec)


def parse_number(words: str) -> float:
    """NaN if it is none. A comma is a decimal point, unless it may as well mark thousands."""
    words = words.strip().replace("−", "-")
    try:
        return float(words if re.fullmatch(r"-?[1-9]\d*,\d{3}", words) else words.replace(",", "."))
    except ValueError:
        return math.nan


def shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(shown, value))
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def for_field(
    models: Sequence[Settings], field: str, act: Act, name: str = "", **spec: Any
) -> Control:
    """The control that suits a field's type. Where the models' values differ, it says so."""
    owner, name = type(models[0]), name or field
    schema = owner.schema_of(field)
    value, *others = (to_jsonable_python(getattr(model, field)) for model in models)
    varies = any(other != value for other in others)
    spec = {"label": owner.titles()[field], "tip": schema.get("description"), **spec}
    value, empty = spec.pop("value", None if varies else value), spec.pop("empty", None)
    if "enum" in schema:
        options = [(option, _OPTIONS.get(option, str(option))) for option in schema["enum"]]
        return select(
            name, act, [("", "Varies")] * varies + options, "" if varies else value, **spec
        )
    if schema.get("type") == "boolean":
        return Control(Toggle, name, act, value=value, **spec)
    if schema.get("type") == "array":
        spec |= {"value": shown(value), "placeholder": "varies" if varies else empty or "none"}
        return Control(Entry, name, lambda t: act(parse_value(f"[{t}]".replace(";", ","))), **spec)
    if schema.get("type") == "string":
        return Control(Entry, name, act, value=value or "", **spec)
    if schema.get("type") not in ("integer", "number"):
        return text(name, json.dumps(value), lead=spec["label"], span=spec.get("span", 6))
    bounds = schema.get("minimum", -math.inf), schema.get("maximum", math.inf)
    spec |= {"whole": schema["type"] == "integer", "empty": empty or "none" * schema["optional"]}
    spec["placeholder"] = "varies" if varies else spec["empty"]
    return number(name, act, value, spec.pop("label"), *bounds, **spec)


def plain_words(message: str) -> str:
    """A refusal with the settings called as the page calls them."""
    owners: list[type[Settings]] = [*kinds().values(), Room, Recipe]
    titles = {name: title for owner in owners for name, title in owner.titles().items()}
    code = r"\b[a-z]+(?:_[a-z]+)+\b(?![.'])|\b[a-z0-9]+(?= cannot be )"
    words = re.sub(code, lambda found: titles.get(found[0], found[0]), message)
    return words.replace("cannot be None", "cannot be empty").replace("Input should", "It should")
