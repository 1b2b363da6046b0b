"""Writing files so that each is either whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError

FilePath = str | os.PathLike[str]

_unfinished: list[Path] = []  # drafts, and folders made for them
_open: set[int] = set()  # the drafts' descriptors


def check_file(path: FilePath) -> None:
    """Refuse a path at which there is a folder, a pipe or a device."""
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"'{path}' is not an ordinary file. Choose another name.", "out")


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an exception.

    Missing folders are made, and removed again after an exception.
    """
    check_file(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".unweave-{secrets.token_hex(8)}.part")
    made = [*(folder for folder in reversed(target.parents) if not folder.exists()), draft]
    _unfinished.extend(made)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file, _listed(file.fileno()):
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BaseException:
        _remove(made)
        raise
    finally:
        for each in made:
            _unfinished.remove(each)


def remove_unfinished() -> None:
    """Clean up after every `replacing` in progress, for a process that is about to exit."""
    _remove(_unfinished)
    for descriptor in list(_open):  # Windows removes no open file
        with suppress(OSError):
            os.close(descriptor)
    _remove(_unfinished)


@contextmanager
def _listed(descriptor: int) -> Iterator[None]:
    _open.add(descriptor)
    try:
        yield
    finally:
        _open.remove(descriptor)


def _remove(paths: list[Path]) -> None:
    for path in reversed(paths):
        with suppress(OSError):  # never made, or by now holding someone else's files
            path.rmdir() if path.is_dir() else path.unlink()
