"""The input check for what is scored: the true sources, and estimates that were made elsewhere."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from unweave import limits
from unweave.errors import InputError
from unweave.io.recording import Recording, check_rate
from unweave.io.samples import Centred, columns
from unweave.io.streams import (
    Sound,
    Stack,
    Stream,
    Tracks,
    blank_tracks,
    cropped,
    fill,
    mapped,
    pick,
    resampled,
)

References = Tracks | Sequence[ArrayLike | Stream]
Rates = int | Sequence[int] | None


class Ear(NamedTuple):
    """Where sources are scored: at one channel, with the rate and length of a sound."""

    like: Sound
    rate: int
    channel: int

    def hear(self, sources: References, rates: Rates = None, noun: str = "reference") -> Tracks:
        """As float32 (sources, samples). Each is mono or has channels, and keeps its level."""
        given = check_sounds(sources, rates, self.rate, noun)
        result = blank_tracks(self.like, (len(given), len(self.like)), np.float32)
        for index, (sound, rate) in enumerate(given):
            fill(result[index], self._mono(sound, rate, f"{noun.capitalize()} {index + 1}", noun))
        return result

    def _mono(self, sound: Sound, rate: int, what: str, noun: str) -> Sound:
        channel, length = self.channel if self.channel < sound.shape[1] else 0, len(self.like)
        needed = min(-(-length * rate // self.rate), len(sound))
        signal = Centred.of(cropped(pick(sound, [channel]), needed), what, f"{noun}s")
        mono = resampled(signal.to_float32([0], 1), rate, self.rate)
        return mapped(lambda samples: signal.unit * samples[:, 0], cropped(mono, length))


def check_references(
    references: References, recording: Recording, reference_rate: Rates = None
) -> Tracks:
    """The references at the recording's rate and length, and at its first used channel."""
    return Ear(recording.samples, recording.rate, recording.used[0]).hear(
        references, reference_rate
    )


def check_sounds(
    sources: References, rates: Rates, default: int, noun: str
) -> list[tuple[Sound, int]]:
    """Each as (samples, channels), with its rate."""
    _check_count(sources, noun)
    given = np.ravel(default if rates is None else rates).tolist()
    if len(given) not in (1, len(sources)):
        raise InputError(
            f"There are {len(given)} rates for {len(sources)} {noun}s. Give one rate, or one each.",
            f"{noun}_rate",
        )
    checked = [check_rate(rate, f"The {noun}'s sample rate", f"{noun}_rate") for rate in given]
    sounds = [columns(s, f"{noun.capitalize()} {n}", f"{noun}s") for n, s in enumerate(sources, 1)]
    return list(zip(sounds, checked * (len(sounds) // len(checked)), strict=True))


def as_images(given: Sequence[tuple[Sound, int]], heard: Tracks, like: Sound, rate: int) -> Stack:
    """In the shape of a mixture: as given if they all have that, or else as they are `heard`."""
    if all((sound.shape, own) == (like.shape, rate) for sound, own in given):
        return Stack(sound for sound, _ in given)
    return Stack(mapped(lambda mono: mono[:, None].repeat(like.shape[1], 1), h) for h in heard)


def _check_count(sources: References, noun: str) -> None:
    setting = f"{noun}s"
    if not isinstance(sources, np.ndarray | Sequence) or getattr(sources, "ndim", 2) < 2:
        raise InputError(f"Pass the {noun}s as a list with one array per source.", setting)
    if isinstance(sources, np.ndarray) and len(sources) > sources.shape[1] > 0:
        raise InputError(
            f"The {noun}s have shape {sources.shape}, which looks transposed. Pass "
            "(sources, samples) or (sources, samples, channels).",
            setting,
        )
    if not 1 <= len(sources) <= limits.MAX_SOURCES:
        raise InputError(
            f"There are {len(sources)} {noun}s. Pass 1 to {limits.MAX_SOURCES}, one per source.",
            setting,
        )
