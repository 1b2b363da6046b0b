"""The scenes of a sweep, as planning needs to know them. Rooms and folders stay without audio."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import Literal

import numpy as np

from .. import limits
from ..errors import InputError
from ..io.trees import opened
from ..pipeline.checks import check_sources
from ..scenes import Clips, Room, Scene
from ..scenes.sets import LAYOUT, Sifted, scenes_in

SceneSource = Scene | Room | str | os.PathLike[str]
Count = int | Literal["count"] | None  # None is one source per reference, if there are any
Scenes = SceneSource | Iterable[SceneSource]


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    source: Scene | Room | Path
    room: Room | None
    sources: int | None
    channels: int
    digest: str
    clips: Clips | None


def gather(scenes: Scenes, n_sources: Count, clips: Clips | None) -> Sifted[Subject]:
    """A folder or a zip stands for every scene in it."""
    given = [scenes] if isinstance(scenes, Scene | Room | str | os.PathLike) else scenes
    subjects = Sifted[Subject](skipped=getattr(scenes, "skipped", ()))
    for each in islice(given, limits.MAX_SWEEP_CELLS + 1):
        found = (
            _found(Path(each), subjects) if isinstance(each, str | os.PathLike) else [(each, None)]
        )
        subjects.extend(_subject(scene, folder, n_sources, clips) for scene, folder in found)
    subjects.require("scene", "Give at least one.")
    return Sifted(_named(subjects), subjects.skipped)


def digest(parts: Iterable[object]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(np.ascontiguousarray(part).data)
            part = (part.shape, part.dtype.str)
        hashed.update(ascii(part).encode())
    return hashed.hexdigest()


def _found(path: Path, faults: Sifted[Subject]) -> Iterator[tuple[Scene, Path | None]]:
    if not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise InputError(f"There is no '{path}'. Check the path.", "scenes")
    before = len(faults), len(faults.skipped)
    with (
        faults.skipping(path),
        opened(path, most=np.inf if path.is_dir() else limits.MAX_VALUES) as tree,
    ):
        yield from scenes_in(tree, faults)
        if before == (len(faults), len(faults.skipped)):
            raise InputError(LAYOUT)


def _subject(scene: object, folder: Path | None, n_sources: Count, clips: Clips | None) -> Subject:
    room: Room | None
    if isinstance(scene, Room):
        name, room, known, channels = "Room", scene, len(scene.talkers), scene.microphones
        parts: list[object] = []
    elif isinstance(scene, Scene):
        name, room, channels = scene.name, scene.room, np.shape(scene.mixture)[-1]
        known = 0 if scene.references is None else len(scene.references)
        parts = [scene.rate, scene.mixture, *(scene.references if known else ())]  # type: ignore[misc]
    else:
        raise InputError("Give each scene as a Scene, a Room, a folder or a zip.", "scenes")
    given = (known or None) if n_sources is None else None if n_sources == "count" else n_sources
    sources, own = check_sources(given), {}
    if room:
        voices = [talker.voice for talker in room.talkers if clips and talker.voice in clips]
        own = {voice: (clips or {})[voice] for voice in voices}
        parts += [room.model_dump_json(), *(part for voice in voices for part in own[voice])]
    return Subject(name, folder or scene, room, sources, channels, digest(parts), own)


def _named(subjects: list[Subject]) -> list[Subject]:
    """Scenes that share a name get a number from the second one on."""
    named: dict[str, Subject] = {}
    numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(2))
    for subject in subjects:
        name = subject.name
        while name in named:
            name = f"{subject.name} ({next(numbers[subject.name])})"
        named[name] = replace(subject, name=name)
    return list(named.values())
