"""The names of the settings that can be swept, and what changing each one does."""

import json
import re
from collections.abc import Mapping
from typing import Any, get_origin

from pydantic import BaseModel, ValidationError

from ..errors import InputError
from ..recipes import Recipe
from ..scenes import Room, check_room
from ..stages import BaseStage, refuse_truth_as_number

Changes = Mapping[str, Any]

RUN_SETTINGS = {"recipe": "Preset", "seed": "Seed"}
ROOM_SETTINGS = {
    "rt60": "RT60 (s)",
    "microphones": "Microphones",
    "spacing": "Microphone spacing (m)",
    "rotation": "Array rotation (°)",
    "snr_db": "SNR (dB)",
    "rate": "Sample rate (Hz)",
    "room.seconds": "Duration (s)",
    "room.seed": "Seed of the speech and noise",
}


def sweepable(recipe: Recipe, simulated: bool = False) -> dict[str, str]:
    """The title of each setting that can be swept, by its name.

    A stage's field, such as `mu`, changes in all stages that have it, and `stage2.mu` in one.
    """
    shared: dict[str, str] = {}
    numbered: dict[str, str] = {}
    for number, stage in enumerate(recipe.stages, start=1):
        for name, title in _titles(stage).items():
            if name != "lags" or recipe.lags:
                shared.setdefault(name, title)
            numbered[f"stage{number}.{name}"] = f"Stage {number}, {stage.label}: {title}"
    return RUN_SETTINGS | shared | _titles(recipe) | (ROOM_SETTINGS if simulated else {}) | numbered


def parse_value(text: str) -> Any:
    """A value as people type it: `0.5`, `mu`, `true`, `none`, or `2,4` for lags and widths."""
    text = text.strip()
    if "," in text or text.startswith(("{", "[", "(")):
        return tuple(map(_parse_one, text.strip("{}[]()").replace(",", " ").split()))
    return _parse_one(text)


def _parse_one(text: str) -> Any:
    try:
        return json.loads(text.lower().replace("none", "null"))
    except (ValueError, RecursionError):
        return float(text) if re.fullmatch(r"-?\.\d+", text) else text


def as_tuple(value: Any) -> tuple[Any, ...]:
    """One lag or width may stand without brackets, and None means that there are none."""
    return value if isinstance(value, tuple) else () if value is None else (value,)


def change_recipe(recipe: Recipe, changes: Changes) -> Recipe:
    """Apply all changes at once, since one alone may not be valid."""
    known = sweepable(recipe)
    for name in changes.keys() - known.keys():
        common = [other for other in sweepable(recipe, simulated=True) if other[:5] != "stage"]
        raise InputError(
            f"The recipe has no setting {name!r}. Sweep one of: {', '.join(common)}; or one "
            "stage's setting, such as stage1.iterations.",
            "grid",
        )
    stages = (_change_stage(stage, n, changes) for n, stage in enumerate(recipe.stages, start=1))
    return recipe.replace(stages=tuple(stages), **_own(recipe, changes))


def change_room(room: Room, changes: Changes) -> Room:
    fields = {name.removeprefix("room."): value for name, value in changes.items()}
    for name, value in fields.items():
        refuse_truth_as_number(name, value, float)
    try:
        room = Room.model_validate(dict(room) | fields)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise InputError(
            f"{name} cannot be {first['input']!r:.60}. {first['msg']}.", name
        ) from None
    check_room(room)
    return room


def _titles(settings: BaseModel) -> dict[str, str]:
    fields = type(settings).model_fields.items()
    return {name: field.title or name for name, field in fields if name not in ("kind", "stages")}


def _own(settings: BaseModel, changes: Changes) -> dict[str, Any]:
    """The changes that name a field of these settings."""
    return {
        name: as_tuple(changes[name]) if get_origin(field.annotation) is tuple else changes[name]
        for name, field in type(settings).model_fields.items()
        if name in changes
    }


def _change_stage(stage: BaseStage, number: int, changes: Changes) -> BaseStage:
    fields = _own(stage, changes)
    if not getattr(stage, "lags", ()):  # a single-frame stage stays one
        fields.pop("lags", None)
    prefix = f"stage{number}."
    mine = {name.removeprefix(prefix): changes[name] for name in changes if name.startswith(prefix)}
    return stage.replace(**fields | _own(stage, mine))
