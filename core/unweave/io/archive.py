"""Reading a zip that may lie about itself. Nothing unpacks to more than the size that it states."""

import math
import zipfile
from typing import Any, BinaryIO

from ..errors import InputError, apart

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # the others unpack without a bound
_DIRECTORY_BYTES = 1_000_000  # of the list of members, which takes ten times that in memory


class _Guarded:
    """A file that refuses to be read in pieces larger than `most`."""

    def __init__(self, file: BinaryIO, most: float) -> None:
        self._file, self.most = file, most

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        if size > self.most:
            raise ValueError("the zip has too many members")
        return self._file.read(size)


class Archive:
    """A damaged zip or member raises `ValueError`, or its decoder's error."""

    def __init__(self, file: BinaryIO) -> None:
        guarded = _Guarded(file, _DIRECTORY_BYTES)
        self._zip = zipfile.ZipFile(guarded)
        guarded.most = math.inf
        self.members = {member.filename: member for member in self._zip.infolist()}

    def __contains__(self, name: str) -> bool:
        return name in self.members

    def check_size(self, limit: int, what: str, remedy: str) -> None:
        if (size := sum(member.file_size for member in self.members.values())) > limit:
            needs, most = apart(size / 1e6, limit / 1e6)
            raise InputError(
                f"{what} unpacks to {needs} MB, and the limit is {most} MB. {remedy}", "file"
            )

    def read(self, name: str) -> bytes:
        member = self.members[name]
        if member.compress_type not in _METHODS:
            raise ValueError(f"{name} is packed by an unknown method")
        with self._zip.open(member) as file:
            return file.read(member.file_size + 1)  # to its end, so that the checksum is tested
