"""Python and a command that repeat a run: its scene, crop, references, recipe and stop.

File names stay text in both.
"""

import json
import shlex
from typing import Any

from ..state.history import Record
from .files import file_name


def python_code(record: Record) -> str:
    setup, result = record.draft.setup, record.outcome
    arguments = f"mixture, rate, {setup.sources}, {_python_method(record)}, seed={setup.seed}"
    scene, scoring = _python_scene(record)
    call = [f"result = unweave.separate({arguments}, {scoring})"]
    if not result.finished:
        steps = [
            f"for _ in range({len(result.steps)}):",
            "    next(run)",
            "result = run.snapshot()",
        ]
        call = [f"run = unweave.run({arguments}, {scoring})", *steps]
    return "\n".join(["import unweave\n", *scene, *call, ""])


def command(record: Record) -> str:
    """For bash or zsh."""
    setup, uploads, result = record.draft.setup, record.take.uploads, record.outcome
    words, saved = ["unweave", "separate"], _saved_run(record)
    if saved:
        words += [_path(saved)]
    elif uploads.recording:
        words += map(_path, uploads.recording.names)
    else:
        words += ["--room", json.dumps(_room(record))]
        for voice, clip in uploads.clips.items():
            words += ["--voice", voice, _path(clip.name)]
    if references := _reference_files(record):
        words += ["--reference", *map(_path, references)]
    if crop := _crop(record):
        words += ["--crop", *map(repr, crop)]
    words += ["--sources", str(setup.sources)] * bool(setup.sources)
    words += ["--recipe", setup.method.preset if setup.method.is_preset else _recipe_json(record)]
    if setup.method.is_preset and (lags := setup.method.settings.get("lags")) is not None:
        words += ["--lags", ",".join(map(str, lags or (0,)))]
    words += ["--stop-after", str(len(result.steps))] * (not result.finished)
    line = shlex.join([*words, "--seed", str(setup.seed), "--out", "separated"])
    return line + "  # Save the run first." * must_be_saved(record)


def must_be_saved(record: Record) -> bool:
    """Whether its audio is in no file that the visitor has."""
    return bool(_saved_run(record)) and not _from_saved_run(record)


def _from_saved_run(record: Record) -> bool:
    """Whether the scene is that of a file that was opened, perhaps cropped since."""
    uploads = record.take.uploads
    return bool(uploads.saved_as) and not any(sound.is_file for sound in uploads.references)


def _saved_run(record: Record) -> str:
    """The saved run that has the scene, unless that can be simulated or read from audio files."""
    uploads, room = record.take.uploads, record.take.scene.room
    if _from_saved_run(record):
        return uploads.saved_as
    sounds = uploads.clips.values() if room else (uploads.recording, *uploads.references)
    return "" if all(s and s.is_file for s in sounds) else file_name(record, ".unweave")


def _crop(record: Record) -> tuple[float, float] | None:
    return None if must_be_saved(record) else record.take.uploads.crop


def _reference_files(record: Record) -> list[str]:
    return [] if _saved_run(record) else [sound.name for sound in record.take.uploads.references]


def _room(record: Record) -> dict[str, Any]:
    assert record.take.scene.room
    return record.take.scene.room.model_dump(exclude_defaults=True)


def _python_scene(record: Record) -> tuple[list[str], str]:
    """The lines that make `mixture` and `rate`, and the arguments that score against references."""
    uploads, saved, crop = record.take.uploads, _saved_run(record), _crop(record)
    if uploads.recording and not saved:
        lines = [
            f"mixture, rate = unweave.audio.read_microphones({list(uploads.recording.names)!r})"
        ]
        lines += [f"mixture = unweave.audio.crop(mixture, rate, *{crop!r})"] * bool(crop)
        if not (files := _reference_files(record)):
            return lines, "references=None"
        lines += [f"references, rates = zip(*map(unweave.audio.read, {files!r}))"]
        cropped = (
            f"references = [unweave.audio.crop(*r, *{crop!r}) for r in zip(references, rates)]"
        )
        return lines + [cropped] * bool(crop), "references=references, reference_rate=rates"
    lines = [
        f"scene = unweave.load({saved!r}).scene" + "  # Save the run first." * must_be_saved(record)
    ]
    if not saved:
        clips = ", ".join(
            f"{v!r}: unweave.audio.read({c.name!r})" for v, c in uploads.clips.items()
        )
        room = f"room = unweave.scenes.Room(**{_room(record)!r})"
        lines = [room, f"scene = unweave.scenes.simulate(room{f', {{{clips}}}' * bool(clips)})"]
    scored = record.take.scene.references is not None
    lines += ["mixture, rate = scene.mixture, scene.rate"]
    lines += [f"references = {'scene.references' if scored else None}"]
    if crop:
        lines += [f"mixture = unweave.audio.crop(mixture, rate, *{crop!r})"]
        lines += [
            f"references = [unweave.audio.crop(r, rate, *{crop!r}) for r in references]"
        ] * scored
    return lines, "references=references"


def _python_method(record: Record) -> str:
    method = record.draft.setup.method
    if not method.is_preset:
        return f"unweave.Recipe.from_json({_recipe_json(record)!r})"
    lags = method.settings.get("lags")
    return repr(method.preset) + ("" if lags is None else f", lags={lags}")


def _recipe_json(record: Record) -> str:
    return json.dumps(record.recipe.model_dump(mode="json", exclude_defaults=True))


def _path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name
