"""Tracks for a player: the ways to hear a source, one level for all, and pictures of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from .io.streams import energies, piece
from .pipeline.result import Result

TOP_HZ = 8000  # of a spectrogram
HEAT = ("#0d1021", "#2d1760", "#721f81", "#b73779", "#f1605d", "#feb078", "#fcfdbf")  # its colours
RANGE_DB = 60

_COLUMNS = 900
_WINDOW_SECONDS = 0.048
_SLOT_SECONDS = 0.05  # in which it is decided who speaks


def reference(result: Result, source: int) -> int:
    """The index of the one that a source is scored against, or -1."""
    return -1 if result.scores is None else int(result.scores.match[source])


def versions(result: Result, source: int) -> list[str]:
    """The ways in which a result lets a source be heard."""
    truth = ["truth"] if reference(result, source) >= 0 else []
    return ["estimate", *truth, "dry", *(["early", "late"] if result.has_parts else [])]


def version(result: Result, source: int, name: str) -> np.ndarray:
    """(samples, channels), in any of its `versions` but the truth."""
    if name == "dry":
        return result.dry[source, :, None]
    image = result.images[source]
    if name == "estimate" or result.early is None:
        return image
    return result.early[source] if name == "early" else image - result.early[source]


def at_sdr(images: np.ndarray, decibels: float) -> np.ndarray:
    """The first of the true sources, with the others so far below it. As loud as it alone."""
    wanted, others = images[0], images[1:].sum(axis=0)
    gain = 10 ** (-decibels / 20) * wanted[:, 0].std() / (others[:, 0].std() or 1)
    return (wanted + gain * others) / np.float32(np.hypot(1, 10 ** (-decibels / 20)))


@dataclass(frozen=True, eq=False)
class Monitor:
    """A scene at one microphone. All tracks share the mixture's gain and colour scale."""

    mixture: np.ndarray
    rate: int
    channel: int

    @property
    def top_hz(self) -> float:
        return min(self.rate / 2, TOP_HZ)

    @property
    def seconds(self) -> float:
        return len(self.mixture) / self.rate

    def mono(self, sound: np.ndarray) -> np.ndarray:
        if sound.ndim == 1:
            return sound
        return sound[:, self.channel if self.channel < sound.shape[1] else 0]

    def playable(self, sound: np.ndarray) -> np.ndarray:
        """Mono within ±1. One that would clip is turned down."""
        track = _centred(self.mono(sound))
        return track / max(self.peak / 0.7, np.abs(track).max() / 0.99)

    def shades(
        self, sound: np.ndarray, span: tuple[float, float] | None = None, columns: int = _COLUMNS
    ) -> np.ndarray:
        """A spectrogram (rows from the bottom, columns) of some seconds or all, from 0 to 255."""
        levels = (
            self._decibels(self.mono(sound), span or (0, self.seconds), columns) - self._loudest
        )
        return (255 * np.clip(1 + levels / RANGE_DB, 0, 1)).astype(np.uint8).T

    def speaking(
        self, voices: list[np.ndarray], span: tuple[float, float], columns: int
    ) -> np.ndarray:
        """(voices, columns): where each is loud for itself, and more than leakage."""
        slot = round(_SLOT_SECONDS * self.rate)
        power = np.array([energies(self.mono(voice) / self.peak, slot) for voice in voices])
        power = ndimage.uniform_filter1d(power.astype(float), 3)
        loud = (power > 0.02 * np.quantile(power, 0.98, axis=1)[:, None]) & (
            power > 0.05 * power.max(axis=0)
        )
        steady = ndimage.uniform_filter1d(1.0 * loud, 5) > 0.5
        return steady.take(
            (np.linspace(*span, columns) * self.rate / slot).astype(int), 1, mode="clip"
        )

    def outline(self, sound: np.ndarray, columns: int) -> np.ndarray:
        """The peaks of a waveform in so many stretches, with the mixture's at 1."""
        edges = np.linspace(0, len(sound), columns, endpoint=False).astype(int)
        return np.minimum(
            np.maximum.reduceat(np.abs(_centred(self.mono(sound))), edges) / self.peak, 1
        )

    @cached_property
    def peak(self) -> np.floating:
        return np.abs(_centred(self.mono(self.mixture))).max()

    @cached_property
    def _loudest(self) -> float:
        return float(
            np.quantile(
                self._decibels(self.mono(self.mixture), (0, self.seconds), _COLUMNS), 0.9995
            )
        )

    def _decibels(self, signal: np.ndarray, span: tuple[float, float], columns: int) -> np.ndarray:
        half = round(_WINDOW_SECONDS * self.rate / 2)
        middles = (np.linspace(*span, columns) * self.rate).astype(int).tolist()
        frames = np.array([piece(signal, at - half, at + half) for at in middles]) / self.peak
        frames = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(2 * half).astype(
            np.float32
        )
        return 20 * np.log10(
            np.abs(fft.rfft(frames)[:, : round(self.top_hz * 2 * half / self.rate)]) + 1e-9
        )


def _centred(signal: np.ndarray) -> np.ndarray:
    return signal - signal.dtype.type(signal.mean(dtype=float))
