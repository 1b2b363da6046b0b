"""Saying in a few words how runs differ, from the scenes and recipes that ran."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from unweave import PRESETS, preset
from unweave.pipeline.recipe import COMMON
from unweave.scenes import Room
from unweave.wording import NAMES, words

from ..state.history import Record

Fact = tuple[Hashable, str, Any]  # among which runs to compare it, its name and its value


def differences(records: Sequence[Record]) -> list[str]:
    """For each run, its settings on which comparable runs disagree.

    What follows from another difference, such as a preset's own window, is left out.
    """
    edited = {name for record in records if not record.imported for name in _edits(record)}
    facts = [[*_scene_facts(record), *_method_facts(record, edited)] for record in records]
    seen: dict[Hashable, list[Any]] = defaultdict(list)
    for among, name, value in (fact for own in facts for fact in own):
        if value not in seen[among, name]:
            seen[among, name].append(value)

    def say(among: Hashable, name: str, value: Any) -> str:
        label, others = NAMES.get(name, name), seen[among, name]
        if isinstance(value, dict):  # by the stages' numbers
            moved = {n: v for n, v in value.items() if any(o.get(n) != v for o in others)}
            if len(moved) == len(value) and len({words(v) for v in moved.values()}) == 1:
                return f"{label} {words(next(iter(moved.values())), name)}"
            return ", ".join(f"stage {n} {label} {words(v, name)}" for n, v in moved.items())
        return f"{label} {words(1 + others.index(value) if name == 'layout' else value)}".strip()

    said = ((say(*fact) for fact in own if len(seen[fact[:2]]) > 1) for own in facts)
    return [", ".join(filter(None, each)) for each in said]


def _scene_facts(record: Record) -> Iterator[Fact]:
    scene, uploads = record.take.scene, record.take.uploads
    yield "scene", "", scene.name
    yield "scene", "sources", len(record.outcome.tracks)
    if not (room := scene.room):
        start, end = uploads.crop or (0, len(scene.mixture) / scene.rate)
        yield scene.name, "from", f"{round(start, 2):g} to {round(end, 2):g} s"
        yield scene.name, "references", tuple(sound.name for sound in uploads.references) or None
        return
    for name in Room.model_fields:
        if name not in ("talkers", "centre"):
            yield "room", "scene seed" if name == "seed" else name, getattr(room, name)
    counts = (len(room.talkers), room.microphones)
    yield counts, "layout", (room.centre, *(talker.position for talker in room.talkers))
    yield counts, "voices", tuple(uploads.voice_name(talker.voice) for talker in room.talkers)


def _method_facts(record: Record, edited: set[str]) -> Iterator[Fact]:
    """`edited` are the fields in which any run departs from its preset."""
    if record.imported:
        yield "method", "", "another program"
        return
    recipe, base = record.recipe, (record.draft.setup.method.preset,)
    kinds = tuple(stage.title for stage in recipe.stages)
    yield "method", "", record.draft.setup.method.name
    yield "method", "seed", record.draft.setup.seed
    yield "method", "steps", "all" if record.outcome.finished else len(record.steps)
    yield base, "lags", (0, *recipe.lags)
    yield from ((base, name, getattr(recipe, name)) for name in COMMON if name in edited)
    if "stages" in edited:
        yield base, "stages", kinds
    for name, values in _stage_fields(record.recipe.stages).items():
        if name in edited:
            yield (base, kinds, recipe.lags if name == "lags" else None), name, values


def _stage_fields(stages: Sequence[Any]) -> dict[str, dict[int, Any]]:
    fields: dict[str, dict[int, Any]] = defaultdict(dict)
    for number, stage in enumerate(stages, start=1):
        for name, value in stage:
            fields[name][number] = value
    return fields


def _edits(record: Record) -> Iterator[str]:
    recipe, name = record.recipe, record.draft.setup.method.preset
    counts = {"n_sources": len(record.outcome.tracks), "n_channels": record.draft.channels}
    plain = preset(name, lags=recipe.lags if PRESETS[name].takes_lags else None, **counts)
    yield from (field for field in COMMON if getattr(recipe, field) != getattr(plain, field))
    theirs = _stage_fields(plain.stages)
    yield from (f for f, values in _stage_fields(recipe.stages).items() if values != theirs.get(f))
    if [stage.kind for stage in recipe.stages] != [stage.kind for stage in plain.stages]:
        yield "stages"
