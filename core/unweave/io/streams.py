"""Audio that need not fit in memory.

A `Sound` is an array or a `Stream`, with time first. Code that takes only slices of it works on
both, so a recording of hours goes through the same functions as one of seconds. What is made from
an array is an array again, and what is made from audio on disk is kept beside that.
"""

import math
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import soxr
from numpy.typing import DTypeLike

from ..parallel import in_parallel

Value = TypeVar("Value")
Read = Callable[[int, int], np.ndarray]  # gives the samples from a start to a stop

_BLOCK_VALUES = 1 << 19  # read at a time


class Stream:
    """Samples that are made when a slice of them is asked for."""

    def __init__(
        self, shape: tuple[int, ...], dtype: DTypeLike, read: Read, folder: Path | None
    ) -> None:
        """`folder` is where the audio that it comes from is kept; None for memory."""
        self.shape, self.dtype, self._read, self.folder = shape, np.dtype(dtype), read, folder

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, time: slice) -> np.ndarray:
        start, stop, step = time.indices(len(self))
        return self._read(start, max(start, stop))[::step]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)


class Spool(Stream):
    """Samples in a temporary file, which goes with it or with the process. They start as zeros."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, folder: Path) -> None:
        self.shape, self.dtype, self.folder = shape, np.dtype(dtype), folder
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (`close` is below)
        self._lock = threading.Lock()
        self._row = math.prod(shape[1:]) * self.dtype.itemsize
        self.close = weakref.finalize(self, self._file.close)

    def _read(self, start: int, stop: int) -> np.ndarray:  # type: ignore[override]
        samples = np.zeros((stop - start, *self.shape[1:]), self.dtype)
        with self._lock:
            self._file.seek(start * self._row)
            self._file.readinto(samples.data)
        return samples

    def __setitem__(self, time: slice, values: np.ndarray | float) -> None:
        start, stop, _ = time.indices(len(self))
        samples = np.broadcast_to(values, (max(stop - start, 0), *self.shape[1:]))
        data = np.ascontiguousarray(samples, self.dtype).data
        with self._lock:
            self._file.seek(start * self._row)
            self._file.write(data)
            self._file.flush()

    def append(self, samples: np.ndarray) -> None:
        start = len(self)
        self.shape = (start + len(samples), *self.shape[1:])
        self[start:] = samples


class Stack(tuple[Any, ...]):
    """Streams of one shape, in the place of an array (tracks, samples, ...)."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self[0].shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self[0].dtype)


Sound = np.ndarray | Stream
Store = np.ndarray | Spool  # whose slices can be written too
Tracks = np.ndarray | Stack


def folder_of(sound: Sound) -> Path | None:
    return sound.folder if isinstance(sound, Stream) else None


def blank(like: Sound, shape: tuple[int, ...], dtype: DTypeLike) -> Store:
    """Zeros, in memory or on disk as `like` is."""
    folder = folder_of(like)
    return Spool(shape, dtype, folder) if folder else np.zeros(shape, dtype)


def blank_tracks(like: Sound, shape: tuple[int, ...], dtype: DTypeLike) -> Tracks:
    if folder_of(like):
        return Stack(blank(like, shape[1:], dtype) for _ in range(shape[0]))
    return np.zeros(shape, dtype)


def derive(like: Sound, read: Read, length: int | None = None) -> Stream:
    """The stream that `read` gives, as long as `like` unless a length is given."""
    probe = read(0, 1)
    shape = (len(like) if length is None else length, *probe.shape[1:])
    return Stream(shape, probe.dtype, read, folder_of(like))


def mapped(function: Callable[..., np.ndarray], *sounds: Sound) -> Stream:
    """The stream of a function that treats each moment of the sounds on its own."""
    return derive(sounds[0], lambda start, stop: function(*(s[start:stop] for s in sounds)))


def pick(sound: Sound, channels: Any) -> Sound:
    """`sound[:, channels]`."""
    if isinstance(sound, np.ndarray) and isinstance(channels, int | slice):
        return sound[:, channels]
    return mapped(lambda samples: samples[:, channels], sound)


