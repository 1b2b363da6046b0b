"""Recorders' clocks, and moving audio between them."""

from dataclasses import dataclass

import numpy as np
import soxr

from ..errors import InputError
from ..io.streams import Sound, derive, pick, piece, spans

_TAPS = 32  # on either side of the filter that delays by part of a sample
_SETTLING = 512  # samples in which the resampler forgets that a piece has ends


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

    @property
    def inverse(self) -> "Clock":
        return Clock(-self.offset / (1 + self.drift), 1 / (1 + self.drift) - 1)

    def read(self, track: Sound, rate: int, start: int, stop: int) -> np.ndarray:
        """What this recorder's track has at channel 0's samples from `start` to `stop`."""
        if not self:
            return track[start:stop]
        speed, length = 1 + self.drift, stop - start + 2 * _SETTLING
        own = cut(track, self.offset * rate + (start - _SETTLING) * speed, int(length * speed))
        return soxr.resample(own, speed, 1)[_SETTLING:][: stop - start]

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

    def undo(self, audio: Sound) -> Sound:
        """Float audio (samples, channels) on channel 0's clock, in the same shape."""
        tracks = [(pick(audio, channel), clock) for channel, clock in enumerate(self.clocks)]

        def read(start: int, stop: int) -> np.ndarray:
            return np.stack([clock.read(t, self.rate, start, stop) for t, clock in tracks], axis=1)

        return derive(audio, read) if self else audio

    def redo(self, audio: Sound) -> Sound:
        """The reverse of `undo`."""
        return Clocks(self.rate, tuple(clock.inverse for clock in self.clocks)).undo(audio)

    def spans(self, extents: np.ndarray) -> np.ndarray:
        """`extents` on channel 0's clock, where they may reach beyond the audio."""
        offsets, drifts = np.array([(c.offset, c.drift) for c in self.clocks]).T[..., None]
        return np.rint((extents - offsets * self.rate) / (1 + drifts)).astype(int)


def extents(audio: Sound) -> np.ndarray:
    """The samples at which each recorder starts and stops: (channels, 2)."""

    def ends(track: Sound) -> tuple[int, int]:
        blocks = spans(track)
        first = next((b.start + s[0] for b in blocks if len(s := track[b].nonzero()[0])), 0)
        last = (b.start + s[-1] for b in blocks[::-1] if len(s := track[b].nonzero()[0]))
        return first, next(last, len(track) - 1) + 1

    return np.array([ends(pick(audio, channel)) for channel in range(audio.shape[1])])


def cut(signal: Sound, start: float, length: int) -> np.ndarray:
    """`signal[start : start + length]` as floats, with zeros beyond either end."""
    whole = round(start)
    if abs(start - whole) > 1e-3:
        taps = np.sinc(np.arange(-_TAPS, _TAPS + 1) - (start - whole)) * np.hanning(2 * _TAPS + 1)
        return np.correlate(cut(signal, whole - _TAPS, length + 2 * _TAPS), taps.astype("f4"))
    return np.asarray(piece(signal, whole, whole + length), np.result_type(signal.dtype, "f4"))
