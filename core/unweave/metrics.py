"""The BSS Eval source measures SDR, SIR and SAR (Vincent, Gribonval and Févotte, 2006), the
scale-invariant SDR (Le Roux, Wisdom, Erdogan and Hershey, 2019), and STOI.

An estimate's target is its projection onto one reference delayed by 0 to 511 samples. With c the
correlation of the estimate with those delayed copies and G their Gram matrix, the target's energy
is cᵀ G⁻¹ c. G depends on the references alone, so scoring an estimate costs little more than c.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft
from scipy.linalg import lapack, solve_triangular, toeplitz
from scipy.optimize import linear_sum_assignment

from unweave.errors import InputError
from unweave.intelligibility import stoi
from unweave.io.streams import Sound, Stack, Stream, Tracks
from unweave.parallel import in_parallel

TAPS = 512  # length of the distortion filter
MAX_DB = 100.0  # a perfect estimate scores +MAX_DB and a silent one -MAX_DB

_FRAME = 4096  # FFT length
_HOP = _FRAME - TAPS
_CHUNK = 32 * _HOP  # samples transformed at a time
_KEPT = 8_000_000  # the most samples of all references whose spectra are kept


@dataclass(frozen=True)
class Pairs:
    """What a measure is computed from: each estimate that has a reference, beside that."""

    sounds: Sequence[tuple[Sound, Sound]]  # each (samples,)
    rate: int | None
    target: np.ndarray  # the share of each estimate's energy that its reference explains
    unfiltered: np.ndarray  # the share that it explains by a gain alone
    find_explained: Callable[[], np.ndarray]

    @cached_property
    def explained(self) -> np.ndarray:
        """The share that all references together explain."""
        return np.maximum(self.target, self.find_explained())

    @property
    def estimates(self) -> list[np.ndarray]:
        return [np.asarray(estimate) for estimate, _ in self.sounds]

    @property
    def references(self) -> list[np.ndarray]:
        return [np.asarray(reference) for _, reference in self.sounds]


class Measure(NamedTuple):
    title: str
    unit: str
    compute: Callable[[Pairs], ArrayLike]  # a value for each pair

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


# An entry here appears in results, saved runs, sweeps, the command's table and the explorer.
MEASURES = {
    "sdr": Measure("SDR", "dB", lambda p: _decibels(p.target, 1 - p.target)),
    "sir": Measure("SIR", "dB", lambda p: _decibels(p.target, p.explained - p.target)),
    "sar": Measure("SAR", "dB", lambda p: _decibels(p.explained, 1 - p.explained)),
    "si_sdr": Measure("SI-SDR", "dB", lambda p: _decibels(p.unfiltered, 1 - p.unfiltered)),
    "stoi": Measure("STOI", "", lambda p: [stoi(*pair, p.rate) for pair in p.sounds]),
}


@dataclass(frozen=True)
class Scores:
    """Each of `MEASURES` as an attribute, with a value per estimate.

    That is NaN where `match`, the index of the estimate's reference, is -1.
    """

    figures: dict[str, np.ndarray]
    match: np.ndarray

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in vars(self).get("figures", ()):
            raise AttributeError(f"There is no measure {name!r}.")
        return self.figures[name]

    def of_references(self, values: np.ndarray) -> np.ndarray:
        """For each estimate, the one of these values that belongs to its reference."""
        return np.where(self.match >= 0, values[self.match], np.nan)


def mean(values: ArrayLike | None) -> float | None:
    """The mean of the figures that apply, which are neither None nor NaN. None if none does."""
    known = np.array(() if values is None else values, float)
    return None if np.isnan(known).all() else float(np.nanmean(known))


def show(values: ArrayLike | None, unit: str = "dB") -> str:
    """A figure, or the mean of several, with the digits that people need."""
    value = mean(values)
    return "n/a" if value is None else f"{value:.{digits(unit)}f}"


def digits(unit: str) -> int:
    return 1 if unit == "dB" else 2


class Scorer:
    """Scores estimates against references. Both are (sources, samples), or have channels too.

    Of several channels, the first that the references are heard in counts. Estimates are paired
    with references so that the mean SDR is highest. Silent references are left out, and an
    estimate that remains without one scores NaN. `rate` is for the measures that need it.

    >>> scorer = Scorer(scene.references)
    >>> sdr, match = scorer.sdr(result.images)
    >>> improvement = sdr - scorer.mixture_sdr(scene.mixture)[match]
    """

    def __init__(self, references: ArrayLike | Stack, rate: int | None = None) -> None:
        references, self._channel = _tracks(references), 0
        if references.ndim not in (2, 3) or not 0 < len(references) <= references.shape[1]:
            raise InputError(
                f"The references have shape {references.shape}. Pass (sources, samples) or "
                "(sources, samples, channels).",
                "references",
            )
        if references.ndim == 3:
            peaks = np.abs(references).max(axis=(0, 1))
            self._channel = int((peaks > 1e-3 * peaks.max()).argmax())
        self._references = references = self._mono(references)
        self._rate = rate
        self._count, self._length = len(references), references.shape[1]
        norms = np.sqrt(_energy(references))
        self._audible = np.flatnonzero(norms)
        self._gains, self._starts = 1 / norms[self._audible, None], range(0, self._length, _CHUNK)

        # Spectra are kept in single precision. The Gram matrices, which are ill-conditioned for
        # band-limited references, are summed before that rounding.
        self._spectra: dict[int, np.ndarray] = {}  # each (bins, R, blocks)

        def with_themselves(start: int) -> np.ndarray:
            chunk, spectra = self._spectra_at(start)
            if self._count * self._length <= _KEPT:
                self._spectra[start] = spectra.astype(np.complex64)
            return spectra @ _block_spectra(chunk)

        self._correlation = _lags(in_parallel(with_themselves, self._starts))  # (R, R, TAPS)
        self._factors = [_factorise(toeplitz(own)) for own in self._correlation.diagonal().T]

    def sdr(
        self, estimates: ArrayLike | Stack, quick: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each estimate's SDR in dB and its reference's index.

        If `quick`, it works in single precision, which suits audio of an ordinary level.
        """
        precision = np.float32 if quick else float
        target, match = self._pair(self._correlate(self._mono(estimates), precision))
        return _decibels(target, 1 - target), match

    def scores(self, estimates: ArrayLike | Stack, measures: Iterable[str] | None = None) -> Scores:
        """Return these measures, or else every one. Much slower than `sdr`."""
        signals = self._mono(estimates)
        correlation = self._correlate(signals)
        target, match = self._pair(correlation)
        paired = np.flatnonzero(match >= 0)
        sounds = [(signals[n], self._references[match[n]]) for n in paired]
        undelayed = correlation[np.searchsorted(self._audible, match[paired]), paired, 0]
        shares = target[paired], undelayed**2, lambda: self._joint_share(correlation)[paired]
        pairs = Pairs(sounds, self._rate, *shares)
        figures = {name: np.full(len(match), np.nan) for name in measures or MEASURES}
        for name, values in figures.items():
            values[paired] = MEASURES[name].compute(pairs)
        return Scores(figures, match)

    def mixture_sdr(self, mixture: ArrayLike | Stream) -> np.ndarray:
        """Return the SDR of the unprocessed mixture against each reference, (R,)."""
        target = np.full(self._count, np.nan)
        alone = Stack([mixture]) if isinstance(mixture, Stream) else np.asarray(mixture)[None]
        correlation = self._correlate(self._mono(alone))
        target[self._audible] = self._shares(correlation)[:, 0]
        return _decibels(target, 1 - target)

    def _mono(self, signals: ArrayLike | Stack) -> Tracks:
        array: Any = _tracks(signals)
        return array[..., min(self._channel, array.shape[2] - 1)] if array.ndim == 3 else array

    def _spectra_at(self, start: int) -> tuple[np.ndarray, np.ndarray]:
        """The references' chunk at unit energy, and its `_reference_spectra`."""
        chunk = self._gains * _chunk_with_history(self._references, start)[self._audible]
        return chunk[:, TAPS:], _reference_spectra(chunk)

    def _correlate(self, estimates: Tracks, precision: type = float) -> np.ndarray:
        """Correlate the delayed references with unit-energy estimates: (R, N, TAPS)."""
        if estimates.ndim != 2 or estimates.shape[1] != self._length:
            raise InputError(
                f"The estimates have shape {estimates.shape}. Pass (sources, {self._length}), "
                "the length of the references.",
                "estimates",
            )

        def with_references(start: int) -> np.ndarray:
            spectra = self._spectra[start] if self._spectra else self._spectra_at(start)[1]
            chunk = _rows(estimates, start, start + _CHUNK)
            energies[start // _CHUNK] = np.einsum("nt,nt->n", chunk, chunk)
            return spectra @ _block_spectra(chunk, precision)

        energies = np.zeros((len(self._starts), len(estimates)))
        correlation = _lags(in_parallel(with_references, self._starts))
        norms = np.sqrt(energies.sum(axis=0))
        return correlation / np.where(norms > 0, norms, 1)[:, None]

    def _shares(self, correlation: np.ndarray) -> np.ndarray:
        """The share of each estimate's energy that each reference explains: (R, N)."""
        shares = [_explained(*pair) for pair in zip(self._factors, correlation, strict=True)]
        return np.reshape(shares, correlation.shape[:2])

    def _joint_share(self, correlation: np.ndarray) -> np.ndarray:
        """The share of each estimate's energy that all references together explain: (N,)."""
        if not len(self._audible):
            return np.zeros(correlation.shape[1])
        joint = _joint_factor(self._correlation.tobytes(), len(self._audible))
        return _explained(joint, np.concatenate(correlation, axis=1))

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


def _tracks(signals: ArrayLike | Stack) -> Tracks:
    return signals if isinstance(signals, Stack) else np.asarray(signals)


def _rows(signals: Tracks, start: int, stop: int) -> np.ndarray:
    return np.array([signal[start:stop] for signal in signals], float)


def _energy(signals: Tracks) -> np.ndarray:
    chunks = (_rows(signals, start, start + _CHUNK) for start in range(0, signals.shape[1], _CHUNK))
    return sum((np.einsum("nt,nt->n", chunk, chunk) for chunk in chunks), np.zeros(len(signals)))


def _chunk_with_history(signals: Tracks, start: int) -> np.ndarray:
    """The chunk at `start`, after the TAPS samples before it and padded to whole blocks."""
    chunk = _rows(signals, max(start - TAPS, 0), start + _CHUNK)
    missing = max(TAPS - start, 0)
    return np.pad(chunk, ((0, 0), (missing, (TAPS - missing - chunk.shape[1]) % _HOP)))


def _reference_spectra(chunk: np.ndarray) -> np.ndarray:
    """Conjugate spectra of each block together with its history: (bins, R, blocks)."""
    frames = sliding_window_view(chunk, _FRAME, axis=1)[:, ::_HOP]
    return np.ascontiguousarray(fft.rfft(frames).conj().transpose(2, 0, 1))


def _block_spectra(chunk: np.ndarray, precision: type = float) -> np.ndarray:
    """Spectra of each block with zeros in place of its history: (bins, blocks, N)."""
    starts = range(0, chunk.shape[1], _HOP)
    frames: np.ndarray = np.zeros((len(starts), len(chunk), _FRAME), precision)
    for frame, start in zip(frames, starts, strict=True):
        block = chunk[:, start : start + _HOP]
        frame[:, TAPS : TAPS + block.shape[1]] = block
    return np.ascontiguousarray(fft.rfft(frames).transpose(2, 0, 1))


def _lags(crosses: Iterator[np.ndarray]) -> np.ndarray:
    """Turn the chunks' cross-spectra (bins, R, N) into correlations (R, N, TAPS)."""
    total = reduce(np.add, (cross.astype(complex, copy=False) for cross in crosses))
    return fft.irfft(total.transpose(1, 2, 0))[..., :TAPS]


@lru_cache(maxsize=1)  # tuning scores many runs in a row against the same references
def _joint_factor(correlations: bytes, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`_factorise` for the Gram matrix of every delay of every reference."""
    correlation = np.frombuffer(correlations).reshape(count, count, TAPS)
    gram = np.empty((count, TAPS, count, TAPS))
    for r, s in np.ndindex(count, count):
        gram[r, :, s] = toeplitz(correlation[r, s], correlation[s, r])
    return _factorise(gram.reshape(count * TAPS, count * TAPS))


def _factorise(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pivoted Cholesky factor of a Gram matrix as a lower triangle, and the rows that it covers."""
    factor, pivots, rank, _ = lapack.dpstrf(gram.T, lower=True, overwrite_a=True)
    return np.asfortranarray(factor[:rank, :rank]), pivots[:rank] - 1


def _explained(factorised: tuple[np.ndarray, np.ndarray], correlation: np.ndarray) -> np.ndarray:
    """The energy of each estimate's projection onto some signals, from its row of correlations."""
    factor, kept = factorised
    whitened = solve_triangular(factor, correlation.T[kept], lower=True, check_finite=False)
    return np.square(whitened).sum(axis=0)


def _decibels(wanted: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """The ratio of two shares of an estimate's energy, within ±MAX_DB."""
    ratio = wanted / np.maximum(unwanted, np.finfo(float).eps)
    return 10 * np.log10(np.clip(ratio, 10 ** (-MAX_DB / 10), 10 ** (MAX_DB / 10)))
