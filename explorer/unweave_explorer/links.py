"""Three ways to repeat a run: a link, Python and a command. File names stay text in all."""

import json
import shlex
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from unweave.errors import InputError
from unweave.settings import is_setting

from .setups import OWN, Setup
from .visitors import Record


def to_query(setup: Setup) -> str:
    """The settings that differ from the defaults, as in `?preset=em-mu&lags=[2,4,6]`."""
    values = {
        name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        for name, value in setup.changes().items()
    }
    return "?" + urlencode(values, safe=",:") if values else ""


def from_query(query: Mapping[str, str]) -> Setup:
    """Read a link's arguments. Those that are no settings belong to someone else."""
    try:
        names = (name for name in query if name in OWN or is_setting(name))
        return Setup().change(**{name: _value(query[name]) for name in names})
    except (ValueError, RecursionError) as error:
        raise InputError(f"The link is broken, so the defaults apply. {error}", "link") from None


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return text


def python_code(record: Record) -> str:
    setup, method = record.setup, record.setup.method
    lags, recipe = (
        method.settings.get("lags"),
        f"unweave.Recipe.from_json({_recipe_json(record)!r})",
    )
    if method.is_preset:
        recipe = repr(method.preset) + ("" if lags is None else f", lags={lags}")
    room = record.take.scene.room
    if room and not record.take.uploads.clips:
        fields = room.model_dump(exclude_defaults=True)
        scene = [
            "from unweave.scenes import Room, simulate\n",
            f"scene = simulate(Room.model_validate({fields!r}))",
            "mixture, rate, references = scene.mixture, scene.rate, scene.references",
        ]
    else:
        mixture, references = _file_names(record)
        scene = [
            "from unweave import audio\n",
            f"mixture, rate = audio.read_microphones({mixture!r})",
            f"references = [audio.resample(*audio.read(name), rate) for name in {references!r}]"
            if references
            else "references = None",
        ]
    arguments = f"mixture, rate, {setup.sources}, {recipe}, seed={setup.seed}"
    call = f"result = unweave.separate({arguments}, references=references)\n"
    return "\n".join(["import unweave", *scene, call])


def command(record: Record) -> str:
    """For bash or zsh."""
    setup, method = record.setup, record.setup.method
    mixture, references = (
        [f"./{name}" if name.startswith("-") else name for name in names]
        for names in _file_names(record)
    )
    words = ["unweave", "separate", *mixture, "--out", "separated"]
    words += ["--sources", str(setup.sources)] * bool(setup.sources)
    words += ["--seed", str(setup.seed)] + ["--reference", *references] * bool(references)
    if not method.is_preset:
        return f"{shlex.join(words)} --recipe <(printf %s {shlex.quote(_recipe_json(record))})"
    if (lags := method.settings.get("lags")) is not None:
        words += ["--lags", ",".join(map(str, lags or (0,)))]
    return shlex.join([*words, "--recipe", method.preset])


def _file_names(record: Record) -> tuple[list[str], list[str]]:
    """The visitor's own files; or else the mixture as the player downloads it."""
    uploads = record.take.uploads
    if not uploads.recording or uploads.crop:
        return ["mixture.wav"], []
    return list(uploads.recording.names), [sound.names[0] for sound in uploads.references]


def _recipe_json(record: Record) -> str:
    return json.dumps(json.loads(record.result.recipe.to_json()))
