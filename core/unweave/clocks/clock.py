"""Recorders' clocks, and moving audio between them."""

from dataclasses import dataclass

import numpy as np
import soxr

from ..errors import InputError

_TAPS = 32  # on either side of the filter that delays by part of a sample


@dataclass(frozen=True)
class Clock:
    """What channel 0 has at `t` seconds, this recorder has at `offset + (1 + drift) * t`."""

    offset: float = 0.0  # s; positive if this recorder started first
    drift: float = 0.0  # 1e-6 is 1 ppm

    def __bool__(self) -> bool:
        """Whether there is anything to undo."""
        return bool(self.offset or self.drift)

    def at(self, seconds: np.ndarray | float) -> np.ndarray | float:
        return self.offset + (1 + self.drift) * seconds

    def then(self, other: "Clock") -> "Clock":
        """The clock that is `other` when measured against this one."""
        return Clock(float(other.at(self.offset)), (1 + self.drift) * (1 + other.drift) - 1)


@dataclass(frozen=True)
class Clocks:
    """One clock per channel. It is false if there is nothing to undo."""

    rate: int
    clocks: tuple[Clock, ...]
    unrelated: tuple[int, ...] = ()  # channels that share no sound with those before them

    def __bool__(self) -> bool:
        return any(self.clocks)

    @property
    def notices(self) -> tuple[str, ...]:
        """One sentence for each channel that is corrected."""
        return tuple(
            f"Channel {channel + 1} is synchronised with channel 1: it started "
            f"{abs(clock.offset):.3f} s {'earlier' if clock.offset > 0 else 'later'}, and its "
            f"clock ran {1e6 * abs(clock.drift):.1f} ppm {'fast' if clock.drift > 0 else 'slow'}."
            for channel, clock in enumerate(self.clocks)
            if clock
        )

    def check_related(self) -> None:
        if self.unrelated:
            raise InputError(
                f"Channel {self.unrelated[0] + 1} shares no sound with channel 1. Use recordings "
                "of one take that start within a minute of each other.",
                "mixture",
            )

    def undo(self, audio: np.ndarray) -> np.ndarray:
        """Float audio (samples, channels) on channel 0's clock, in the same shape."""
        moved = audio.copy() if self else audio
        for track, clock in zip(moved.T, self.clocks, strict=True):
            if clock:
                speed = 1 + clock.drift
                shifted = cut(track, clock.offset * self.rate, int(len(track) * speed) + 2)
                track[:] = soxr.resample(shifted, speed, 1)[: len(track)]
        return moved

    def redo(self, audio: np.ndarray) -> np.ndarray:
        """The reverse of `undo`."""
        moved = audio.copy()
        for track, clock in zip(moved.T, self.clocks, strict=True):
            if clock:
                stretched = soxr.resample(track, 1, 1 + clock.drift)
                track[:] = cut(stretched, -clock.offset * self.rate, len(track))
        return moved

    def spans(self, audio: np.ndarray) -> np.ndarray:
        """`extents` on channel 0's clock, where they may reach beyond the audio."""
        offsets, drifts = np.array([(c.offset, c.drift) for c in self.clocks]).T[..., None]
        return np.rint((self.extents(audio) - offsets * self.rate) / (1 + drifts)).astype(int)

    @staticmethod
    def extents(audio: np.ndarray) -> np.ndarray:
        """The samples at which each recorder starts and stops: (channels, 2)."""
        sounds = (track != 0 for track in audio.T)
        return np.array([(each.argmax(), len(each) - each[::-1].argmax()) for each in sounds])


def cut(signal: np.ndarray, start: float, length: int) -> np.ndarray:
    """`signal[start : start + length]` as floats, with zeros beyond either end."""
    whole = round(start)
    if abs(start - whole) > 1e-3:
        taps = np.sinc(np.arange(-_TAPS, _TAPS + 1) - (start - whole)) * np.hanning(2 * _TAPS + 1)
        return np.correlate(cut(signal, whole - _TAPS, length + 2 * _TAPS), taps.astype("f4"))
    piece = np.zeros(length, np.result_type(signal, "f4"))
    part = signal[max(whole, 0) : max(whole + length, 0)]
    piece[max(-whole, 0) :][: len(part)] = part
    return piece
