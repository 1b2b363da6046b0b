"""Records to saved runs, and back."""

import io
from contextlib import suppress
from dataclasses import replace

from unweave import saved

from .setups import Setup
from .takes import Take, Uploads
from .visitors import VISITORS, Record


def to_file(record: Record) -> bytes:
    file = io.BytesIO()
    saved.save(file, record.take.scene, record.result, record.name, record.setup.changes())
    return file.getvalue()


def from_file(content: bytes) -> Record:
    """What the run did counts; its `settings` only say which preset that came from."""
    scene, result, name, settings = saved.load(content, VISITORS.max_bytes // 2)
    if scene.references is not None:
        scene = replace(scene, references=scene.references.reshape(*scene.references.shape[:2], -1))
    setup, sources = Setup(), len(result.images)
    with suppress(ValueError):  # another program's settings
        setup = setup.change(**(settings or {}))
    setup = setup.replace(seed=result.seed)
    if scene.room and len(scene.room.talkers) == sources:
        if setup.scene == "file" or setup.simulated != scene.room:
            setup = setup.replace(scene="room", room=scene.room)
        take = Take.of(scene, Uploads())
    else:
        counted = setup.scene == "file" and result.counted
        setup = setup.replace(scene="file", n_sources=None if counted else sources)
        take = Take.of(scene, Uploads.of(scene))
    setup = setup.with_recipe(result.recipe, len(take.used), sources)
    return Record(setup, take, result, name[:80] or setup.method.name)
