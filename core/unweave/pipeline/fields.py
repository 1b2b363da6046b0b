"""Settings as checked, frozen fields.

Each field has a `title` with its symbol from the paper, a one-sentence `description` and bounds,
so that a form or a sweep can be built for any of them.
"""

from functools import cache
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .. import limits
from ..errors import InputError


def searched(**ranges: tuple[float, float]) -> dict[str, Any]:
    """For a field's `json_schema_extra`: where the tuner looks, in place of within its bounds.

    For a number that is `between` two values, or `times` its present value. For a list it is its
    `count`, `first` and `last`. With no ranges, the tuner leaves the field alone.
    """
    return {"search": {name: list(ends) for name, ends in ranges.items()} or False}


Lag = Annotated[int, Field(ge=0, le=limits.MAX_LAG)]
Iterations = Annotated[
    int,
    Field(
        ge=1,
        le=limits.MAX_ITERATIONS,
        title="Iterations",
        description="How many steps to take.",
        json_schema_extra=searched(times=(1 / 6, 1.5)),
    ),
]


class Settings(BaseModel):
    """Frozen settings that refuse bad values with an `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **fields: Any) -> None:
        for name, field in type(self).model_fields.items():
            _refuse_truth_as_number(name, fields.get(name), field.annotation)
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise _explain(error, type(self)) from None

    def replace(self, /, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})

    @classmethod
    def titles(cls) -> dict[str, str]:
        """What people call each field, by its name."""
        return {
            name: field.title or name.replace("_", " ").capitalize()
            for name, field in cls.model_fields.items()
        }

    @classmethod
    def schema_of(cls, name: str) -> dict[str, Any]:
        """A field's JSON schema, in one piece. `optional` says whether it may be None."""
        own = _schema(cls)["properties"][name]
        schema = {
            "optional": {"type": "null"} in own.get("anyOf", ()),
            **own.get("anyOf", [{}])[0],
            **own,
        }
        if "$ref" in schema:  # an Enum
            return {**_schema(cls)["$defs"][schema["$ref"].rpartition("/")[2]], **schema}
        return schema


@cache
def _schema(model: type[Settings]) -> dict[str, dict[str, Any]]:
    return model.model_json_schema(by_alias=False)


def _refuse_truth_as_number(name: str, value: Any, annotation: Any) -> None:
    """Pydantic would take `"share": true` for 1, which means no sharing."""
    values = value if isinstance(value, list | tuple) else [value]
    takes_truth = not {bool, Any}.isdisjoint((annotation, *get_args(annotation)))
    if not takes_truth and any(isinstance(each, bool) for each in values):
        raise InputError(
            f"{name} is not a switch, so it cannot be {value!r:.60}. Give a value.", name
        )


def _explain(error: ValidationError, owner: type[BaseModel]) -> InputError:
    first = error.errors()[0]
    field = next(iter(first["loc"]), None)
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, InputError) or (cause and field is None):
        return InputError(str(cause), getattr(cause, "setting", None))
    if first["type"] == "extra_forbidden":
        known = ", ".join(owner.model_fields)
        return InputError(f"There is no setting {field!r}. Use one of: {known}.", str(field))
    if first["type"] == "missing" and len(first["loc"]) == 1:
        return InputError(f"The setting {field!r} is missing. Add it.", str(field))
    given = f"{first['input']!r:.60}"
    if first["type"] == "tuple_type":
        return InputError(f"{field} cannot be {given}. Give a list: [...].", str(field))
    if field is None:
        return InputError(f"There is no setting {given}. Remove it.")
    return InputError(f"{field} cannot be {given}. {first['msg']}.", str(field))
