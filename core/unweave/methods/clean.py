"""The stage that takes out mains hum and clicks, which end up in the noise track."""

import numpy as np
from scipy import fft, ndimage

from ..io.streams import (
    Sound,
    Stream,
    blank,
    cropped,
    derive,
    energies,
    even_spans,
    mapped,
    resampled,
)
from ..parallel import in_parallel
from ..pipeline.explanation import Explanation, Symbol
from ..pipeline.stage import BeforeFit, Prepared

_LOW_RATE = 3000  # Hz, at which hum is measured
_HUM_SECONDS = 28  # the most for which its frequency is taken to hold
_HUM = 100  # a line's height over the spectrum around it
_OVERTONE = 0.3  # an overtone's power over that of the pauses
_SLOW = 10  # tenths of a second, within which hum is steady
_BLOCK_SECONDS = 0.002
_SUDDEN = 10  # a click's power over the usual peaks, and over the moment before it
_RING = 150  # blocks for which it may echo


class Clean(BeforeFit):
    """Take out mains hum and loud clicks, which would mislead the fit everywhere else."""

    kind = "clean"
    gist = "removes them"
    title = "Hum and clicks"
    streams = True

    def explain(self) -> Explanation:
        return Explanation(
            "It takes mains hum and loud clicks out of the recording, as they would mislead all "
            "that follows. They end up in the noise track.",
            (("Hum", r"x(t) \leftarrow x(t) - \sum_h a_h(t) \cos(2 \pi h f_0 t + \varphi_h)"),),
            (
                Symbol("x(t)", "a microphone's signal"),
                Symbol("f_0", "the frequency of the mains", value="50 or 60 Hz, if found"),
                Symbol(r"a_h, \varphi_h", "the size and phase of overtone h", value="measured"),
            ),
        )

    def prepare(self, samples: Sound, rate: int) -> Prepared:
        notices = []
        if clickless := _without_clicks(samples, rate):
            samples = clickless
            notices.append("Loud clicks are set aside in the noise track.")
        if humless := _without_hum(samples, rate):
            samples = humless
            notices.append("Mains hum is set aside in the noise track.")
        return Prepared(samples, notices=tuple(notices))


def _without_hum(samples: Sound, rate: int) -> Stream | None:
    """None if there is none."""
    low = resampled(samples, rate, _LOW_RATE)
    hum = blank(low, (len(low) + 2, low.shape[1]), np.float32)

    def measure(span: slice) -> bool:
        if (found := _hum(low[span].T).T).any():
            hum[span] = found
        return bool(found.any())

    if not any(list(in_parallel(measure, even_spans(len(low), _LOW_RATE * _HUM_SECONDS)))):
        return None
    return mapped(
        lambda own, h: own - h * (own != 0),
        samples,
        cropped(resampled(hum, _LOW_RATE, rate), len(samples)),
    )


def _without_clicks(samples: Sound, rate: int) -> Stream | None:
    """With clicks held to the level of the usual peaks. None without any."""
    size = round(_BLOCK_SECONDS * rate)
    power = energies(samples, size)
    if not power.any():
        return None
    usual = np.quantile(power[power > 0], 0.99)
    gains = np.ones(len(power), np.float32)
    for peak in np.flatnonzero(power > _SUDDEN * usual).tolist():
        start = max(peak - 2, 0)
        if power[peak] > _SUDDEN * power[max(start - 15, 0) : start].max(initial=0):
            ring = slice(start, peak + _RING)
            gains[ring] = np.sqrt(usual / np.maximum(power[ring], usual))
    if gains.min() == 1:
        return None

    def read(start: int, stop: int) -> np.ndarray:
        return (
            samples[start:stop] * gains.take(np.arange(start, stop) // size, mode="clip")[:, None]
        )

    return derive(samples, read)


def _hum(signals: np.ndarray) -> np.ndarray:
    """The hum in (channels, samples): a line at 50 or 60 Hz or twice that, and its overtones."""
    length, found = signals.shape[1], np.zeros_like(signals)
    if length < 2 * _LOW_RATE:
        return found
    size = fft.next_fast_len(4 * length, real=True)
    spectra = fft.rfft(signals[:2] * np.hanning(length).astype("f4"), size)
    power, step = (spectra.real**2 + spectra.imag**2).sum(axis=0), _LOW_RATE / size

    def line(hertz: float, multiple: int) -> tuple[float, float]:
        """The peak near a multiple: its height over the 3 Hz around it, and its fundamental."""
        centre, reach = round(multiple * hertz / step), int(3 / step) + 1
        slack = int(0.003 * centre) + 1
        peak = centre - slack + int(power[centre - slack : centre + slack + 1].argmax())
        height = power[peak] / (np.median(power[peak - reach : peak + reach]) + 1e-30)
        return height, peak * step / multiple

    height, mains = max(line(hertz, multiple) for hertz in (50, 60) for multiple in (1, 2))
    if height > _HUM:
        _, mains = max(line(mains, multiple) for multiple in range(1, 6))
        for multiple in range(1, 21):
            carrier = np.exp(2j * np.pi * multiple * mains / _LOW_RATE * np.arange(length))
            found += 2 * (_amplitude(signals / carrier) * carrier).real
    return found


def _amplitude(shifted: np.ndarray) -> np.ndarray:
    """The slow part of (channels, samples), as the pauses show it. Zero if it may be chance."""
    size, length = _LOW_RATE // 10, shifted.shape[1]  # whole periods of either mains
    values = shifted[:, : length // size * size].reshape(len(shifted), -1, size).mean(axis=2)
    slow = values.mean(axis=1, keepdims=True)
    for _ in range(6):
        errors = (np.abs(values - slow) ** 2).sum(axis=0)
        weights = values.any(axis=0) / (errors + np.quantile(errors, 0.15) + 1e-30)
        total = ndimage.gaussian_filter1d(weights, _SLOW) + 1e-30
        slow = ndimage.gaussian_filter1d(weights * values, _SLOW) / total
    if np.median((np.abs(slow) ** 2).sum(axis=0) * total) < _OVERTONE:
        return np.zeros(1)
    moments = size * (np.arange(len(weights)) + 0.5)
    return np.array([np.interp(np.arange(length), moments, each) for each in slow])
