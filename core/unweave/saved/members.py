"""The texts and arrays in a saved run. No array is larger than the bytes that hold it."""

import io
import math
from itertools import count, takewhile

import numpy as np
import soundfile as sf

from .. import limits
from ..io.archive import Archive
from ..parallel import in_parallel

_DTYPES = {"FLOAT": "float32", "DOUBLE": "float64"}


class Members(Archive):
    def text(self, name: str) -> bytes:
        if self.members[name].file_size > limits.MAX_SAVED_TEXT_BYTES:
            raise ValueError(f"{name} is too large")
        return self.read(name)

    def array(self, stem: str) -> np.ndarray:
        """The array in `stem`.wav or `stem`.npy."""
        name = self._name(stem)
        return (_decode_wav if name.endswith(".wav") else _decode_npy)(self.read(name))

    def optional(self, stem: str) -> np.ndarray | None:
        return self.array(stem) if self._name(stem) in self else None

    def stack(self, stem: str) -> np.ndarray | None:
        """The arrays `stem`_1, `stem`_2 and so on as one, or None if there are none."""
        stems = list(takewhile(lambda s: self._name(s) in self, (f"{stem}_{n}" for n in count(1))))
        if not stems:
            return None
        first = self.array(stems[0])
        if any(self.members[self._name(other)].file_size < first.nbytes for other in stems):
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
