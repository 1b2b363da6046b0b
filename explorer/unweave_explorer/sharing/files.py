"""Records to saved runs and back, and the names of what is downloaded."""

import io
import re
from contextlib import suppress
from dataclasses import replace

from unweave import saved

from ..state.history import Record
from ..state.setups import Setup
from ..state.takes import Draft, Take
from ..state.uploads import File, Uploads


def file_name(record: Record, ending: str) -> str:
    """After the run, and marked if that has not finished."""
    words = re.sub(r"[^\w.=+-]+", "_", record.name).strip("_.-")[:60] or "run"
    finished = record.result and record.result.finished
    number = f"{record.number}_" if record.number else ""
    return number + words + "_unfinished" * (not finished) + ending


def to_file(record: Record) -> bytes:
    file = io.BytesIO()
    saved.save(file, record.take.scene, record.outcome, record.name, record.draft.setup.changes())
    return file.getvalue()


def from_file(file: File, max_bytes: int | None = None) -> Record:
    """What the run did counts; its `settings` only say which preset that came from."""
    scene, result, name, settings = saved.load(file[1], max_bytes)
    if scene.references is not None:
        scene = replace(scene, references=scene.references.reshape(*scene.references.shape[:2], -1))
    setup, sources = Setup(), len(result.images)
    with suppress(ValueError):  # another program's settings
        setup = setup.change(**(settings or {}))
    setup, uploads = setup.replace(seed=result.seed), Uploads()
    own = setup.scene != "file" and settings is not None and setup.simulated == scene.room
    if scene.room and not own and len(scene.room.talkers) == sources and not result.counted:
        setup = setup.replace(scene="room", room=scene.room)
    elif not own:
        given = setup.n_sources if setup.scene == "file" else None
        setup = setup.replace(scene="file", n_sources=None if result.counted else given or sources)
        scene, uploads = replace(scene, room=None, impulse_responses=None), Uploads.of(scene)
    draft = Draft(setup, replace(uploads, saved_as=file[0]))
    draft = replace(draft, made=Take.of(draft.scene_key, scene, draft.uploads))
    draft = replace(draft, setup=setup.with_recipe(result.recipe, draft.channels, sources))
    return Record.of(draft, name[:80] or draft.setup.title, result)
