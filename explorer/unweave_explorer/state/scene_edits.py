"""Changes to the simulated room and to the part of a recording. Each makes a draft from a draft."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from unweave.errors import InputError
from unweave.scenes import DEMOS, VOICES, Room, Talker

from .setups import Setup
from .takes import Draft
from .uploads import Sound

MAX_CLIPS = 24
LONGEST_VOICE = 30  # s, up to which a room grows for a voice that is recorded
_DISTANCE, _NEAR, _CLEARANCE = 1.2, 0.7, 0.15  # m: from the array, too near it, and from a wall


def is_locked(setup: Setup) -> bool:
    """Whether the demo is on display, and a change to it would replace a room that was built."""
    return setup.scene == "demo" and all(setup.room != demo.room for demo in DEMOS.values())


def choose_scene(draft: Draft, scene: str) -> Draft:
    """Until a room has been built, it starts as the demo on display."""
    fresh = scene == "room" and not is_locked(draft.setup)
    return draft.change(room=draft.setup.simulated) if fresh else draft.change(scene=scene)


def change_room(draft: Draft, **fields: Any) -> Draft:
    """Changing anything in the demo makes it a room of one's own."""
    if is_locked(draft.setup):
        raise InputError(
            "This is the demo. Choose Room in the sidebar to change the one you built."
        )
    return draft.change(room=draft.setup.simulated.change(**fields))


def change_talker(draft: Draft, index: int, **fields: Any) -> Draft:
    talkers = list(draft.setup.simulated.talkers)
    if not 0 <= index < len(talkers):
        raise InputError("That talker is no longer there.")
    talkers[index] = talkers[index].replace(**fields)
    return change_room(draft, talkers=talkers)


def resize(draft: Draft, side: int, metres: float) -> Draft:
    size = draft.setup.simulated.size
    return change_room(draft, size=(*size[:side], metres, *size[side + 1 :]))


def move(draft: Draft, talker: int | None, x: float, y: float) -> Draft:
    """A talker, or else the array, at the height that it has."""
    room = draft.setup.simulated
    if talker is None:
        return change_room(draft, centre=(x, y, room.centre[2]))
    heights = [each.position[2] for each in room.talkers[talker:]]
    return change_talker(draft, talker, position=(x, y, *heights[:1]))


def set_talkers(draft: Draft, count: int) -> Draft:
    """Spread them around the array; beside a wall, over the directions in which there is room."""
    room = draft.setup.simulated
    placed = Room.around(count, **room.model_dump(exclude={"talkers"})).talkers
    positions = np.array([talker.position for talker in placed])
    if np.linalg.norm(positions[0, :2] - room.centre[:2]) < _NEAR:
        positions[:, :2] = _free_arc(room, count)
    voices = [talker.voice for talker in (*room.talkers, *placed[len(room.talkers) :])]
    points = positions.round(3).tolist()
    return change_room(
        draft, talkers=[Talker(position=p, voice=v) for p, v in zip(points, voices, strict=False)]
    )


def _free_arc(room: Room, count: int) -> np.ndarray:
    size, centre = np.array(room.size[:2]), np.array(room.centre[:2])
    inwards = np.angle(complex(*(size / 2 - centre)))
    turns = np.exp(1j * (inwards + np.radians(np.arange(-180, 180))))
    points = centre + min(_DISTANCE, 0.4 * size.min()) * np.column_stack([turns.real, turns.imag])
    free = points[np.minimum(points, size - points).min(axis=1) > _CLEARANCE]
    return free[((np.arange(count) + 0.5) * len(free) / count).astype(int)]


def add_clips(draft: Draft, new: Mapping[str, Sound]) -> Draft:
    """Each goes to a talker whose own clip is missing, or else who has a bundled voice."""
    clips = {**draft.uploads.clips, **new}
    if len(clips) > MAX_CLIPS:
        raise InputError(f"A room keeps {MAX_CLIPS} own voices at most. Remove those not in use.")
    draft, talkers = draft.with_uploads(clips=clips), draft.setup.simulated.talkers
    free = [n for n, talker in enumerate(talkers) if talker.voice not in clips]
    unused = [voice for voice in new if voice not in (talker.voice for talker in talkers)]
    for n, voice in zip(
        sorted(free, key=lambda n: talkers[n].voice in VOICES), unused, strict=False
    ):
        draft = change_talker(draft, n, voice=voice)
    return draft


def add_own_voice(draft: Draft, sound: Sound) -> Draft:
    """The room lasts as long as it speaks. If all talkers are the visitor's, it is the first."""
    draft = add_clips(choose_scene(draft, "room"), {sound.voice: sound})
    room = draft.setup.room
    if all(talker.voice != sound.voice for talker in room.talkers):
        draft = change_talker(draft, 0, voice=sound.voice)
    seconds = min(max(round(sound.seconds, 1), 4), LONGEST_VOICE)
    return change_room(draft, seconds=seconds, rate=max(room.rate, 16_000))


def remove_unused_clips(draft: Draft) -> Draft:
    used = {talker.voice for talker in draft.setup.room.talkers}
    return draft.with_uploads(
        clips={v: clip for v, clip in draft.uploads.clips.items() if v in used}
    )


def crop(draft: Draft, side: int, seconds: float | None) -> Draft:
    """Move the start (0) or end (1). One that passes the other takes it along."""
    whole = (0.0, draft.uploads.recording.seconds if draft.uploads.recording else 0.0)
    start, end = draft.uploads.crop or whole
    moved = whole[side] if seconds is None else min(max(seconds, 0), whole[1])
    if side:
        start, end = (start if start < moved else max(moved - (end - start), 0)), moved
    else:
        start, end = moved, (end if moved < end else min(moved + end - start, whole[1]))
    if start >= end:
        raise InputError(f"That leaves nothing. Give a time between 0 and {whole[1]:.1f} s.")
    return draft.with_uploads(crop=None if (start, end) == whole else (start, end))
