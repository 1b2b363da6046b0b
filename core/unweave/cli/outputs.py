"""The files that a command writes: checked before it starts, and written all or none."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError, apart
from ..io.files import check_file, replacing
from ..parallel import in_parallel
from .signals import ignore_signals

Writer = Callable[[BinaryIO], object]

_TRACK = re.compile(r"(noise|source_[1-9][0-9]?(_early|_late|_dry)?)\.(wav|flac)")
_FOR_PAPER = re.compile(r"methods\.txt|table_[a-z]+\.(csv|tex)|plot_[0-9]+_\w*\.(svg|csv)")


@dataclass(frozen=True)
class Outputs:
    folder: Path | None  # for the tracks, or other files with such `names`
    extras: Sequence[Path]  # the other files
    inputs: Sequence[Path]
    overwrite: bool
    names: re.Pattern[str] = _TRACK

    def check(self) -> None:
        """Refuse places that cannot be written to, and files that must not be lost."""
        for folder in filter(None, (self.folder, *(path.parent for path in self.extras))):
            _check_folder(folder)
        self._check_distinct()
        existing = [*self._tracks(), *filter(os.path.lexists, self.extras)]
        inputs = [path for path in self.inputs if os.path.exists(path)]  # noqa: PTH110 (never raises)
        places = set(map(os.path.realpath, self.inputs))
        for path in (*existing, *self.extras):
            check_file(path)
            if os.path.realpath(path) in places or (
                path.exists() and any(map(path.samefile, inputs))
            ):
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
        return _nearest(self.folder or Path())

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

    def write_texts(self, texts: Mapping[Path, str]) -> None:
        self.write({path: methodcaller("write", text.encode()) for path, text in texts.items()})

    def placed(self, make: Callable[[], Mapping[str, str]]) -> dict[Path, str]:
        """Named texts by their paths in the folder. Without a folder they are not made."""
        return {self.folder / name: text for name, text in make().items()} if self.folder else {}

    def _tracks(self) -> list[Path]:
        """The folder's tracks. Any that stayed would pass for a part of the new result."""
        found = self.folder.glob("*") if self.folder else ()
        return sorted(path for path in found if self.names.fullmatch(path.name))

    def _check_distinct(self) -> None:
        folder = Path(os.path.realpath(self.folder or os.devnull))
        extras = [Path(os.path.realpath(path)) for path in self.extras]
        for path in extras:
            holds = sum(other.is_relative_to(path) for other in (folder, *extras))
            if holds > 1 or (path.parent == folder and self.names.fullmatch(path.name)):
                raise InputError(f"Two outputs would be called '{path}'. Choose another name.")


def for_paper(
    folder: Path | None, extras: Sequence[Path], inputs: Sequence[Path], overwrite: bool
) -> Outputs:
    """The checked outputs of --paper, and others."""
    outputs = Outputs(folder, extras, inputs, overwrite, _FOR_PAPER)
    outputs.check()
    return outputs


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
