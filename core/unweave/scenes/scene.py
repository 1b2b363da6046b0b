"""A mixture together with what is known about it."""

import os
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from unweave import audio, limits
from unweave.errors import InputError
from unweave.scenes.room import Room


@dataclass(frozen=True, eq=False)
class Scene:
    """A mixture and, where known, each source's image. The last three fields are for rooms."""

    mixture: np.ndarray  # (samples, channels)
    rate: int
    references: np.ndarray | None = None  # (sources, samples, channels)
    name: str = "Recording"
    room: Room | None = None
    measured_rt60: float | None = None  # s
    impulse_responses: np.ndarray | None = None  # (sources, taps, channels)


def load_scene(folder: str | os.PathLike[str]) -> Scene:
    """Read a folder with mixture.wav and, if present, source_1.wav, source_2.wav and so on."""
    folder = Path(folder)
    mixture, rate = audio.read(folder / "mixture.wav")
    paths = list(takewhile(Path.exists, (folder / f"source_{n}.wav" for n in count(1))))
    if len(paths) > limits.MAX_SOURCES:
        raise InputError(
            f"'{folder}' has {len(paths)} sources. Keep {limits.MAX_SOURCES} at most.", "references"
        )
    images = [_read_image(path, mixture.shape, rate) for path in paths]
    return Scene(mixture, rate, np.stack(images) if images else None, folder.resolve().name)


def _read_image(path: Path, shape: tuple[int, ...], rate: int) -> np.ndarray:
    image, image_rate = audio.read(path)
    if (image.shape, image_rate) != (shape, rate):
        raise InputError(
            f"'{path}' does not match mixture.wav. Save it with {shape[0]} samples and "
            f"{shape[1]} channels at {rate} Hz.",
            "references",
        )
    return image
