"""Telling mono that a lossy codec has disguised as stereo from real stereo.

Take the channels' common signal out, and a codec leaves only its rounding noise: faint, rising and
falling with the signal, and otherwise unrelated to it. A room leaves phase differences that last,
panned sources leave level differences that span the spectrum, and microphones leave steady hiss.
"""

import numpy as np
from scipy import fft

from unweave.errors import InputError
from unweave.io.streams import Sound, per_unit, pick

_SHORTEST = 1.5  # s: in less, a room's phase differences may not yet stand out
_FRAME = 0.128  # s
_FRAMES = 160  # the most that are examined
_BAND = slice(12, 896)  # bins: 100 to 7000 Hz
_APART = 100  # bins, wider than a codec's bands
_FAINT = 10**-1.5  # the most that a codec leaves in any loud second, relative to the signal
_NOTHING = 1e-6  # no two microphones are this alike
_NEGLIGIBLE = 10**-3.5  # level differences below this are a codec's, whatever their shape
_CENTRED = 0.015  # a difference in level that is none
_LASTING = 4.5  # standard deviations
_SPANNING = 0.2  # a correlation
_FOLLOWING = 0.25  # dB of noise per dB of signal


def check_not_lossy_mono(audio: Sound, rate: int) -> None:
    if is_lossy_mono(audio, rate):
        raise InputError(
            "The channels differ only in level and by the noise of a lossy codec, so the recording "
            "is really mono. Record with two or more separate microphones, or use the original "
            "file if it was stereo.",
            "mixture",
        )


def is_lossy_mono(audio: Sound, rate: int) -> bool:
    """Whether all of (samples, channels) is one signal."""
    pairs = (pick(audio, slice(0, n + 1, n)) for n in range(1, audio.shape[1]))
    return len(audio) >= _SHORTEST * rate and all(_is_one_signal(pair, rate) for pair in pairs)


def _is_one_signal(pair: Sound, rate: int) -> bool:
    def covariances(seconds: np.ndarray) -> np.ndarray:
        glance = seconds[:, :: rate // 500].astype(float)
        glance -= glance.mean(axis=1, keepdims=True)
        return glance.mT @ glance

    seconds = per_unit(covariances, pair, rate)
    covariance = seconds.sum(axis=0)
    levels = np.sqrt(covariance.diagonal())
    if not covariance.all():
        return False
    sign = np.sign(covariance[0, 1])
    axes = np.array([[1, 1], [-sign, sign]]) / levels[:, None]  # difference and sum
    rest, common = np.einsum("ia,sij,ja->as", axes, seconds, axes)
    loud = np.maximum(common, 0.1 * common.mean())
    if (rest >= _FAINT * loud).any():
        return False
    if (rest < _NOTHING * loud).all():
        return True
    if np.ptp(levels) < _CENTRED * levels.max():  # codecs keep centred mono exactly equal
        return False
    side, mid = _spectra(pair, rate, axes)
    cross = side * mid.conj()
    cross /= np.abs(cross) + 1e-30
    panned = rest.sum() > _NEGLIGIBLE * common.sum() and _spanning(cross.real) > _SPANNING
    return bool(_lasting(cross.imag) < _LASTING and not panned and _follows(side, mid))


def _spectra(pair: Sound, rate: int, axes: np.ndarray) -> np.ndarray:
    """(2, frames, bins) along `axes`, from frames that do not overlap."""
    size = fft.next_fast_len(round(_FRAME * rate), real=True)
    starts = range(0, len(pair) - size + 1, max(size, len(pair) // _FRAMES))
    frames = np.array([pair[start : start + size].T for start in starts])
    return fft.rfft(axes.T @ frames * np.hanning(size))[..., _BAND].swapaxes(0, 1)


def _lasting(phases: np.ndarray) -> float:
    """How far each bin keeps its sign over (frames, bins), in standard deviations of chance."""
    agreement = phases.sum(axis=0) ** 2 / ((phases**2).sum(axis=0) + 1e-30)
    return float((agreement.mean() - 1) * np.sqrt(len(agreement) / 2))


def _spanning(levels: np.ndarray) -> float:
    """How far distant bins of (frames, bins) move together."""
    moves = levels - levels.mean(axis=0)
    return float((moves[:, _APART:] * moves[:, :-_APART]).mean() / (moves.var() + 1e-30))


def _follows(side: np.ndarray, mid: np.ndarray) -> bool:
    """Whether `side` is louder in the frames in which `mid` is."""
    powers = (np.abs([side, mid]) ** 2).sum(axis=2)
    levels = np.log(powers[:, powers.all(axis=0)])
    levels -= levels.sum(axis=1, keepdims=True) / max(levels.shape[1], 1)
    return bool(levels[0] @ levels[1] > _FOLLOWING * levels[1] @ levels[1])
