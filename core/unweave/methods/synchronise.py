"""The stage that puts separate recorders on one clock."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from scipy import fft

from ..clocks import Clock, Clocks, extents, find_clocks
from ..errors import InputError
from ..io.recording import Recording
from ..io.streams import Sound, derive, energies, keep, peak
from ..pipeline.explanation import Explanation, Symbol
from ..pipeline.stage import BeforeFit, Prepared
from ..pipeline.stft import Stft

_BRIDGE_SECONDS = 1.5  # of one recorder alone, which go to whoever speaks next to them
_FAMILIAR = 7.5  # a correlation peak that chance does not reach, in standard deviations
_FINE = 32  # steps per sample in which a delay is measured


class Synchronise(BeforeFit):
    """Undo the offsets and clock drift between separate recorders. An array is left as it is."""

    kind = "synchronise"
    gist = "matches clocks"
    streams = True

    def explain(self) -> Explanation:
        return Explanation(
            "Separate recorders start at different moments and run at slightly different speeds, "
            "and this stage undoes both. Microphones on one recorder are left as they are.",
            (("One clock", r"x_m(t) \leftarrow x_m((1 + \epsilon_m)\, t + \delta_m)"),),
            (
                Symbol("x_m(t)", "the signal of microphone m"),
                Symbol(r"\delta_m, \epsilon_m", "its offset and drift", value="measured"),
            ),
        )

    def prepare(self, samples: Sound, rate: int) -> Sound | Prepared:
        clocks = find_clocks(samples, rate)
        clocks.check_related()
        if not clocks:
            return samples
        prepared = _on_one_clock(samples, clocks)
        drifts = [[clock.drift] for clock in clocks.clocks]
        return prepared._replace(memory=np.hstack([drifts, _phases(prepared.samples, rate)]))

    def again(self, samples: Sound, rate: int, memory: np.ndarray | None) -> Sound | Prepared:
        """The fit holds only at the very delays that it was made with, so match its phases."""
        if memory is None or not peak(samples):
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


def _phases(samples: Sound, rate: int) -> np.ndarray:
    """The mean phase of each channel against the first, (channels, bins), over up to a minute."""
    heard = np.flatnonzero(energies(samples, rate)).tolist() or [0]
    seconds = [samples[n * rate : (n + 1) * rate] for n in heard[:: -(-len(heard) // 60)]]
    spectra = _stft(rate).forward(np.concatenate(seconds).T)
    cross = spectra * spectra[0].conj()
    return (cross / (np.abs(cross) + 1e-20)).mean(axis=1)


def _on_one_clock(samples: Sound, clocks: Clocks) -> Prepared:
    """What not all recorders have cannot be separated, and is left as silence."""
    own, rate = extents(samples), clocks.rate
    spans, reach = clocks.spans(own), int(_BRIDGE_SECONDS * rate)
    start, stop = spans[:, 0].max(), spans[:, 1].min()
    first, last = max(start - reach, spans[0, 0]), min(stop + reach, spans[0, 1])
    moved = keep(_within(clocks.undo(samples), [(first, last)] * len(own)))
    head, tail = slice(first, min(start + reach, last)), slice(max(stop - reach, first), last)
    moved[head] = _bridge(moved[head], start - first, rate)
    moved[tail] = _bridge(moved[tail][::-1], last - stop, rate)[::-1]
    notices = clocks.notices
    if (alone := (first - spans[:, 0].min() + spans[:, 1].max() - last) / rate) > _BRIDGE_SECONDS:
        notices += (f"{alone:.0f} s that not all recorders have are left in the noise track.",)
    return Prepared(moved, partial(_on_own_clocks, clocks, own), notices)


def _bridge(samples: np.ndarray, missing: int, rate: int) -> np.ndarray:
    """Fill the start of the other channels from the first, as they follow it after that."""
    if 0 < missing < len(samples):
        stft = _stft(rate)
        known, first = stft.forward(samples[missing:].T), stft.forward(samples[:, 0])
        cross = (known * known[0].conj()).sum(axis=1, keepdims=True)
        filled = stft.inverse(cross[1:] / (cross[0].real + 1e-20) * first, len(samples))
        samples[:missing, 1:] = filled.T[:missing]
    return samples


def _on_own_clocks(clocks: Clocks, own: np.ndarray, image: Sound) -> Sound:
    return _within(clocks.redo(image), own)


def _within(audio: Sound, ends: Iterable[Sequence[int]]) -> Sound:
    """Each channel with silence outside its start and stop."""

    def read(start: int, stop: int) -> np.ndarray:
        block = np.array(audio[start:stop])
        for track, (first, last) in zip(block.T, ends, strict=True):
            track[: max(first - start, 0)] = track[max(last - start, 0) :] = 0
        return block

    return derive(audio, read)
