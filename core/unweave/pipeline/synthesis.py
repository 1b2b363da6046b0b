"""From models to audio: (talkers, samples, channels), at the input's level and in its channels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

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

    def _blank(self, talkers: int) -> np.ndarray:
        recording = self.analysis.recording
        shape = (talkers, len(recording.samples), len(recording.restore))
        return np.zeros(shape, np.float32 if 1e-30 < recording.scale < 1e30 else float)

    def in_parts(
        self, model_of: Callable[[Problem], Model], talkers: int
    ) -> Iterator[np.ndarray | None]:
        """The whole recording. It yields None after each part, and the audio after the last."""
        plan, recording = self.analysis.plan, self.analysis.recording
        audio, part = self._blank(talkers), plan.part
        for start in range(0, plan.length, part):
            first, stop = max(start - plan.margin, 0), start + part + plan.margin
            if (heard := sounding(recording.samples[first:stop].T)).any():
                problem = self.analysis.part(first, stop)
                images = self._images(model_of(problem), problem)
                for track, image in zip(audio, images, strict=False):
                    waves = plan.stft.inverse(image, len(heard)) * heard  # silence stays silent
                    recording.give_back(waves[:, start - first :][:, :part], track[start:][:part])
            yield None if start + part < plan.length else recording.unprepared(audio)

    def of_excerpt(self, model: Model | None) -> np.ndarray:
        """Only what the stages have heard. Without a model, all sources have an equal share."""
        plan, recording = self.analysis.plan, self.analysis.recording
        if model is None:
            audio = self._blank(plan.sources)
            for track in audio:
                recording.give_back(recording.samples.T / plan.sources, track)
        else:
            audio, excerpt = self._blank(model.talkers), self.analysis.excerpt
            images = model.early() if self.early else model.images()
            for track, image in zip(audio, images, strict=False):
                recording.give_back(
                    excerpt.spread(plan.stft.inverse(image, excerpt.samples)), track
                )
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