def summed(tracks: Iterable[Sound]) -> Stream:
    return mapped(lambda first, *others: sum(others, first), *tracks)


def cropped(sound: Sound, length: int) -> Stream:
    """Cut to a length, or ending in silence."""
    return derive(sound, lambda start, stop: piece(sound, start, stop), length)


def piece(sound: Sound, start: int, stop: int) -> np.ndarray:
    """`sound[start:stop]`, with zeros beyond either end."""
    samples = sound[max(start, 0) : max(stop, 0)]
    if len(samples) == stop - start:
        return samples
    result = np.zeros((stop - start, *sound.shape[1:]), sound.dtype)
    result[max(-start, 0) :][: len(samples)] = samples
    return result


def spans(sound: Sound, unit: int = 1) -> list[slice]:
    """Blocks that cover a sound. Each is whole `unit`s long, and a part of one is left over."""
    size = unit * max(_BLOCK_VALUES // (unit * math.prod(sound.shape[1:])), 1)
    end = len(sound) // unit * unit
    return [slice(start, min(start + size, end)) for start in range(0, end, size)]


def even_spans(length: int, most: int) -> list[slice]:
    """The fewest equal parts of a length that are no longer than `most`."""
    edges = np.linspace(0, length, max(-(-length // most), 1) + 1).astype(int).tolist()
    return [slice(*ends) for ends in pairwise(edges)]


def each_block(
    function: Callable[[np.ndarray], Value], sound: Sound, unit: int = 1
) -> Iterator[Value]:
    """A function of each of the `spans`, in order."""
    return in_parallel(lambda span: function(sound[span]), spans(sound, unit))


def per_unit(function: Callable[[np.ndarray], np.ndarray], sound: Sound, unit: int) -> np.ndarray:
    """A function of (units, unit, ...) that gives a value for each whole `unit` of samples."""

    def of_block(samples: np.ndarray) -> np.ndarray:
        return function(samples.reshape(-1, unit, *sound.shape[1:]))

    return np.concatenate([of_block(sound[:0]), *each_block(of_block, sound, unit)])


def energies(sound: Sound, unit: int) -> np.ndarray:
    """Of each whole `unit` of samples, over all channels."""

    def energy(units: np.ndarray) -> np.ndarray:
        rows = units.reshape(len(units), math.prod(units.shape[1:]))
        return np.einsum("ts,ts->t", rows, rows)

    return per_unit(energy, sound, unit)


def peak(sound: Sound) -> float:
    """The largest magnitude; NaN if any sample is."""
    ends = list(each_block(lambda block: (float(block.min()), float(block.max())), sound))
    return float(np.abs(ends).max())


def fill(store: Store, sound: Sound) -> None:
    def copy(span: slice) -> None:
        store[span] = sound[span]

    list(in_parallel(copy, spans(sound)))


def keep(sound: Sound) -> Store:
    """Compute a stream once, to be read often."""
    if isinstance(sound, np.ndarray | Spool):
        return sound
    store = blank(sound, sound.shape, sound.dtype)
    fill(store, sound)
    return store


def keep_tracks(sounds: list[Sound]) -> Tracks:
    tracks = blank_tracks(sounds[0], (len(sounds), *sounds[0].shape), sounds[0].dtype)
    for track, sound in zip(tracks, sounds, strict=True):
        fill(track, sound)
    return tracks


def resampled(sound: Sound, from_rate: float, to_rate: float) -> Sound:
    """At another rate, in float32."""
    if from_rate == to_rate:
        return sound
    length = int(len(sound) * to_rate / from_rate + 0.5)
    store, done = blank(sound, (length, *sound.shape[1:]), np.float32), 0
    resampler = soxr.ResampleStream(from_rate, to_rate, math.prod(sound.shape[1:]))
    for span in spans(sound):
        given = np.ascontiguousarray(sound[span], np.float32)
        block = resampler.resample_chunk(given, span.stop == len(sound))[: length - done]
        store[done : done + len(block)] = block
        done += len(block)
    return store
