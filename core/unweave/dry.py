"""A talker without late reverberation, by weighted prediction error (Nakatani et al., 2010).

What the frames of 64 ms ago and earlier predict of the present one is reverberation.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from .clocks import find_clocks
from .pipeline import blas
from .pipeline.stft import Stft
from .simd.threads import CORES

_WINDOW_MS, _HOP_MS = 64, 16
_DELAY = 4  # frames that are left alone: the direct sound and early reflections
_CHANNELS = 4  # the most that predict
_WEIGHTS = 40  # the most per bin, channels × taps
_FRAMES_PER_WEIGHT = 10  # with fewer, the prediction would remove speech too
_ITERATIONS = 3
_FLOOR = 1e-3  # of a bin's mean power; quieter frames hold mostly noise and other talkers
_ACTIVE = 1e-2  # of the power of the loud frames
_LOADING = 1e-5
_CHANCE = 0.07  # the amplitude that is predicted even in a dry room, which is left as it is
_BAND_HZ = 12_000  # air absorbs the reverberation above
_PART_SECONDS = 30  # each part has its own filters, so a talker may change seat
_BINS = 16  # solved at a time
_TINY = 1e-12


def dry_voices(images: np.ndarray, rate: int) -> np.ndarray:
    """Images (sources, samples, channels) to (sources, samples) at the first usable microphone."""
    together = images.sum(axis=0)
    live = np.flatnonzero(together.any(axis=0))
    voices = np.zeros(images.shape[:2], images.dtype)
    if len(live):
        clocks = find_clocks(together[:, live], rate)  # images are on their recorders' own

        def fill(n: int) -> None:
            voices[n] = dry(clocks.undo(images[n][:, live]), rate)

        with blas.single_threaded(), ThreadPoolExecutor(CORES) as pool:
            list(pool.map(fill, range(len(images))))
    return voices


def dry(image: np.ndarray, rate: int) -> np.ndarray:
    """One talker's image (samples, channels) to the dry voice (samples,) at microphone 1."""
    stft = Stft.at(rate, _WINDOW_MS, _HOP_MS)
    bins = _BAND_HZ * stft.size // rate
    channels = np.unique(np.linspace(0, image.shape[1] - 1, _CHANNELS).round().astype(int))
    voice = np.zeros(len(image), np.result_type(image, "f4"))
    parts = -(-len(image) // (_PART_SECONDS * rate))
    edges = np.linspace(0, len(image), parts + 1).astype(int)
    for start, stop in pairwise(edges):
        first = max(start - rate, 0)
        signal = image[first : stop + rate, channels].T
        if peak := np.abs(signal).max():
            spectra = stft.forward(signal / peak)
            spectra[0, :, :bins] = _dereverberate(spectra[..., :bins].transpose(2, 0, 1)).T
            wave = stft.inverse(spectra[0], signal.shape[1])[start - first : stop - first]
            voice[start:stop] = peak * wave * (image[start:stop, 0] != 0)  # silence stays silent
    return voice


def _dereverberate(spectra: np.ndarray) -> np.ndarray:
    """(bins, channels, frames) to the first channel's (bins, frames)."""
    bins, channels, frames = spectra.shape
    power = _power(spectra)
    level = power.sum(axis=0)
    speaking = level > _ACTIVE * np.average(level, weights=level + _TINY)
    fitted = np.flatnonzero(ndimage.maximum_filter1d(speaking, 31, origin=15))  # and the decay
    taps = min(_WEIGHTS, len(fitted) // _FRAMES_PER_WEIGHT) // channels
    if not taps:
        return spectra[:, 0]
    floor = _FLOOR * power[:, fitted].mean(axis=1, keepdims=True) + _TINY
    padded = np.pad(spectra, ((0, 0), (0, 0), (_DELAY + taps - 1, 0)))
    history = sliding_window_view(padded, frames, axis=-1)[:, :, :taps]
    late = np.empty((bins, frames), spectra.dtype)
    for low in range(0, bins, _BINS):
        band = slice(low, low + _BINS)
        now, past = spectra[band], history[band].reshape(-1, channels * taps, frames)
        filters = _filters(now.take(fitted, -1), past.take(fitted, -1), floor[band])
        late[band] = (filters[:, :1] @ past)[:, 0]
    share = np.linalg.norm(late) / (np.linalg.norm(spectra[:, 0]) + _TINY)
    return spectra[:, 0] - late * (1 - (_CHANCE / max(share, _CHANCE)) ** 4)


def _filters(now: np.ndarray, past: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The (bins, channels, weights) that best predict `now`, above all where little is left."""
    past_h, now_h, early = past.conj().mT, now.conj().mT, now
    for _ in range(_ITERATIONS):
        variance = ndimage.convolve1d(_power(early), [0.2, 0.6, 0.2], axis=0) + floor
        weighted = past * (1 / variance)[:, None]
        gram = weighted @ past_h
        diagonal = np.einsum("fii->fi", gram)
        diagonal += _LOADING * diagonal.real.mean(axis=1, keepdims=True) + _TINY
        filters = np.linalg.solve(gram, weighted @ now_h).conj().mT
        early = now - filters @ past
    return filters


def _power(spectra: np.ndarray) -> np.ndarray:
    return (np.abs(spectra) ** 2).mean(axis=1)
