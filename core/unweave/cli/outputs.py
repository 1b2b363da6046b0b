"""The files that a separation writes: checked before it starts, and written all or none."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError, apart
from ..io.files import check_file, replacing
from ..parallel import in_parallel
from .signals import ignore_signals

Writer = Callable[[BinaryIO], object]

_TRACK = re.compile(r"(noise|source_[1-9][0-9]?(_early|_late|_dry)?)\.(wav|flac)")


@dataclass(frozen=True)
class Outputs:
    folder: Path  # for the tracks
    extras: Sequence[Path]  # the other files
    inputs: Sequence[Path]
    overwrite: bool

    def check(self) -> None:
        """Refuse places that cannot be written to, and files that must not be lost."""
        for folder in (self.folder, *(path.parent for path in self.extras)):
            _check_folder(folder)
        self._check_distinct()
        existing = [*self._tracks(), *filter(os.path.lexists, self.extras)]
        inputs = [path for path in self.inputs if os.path.exists(path)]  # noqa: PTH110 (never raises)
        for path in existing:
            check_file(path)
            if path.exists() and any(map(path.samefile, inputs)):
                raise InputError(
                    f"'{path}' is an input, and the results would replace it. Put them elsewhere."
                )
        if existing and not self.overwrite:
            raise InputError(
                f"'{existing[0]}' already exists. Put the results elsewhere, or add --overwrite to "
                "replace those of the earlier run."
            )

    @property
    def scratch(self) -> Path:
        """Where audio waits: on the results' disk, as the temporary folder may be in memory."""
        return _nearest(self.folder)

    def check_room(self, size: float) -> None:
        if size > (free := shutil.disk_usage(self.scratch).free):
            needs, has = apart(size / 1e9, free / 1e9, 1)
            raise InputError(
                f"The results and their working files need {needs} GB, and '{self.scratch}' has "
                f"{has} GB free. Make room, or put them on another disk."
            )

    def write(self, writers: Mapping[Path, Writer]) -> None:
        """Write every file, and remove the tracks that only an earlier run had."""
        with ExitStack() as drafts:
            files = [drafts.enter_context(replacing(path)) for path in writers]
            list(in_parallel(_write, list(zip(writers.values(), files, strict=True))))
            self.check()  # again, as the separation took a while
            stale = set(self._tracks()) - set(writers)
            with ignore_signals():
                drafts.close()
                for path in stale:
                    path.unlink()

    def _tracks(self) -> list[Path]:
        """The folder's tracks. Any that stayed would pass for a part of the new result."""
        return sorted(path for path in self.folder.glob("*") if _TRACK.fullmatch(path.name))

    def _check_distinct(self) -> None:
        folder = Path(os.path.realpath(self.folder))
        extras = [Path(os.path.realpath(path)) for path in self.extras]
        for path in extras:
            holds = sum(other.is_relative_to(path) for other in (folder, *extras))
            if holds > 1 or (path.parent == folder and _TRACK.fullmatch(path.name)):
                raise InputError(f"Two outputs would be called '{path}'. Choose another name.")


def _write(job: tuple[Writer, BinaryIO]) -> None:
    writer, file = job
    writer(file)
    file.flush()
    os.fsync(file.fileno())  # a full disk shows now, before any file is replaced


def _nearest(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.path.lexists(path))


def _check_folder(folder: Path) -> None:
    nearest = _nearest(folder)
    if not nearest.is_dir():
        raise InputError(f"'{nearest}' is not a folder. Choose another place for the results.")
    tempfile.TemporaryFile(dir=nearest).close()
