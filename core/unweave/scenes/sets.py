"""Scenes in folders and zips. A bad one is named and skipped, and costs no other."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from unweave.errors import InputError
from unweave.io.recording import check_recording, first_live_channel
from unweave.io.references import Ear, as_images
from unweave.io.trees import Place, Sounds, TooLarge, Tree, opened
from unweave.scenes.scene import Scene
from unweave.wording import as_text

T = TypeVar("T")

LAYOUT = "A scene is a folder with mixture.wav, source_1.wav, source_2.wav and so on."
_MIXTURE, _SOURCE = re.compile("mix(ture)?", re.I), re.compile(r"source[ _-]?([0-9]{1,9})", re.I)
_SHORT = 0.98  # of the mixture's length, below which a source is taken to be cut or another's


class Sifted(list[T]):
    """What could be used. `skipped` has a sentence for each thing that could not."""

    def __init__(self, items: Iterable[T] = (), skipped: Iterable[str] = ()) -> None:
        super().__init__(items)
        self.skipped = list(skipped)

    def skip(self, name: object, why: object) -> None:
        self.skipped.append(as_text(f"'{name}' is skipped. {why}"))

    @contextmanager
    def skipping(self, name: object) -> Iterator[None]:
        try:
            yield
        except TooLarge:
            raise
        except InputError as error:
            self.skip(name, error)

    def require(self, noun: str, remedy: str) -> None:
        if not self:
            causes = " ".join(self.skipped[:3]) or remedy
            raise InputError(f"There is no {noun} to use. {causes}", "scenes")


def load_scene(folder: str | os.PathLike[str]) -> Scene:
    """Read a folder with mixture.wav and, if present, source_1.wav, source_2.wav and so on."""
    with opened(folder) as tree:
        return _read(tree, Place(), tree.folders().get(Place(), []))


def load_scenes(source: Sounds, **bounds: Any) -> Sifted[Scene]:
    """Every scene in a folder or a zip, at any depth. `max_bytes` limits a zip's unpacked size.

    >>> scenes = load_scenes("meetings.zip")
    >>> scenes.skipped
    """
    scenes = Sifted[Scene]()
    with opened(source, **bounds) as tree:
        scenes.extend(scene for scene, _ in scenes_in(tree, scenes))
    scenes.require("scene", LAYOUT)
    return scenes


def scenes_in(tree: Tree, faults: Sifted[Any]) -> Iterator[tuple[Scene, Path | None]]:
    """One at a time, each with its folder if it has one on disk. A scene holds no other scenes."""
    found: list[Place] = []
    for folder, files in tree.folders().items():
        parts = (p for p in files if _MIXTURE.fullmatch(p.stem) or _SOURCE.fullmatch(p.stem))
        if not any(parts) or any(map(folder.is_relative_to, found)):
            continue
        found += [folder] * any(_MIXTURE.fullmatch(place.stem) for place in files)
        with faults.skipping(tree.title(folder)):
            scene = _read(tree, folder, files)
            check_recording(scene.mixture, scene.rate)
            yield scene, tree.root and tree.root / folder


def _read(tree: Tree, folder: Place, files: list[Place]) -> Scene:
    roles: dict[int, Place] = {}  # the mixture is -1
    for place in sorted(files, key=lambda each: each.suffix.lower() == ".wav"):  # WAV wins
        if numbered := _SOURCE.fullmatch(place.stem):
            roles[int(numbered[1])] = place
        elif _MIXTURE.fullmatch(place.stem):
            roles[-1] = place
    if -1 not in roles:
        raise InputError(f"There is no mixture.wav in '{tree.title(folder)}'. {LAYOUT}", "file")
    mixture, rate = tree.read(roles.pop(-1))
    if gaps := [n for n in range(1, len(roles) + 1) if n not in roles and n < max(roles)]:
        raise InputError(f"source_{gaps[0]}.wav is missing. Add it, or renumber.", "references")
    given = [tree.read(place) for _, place in sorted(roles.items())]
    for (sound, own), (_, place) in zip(given, sorted(roles.items()), strict=True):
        if len(sound) / own < _SHORT * len(mixture) / rate or sound.shape[1] not in (
            1,
            mixture.shape[1],
        ):
            raise InputError(
                f"'{place}' does not match the mixture. Save it with {len(mixture) / rate:.1f} s, "
                f"in mono or with {mixture.shape[1]} channels.",
                "references",
            )
    tree.take(len(given) * mixture.size - sum(sound.size for sound, _ in given))
    return Scene(mixture, rate, images_for(given, mixture, rate), tree.title(folder))


def images_for(given: list[tuple[Any, int]], mixture: np.ndarray, rate: int) -> np.ndarray | None:
    """A scene's references, from sounds of any rate, length and channels."""
    if not given:
        return None
    sounds, rates = zip(*given, strict=True)
    heard = Ear(mixture, rate, first_live_channel(mixture, "The mixture", "mixture")).hear(
        sounds, rates
    )
    return np.array([image[:] for image in as_images(given, heard, mixture, rate)])
