"""Reading a zip that may lie about itself. No array is larger than the bytes that hold it."""

import io
import math
import zipfile
from itertools import count, takewhile
from typing import Any, BinaryIO

import numpy as np
import soundfile as sf

from .. import limits
from ..parallel import in_parallel

_DTYPES = {"FLOAT": "float32", "DOUBLE": "float64"}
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
    """The members of a saved run. A damaged one raises `ValueError`, or its decoder's error."""

    def __init__(self, file: BinaryIO) -> None:
        guarded = _Guarded(file, _DIRECTORY_BYTES)
        self._zip = zipfile.ZipFile(guarded)
        guarded.most = math.inf
        self._members = {member.filename: member for member in self._zip.infolist()}
        self.size = sum(member.file_size for member in self._members.values())

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def text(self, name: str) -> bytes:
        if self._members[name].file_size > limits.MAX_SAVED_TEXT_BYTES:
            raise ValueError(f"{name} is too large")
        return self._read(name)

    def array(self, stem: str) -> np.ndarray:
        """The array in `stem`.wav or `stem`.npy."""
        name = self._name(stem)
        return (_decode_wav if name.endswith(".wav") else _decode_npy)(self._read(name))

    def optional(self, stem: str) -> np.ndarray | None:
        return self.array(stem) if self._name(stem) in self else None

    def stack(self, stem: str) -> np.ndarray | None:
        """The arrays `stem`_1, `stem`_2 and so on as one, or None if there are none."""
        stems = list(takewhile(lambda s: self._name(s) in self, (f"{stem}_{n}" for n in count(1))))
        if not stems:
            return None
        first = self.array(stems[0])
        if any(self._members[self._name(other)].file_size < first.nbytes for other in stems):
            raise ValueError(f"the files {stem} differ in size")
        stacked = np.empty((len(stems), *first.shape), first.dtype)

        def read(index: int) -> None:
            array = self.array(stems[index]) if index else first
            if (array.shape, array.dtype) != (first.shape, first.dtype):
                raise ValueError(f"the files {stem} differ in shape")
            stacked[index] = array

        list(in_parallel(read, range(len(stems)), most=3))
        return stacked

    def _name(self, stem: str) -> str:
        return f"{stem}.wav" if f"{stem}.wav" in self else f"{stem}.npy"

    def _read(self, name: str) -> bytes:
        member = self._members[name]
        if member.compress_type not in _METHODS:
            raise ValueError(f"{name} is packed by an unknown method")
        with self._zip.open(member) as file:
            return file.read(member.file_size + 1)  # to its end, so that the checksum is tested


def _decode_wav(data: bytes) -> np.ndarray:
    with sf.SoundFile(io.BytesIO(data)) as sound:
        dtype = _DTYPES[sound.subtype]
        if sound.frames * sound.channels * np.dtype(dtype).itemsize > len(data):
            raise ValueError("the WAV header is wrong")
        return sound.read(dtype=dtype)


def _decode_npy(data: bytes) -> np.ndarray:
    file = io.BytesIO(data)
    if np.lib.format.read_magic(file) != (1, 0):
        raise ValueError("the .npy version is unknown")
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "biufc" or math.prod(shape) * dtype.itemsize != len(data) - file.tell():
        raise ValueError("the .npy header is wrong")
    return np.load(io.BytesIO(data), allow_pickle=False)
