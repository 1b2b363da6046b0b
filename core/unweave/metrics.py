"""The BSS Eval source measures SDR, SIR and SAR (Vincent, Gribonval and Févotte, 2006).

An estimate's target is its projection onto one reference delayed by 0 to 511 samples. With c the
correlation of the estimate with those delayed copies and G their Gram matrix, the target's energy
is cᵀ G⁻¹ c. G depends on the references alone, so scoring an estimate costs little more than c.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.linalg import lapack, solve_triangular, toeplitz
from scipy.optimize import linear_sum_assignment

from unweave.errors import InputError

TAPS = 512  # length of the distortion filter
MAX_DB = 100.0  # a perfect estimate scores +MAX_DB and a silent one -MAX_DB

_FRAME = 4096  # FFT length
_HOP = _FRAME - TAPS
_CHUNK = 32 * _HOP  # samples transformed at a time


@dataclass(frozen=True)
class Scores:
    """Measures in dB, one per estimate; NaN where `match`, the index of its reference, is -1."""

    sdr: np.ndarray
    sir: np.ndarray
    sar: np.ndarray
    match: np.ndarray


class Scorer:
    """Scores estimates against mono references of shape (R, samples).

    Estimates are paired with references so that the mean SDR is highest. Silent references are
    left out, and an estimate that remains without one scores NaN.

    >>> scorer = Scorer(references)
    >>> sdr, match = scorer.sdr(estimates)
    >>> improvement = sdr - scorer.mixture_sdr(mixture[:, 0])[match]
    """

    def __init__(self, references: np.ndarray) -> None:
        references = np.asarray(references)
        self._count, self._length = references.shape
        norms = np.sqrt(_energy(references))
        self._audible = np.flatnonzero(norms)
        gains = 1 / norms[self._audible, None]

        # Spectra are kept in single precision. The Gram matrices, which are ill-conditioned for
        # band-limited references, are summed before that rounding.
        self._spectra: list[np.ndarray] = []  # each (bins, R, blocks)
        cross = np.zeros((_FRAME // 2 + 1, len(gains), len(gains)), complex)
        for start in range(0, self._length, _CHUNK):
            chunk = gains * _chunk_with_history(references, start)[self._audible]
            spectra = _reference_spectra(chunk)
            cross += spectra @ _block_spectra(chunk[:, TAPS:])
            self._spectra.append(spectra.astype(np.complex64))
        self._correlation = _lags(cross)  # (R, R, TAPS)
        self._whiteners = np.zeros((len(gains), TAPS, TAPS))
        for r, whitener in enumerate(self._whiteners):
            factor, kept = _factorise(toeplitz(self._correlation[r, r]))
            whitener[kept, : len(kept)] = lapack.dtrtri(factor, lower=True)[0].T

    def sdr(self, estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each estimate's SDR in dB and its reference's index, for (N, samples)."""
        target, match = self._pair(self._correlate(estimates))
        return _decibels(target, 1 - target), match

    def scores(self, estimates: np.ndarray) -> Scores:
        """Return SDR, SIR and SAR for estimates (N, samples). Much slower than `sdr`."""
        correlation = self._correlate(estimates)
        target, match = self._pair(correlation)
        explained = np.maximum(target, self._joint_share(correlation))
        return Scores(
            sdr=_decibels(target, 1 - target),
            sir=_decibels(target, explained - target),
            sar=_decibels(explained, 1 - explained),
            match=match,
        )

    def mixture_sdr(self, channel: np.ndarray) -> np.ndarray:
        """Return the SDR of one unprocessed channel (samples,) against each reference, (R,)."""
        target = np.full(self._count, np.nan)
        target[self._audible] = self._shares(self._correlate(np.asarray(channel)[None]))[:, 0]
        return _decibels(target, 1 - target)

    def _correlate(self, estimates: np.ndarray) -> np.ndarray:
        """Correlate the delayed references with unit-energy estimates: (R, N, TAPS)."""
        estimates = np.asarray(estimates)
        if estimates.ndim != 2 or estimates.shape[1] != self._length:
            raise InputError(
                f"The estimates have shape {estimates.shape}. Pass (sources, {self._length}), "
                "the length of the references.",
                "estimates",
            )
        cross = np.zeros((_FRAME // 2 + 1, len(self._audible), len(estimates)), complex)
        for spectra, chunk in zip(self._spectra, _chunks(estimates), strict=True):
            cross += spectra @ _block_spectra(chunk)
        norms = np.sqrt(_energy(estimates))
        return _lags(cross) / np.where(norms > 0, norms, 1)[:, None]

    def _shares(self, correlation: np.ndarray) -> np.ndarray:
        """The share of each estimate's energy that each reference explains: (R, N)."""
        return np.square(correlation @ self._whiteners).sum(axis=-1)

    def _joint_share(self, correlation: np.ndarray) -> np.ndarray:
        """The share of each estimate's energy that all references together explain: (N,)."""
        if not len(self._audible):
            return np.zeros(correlation.shape[1])
        factor, kept = _factorise(_joint_gram(self._correlation))
        stacked = np.concatenate(correlation, axis=1).T
        whitened = solve_triangular(factor, stacked[kept], lower=True, check_finite=False)
        return np.square(whitened).sum(axis=0)

    def _pair(self, correlation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each estimate's target share and reference index under the best assignment."""
        shares = self._shares(correlation)
        sdr = np.nan_to_num(_decibels(shares, 1 - shares), nan=-MAX_DB)
        rows, columns = linear_sum_assignment(sdr, maximize=True)
        target = np.full(shares.shape[1], np.nan)
        match = np.full(shares.shape[1], -1)
        target[columns] = shares[rows, columns]
        match[columns] = self._audible[rows]
        return target, match


def _chunks(signals: np.ndarray) -> Iterator[np.ndarray]:
    return (signals[:, start : start + _CHUNK] for start in range(0, signals.shape[1], _CHUNK))


def _energy(signals: np.ndarray) -> np.ndarray:
    chunks = (chunk.astype(float, copy=False) for chunk in _chunks(signals))
    return sum((np.einsum("nt,nt->n", chunk, chunk) for chunk in chunks), np.zeros(len(signals)))


def _chunk_with_history(signals: np.ndarray, start: int) -> np.ndarray:
    """The chunk at `start`, after the TAPS samples before it and padded to whole blocks."""
    chunk = signals[:, max(start - TAPS, 0) : start + _CHUNK]
    missing = max(TAPS - start, 0)
    return np.pad(chunk, ((0, 0), (missing, (TAPS - missing - chunk.shape[1]) % _HOP)))


def _reference_spectra(chunk: np.ndarray) -> np.ndarray:
    """Conjugate spectra of each block together with its history: (bins, R, blocks)."""
    frames = sliding_window_view(chunk, _FRAME, axis=1)[:, ::_HOP]
    return np.ascontiguousarray(fft.rfft(frames).conj().transpose(2, 0, 1))


def _block_spectra(chunk: np.ndarray) -> np.ndarray:
    """Spectra of each block with zeros in place of its history: (bins, blocks, N)."""
    starts = range(0, chunk.shape[1], _HOP)
    frames = np.zeros((len(starts), len(chunk), _FRAME))
    for frame, start in zip(frames, starts, strict=True):
        block = chunk[:, start : start + _HOP]
        frame[:, TAPS : TAPS + block.shape[1]] = block
    return np.ascontiguousarray(fft.rfft(frames).transpose(2, 0, 1))


def _lags(cross: np.ndarray) -> np.ndarray:
    """Turn cross-spectra (bins, R, N) into correlations (R, N, TAPS)."""
    return fft.irfft(cross.transpose(1, 2, 0))[..., :TAPS]


def _joint_gram(correlation: np.ndarray) -> np.ndarray:
    """The Gram matrix of every delay of every reference: (R·TAPS, R·TAPS)."""
    count = len(correlation)
    gram = np.empty((count, TAPS, count, TAPS))
    for r, s in np.ndindex(count, count):
        gram[r, :, s] = toeplitz(correlation[r, s], correlation[s, r])
    return gram.reshape(count * TAPS, count * TAPS)


def _factorise(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pivoted Cholesky factor of a Gram matrix, and the independent rows that it covers."""
    factor, pivots, rank, _ = lapack.dpstrf(gram.T, lower=True, overwrite_a=True)
    return np.tril(factor[:rank, :rank]), pivots[:rank] - 1


def _decibels(wanted: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """The ratio of two shares of an estimate's energy, within ±MAX_DB."""
    ratio = wanted / np.maximum(unwanted, np.finfo(float).eps)
    return 10 * np.log10(np.clip(ratio, 10 ** (-MAX_DB / 10), 10 ** (MAX_DB / 10)))
