"""What `unweave separate` separates: audio files, the scene of a saved run, or a room."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import unweave

from .. import audio
from ..errors import InputError
from ..io.recording import Recording, check_recording
from ..io.references import as_images, check_references
from ..io.streams import Sound, Stack, Tracks
from ..wording import as_text


class Input(NamedTuple):
    name: str
    mixture: Sound
    recording: Recording
    references: list[tuple[Sound, int]]  # as given, with their rates
    heard: Tracks | None  # the same as they are scored

    def images(self) -> Stack | None:
        """The references with the mixture's channels: as given, or else as they are scored."""
        if self.heard is None:
            return None
        return as_images(self.references, self.heard, self.mixture, self.recording.rate)


def read(options: Namespace, scratch: Path) -> Input:
    def spool(*paths: Path) -> tuple[Any, int]:
        return audio.spool([sys.stdin.buffer if str(p) == "-" else p for p in paths], scratch)

    if bool(options.files) == bool(options.room):
        raise InputError("Give either the files of a recording, or --room.")
    name = as_text(", ".join(path.name for path in options.files))
    references = [spool(path) for path in options.reference]
    if scene := _scene(options):
        name, mixture, rate = scene.name, scene.mixture, scene.rate
        own = () if scene.references is None else scene.references
        references = references or [(image, rate) for image in own]
    else:
        mixture, rate = spool(*options.files)
    if options.crop:
        start, end = _times(options.crop, len(mixture) / rate)
        mixture = audio.crop(mixture, rate, start, end)
        references = [(audio.crop(*each, start, end), each[1]) for each in references]
    recording = check_recording(mixture, rate)
    sounds, rates = [sound for sound, _ in references], [rate for _, rate in references]
    heard = check_references(sounds, recording, rates) if references else None
    return Input(name, mixture, recording, references, heard)


def _scene(options: Namespace) -> Any:
    if [path.suffix.lower() for path in options.files] == [".unweave"]:
        return unweave.load(options.files[0]).scene
    if not options.room:
        return None
    try:
        room = unweave.scenes.Room.described(json.loads(options.room))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"The room is not valid JSON: {error}. Fix it.") from None
    return unweave.scenes.simulate(room, {name: audio.read(file) for name, file in options.voice})


def _times(crop: list[float], seconds: float) -> tuple[float, float]:
    start, end = crop[0], min(crop[1], seconds)
    if not 0 <= start < end:
        raise InputError(
            f"--crop leaves nothing. Give a start and an end from 0 to {seconds:.1f} s."
        )
    return start, end
