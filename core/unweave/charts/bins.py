"""One frequency bin: its frames by how two microphones differ, and by whom they are given to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..pipeline.glimpse import Glimpse
from ..pipeline.recipe import Recipe
from ..pipeline.stft import Stft
from .chart import GREY, INK, SOURCES, Axis, Chart, Labels, Line, Mark, Picture, Points, blend

_RANGE_DB = 50  # of the spectrogram, and of the frames that are drawn
_LEVELS = 12  # dB either way


@dataclass(frozen=True)
class Frames:
    pair: np.ndarray  # the spectra at two microphones: (2, frames, bins)
    powers: np.ndarray  # each source's at the first: (sources, frames, bins); perhaps of none
    bin_hz: float
    seconds: tuple[float, float]

    @classmethod
    def of_model(cls, glimpse: Glimpse) -> Self:
        problem, estimates = glimpse.analysis.problem, glimpse.estimates
        powers = np.abs(problem.spectra[:0] if estimates is None else estimates) ** 2
        seconds = problem.spectra.shape[1] * problem.hop_seconds
        return cls(problem.spectra[:2, :, : powers.shape[2]], powers, problem.bin_hz, (0, seconds))

    @classmethod
    def of_audio(cls, pair: np.ndarray, voices: np.ndarray, rate: int, recipe: Recipe) -> Self:
        """From (2, samples) and (sources, samples), up to 8 kHz."""
        stft = Stft.at(rate, recipe.window_ms, recipe.hop_ms, recipe.window)
        spectra = stft.forward(np.concatenate([pair, voices]) / (np.abs(pair).max() or 1))
        spectra = spectra[..., : int(8000 * stft.size / rate) + 1]
        return cls(
            spectra[:2], np.abs(spectra[2:]) ** 2, rate / stft.size, (0, pair.shape[1] / rate)
        )

    @property
    def top_hz(self) -> float:
        return self.bin_hz * (self.pair.shape[2] - 1)

    def spectrogram(self, picked: list[float], paper: str) -> Chart:
        """The mixture in the colours of the sources that it is given to, and the picked bins."""
        levels = _decibels(self.pair[0].T)
        loud = np.clip(1 + (levels - np.quantile(levels, 0.99)) / _RANGE_DB, 0, 1)[..., None]
        owners = self.powers.argmax(axis=0).T if len(self.powers) else np.full(levels.shape, -1)
        colours = blend(np.eye(1 + len(SOURCES)), (*SOURCES, GREY))[owners]
        rgb = (loud * colours + (1 - loud) * blend(np.ones(1), (paper,))).astype(np.uint8)
        top, heights = self.top_hz / 1000, [self._hertz(hertz) / 1000 for hertz in picked]
        marks: list[Mark] = [
            Picture("Strongest source", owners + 1, (*self.seconds, 0, top), rgb),
            *(Line(f"_bin {n}", self.seconds, (y, y), INK, 1.5) for n, y in enumerate(heights, 1)),
        ]
        return Chart(
            "The mixture", Axis("Time (s)", self.seconds), Axis("Frequency (kHz)", (0, top)), marks
        )

    def scatter(self, hertz: float) -> Chart:
        """Louder frames are larger. A number stands at the middle of its source's frames."""
        index = round(self._hertz(hertz) / self.bin_hz)
        first, second = self.pair[:, :, index]
        cross, loud = second * first.conj(), _decibels(first) - _decibels(first).max()
        phases, levels = np.degrees(np.angle(cross)), _decibels(second) - _decibels(first)
        middle = np.average(levels, weights=np.abs(cross) + 1e-30).round()
        levels = np.clip(levels, middle - _LEVELS, middle + _LEVELS)
        sizes, powers = 3 + 8 * np.clip(1 + loud / 30, 0, 1), self.powers[:, :, index]
        owners = powers.argmax(axis=0) if len(powers) else np.full(len(first), -1)
        marks: list[Mark] = []
        for n in range(len(powers)) or [-1]:
            own = (owners == n) & (loud > -_RANGE_DB)
            name, colour = (f"Source {n + 1}", SOURCES[n]) if n >= 0 else ("Mixture", GREY)
            marks.append(Points(name, phases[own], levels[own], colour, sizes[own], 0.65))
        weights = (powers / (powers.sum(axis=0) + 1e-30)) ** 2 * np.sqrt(np.abs(cross)) + 1e-30
        across = np.degrees(np.angle(weights @ np.exp(1j * np.radians(phases))))
        up = weights @ levels / weights.sum(axis=1)
        marks.append(
            Labels("_middle of source", across, up, [str(n + 1) for n in range(len(powers))])
        )
        x = Axis("Phase difference (°)", (-185, 185), {at: str(at) for at in range(-180, 181, 90)})
        y = Axis("Level difference (dB)", (middle - _LEVELS - 1, middle + _LEVELS + 1))
        return Chart(f"The bin at {self._hertz(hertz):.0f} Hz", x, y, marks)

    def _hertz(self, wanted: float) -> float:
        return min(max(round(wanted / self.bin_hz), 1) * self.bin_hz, self.top_hz)


def _decibels(spectra: np.ndarray) -> np.ndarray:
    return 20 * np.log10(np.abs(spectra) + 1e-12)
