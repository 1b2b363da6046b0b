"""From models to audio: (talkers, samples, channels), at the input's level and in its channels."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from ..io.streams import Tracks, blank_tracks
from ..parallel import in_parallel
from .analysis import Analysis
from .model import Model, share_out
from .problem import Problem
from .stft import sounding

# Gives the images in a problem's bins, from those in the bins below and how many are noise.
Widen = Callable[[np.ndarray, int, Problem], np.ndarray]


@dataclass(frozen=True)
class Synthesis:
    analysis: Analysis
    widen: Widen
    early: bool = False  # makes only the early parts

    def in_parts(
        self, model_of: Callable[[Problem], Model], talkers: int
    ) -> Iterator[Tracks | None]:
        """The whole recording. It yields None after each part, and the audio after the last."""
        plan, recording = self.analysis.plan, self.analysis.recording
        shape = (talkers, plan.length, len(recording.restore))
        audio = blank_tracks(recording.samples, shape, recording.dtype)

        def separate(start: int) -> int:
            first, stop = max(start - plan.margin, 0), start + plan.part
            signal = np.ascontiguousarray(recording.samples[first : stop + plan.margin].T)
            if (heard := sounding(signal)).any():
                problem = self.analysis.part(signal, first)
                for track, image in zip(
                    audio, self._images(model_of(problem), problem), strict=False
                ):
                    waves = plan.stft.inverse(image, len(heard)) * heard  # silence stays silent
                    track[start:stop] = recording.give_back(waves[:, start - first : stop - first])
            return stop

        for stop in in_parallel(separate, range(0, plan.length, plan.part), plan.parts_at_once):
            yield None if stop < plan.length else recording.unprepared(audio)

    def of_excerpt(self, model: Model | None) -> Tracks:
        """Only what the stages have heard. Without a model, all sources have an equal share."""
        plan, recording = self.analysis.plan, self.analysis.recording
        waves: Iterable[np.ndarray] = repeat(recording.samples[:].T / plan.sources)
        if model:
            excerpt, images = self.analysis.excerpt, model.early() if self.early else model.images()
            waves = (excerpt.spread(plan.stft.inverse(each, excerpt.samples)) for each in images)
        shape = (model.talkers if model else plan.sources, plan.length, len(recording.restore))
        audio: np.ndarray = np.empty(shape, recording.dtype)
        for track, wave in zip(audio, waves, strict=False):
            track[:] = recording.give_back(wave)
        return recording.unprepared(audio)

    def _images(self, model: Model, problem: Problem) -> Iterator[np.ndarray]:
        """Each source's spectra in all bins. Above the fitted band all sound counts as early."""
        lower = model.images()
        bins = lower.shape[-1]
        bands = [lower]
        if bins < problem.bins:
            bands.append(self.widen(lower, model.noise, problem.band(bins, problem.bins)))
        if problem.components < len(problem.spectra):
            for images, observed in zip(bands, np.split(problem.spectra, [bins], -1), strict=False):
                share_out(images, observed)
        if self.early:
            bands[0] = model.early()
        for parts in zip(*bands, strict=True):
            yield np.concatenate(parts, axis=-1) if len(parts) > 1 else parts[0]
