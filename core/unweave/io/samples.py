"""Arrays of any type and level, checked and read in chunks without their DC offset."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from unweave import limits
from unweave.errors import InputError

_CHUNK = 1 << 16  # samples converted to float64 at a time


def numeric(audio: ArrayLike, what: str, setting: str) -> np.ndarray:
    try:
        array = np.asarray(audio)
    except ValueError as error:
        raise InputError(
            f"{what} has rows of different lengths. Pass one array (samples, channels).", setting
        ) from error
    if array.dtype.kind not in "fiu":
        raise InputError(
            f"{what} holds {array.dtype.name} values. Pass the waveform as an array of real "
            "floats or integers.",
            setting,
        )
    if array.size == 0:
        raise InputError(f"{what} is empty. Pass audio that has samples.", setting)
    if array.ndim not in (1, 2):
        raise InputError(
            f"{what} has {array.ndim} dimensions. Pass an array (samples, channels).", setting
        )
    return array


def columns(audio: ArrayLike, what: str, setting: str) -> np.ndarray:
    """Mono or multichannel audio as (samples, channels)."""
    array = numeric(audio, what, setting)
    array = array.reshape(len(array), -1)
    check_orientation(array, what, setting)
    return array


def check_orientation(audio: np.ndarray, what: str, setting: str) -> None:
    if len(audio) <= limits.MAX_CHANNELS < audio.shape[1]:
        raise InputError(
            f"{what} has shape {audio.shape}, which looks transposed. Audio is "
            "(samples, channels): pass its transpose, `.T`.",
            setting,
        )


@dataclass(frozen=True)
class Centred:
    """Audio (samples, channels), seen in float64 chunks without its DC offset.

    Stretches of digital silence carry no offset, so they stay exactly zero.
    """

    array: np.ndarray
    unit: float  # chunks are in multiples of this, so that no level overflows
    offset: np.ndarray  # (channels, 1)
    varies: np.ndarray  # (channels, 1), false for a constant channel

    @classmethod
    def of(cls, array: np.ndarray, what: str, setting: str) -> "Centred":
        unit = float(np.abs([float(array.min()), float(array.max())]).max())
        if not np.isfinite(unit):
            raise InputError(
                f"{what} has NaN or infinite samples. Export it again, or replace them with zeros.",
                setting,
            )
        unit = unit or 1.0
        total, count = np.zeros((2, array.shape[1]))
        varies = np.zeros(array.shape[1], bool)
        first = next(_chunks(array[:1], unit))
        for chunk in _chunks(array, unit):
            total += chunk.sum(axis=1)
            count += _sounding(chunk).sum(axis=1)
            varies |= (chunk != first).any(axis=1)
        return cls(array, unit, (total / np.maximum(count, 1))[:, None], varies[:, None])

    def __iter__(self) -> Iterator[np.ndarray]:
        for chunk in _chunks(self.array, self.unit):
            yield (chunk - self.offset) * (_sounding(chunk) & self.varies)

    def to_float32(self, channels: list[int], gain: float) -> np.ndarray:
        samples = np.empty((len(self.array), len(channels)), np.float32)
        for start, chunk in zip(range(0, len(samples), _CHUNK), self, strict=True):
            samples[start : start + _CHUNK] = gain * chunk[channels].T
        return samples


def _chunks(array: np.ndarray, unit: float) -> Iterator[np.ndarray]:
    """Pieces (channels, samples) of an array (samples, channels), in multiples of `unit`."""
    for start in range(0, len(array), _CHUNK):
        yield array[start : start + _CHUNK].T.astype(float, order="C") / unit


def _sounding(chunk: np.ndarray) -> np.ndarray:
    """False within digital silence, true elsewhere, even at an isolated zero."""
    nonzero = np.pad(chunk != 0, ((0, 0), (1, 1)), mode="edge")
    return nonzero[:, 1:-1] | (nonzero[:, :-2] & nonzero[:, 2:])


def statistics(signal: Centred) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The channels' covariance, and each one's quantisation step and peak."""
    channels = signal.array.shape[1]
    covariance, steps, peaks = np.zeros((channels, channels)), np.ones(channels), np.zeros(channels)
    for chunk in signal:
        covariance += chunk @ chunk.T
        peaks = np.maximum(peaks, np.abs(chunk).max(axis=1))
    for chunk in _chunks(signal.array, signal.unit):
        changes = np.abs(np.diff(chunk))
        steps = np.minimum(steps, np.where(changes > 0, changes, 1).min(axis=1, initial=1))
    return covariance / len(signal.array), steps, peaks
