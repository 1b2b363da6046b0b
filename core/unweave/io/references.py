"""The input check for references: the true sources that a run is scored against."""

from collections.abc import Sequence

import numpy as np
import soxr
from numpy.typing import ArrayLike

from unweave import limits
from unweave.errors import InputError
from unweave.io.recording import Recording, check_rate
from unweave.io.samples import Centred, columns


def check_references(
    references: np.ndarray | Sequence[ArrayLike],
    recording: Recording,
    reference_rate: int | Sequence[int] | None = None,
) -> np.ndarray:
    """Return the references as float32 (R, samples), at the recording's rate and length.

    Each is mono, or (samples, channels), of which the recording's first used channel is taken.
    They keep their own level.
    """
    _check_reference_count(references)
    rates = _reference_rates(reference_rate, len(references), recording.rate)
    result = np.zeros((len(references), len(recording.samples)), np.float32)
    for index, (reference, rate) in enumerate(zip(references, rates, strict=True)):
        mono = _reference(reference, rate, recording, f"Reference {index + 1}")
        result[index, : len(mono)] = mono
    return result


def _check_reference_count(references: np.ndarray | Sequence[ArrayLike]) -> None:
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


def _reference(reference: ArrayLike, rate: int, recording: Recording, what: str) -> np.ndarray:
    """One reference as mono at the recording's rate, no longer than the recording."""
    array = columns(reference, what, "references")
    channel = recording.used[0] if recording.used[0] < array.shape[1] else 0
    needed = -(-len(recording.samples) * rate // recording.rate)
    signal = Centred.of(array[:needed, channel, None], what, "references")
    mono = signal.to_float32([0], 1)[:, 0]
    if rate != recording.rate:
        mono = soxr.resample(mono, rate, recording.rate)
    return signal.unit * mono[: len(recording.samples)]
