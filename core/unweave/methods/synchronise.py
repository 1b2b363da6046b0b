"""The stage that puts separate recorders on one clock."""

from functools import partial

import numpy as np
from scipy import fft

from ..clocks import Clock, Clocks, find_clocks
from ..errors import InputError
from ..io.recording import Recording
from ..pipeline.stage import BeforeFit, Prepared
from ..pipeline.stft import Stft

_BRIDGE_SECONDS = 1.5  # of one recorder alone, which go to whoever speaks next to them
_FAMILIAR = 7.5  # a correlation peak that chance does not reach, in standard deviations
_FINE = 32  # steps per sample in which a delay is measured


class Synchronise(BeforeFit):
    """Undo the offsets and clock drift between separate recorders. An array is left as it is."""

    kind = "synchronise"

    def prepare(self, samples: np.ndarray, rate: int) -> np.ndarray | Prepared:
        clocks = find_clocks(samples, rate)
        clocks.check_related()
        if not clocks:
            return samples
        prepared = _on_one_clock(samples, clocks)
        drifts = [[clock.drift] for clock in clocks.clocks]
        return prepared._replace(memory=np.hstack([drifts, _phases(prepared.samples, rate)]))

    def again(
        self, samples: np.ndarray, rate: int, memory: np.ndarray | None
    ) -> np.ndarray | Prepared:
        """The fit holds only at the very delays that it was made with, so match its phases."""
        if memory is None or not samples.any():
            return samples
        drifts = self.checked(memory, "phases", samples.shape[1], 1 + _stft(rate).bins)[:, 0].real
        found = zip(find_clocks(samples, rate).clocks, drifts.clip(-1e-3, 1e-3), strict=True)
        rough = Clocks(rate, tuple(Clock(clock.offset, drift) for clock, drift in found))
        cross = _phases(rough.undo(samples), rate) * memory[:, 1:].conj()
        paths = fft.fftshift(fft.irfft(cross, _FINE * _stft(rate).size), axes=1)[1:]
        if (paths.max(axis=1) <= _FAMILIAR * paths.std(axis=1)).any():
            raise InputError(
                "The fit is of separate recorders, and their offset in this audio cannot be found. "
                "Pass a longer piece of the same take.",
                "mixture",
            )
        delays = np.r_[0, paths.argmax(axis=1) - paths.shape[1] // 2] / (_FINE * rate)
        exact = (Clock(c.offset + d, c.drift) for c, d in zip(rough.clocks, delays, strict=True))
        return _on_one_clock(samples, Clocks(rate, tuple(exact)))._replace(memory=memory)


def check_one_clock(recording: Recording) -> None:
    """For recipes that do not synchronise: refuse files that end apart and are on two clocks."""
    ends = recording.samples[-recording.rate :].any(axis=0)
    if ends.any() and not ends.all():
        clocks = find_clocks(recording.samples, recording.rate)
        clocks.check_related()
        if clocks:
            raise InputError(
                "The channels come from separate recorders, and this recipe does not synchronise "
                "them. Use default or fast, or put the stage Synchronise first.",
                "recipe",
            )


def _stft(rate: int) -> Stft:
    return Stft.at(rate, 192, 96)


def _phases(samples: np.ndarray, rate: int) -> np.ndarray:
    """The mean phase of each channel against the first, (channels, bins), over up to a minute."""
    seconds = np.array_split(samples, max(len(samples) // rate, 1))
    heard = [second for second in seconds if second.any()] or seconds
    spectra = _stft(rate).forward(np.concatenate(heard[:: -(-len(heard) // 60)]).T)
    cross = spectra * spectra[0].conj()
    return (cross / (np.abs(cross) + 1e-20)).mean(axis=1)


def _on_one_clock(samples: np.ndarray, clocks: Clocks) -> Prepared:
    """What not all recorders have cannot be separated, and is left as silence."""
    moved, spans, rate = np.array(clocks.undo(samples)), clocks.spans(samples), clocks.rate
    start, stop, reach = spans[:, 0].max(), spans[:, 1].min(), int(_BRIDGE_SECONDS * rate)
    first, last = max(start - reach, spans[0, 0]), min(stop + reach, spans[0, 1])
    _bridge(moved[first : start + reach], start - first, rate)
    _bridge(moved[max(stop - reach, 0) : last][::-1], last - stop, rate)
    moved[:first] = moved[last:] = 0
    notices = clocks.notices
    if (alone := (first - spans[:, 0].min() + spans[:, 1].max() - last) / rate) > _BRIDGE_SECONDS:
        notices += (f"{alone:.0f} s that not all recorders have are left in the noise track.",)
    return Prepared(moved, partial(_on_own_clocks, clocks, Clocks.extents(samples)), notices)


def _bridge(samples: np.ndarray, missing: int, rate: int) -> None:
    """Fill the start of the other channels from the first, as they follow it after that."""
    if 0 < missing < len(samples):
        stft = _stft(rate)
        known, first = stft.forward(samples[missing:].T), stft.forward(samples[:, 0])
        cross = (known * known[0].conj()).sum(axis=1, keepdims=True)
        filled = stft.inverse(cross[1:] / (cross[0].real + 1e-20) * first, len(samples))
        samples[:missing, 1:] = filled.T[:missing]


def _on_own_clocks(clocks: Clocks, extents: np.ndarray, image: np.ndarray) -> np.ndarray:
    image = clocks.redo(image)
    for track, (start, stop) in zip(image.T, extents, strict=True):
        track[:start] = track[stop:] = 0
    return image
