"""The input check for references: the true sources that a run is scored against."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from unweave import limits
from unweave.errors import InputError
from unweave.io.recording import Recording, check_rate
from unweave.io.samples import Centred, columns
from unweave.io.streams import (
    Sound,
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


def check_references(
    references: References,
    recording: Recording,
    reference_rate: int | Sequence[int] | None = None,
) -> Tracks:
    """Return the references as float32 (R, samples), at the recording's rate and length.

    Each is mono, or (samples, channels), of which the recording's first used channel is taken.
    They keep their own level.
    """
    _check_reference_count(references)
    rates = _reference_rates(reference_rate, len(references), recording.rate)
    result = blank_tracks(recording.samples, (len(references), len(recording.samples)), np.float32)
    for index, (reference, rate) in enumerate(zip(references, rates, strict=True)):
        fill(result[index], _reference(reference, rate, recording, f"Reference {index + 1}"))
    return result


def _check_reference_count(references: References) -> None:
    if not isinstance(references, np.ndarray | Sequence) or getattr(references, "ndim", 2) < 2:
        raise InputError("Pass the references as a list with one array per source.", "references")
    if isinstance(references, np.ndarray) and len(references) > references.shape[1] > 0:
        raise InputError(
            f"The references have shape {references.shape}, which looks transposed. Pass "
            "(sources, samples) or (sources, samples, channels).",
            "references",
        )
    if not 1 <= len(references) <= limits.MAX_SOURCES:
        raise InputError(
            f"There are {len(references)} references. Pass 1 to {limits.MAX_SOURCES}, one per "
            "source.",
            "references",
        )


def _reference_rates(rates: int | Sequence[int] | None, count: int, default: int) -> list[int]:
    given = np.ravel(default if rates is None else rates).tolist()
    if len(given) not in (1, count):
        raise InputError(
            f"There are {len(given)} rates for {count} references. Give one rate, or one each.",
            "reference_rate",
        )
    checked = [check_rate(rate, "A reference's sample rate", "reference_rate") for rate in given]
    return checked * (count // len(checked))


def _reference(reference: ArrayLike | Stream, rate: int, recording: Recording, what: str) -> Sound:
    """One reference as mono, at the recording's rate and length."""
    sound, length = columns(reference, what, "references"), len(recording.samples)
    channel = recording.used[0] if recording.used[0] < sound.shape[1] else 0
    needed = min(-(-length * rate // recording.rate), len(sound))
    signal = Centred.of(cropped(pick(sound, [channel]), needed), what, "references")
    mono = resampled(signal.to_float32([0], 1), rate, recording.rate)
    return mapped(lambda samples: signal.unit * samples[:, 0], cropped(mono, length))
