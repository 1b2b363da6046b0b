"""Controls as data, and controls made from the fields of a pydantic model."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic_core import to_jsonable_python

from unweave.errors import InputError
from unweave.pipeline.fields import Settings
from unweave.settings import parse_value

Act = Callable[[Any], object]


class Control:
    """One item of a `Form`. `kind` names the function in inputs.js or blocks.js that draws it.

    `act` gets the value entered and `receive` the files chosen; both may raise `InputError`.
    The rest goes to the page: `label`, `tip`, `value`, `span` in sixths, and the kind's own.
    """

    def __init__(
        self, kind: str, name: str, act: Act | None = None, receive: Act | None = None, **spec: Any
    ) -> None:
        self.name, self.act, self.receive = name, act, receive
        self.spec = {"kind": kind, "name": name, **spec}

    def describe(self, problem: InputError | None) -> dict[str, Any]:
        at_fault = problem and problem.setting == self.name
        return {**self.spec, "error": str(problem)} if at_fault else self.spec


def button(name: str, label: str, press: Callable[[], object], **spec: Any) -> Control:
    return Control("button", name, lambda _: press(), text=label, **spec)


def text(name: str, words: str, style: str = "hint", **spec: Any) -> Control:
    return Control("text", name, text=words, style=style, **spec)


def pick(options: Any, index: object) -> Any:
    """The option that the page points at, which may be gone by the time its message arrives."""
    if not isinstance(index, int) or not 0 <= index < len(options):
        raise InputError("That choice is no longer there. Choose again.")
    return options[index]


def numbers(words: object) -> list[float]:
    """The numbers in a text such as "0.1, 1, 10"; whole ones are ints."""
    try:
        values = [float(word) for word in re.findall(r"[^\s,;{}\[\]]+", str(words))]
    except ValueError:
        raise InputError("Give numbers with commas between them, such as 2, 4.") from None
    return [int(value) if value.is_integer() else value for value in values]


def for_field(model: Settings, field: str, act: Act, name: str = "", **spec: Any) -> Control:
    """The control that suits a field's type, with its title, description, bounds and value."""
    schema = _schema(type(model))["properties"][field]
    value = to_jsonable_python(getattr(model, field))
    schema = {**schema.get("anyOf", [{}])[0], **schema}
    if "$ref" in schema:  # an Enum
        schema = {**_schema(type(model))["$defs"][schema["$ref"].rpartition("/")[2]], **schema}
    name = name or field
    spec = {
        "label": model.titles()[field],
        "tip": schema.get("description"),
        "value": value,
        **spec,
    }
    if "enum" in schema:
        options = [(option, _OPTIONS.get(option, option)) for option in schema["enum"]]
        return Control("select", name, act, options=options, **spec)
    if schema.get("type") == "boolean":
        return Control("toggle", name, act, **spec)
    if schema.get("type") == "array":
        spec |= {
            "value": ", ".join(f"{x:g}" if isinstance(x, float) else str(x) for x in value or ())
        }
        spec.setdefault("empty", "none")
        return Control(
            "entry", name, lambda words: act(parse_value(f"[{words}]".replace(";", ","))), **spec
        )
    if schema.get("type") == "string":
        return Control("entry", name, act, **spec)
    if schema.get("type") not in ("integer", "number"):
        return text(name, json.dumps(value), label=spec["label"], span=spec.get("span"))
    bounds = {"min": schema.get("minimum"), "max": schema.get("maximum")}
    step = 1 if schema.get("type") == "integer" else "any"
    return Control("number", name, act, **{"step": step, **bounds, **spec})


_OPTIONS = {
    "em": "EM",
    "mu": "MU",
    "tied-mu": "Tied MU",
    "mffcao": "mfFCAo",
    "auxiva": "AuxIVA",
    "ilrma": "ILRMA",
    "sawada": "Sawada",
    "found": "As found",
    "random": "Random",
    "power-ratio": "Power ratio",
    "envelope": "Envelope",
}


@cache
def _schema(model: type[Settings]) -> dict[str, dict[str, Any]]:
    return model.model_json_schema(by_alias=False)
