"""Finding the seats that people speak from.

A room gives every seat its own ripple across frequency in the spatial covariance. The ripples of
two seats are nearly orthogonal, whatever the array, and below 1.2 kHz a ripple survives a head's
movement. So segments are clustered by the cosine between their ripples.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import uniform_filter1d

from ...io.streams import Sound, even_spans, pick
from ...parallel import in_parallel

_HOP_SECONDS = 0.064  # half a frame, so that bins are about 7.8 Hz apart
_FRAMES = 8  # in a segment
_BAND = slice(13, 153)  # 100 to 1200 Hz
_SMOOTH = 33  # bins: what varies more slowly than 250 Hz is direction, and the rest is ripple
_DIRECTION = 0.3  # how much of the direction is kept, for places without echoes
_BLOCK = 64  # segments that are transformed at a time, and share a noise floor
_SHORTEST = 14  # s; in less, a pause of one talker passes for a turn of another
_SEEDS = 16
_ALIKE = 0.5  # the cosine above which two classes are one seat
_SPEECH = 0.3  # the least `_change` of speech; steady noise has about 0.2, and held notes less
_TURN = 3  # segments in a row that make a turn


@dataclass(frozen=True)
class Seats:
    """Who speaks when."""

    segment: int  # samples
    match: np.ndarray  # (seats, segments): the cosine with each seat's ripple

    def __len__(self) -> int:
        return len(self.match)

    @property
    def turns(self) -> np.ndarray:
        """The seat that has the turn in each segment, or -1."""
        return _turns(_labels(self.match))


def find_seats(samples: Sound, rate: int) -> Seats | None:
    """The seats of (samples, channels), or None unless at least two of them take turns."""
    hop = fft.next_fast_len(round(_HOP_SECONDS * rate), real=True)
    if len(samples) < _SHORTEST * rate:
        return None
    ripples, change = _describe(pick(samples, slice(4)), hop)
    if not ripples.any():
        return None
    centres = _settle(ripples, _seed(ripples))
    if len(centres) < 2:
        return None
    match = _unit(centres) @ ripples.T
    turns = _turns(_labels(match))
    # A held chord, or a machine that starts, has a ripple of its own too.
    speech = [n for n in np.unique(turns[turns >= 0]) if np.median(change[turns == n]) > _SPEECH]
    return Seats(_FRAMES * hop, match[speech]) if len(speech) > 1 else None


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20)


def _typical(values: np.ndarray) -> float:
    """A mean that any number of values near zero, as pauses give, leaves alone."""
    return float(values @ values / (values.sum() + 1e-20))


def _spectra(block: np.ndarray, hop: int) -> np.ndarray:
    """Whole segments (samples, channels) to (bins, segments, frames, channels)."""
    signals = np.pad(block.T, ((0, 0), (hop // 2, hop - hop // 2)))
    frames = sliding_window_view(signals, 2 * hop, axis=-1)[:, ::hop]
    x = fft.rfft(frames * np.hanning(2 * hop).astype(np.float32))[..., _BAND].T
    return x.reshape(len(x), -1, _FRAMES, len(signals))


def _change(x: np.ndarray) -> np.ndarray:
    """How much each segment's magnitudes change in 0.2 s, from 0 to 1."""
    size = np.linalg.norm(x, axis=-1)
    now, later = size[..., :-3], size[..., 3:]
    return ((now - later) ** 2).sum(axis=(0, 2)) / ((now**2 + later**2).sum(axis=(0, 2)) + 1e-30)


def _directions(x: np.ndarray) -> np.ndarray:
    """Unit vectors, or zero where a cell is not 6 dB above the noise floor."""
    power = (x.real**2 + x.imag**2).sum(axis=-1, keepdims=True)
    levels = uniform_filter1d(power.mean(axis=2, keepdims=True), 5, axis=0)
    sounding = levels.any(axis=(0, 2, 3))
    floor = np.quantile(levels[:, sounding | ~sounding.any()], 0.03, axis=1, keepdims=True)
    return _unit(x) * (power > 4 * floor)


