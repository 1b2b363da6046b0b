"""A visitor's own audio. It never goes into a link."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np

from unweave import audio, limits
from unweave.io.recording import check_size
from unweave.scenes import Clips, Scene

from .material import File, Material


@dataclass(frozen=True, eq=False)
class Sound:
    samples: np.ndarray  # (samples, channels)
    rate: int
    names: tuple[str, ...]
    is_file: bool = False  # whether those are files that the visitor has

    @classmethod
    def read(cls, files: Sequence[File]) -> "Sound":
        """One multichannel file, or a file for each microphone."""
        names, contents = zip(*files, strict=True)
        return cls(*audio.read_microphones(contents, names, limits.MAX_UPLOAD_VALUES), names, True)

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

    @property
    def name(self) -> str:
        return ", ".join(self.names)

    @property
    def voice(self) -> str:
        """Its name in a room, and so in links: the same sound has the same, and no file's name."""
        return f"clip {hashlib.sha256(np.ascontiguousarray(self.samples).data).hexdigest()[:6]}"

    def part(self, crop: tuple[float, float] | None) -> np.ndarray:
        return audio.crop(self.samples, self.rate, *crop) if crop else self.samples


@dataclass(frozen=True)
class Uploads:
    recording: Sound | None = None
    references: tuple[Sound, ...] = ()
    crop: tuple[float, float] | None = None  # s
    clips: Mapping[str, Sound] = field(default_factory=dict)  # voices for the room
    saved_as: str = ""  # the saved run that the scene came out of
    material: Material = Material()  # noqa: RUF009 (it is frozen)

    @classmethod
    def of(cls, scene: Scene) -> "Uploads":
        images = enumerate(() if scene.references is None else scene.references, 1)
        references = (Sound(image, scene.rate, (f"reference {n}",)) for n, image in images)
        return cls(Sound(scene.mixture, scene.rate, (scene.name,)), tuple(references))

    @property
    def voices(self) -> Clips:
        return {voice: (clip.samples, clip.rate) for voice, clip in self.clips.items()}

    def voice_name(self, voice: str) -> str:
        return PurePath(self.clips[voice].name).stem if voice in self.clips else voice

    def arrays(self) -> list[np.ndarray]:
        sounds = (self.recording, *self.references, *self.clips.values())
        return [sound.samples for sound in sounds if sound] + self.material.arrays()
