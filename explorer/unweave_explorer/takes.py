"""From the scene's settings and a visitor's own audio to a scene that is ready to separate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from unweave import audio, limits
from unweave.errors import InputError
from unweave.io.recording import check_recording, check_size
from unweave.io.references import check_references
from unweave.scenes import Clips, Room, Scene, simulate

from .setups import Setup

File = tuple[str, bytes]  # a name, which is only ever text, and the content
_SHARED_VALUES = 4_000_000  # talkers × samples × microphones of a room that is kept for everyone


@dataclass(frozen=True, eq=False)
class Sound:
    samples: np.ndarray  # (samples, channels)
    rate: int
    names: tuple[str, ...]  # of the files that it came from

    @classmethod
    def read(cls, files: Sequence[File]) -> "Sound":
        """One multichannel file, or a file for each microphone."""
        names, contents = zip(*files, strict=True)
        return cls(*audio.read_microphones(contents, names, limits.MAX_UPLOAD_VALUES), names)

    @classmethod
    def read_each(cls, files: Sequence[File]) -> Iterator["Sound"]:
        """A sound for each file. Together they may be as large as one recording."""
        values = 0
        for file in files:
            sound = cls.read([file])
            values += sound.samples.size
            size = values // len(files), len(files), sound.rate
            check_size(*size, "This set of files", "file", limits.MAX_UPLOAD_VALUES)
            yield sound

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def part(self, start: float, end: float) -> np.ndarray:
        return self.samples[round(start * self.rate) : round(end * self.rate)]


@dataclass(frozen=True, eq=False)
class Uploads:
    """A visitor's own audio. It never goes into a link."""

    recording: Sound | None = None
    references: tuple[Sound, ...] = ()
    crop: tuple[float, float] | None = None  # s
    clips: Mapping[str, Sound] = field(default_factory=dict)  # voices for the room

    @classmethod
    def of(cls, scene: Scene) -> "Uploads":
        images = () if scene.references is None else scene.references
        references = (
            Sound(image, scene.rate, (f"source_{n}.wav",)) for n, image in enumerate(images, 1)
        )
        return cls(Sound(scene.mixture, scene.rate, (scene.name,)), tuple(references))

    @property
    def parts(self) -> tuple[object, ...]:
        """What a scene from a recording is made of."""
        return self.recording, self.references, self.crop

    @property
    def voices(self) -> Clips:
        return {voice: (clip.samples, clip.rate) for voice, clip in self.clips.items()}

    def arrays(self) -> list[np.ndarray]:
        sounds = (self.recording, *self.references, *self.clips.values())
        return [sound.samples for sound in sounds if sound]


@dataclass(frozen=True, eq=False)
class Take:
    """A scene that has passed the input check."""

    scene: Scene
    used: tuple[int, ...]  # the channels that are neither dead nor copies
    notices: tuple[str, ...]
    uploads: Uploads  # what the scene was made from

    @classmethod
    def of(cls, scene: Scene, uploads: Uploads) -> "Take":
        recording = check_recording(scene.mixture, scene.rate)
        return cls(scene, recording.used, recording.notices, uploads)

    def arrays(self) -> list[np.ndarray]:
        made = (self.scene.mixture, self.scene.references, self.scene.impulse_responses)
        return [array for array in made if array is not None] + self.uploads.arrays()


def prepare(setup: Setup, uploads: Uploads) -> Take | None:
    """The scene that a setup asks for, or None if that is a recording and there is none yet."""
    if setup.scene == "file":
        return _cropped(uploads.recording, uploads) if uploads.recording else None
    room, name = setup.simulated, setup.scene.capitalize()
    own = any(talker.voice in uploads.clips for talker in room.talkers)
    if not own and len(room.talkers) * room.length * room.microphones <= _SHARED_VALUES:
        return _shared_room(room, name)
    return Take.of(simulate(room, uploads.voices, name), Uploads(clips=uploads.clips))


@lru_cache(maxsize=16)
def _shared_room(room: Room, name: str) -> Take:
    return Take.of(simulate(room, name=name), Uploads())


def _cropped(sound: Sound, uploads: Uploads) -> Take:
    start, end = uploads.crop or (0, sound.seconds)
    if not 0 <= start < end:
        raise InputError("The part to keep is empty. Make it start before it ends.", "crop")
    mixture, references = sound.part(start, end), None
    recording = check_recording(mixture, sound.rate)
    if uploads.references:
        parts = [reference.part(start, end) for reference in uploads.references]
        rates = [reference.rate for reference in uploads.references]
        references = np.asarray(check_references(parts, recording, rates))[..., None]
    scene = Scene(mixture, sound.rate, references, ", ".join(sound.names))
    return Take(scene, recording.used, recording.notices, uploads)
