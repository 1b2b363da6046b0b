"""A talker without late reverberation, by weighted prediction error (Nakatani et al., 2010).

What the frames of 64 ms ago and earlier predict of the present one is reverberation.
"""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from .clocks import find_clocks
from .io.streams import Tracks, blank_tracks, each_block, even_spans, pick, summed
from .parallel import in_parallel
from .pipeline.stft import Stft

_WINDOW_MS, _HOP_MS = 64, 16
_DELAY = 4  # frames that are left alone: the direct sound and early reflections
_CHANNELS = 4  # the most that predict
_WEIGHTS = 40  # the most per bin, channels × taps
_FRAMES_PER_WEIGHT = 10  # with fewer, the prediction would remove speech too
_ENOUGH = 500  # frames to fit; neighbours overlap, so a long part gives only every few
_ITERATIONS = 3
_FLOOR = 1e-3  # of a bin's mean power; quieter frames hold mostly noise and other talkers
_ACTIVE = 1e-2  # of the power of the loud frames
_LOADING = 1e-5
_CHANCE = 0.07  # the amplitude that is predicted even in a dry room, which is left as it is
_BAND_HZ = 12_000  # air absorbs the reverberation above
_PART_SECONDS = 30  # each part has its own filters, so a talker may change seat
_BINS = 16  # solved at a time
_TINY = 1e-12


def dry_voices(images: Tracks, rate: int) -> Tracks:
    """Images (sources, samples, channels) to (sources, samples) at the first usable microphone."""
    together = summed(images)
    live = np.flatnonzero(np.any(list(each_block(lambda b: b.any(axis=0), together)), axis=0))
    voices = blank_tracks(together, images.shape[:2], images.dtype)
    if len(live):
        live = live[np.unique(np.linspace(0, len(live) - 1, _CHANNELS).round().astype(int))]
        clocks = find_clocks(pick(together, live), rate)  # images are on their recorders' own

        def fill(job: tuple[int, slice]) -> None:
            n, part = job
            first = max(part.start - rate, 0)
            voice = dry(clocks.undo(pick(images[n], live))[first : part.stop + rate], rate)
            voices[n][part] = voice[part.start - first : part.stop - first]

        parts = even_spans(len(together), _PART_SECONDS * rate)
        list(in_parallel(fill, list(product(range(len(images)), parts)), most=4))
    return voices


def dry(image: np.ndarray, rate: int) -> np.ndarray:
    """A part of one talker's image (samples, channels) to the dry voice at microphone 1."""
    stft, peak = Stft.at(rate, _WINDOW_MS, _HOP_MS), np.abs(image).max()
    if not peak:
        return image[:, 0]
    spectra, bins = stft.forward(image.T / peak), _BAND_HZ * stft.size // rate
    spectra[0, :, :bins] = _dereverberate(spectra[..., :bins].transpose(2, 0, 1)).T
    return peak * stft.inverse(spectra[0], len(image)) * (image[:, 0] != 0)  # silence stays silent


def _dereverberate(spectra: np.ndarray) -> np.ndarray:
    """(bins, channels, frames) to the first channel's (bins, frames)."""
    bins, channels, frames = spectra.shape
    power = _power(spectra)
    level = power.sum(axis=0)
    speaking = level > _ACTIVE * np.average(level, weights=level + _TINY)
    fitted = np.flatnonzero(ndimage.maximum_filter1d(speaking, 31, origin=15))  # and the decay
    fitted = fitted[:: max(round(len(fitted) / _ENOUGH), 1)]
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
