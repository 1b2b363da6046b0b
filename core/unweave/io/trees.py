"""The sound files in a folder or a zip, at any depth. Nothing is unpacked to disk."""

import io
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import numpy as np

from .. import audio, limits
from ..errors import InputError
from ..wording import as_text
from .archive import Archive
from .decoding import Source

_SOUNDS = re.compile(r"\.(wave?|w64|flac|aif[fc]?|caf|au|ogg|opus|mp3|m4a|mp4|wv|mka|webm)", re.I)

Place = PurePosixPath  # within a tree


class TooLarge(InputError):
    """A limit on a whole tree, which leaving out one of its files does not mend."""


@dataclass
class Tree:
    """All that is read from it may have `most` samples × channels together."""

    name: str
    files: Mapping[Place, Callable[[], Source]]
    root: Path | None = None  # of a folder
    most: float = np.inf
    _taken: int = 0

    def folders(self) -> dict[Place, list[Place]]:
        """The files by their folder, all with 2 before 10."""
        found: dict[Place, list[Place]] = {}
        for place in sorted(self.files, key=lambda each: (_order(each.parent), _order(each))):
            found.setdefault(place.parent, []).append(place)
        return found

    def title(self, folder: Place) -> str:
        return str(folder) if folder.parts else self.name

    def read(self, place: Place) -> tuple[np.ndarray, int]:
        name = as_text(self.root / place if self.root else place)
        try:
            source = self.files[place]()
        except Exception as error:  # zip and zlib each have errors of their own
            raise InputError(
                f"'{name}' is damaged, encrypted or packed in an unusual way. Zip it again.", "file"
            ) from error
        samples, rate = audio.read_microphones([source], [name], min(self.most, limits.MAX_VALUES))
        self.take(samples.size)
        return samples, rate

    def take(self, values: int) -> None:
        self._taken += max(values, 0)
        if self._taken > self.most:
            raise TooLarge(
                f"'{self.name}' holds over {self.most / 1e6:.0f} million samples × channels. Leave "
                "some files out.",
                "file",
            )


# A folder or a zip by its path, a zip's bytes, or the contents of files by their names.
Sounds = str | os.PathLike[str] | bytes | Mapping[str, bytes]


@contextmanager
def opened(
    source: Sounds, max_bytes: int | None = None, most: float = limits.MAX_VALUES
) -> Iterator[Tree]:
    """A zip may unpack to `max_bytes`, which by default is the limit of a saved run."""
    if isinstance(source, Mapping):
        yield Tree("Files", _sounds({n: partial(bytes, c) for n, c in source.items()}), most=most)
    elif isinstance(source, bytes):
        yield _zip(io.BytesIO(source), "The zip", max_bytes, most)
    elif (path := Path(source)).is_dir():
        root = path.resolve()
        found = (Path(folder, name) for folder, names in _walk(root) for name in names)
        files = {file.relative_to(root).as_posix(): partial(Path, file) for file in found}
        yield Tree(root.name, _sounds(files), root, most)
    elif path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            yield _zip(file, path.name, max_bytes, most)
    else:
        raise InputError(
            f"'{source}' cannot be opened as a folder or a zip. Check the path.", "file"
        )


def _walk(root: Path) -> Iterator[tuple[str, list[str]]]:
    """It follows links, as sets are often put together from those, but to each folder once."""
    seen = set()
    for folder, below, names in os.walk(root, followlinks=True):
        is_new = (real := os.path.realpath(folder)) not in seen
        seen.add(real)
        below[:] = sorted(name for name in below if is_new and not name.startswith("."))
        yield folder, names * is_new


def _zip(file: BinaryIO, name: str, max_bytes: int | None, most: float) -> Tree:
    try:
        archive = Archive(file)
    except Exception as error:
        raise InputError(
            f"'{name}' is not a zip, or it is damaged or has too many files. Give a folder, or "
            "zip it again.",
            "file",
        ) from error
    archive.check_size(max_bytes or limits.MAX_SAVED_BYTES, name, "Leave some files out.")
    files = _sounds({member: partial(archive.read, member) for member in archive.members})
    top = Place(os.path.commonpath([place.parent for place in files] or [Place()]))
    inner = {place.relative_to(top): read for place, read in files.items()}
    return Tree(top.name or Path(name).stem, inner, most=most)


def _sounds(files: Mapping[str, Callable[[], Source]]) -> dict[Place, Callable[[], Source]]:
    """Without what macOS adds. Windows may write its own slashes into a zip."""
    places = {Place(name.replace("\\", "/").lstrip("/")): read for name, read in files.items()}
    return {
        place: read
        for place, read in places.items()
        if _SOUNDS.fullmatch(place.suffix)
        and not any(part.startswith((".", "__MACOSX")) for part in place.parts)
    }


def _order(place: Place) -> list[str | int]:
    parts = re.split(r"([0-9]{1,18})", str(place).lower())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)]
