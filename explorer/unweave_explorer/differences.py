"""Saying in a few words how runs differ."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from unweave.pipeline.recipe import COMMON
from unweave.scenes import Room
from unweave.settings import titles, value_of

from .visitors import Record

Fact = tuple[Hashable, str, Any]  # among which runs to compare it, its name and its value
_NAMES = {"mu": "μ", "beta": "β", "rt60": "RT60", "snr_db": "SNR"}


def differences(records: Sequence[Record]) -> list[str]:
    """For each run, its settings on which comparable runs disagree.

    What follows from another difference, such as a preset's own window, is left out.
    """
    changed = dict.fromkeys(name for record in records for name in record.setup.method.settings)
    tuned = [name for name in changed if name not in ("lags", *COMMON)]
    facts = [[*_scene_facts(record), *_method_facts(record, tuned)] for record in records]
    seen: dict[Hashable, list[Any]] = defaultdict(list)
    for among, name, value in (fact for own in facts for fact in own):
        if value not in seen[among, name]:
            seen[among, name].append(value)

    def say(among: Hashable, name: str, value: Any) -> str:
        shown = 1 + seen[among, name].index(value) if name == "layout" else value
        return f"{_NAMES.get(name, name)} {words(shown)}".strip()

    return [", ".join(say(*fact) for fact in own if len(seen[fact[:2]]) > 1) for own in facts]


def words(value: Any) -> str:
    if isinstance(value, tuple):
        return "{" + ",".join(map(words, value)) + "}"
    return f"{value:g}" if isinstance(value, float) else "none" if value is None else str(value)


def _scene_facts(record: Record) -> Iterator[Fact]:
    scene, room = record.take.scene, record.take.scene.room
    yield "scene", "", scene.name
    yield "scene", "sources", len(record.result.images)
    if not room:
        yield scene.name, "seconds", record.take.uploads.crop
        return
    for name in Room.model_fields:
        if name not in ("talkers", "centre"):
            yield "room", "scene seed" if name == "seed" else name, getattr(room, name)
    counts = (len(room.talkers), room.microphones)
    yield counts, "layout", (room.centre, *(talker.position for talker in room.talkers))
    yield counts, "voices", tuple(talker.voice for talker in room.talkers)


def _method_facts(record: Record, tuned: Sequence[str]) -> Iterator[Fact]:
    """`tuned` are the settings for stages that any run has changed."""
    method, recipe = record.setup.method, record.result.recipe
    among = (method.name,)
    yield "method", "", method.name
    yield "method", "seed", record.setup.seed
    yield among, "lags", (0, *recipe.lags)
    yield from ((among, name, value_of(recipe, name)) for name in tuned if name in titles(recipe))
    yield from ((among, name, getattr(recipe, name)) for name in COMMON)
    if method.stages is not None:
        kinds = tuple(stage.title for stage in method.stages)
        yield among, "stages", kinds
        for number, stage in enumerate(method.stages, start=1):
            yield from (
                (kinds, f"stage {number} {_NAMES.get(name, name)}", value) for name, value in stage
            )
