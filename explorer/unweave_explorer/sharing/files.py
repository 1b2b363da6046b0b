"""Records from and to files, and the names of what is downloaded."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath

from unweave import handout, saved, score

from ..state.history import Record
from ..state.material import File
from ..state.setups import Setup
from ..state.takes import Draft, Take
from ..state.uploads import Sound, Uploads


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


def to_handout(records: Sequence[Record]) -> bytes:
    runs = [saved.SavedRun(each.take.scene, each.outcome, each.title, None) for each in records]
    return handout.report(runs).encode()


def to_zip(texts: Mapping[str, str]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
    return file.getvalue()


def from_estimates(draft: Draft, files: Sequence[File]) -> Record:
    """Another program's sources of the draft's scene, as a run."""
    scene, sounds = draft.ready.scene, list(Sound.read_each(files))
    estimates, rates = [sound.samples for sound in sounds], [sound.rate for sound in sounds]
    result = score(
        estimates, scene.references, scene.rate, mixture=scene.mixture, estimate_rate=rates
    )
    letters = zip(*(PurePath(sound.name).stem for sound in sounds), strict=False)
    name = "".join(a for a, *_ in takewhile(lambda each: len({*each}) == 1, letters)).strip(" _-.")
    setup = draft.setup.replace(method=draft.setup.method.choose(result.recipe))
    _ = result.scores or result.confidence  # on this thread, and not on the page's
    return Record.of(replace(draft, setup=setup), name[:80] or "imported", result)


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
    if scene.room and not own:
        given = None if len(scene.room.talkers) == sources else sources
        setup = setup.replace(
            scene="room", room=scene.room, assume="count" if result.counted else given
        )
    elif not own:
        given = setup.n_sources if setup.scene == "file" else None
        setup = setup.replace(scene="file", n_sources=None if result.counted else given or sources)
        scene, uploads = replace(scene, room=None, impulse_responses=None), Uploads.of(scene)
    draft = Draft(setup, replace(uploads, saved_as=file[0]))
    draft = replace(draft, made=Take.of(draft.scene_key, scene, draft.uploads))
    draft = replace(draft, setup=setup.with_recipe(result.recipe, draft.channels, sources))
    return Record.of(draft, name[:80] or draft.setup.title, result)
