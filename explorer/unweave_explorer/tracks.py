"""The audio that can be listened to, and its form for the browser."""

import io
from typing import Any

import numpy as np
import soundfile as sf
from numpy.lib.stride_tricks import sliding_window_view

from unweave import Result, audio

from .state.history import Record
from .state.takes import Take

_COLUMNS = 900  # of a spectrogram
_WINDOW_SECONDS = 0.048
_TOP_HZ = 8000
_RANGE_DB = 60


def versions(record: Record, source: int) -> list[str]:
    """The ways in which this run lets a source be heard."""
    truth = ["truth"] if reference(record.outcome, source) >= 0 else []
    return ["estimate", *truth, "dry", *(["early", "late"] if record.outcome.has_parts else [])]


def samples(take: Take, result: Result, source: int, version: str) -> np.ndarray:
    """(samples, channels)"""
    if version == "truth":
        return _truth(take, reference(result, source))
    if version == "dry":
        return result.dry[source, :, None]
    image = result.images[source]
    if version == "estimate" or result.early is None:
        return image
    return result.early[source] if version == "early" else image - result.early[source]


def counterpart(record: Record, source: int, other: Record) -> int | None:
    """The same talker in another run on the same scene, whose sources may be in another order."""
    ours, theirs = record.take.scene.mixture, other.take.scene.mixture
    if other is record or ours.shape != theirs.shape:
        return None
    glance = slice(None, None, max(1, len(ours) // 10_000))
    if not np.array_equal(ours[glance], theirs[glance]):
        return None
    channel = record.take.checked.used[0]
    voice = record.outcome.images[source, glance, channel]
    return int(np.square(other.outcome.images[:, glance, channel] - voice).sum(axis=1).argmin())


def clip(take: Take, sound: np.ndarray) -> dict[str, Any]:
    """A track at the first microphone, for `Player`.

    All tracks share the mixture's gain and colour scale. One that would clip is turned down.
    """
    rate, channel = take.scene.rate, take.checked.used[0]
    mixture, track = (
        take.scene.mixture[:, channel],
        sound[:, channel if channel < sound.shape[1] else 0],
    )
    mixture, track = (x - np.float32(x.mean(dtype=float)) for x in (mixture, track))
    peak = max(np.abs(mixture).max() / 0.7, np.abs(track).max() / 0.99)
    wav = io.BytesIO()
    sf.write(wav, track / peak, rate, "PCM_16", format="WAV")
    levels = _decibels(track / peak, rate) - np.quantile(_decibels(mixture / peak, rate), 0.9995)
    shades = (255 * np.clip(1 + levels / _RANGE_DB, 0, 1)).astype(np.uint8)
    return {
        "wav": wav.getvalue(),
        "levels": shades.T[::-1].tobytes(),
        "rows": shades.shape[1],
        "top": min(rate / 2, _TOP_HZ),
        "seconds": len(track) / rate,
    }


def reference(result: Result, source: int) -> int:
    """The index of the one that a source is scored against, or -1."""
    return -1 if result.scores is None else int(result.scores.match[source])


def _truth(take: Take, index: int) -> np.ndarray:
    """An uploaded reference keeps its channels, whichever of them was scored."""
    scene, uploads = take.scene, take.uploads
    if not uploads.references:
        assert scene.references is not None
        return scene.references[index]
    sound = uploads.references[index]
    whole = audio.resample(sound.part(uploads.crop), sound.rate, scene.rate)
    return audio.crop(whole, scene.rate, 0, len(scene.mixture) / scene.rate)


def _decibels(signal: np.ndarray, rate: int) -> np.ndarray:
    """A spectrogram (columns, bins) with no more columns than a screen can show."""
    size = 2 * round(_WINDOW_SECONDS * rate / 2)
    starts = np.linspace(0, len(signal), _COLUMNS).astype(int)
    frames = sliding_window_view(np.pad(signal, size // 2), size)[starts]
    spectra = np.fft.rfft(frames * np.hanning(size).astype(np.float32))
    return 20 * np.log10(np.abs(spectra[:, : round(_TOP_HZ * size / rate)]) + 1e-9)
