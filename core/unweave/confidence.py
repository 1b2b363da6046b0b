"""How far separated sources can be trusted, judged without references.

Three signs make a rough SDR. True sources are uncorrelated, so what an estimate shares with the
others is its error. Bands that went to the wrong talker disagree on when a source is heard. And a
talker who walks, whom no fit can follow, has other echoes from one second to the next.
"""

from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from .bands import agreement
from .clocks import find_clocks
from .io.streams import Sound, Tracks, per_unit, pick, summed
from .pipeline.problem import power
from .pipeline.stft import Stft

DOUBTFUL = 0.5  # a confidence below this

_PIECE_SECONDS = 10
_BAND_HZ = 8000
_PUREST = 12.0  # dB; linear filters decorrelate their outputs whether they separate or not
_FAIR = 5.0  # dB: the rough SDR at which the confidence is `DOUBTFUL`
_AGREED, _STILL = 0.72, 0.85  # below which each costs `_COST` dB per unit
_COST = 30
_BLOCK = 16  # frames: about a second
_ECHOES = slice(12, 500)  # bins: 100 Hz to 4 kHz


def confidence(images: Tracks, noise: Sound, rate: int) -> np.ndarray:
    """From 0 to 1, for each of (sources, samples, channels). A lone source is held to the noise."""
    stft, count = Stft.at(rate, 128, 64), len(images)
    size = len(noise) // max(len(noise) // (_PIECE_SECONDS * rate), 1)
    levels = np.array([per_unit(partial(_glance, rate), image, size) for image in images])
    channels = np.flatnonzero(levels.any(axis=(0, 1)))[:2]
    if not len(channels):
        return np.zeros(count)
    clocks = find_clocks(pick(summed(images), channels), rate)
    tracks = [clocks.undo(pick(track, channels)) for track in [*images, noise][: max(count, 2)]]
    # All of a short recording; of a long one, the two pieces in which each source is loudest.
    loudest = np.unique(np.argsort(levels.sum(axis=2), axis=1)[:, -2:])
    pieces = np.array([[track[n * size : (n + 1) * size].T for track in tracks] for n in loudest])
    pieces /= np.abs(pieces).max() or 1
    bins = _BAND_HZ * stft.size // rate
    spectra = np.array([stft.forward(piece)[..., :bins].copy() for piece in pieces])
    energies = np.concatenate(power(spectra), axis=1)  # spectra: (pieces, N, channels, T, F)
    own = energies.sum(axis=(1, 2)) + 1e-30
    others = spectra.sum(axis=1, keepdims=True) - spectra
    shared = np.abs(_in_blocks((others * spectra.conj()).sum(axis=2))).sum(axis=(0, 2, 3))
    rough = np.minimum(10 * np.log10(own / (shared + 1e-3 * own)), _PUREST)[:count]
    if count > 1:
        walking = np.maximum(_STILL - _stillness(spectra), 0)
        swapped = np.maximum(_AGREED - agreement(energies, rate / stft.size), 0)
        rough -= _COST * (swapped + (walking + 3 * walking.max()) / 4)  # a walker spoils all
    return expit((rough - _FAIR) / 2.5)


def _glance(rate: int, pieces: np.ndarray) -> np.ndarray:
    """A rough level of each channel of (pieces, samples, channels)."""
    return np.abs(pieces[:, :: rate // 500]).sum(axis=1)


def _in_blocks(values: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, np.arange(0, values.shape[-2], _BLOCK), axis=-2)


def _stillness(spectra: np.ndarray) -> np.ndarray:
    """How alike each source's echoes are four seconds apart or more, relative to one second."""
    cross = (spectra[:, :, 0] * spectra[:, :, -1].conj())[..., _ECHOES]
    blocks = _in_blocks(cross / np.sqrt(np.abs(cross) + 1e-12))
    level = uniform_filter1d(np.abs(blocks).mean(axis=2, keepdims=True), 33)
    blocks /= np.abs(level) + 1e-12
    ripples = blocks - uniform_filter1d(blocks, 33)
    products = (ripples @ ripples.conj().mT).real
    lengths = np.sqrt(np.einsum("pnii->pni", products))
    weights = lengths[..., None] * lengths[:, :, None]
    apart = np.abs(np.subtract.outer(*[np.arange(lengths.shape[2])] * 2))
    near, far = (
        # With little to go by, as for a talker who says one sentence, both tend to 1.
        ((products * pairs).sum(axis=(0, 2, 3)) + 1e-2 * weights.sum(axis=(0, 2, 3)) + 1e-20)
        / ((weights * pairs).sum(axis=(0, 2, 3)) + 1e-2 * weights.sum(axis=(0, 2, 3)) + 1e-20)
        for pairs in (apart == 1, apart > 3)
    )
    return far / np.maximum(near, 1e-3)
