"""Audio of any type and level, checked and read in blocks without its DC offset."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from unweave import limits
from unweave.errors import InputError
from unweave.io.streams import Sound, Store, Stream, each_block, keep, mapped


def numeric(audio: ArrayLike | Stream, what: str, setting: str) -> Sound:
    try:
        array = audio if isinstance(audio, Stream) else np.asarray(audio)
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


def columns(audio: ArrayLike | Stream, what: str, setting: str) -> Sound:
    """Mono or multichannel audio as (samples, channels)."""
    array = numeric(audio, what, setting)
    if array.ndim == 1:
        return mapped(lambda samples: samples[:, None], array)
    check_orientation(array, what, setting)
    return array


def check_orientation(audio: Sound, what: str, setting: str) -> None:
    if len(audio) <= limits.MAX_CHANNELS < audio.shape[1]:
        raise InputError(
            f"{what} has shape {audio.shape}, which looks transposed. Audio is "
            "(samples, channels): pass its transpose, `.T`.",
            setting,
        )


@dataclass(frozen=True)
class Centred:
    """Audio (samples, channels), seen in float64 blocks without its DC offset.

    Stretches of digital silence carry no offset, so they stay exactly zero.
    """

    sound: Sound
    unit: float  # blocks are in multiples of this, so that no level overflows
    offset: np.ndarray  # (channels, 1)

    @classmethod
    def of(cls, sound: Sound, what: str, setting: str) -> "Centred":
        def survey(samples: np.ndarray) -> list[np.ndarray]:
            block = samples.T.astype(float, order="C")
            with np.errstate(invalid="ignore"):
                share = block @ np.full(len(samples), 1 / len(sound))  # a sum could overflow
            counts = [np.count_nonzero(channel) for channel in _sounding(block)]
            return [block.min(axis=1), block.max(axis=1), share, np.array(counts)]

        lows, highs, shares, counts = np.array(list(each_block(survey, sound))).swapaxes(0, 1)
        low, high = lows.min(axis=0), highs.max(axis=0)
        unit = float(np.abs([low, high]).max()) or 1.0
        if not np.isfinite(unit):
            raise InputError(
                f"{what} has NaN or infinite samples. Export it again, or replace them with zeros.",
                setting,
            )
        mean = shares.sum(axis=0) / unit * len(sound) / np.maximum(counts.sum(axis=0), 1)
        return cls(sound, unit, np.where(low == high, low / unit, mean)[:, None])

    def _centre(self, block: np.ndarray) -> np.ndarray:
        """(channels, samples) in multiples of `unit`, changed in place."""
        return np.subtract(block, self.offset, out=block, where=_sounding(block))

    def _scaled(self, samples: np.ndarray) -> np.ndarray:
        return np.divide(samples.T, self.unit, dtype=float, order="C")

    def to_float32(self, channels: list[int], gain: float) -> Store:
        def convert(samples: np.ndarray) -> np.ndarray:
            block = self._centre(self._scaled(samples))
            result = np.empty((len(samples), len(channels)), np.float32)
            for column, channel in zip(result.T, channels, strict=True):
                np.multiply(block[channel], gain, out=column, casting="same_kind")
            return result

        return keep(mapped(convert, self.sound))

    def statistics(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The channels' covariance, and each one's quantisation step and peak."""

        def measure(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            block = self._scaled(samples)
            changes = np.abs(np.diff(block))
            changes[changes == 0] = 1
            block = self._centre(block)
            peaks = np.maximum(block.max(axis=1), -block.min(axis=1))
            return block @ block.T, changes.min(axis=1, initial=1), peaks

        products, steps, peaks = zip(*each_block(measure, self.sound), strict=True)
        return np.sum(products, 0) / len(self.sound), np.min(steps, 0), np.max(peaks, 0)


def _sounding(block: np.ndarray) -> np.ndarray:
    """False within digital silence, true elsewhere, even at an isolated zero."""
    nonzero = np.pad(block != 0, ((0, 0), (1, 1)), mode="edge")
    return nonzero[:, 1:-1] | (nonzero[:, :-2] & nonzero[:, 2:])
