"""From the settings and a visitor's own audio to a scene that is ready to separate."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from unweave import Recipe
from unweave.errors import InputError
from unweave.io.recording import Recording, check_recording
from unweave.listening import Monitor
from unweave.pipeline.checks import check_plan
from unweave.pipeline.plan import Plan
from unweave.scenes import VOICES, Room, Scene, simulate
from unweave.scenes.sets import images_for

from .setups import Setup
from .uploads import Sound, Uploads

_SHARED_VALUES = 4_000_000  # talkers × samples × microphones of a room that is kept for everyone


@dataclass(frozen=True, eq=False)
class Take:
    """A scene that has passed the input check."""

    key: Hashable  # the `Draft.scene_key` that it was made for
    scene: Scene
    checked: Recording  # what the check found, with no samples of its own
    uploads: Uploads  # those that it was made from
    shared: bool = False  # by all visitors, so that it counts against nobody's memory

    @classmethod
    def of(cls, key: Hashable, scene: Scene, uploads: Uploads, shared: bool = False) -> "Take":
        checked = check_recording(scene.mixture, scene.rate)
        empty = np.broadcast_to(np.float32(0), checked.samples.shape)
        return cls(key, scene, replace(checked, samples=empty), uploads, shared)

    @cached_property
    def monitor(self) -> Monitor:
        return Monitor(self.scene.mixture, self.scene.rate, self.checked.used[0])

    def reference_name(self, index: int) -> str:
        if room := self.scene.room:
            return f"talker {index + 1} ({self.uploads.voice_name(room.talkers[index].voice)})"
        return self.uploads.references[index].name

    def arrays(self) -> list[np.ndarray]:
        made = (self.scene.mixture, self.scene.references, self.scene.impulse_responses)
        own = [array for array in made if array is not None and not self.shared]
        return own + self.uploads.arrays()


@dataclass(frozen=True, eq=False)
class Draft:
    """All that the controls show, and so all that decides a run."""

    setup: Setup = field(default_factory=Setup)
    uploads: Uploads = field(default_factory=Uploads)
    made: Take | None = None  # the latest scene, which may no longer be the one that is asked for

    def change(self, /, **settings: Any) -> "Draft":
        return replace(self, setup=self.setup.change(**settings))

    def with_uploads(self, **changes: Any) -> "Draft":
        return replace(self, uploads=replace(self.uploads, **changes))

    def with_setup(self, setup: Setup) -> "Draft":
        """With other settings. The room that was built and the demo stay, unless they use them."""
        kept = {name: getattr(self.setup, name) for name in ("room", "demo") if name != setup.scene}
        return replace(self, setup=setup.replace(**kept))

    def like(self, other: "Draft") -> "Draft":
        """With the other's settings and scene, and all that is its own besides."""
        uploads = other.uploads if other.setup.scene == "file" else self.uploads
        uploads = replace(
            uploads,
            clips={**self.uploads.clips, **other.uploads.clips},
            material=self.uploads.material,
        )
        return Draft(self.with_setup(other.setup).setup, uploads, other.made)

    @cached_property
    def scene_key(self) -> Hashable:
        """Equal where the scene is the same. None if it is a recording, and there is none yet."""
        uploads = self.uploads
        if self.setup.scene != "file":
            return self.setup.scene, self.setup.simulated
        return uploads.recording and (uploads.recording, uploads.references, uploads.crop)

    @property
    def take(self) -> Take | None:
        return self.made if self.made and self.made.key == self.scene_key else None

    @property
    def ready(self) -> Take:
        if not self.take:
            raise InputError("There is nothing to separate yet. Upload a recording.", "mixture")
        return self.take

    @property
    def channels(self) -> int:
        if self.take or self.setup.scene == "file":
            return len(self.take.checked.used) if self.take else 2
        return self.setup.simulated.microphones

    def recipe(self, counted: int = 1) -> Recipe:
        return (
            self._recipe
            if self.setup.sources or counted == 1
            else self.setup.recipe(self.channels, counted)
        )

    @cached_property
    def _recipe(self) -> Recipe:
        return self.setup.recipe(self.channels)

    @cached_property
    def run_key(self) -> tuple[object, ...]:
        """Equal where a run gives the same, whichever edits led there."""
        return self.scene_key, self.setup.sources, self.setup.seed, self._recipe

    @cached_property
    def obstacle(self) -> InputError | None:
        """Why these settings cannot run on this scene."""
        try:
            if self.take:
                checked = self.take.checked
                check_plan(Plan(checked, self._recipe, self.setup.sources or 1), checked)
        except InputError as error:
            return InputError(str(error), error.setting)
        return None

    def arrays(self) -> list[np.ndarray]:
        return self.uploads.arrays() + (self.made.arrays() if self.made else [])


def prepare(draft: Draft) -> Draft:
    """With the scene that it asks for. This may take seconds."""
    if draft.take or not draft.scene_key:
        return replace(draft, made=draft.take)
    if draft.setup.scene == "file" and draft.uploads.recording:
        return replace(
            draft, made=_cropped(draft.scene_key, draft.uploads.recording, draft.uploads)
        )
    room, voices = draft.setup.simulated, draft.uploads.clips
    for number, talker in enumerate(room.talkers, start=1):
        if talker.voice not in (*VOICES, *voices):
            raise InputError(
                f"Talker {number} speaks with an own clip, which is not on this server. Add it "
                "again in the Room tab, or choose another voice.",
                "scene",
            )
    own = Uploads(clips={t.voice: voices[t.voice] for t in room.talkers if t.voice in voices})
    if not own.clips and len(room.talkers) * room.length * room.microphones <= _SHARED_VALUES:
        return replace(draft, made=_shared_room(draft.setup.scene, room))
    return replace(draft, made=Take.of(draft.scene_key, simulate(room, own.voices, "Room"), own))


@lru_cache(maxsize=16)
def _shared_room(scene: str, room: Room) -> Take:
    return Take.of((scene, room), simulate(room, name=scene.capitalize()), Uploads(), shared=True)


def _cropped(key: Hashable, sound: Sound, uploads: Uploads) -> Take:
    mixture = sound.part(uploads.crop)
    take = Take.of(
        key,
        Scene(mixture, sound.rate, name=sound.name),
        replace(uploads, clips={}, material=Uploads.material),
    )
    given = [(reference.part(uploads.crop), reference.rate) for reference in uploads.references]
    return replace(
        take, scene=replace(take.scene, references=images_for(given, mixture, sound.rate))
    )