def _describe(samples: Sound, hop: int) -> tuple[np.ndarray, np.ndarray]:
    """Each segment's ripple (bins · channels²; of unit length, less in a pause) and `_change`."""
    segment, channels = _FRAMES * hop, samples.shape[1]
    count = len(samples) // segment
    blocks = even_spans(count, _BLOCK)

    def spectra(block: slice) -> np.ndarray:
        return _spectra(samples[block.start * segment : block.stop * segment], hop)

    some = blocks[:: -(-len(blocks) // 8)]
    z = np.concatenate([_directions(spectra(block)) for block in some], axis=1)
    z = z.reshape(len(z), -1, channels)
    # Whitening by a smooth covariance takes out the array, and leaves the ripples.
    power, axes = np.linalg.eigh(uniform_filter1d(z.mT @ z.conj(), _SMOOTH, axis=0))
    whiten = axes.conj() / np.sqrt(abs(power) + 1e-4 * power[:, -1:] + 1e-9)[:, None] @ axes.mT

    ripples = np.empty((count, len(z) * channels**2), np.float32)

    def describe(block: slice) -> np.ndarray:
        x = spectra(block)
        z = _unit(_directions(x) @ whiten[:, None])
        outer = z.mT @ z.conj()
        outer = outer.real + outer.imag  # a Hermitian matrix as a real one of the same norm
        cells = np.trace(outer, axis1=2, axis2=3)[..., None, None]
        outer -= cells * np.eye(channels, dtype=np.float32) / channels
        near, weight = (uniform_filter1d(a, _SMOOTH, axis=0) for a in (outer, cells))
        outer -= (1 - _DIRECTION) * cells * near / (weight + 1e-3)
        ripples[block] = (outer / np.sqrt(cells + 2)).swapaxes(0, 1).reshape(x.shape[1], -1)
        return _change(x)

    changes = list(in_parallel(describe, blocks, most=4))
    lengths = np.sqrt(np.einsum("sd,sd->s", ripples, ripples))
    ripples /= np.maximum(lengths, _typical(lengths) + 1e-20)[:, None]
    return ripples, np.concatenate(changes)


def _seed(ripples: np.ndarray) -> np.ndarray:
    """Too many classes, each from the two seconds that agree most on something unexplained."""
    rest, centres = ripples.copy(), []
    for _ in range(min(_SEEDS, len(ripples) // 4)):
        agreement = np.einsum("sd,sd->s", rest[1:], rest[:-1])
        start = np.convolve(agreement, np.ones(3), "valid").argmax()
        match = rest @ rest[start : start + 4].sum(axis=0)
        members = (match > match[start : start + 4].mean() / 2).astype(np.float32)
        centres.append(members @ ripples)
        axis = _unit(members @ rest)
        for block in even_spans(len(rest), _BLOCK):
            rest[block] -= np.outer(rest[block] @ axis, axis)
    return np.array(centres)


def _labels(match: np.ndarray) -> np.ndarray:
    """The best class of each segment, or -1 in a pause."""
    best = np.maximum(match.max(axis=0), 0)
    return np.where(best > 0.3 * _typical(best), match.argmax(axis=0), -1)


def _turns(labels: np.ndarray) -> np.ndarray:
    """The labels, with -1 for runs too short to be a turn."""
    runs = np.diff(np.flatnonzero(np.r_[1, np.diff(labels), 1]))
    return np.where(np.repeat(runs, runs) >= _TURN, labels, -1)


def _settle(ripples: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """k-means that merges classes that are alike, and then drops those that never have a turn."""
    squares = np.einsum("sd,sd->s", ripples, ripples)
    while len(centres) > 1:
        labels = _labels(_unit(centres) @ ripples.T)
        members = (labels == np.arange(len(centres))[:, None]).astype(np.float32)
        centres, sizes = members @ ripples, members.sum(axis=1)
        # Without each segment's product with itself, noise does not shrink a small class's cosines.
        products = centres @ centres.T
        lengths = np.sqrt(np.maximum(products.diagonal() - members @ squares, 1e-9))
        cosines = np.triu(products / np.outer(lengths, lengths), 1)
        held = members @ (_turns(labels) >= 0)
        if sizes.min() < _TURN:
            centres = centres[sizes >= _TURN]
        elif cosines.max() > _ALIKE:
            kept, merged = np.unravel_index(cosines.argmax(), cosines.shape)
            centres[kept] += centres[merged]
            centres = np.delete(centres, merged, axis=0)
        elif held.min() == 0:
            centres = np.delete(centres, held.argmin(), axis=0)
        else:
            break
    return centres
