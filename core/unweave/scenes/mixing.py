"""From dry speech and impulse responses to what the microphones record."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from unweave.pipeline.stft import Stft
from unweave.scenes.room import SPEED_OF_SOUND

_PEAK = 0.7  # of the mixture
_TURN = 4.0  # s, or less where everyone must fit in


def image(
    speech: np.ndarray, responses: np.ndarray, gain_db: float = 0, delay: int = 0
) -> np.ndarray:
    """One talker at every microphone, (samples, microphones), with a power of `gain_db`."""
    from scipy.signal import oaconvolve  # slow to import

    heard = oaconvolve(speech[:, None], responses, axes=0)[delay : delay + len(speech)]
    return heard * (10 ** (gain_db / 20) / (rms(heard) or 1))


def mix(images: np.ndarray, noise: np.ndarray | None, snr_db: float | None) -> np.ndarray:
    """The mixture, given noise of unit power. The images get its gain, in place."""
    mixture = images.sum(axis=0)
    if noise is not None and snr_db is not None:
        mixture += rms(mixture) * 10 ** (-snr_db / 20) * noise
    gain = _PEAK / np.abs(mixture).max()
    mixture *= gain
    images *= gain
    return mixture


def in_turns(speech: Sequence[np.ndarray], rate: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The same voices, one after another with a little overlap. A turn ends at a quiet moment."""
    count, length = len(speech), len(speech[0])
    usual = min(_TURN * rate, length / (1.4 * count))
    spoken, said = [np.zeros_like(voice) for voice in speech], [0] * count
    start = turn = talker = 0
    while start < length - 0.1 * usual:
        words = np.resize(np.roll(speech[talker], -said[talker]), int(1.4 * usual))
        loudness = uniform_filter1d(np.abs(words), rate // 10)
        words = words[: int(0.6 * usual) + loudness[int(0.6 * usual) :].argmin()][: length - start]
        edges = np.minimum(np.arange(len(words)), np.arange(len(words))[::-1])
        spoken[talker][start : start + len(words)] += words * np.minimum(edges / (0.01 * rate), 1)
        said[talker] += len(words)
        start, turn = start + int(len(words) + rng.uniform(-0.1, 0) * usual) + 1, turn + 1
        start = length if len(words) < 0.6 * usual - 1 else start
        talker = (talker + (1 if turn < count else int(rng.integers(1, max(count, 2))))) % count
    return spoken


def diffuse(white: np.ndarray, positions: np.ndarray, rate: int) -> np.ndarray:
    """White noise (samples, microphones) as if it came from all around, and duller, as in rooms.

    Microphones a distance d apart then have the coherence sin(kd) / kd.
    """
    stft = Stft.at(rate, 64, 32)
    hertz = np.fft.rfftfreq(stft.size, 1 / rate)[:, None, None]
    distances = np.linalg.norm(positions[:, None] - positions, axis=-1)
    values, vectors = np.linalg.eigh(np.sinc(2 * hertz * distances / SPEED_OF_SOUND))
    roots = (vectors * np.sqrt(np.maximum(values, 1e-4))[:, None]) @ vectors.mT
    filters = (roots / np.hypot(1, hertz / 300)).astype(np.float32)
    spectra = filters @ stft.forward(white.T).transpose(2, 0, 1)
    noise = stft.inverse(spectra.transpose(1, 2, 0), len(white)).T
    return noise / np.float32(rms(noise))


def rms(signal: np.ndarray) -> float:
    return float(np.sqrt(np.square(signal).mean(dtype=float)))
