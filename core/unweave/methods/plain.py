"""Separators in plain NumPy: they say who has which part of the spectra, and get the rest."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ..pipeline.model import Fit, Model, reorder
from ..pipeline.problem import Problem
from ..pipeline.stage import FitStage, Progress
from .fca.extend import learn


@dataclass(frozen=True)
class Heard:
    """What a `SeparationStage` is given. Frames of digital silence are left out."""

    spectra: np.ndarray  # complex (bins, frames, channels)
    frequencies: np.ndarray  # (bins,) in Hz
    sources: int  # how many talkers the stage before it left, or else how many were asked for
    rng: np.random.Generator  # from the run's seed
    _model: Model | None
    _frames: np.ndarray

    @cached_property
    def previous(self) -> np.ndarray | None:
        """The images of the stage before it, noise last: (bins, sources, frames, channels)."""
        if self._model is None:
            return None
        return self._model.images()[:, :, self._frames].transpose(3, 0, 2, 1).astype(complex)


class SeparationStage(FitStage):
    """Derive from this and write `separate`. It may be first, or go on from another stage."""

    uses = ("excerpt_seconds",)
    noise: ClassVar[int] = 0  # how many of its sources, the last ones, are noise

    @abstractmethod
    def separate(self, heard: Heard) -> Iterator[np.ndarray | tuple[np.ndarray, float]]:
        """Yield the sources after each iteration, alone or with a log-likelihood.

        They are masks (bins, sources, frames) or images (bins, sources, frames, channels), of any
        number of sources.
        """

    def run(self, problem: Problem, model: Model | None) -> Iterator[Progress]:
        frames = np.flatnonzero(problem.spectra.any(axis=(0, 2)))
        spectra = problem.spectra[:, frames].T.astype(complex, order="C")
        sources = model.talkers if model else problem.sources
        heard = Heard(spectra, problem.frequencies, sources, problem.rng(), model, frames)
        for iteration, given in enumerate(self.separate(heard)):
            values, figure = given if isinstance(given, tuple) else (given, None)
            if figure is not None:
                figure = float(self.checked(figure, "log-likelihoods"))
            yield Progress(iteration, self._as_model(values, problem, frames).itself, figure)

    def _as_model(self, given: Any, problem: Problem, frames: np.ndarray) -> "Shares":
        channels, length, bins = problem.spectra.shape
        if masks := np.ndim(given) != 4:
            values = self.checked(given, "masks", bins, None, len(frames))[..., None]
        else:
            values = self.checked(given, "images", bins, None, len(frames), channels)
        if values.shape[1] <= self.noise:
            raise self.fault("gave only noise. Put the talkers before it.")
        dtype = np.complex64 if np.iscomplexobj(values) or not masks else np.float32
        shares = np.zeros((values.shape[1], values.shape[3], length, bins), dtype)
        shares[:, :, frames] = values.transpose(1, 3, 2, 0)
        return Shares(shares, masks, problem, self.noise)


@dataclass(frozen=True)
class Shares(Model):
    values: np.ndarray  # images (sources, channels, frames, bins), or masks with one channel
    masks: bool
    problem: Problem
    noise: int = 0

    @property
    def sources(self) -> int:
        return len(self.values)

    @property
    def bins(self) -> int:
        return self.values.shape[-1]

    def images(self, channels: int | None = None) -> np.ndarray:
        values = self.values[:, :channels]
        return values * self.problem.spectra[:channels] if self.masks else values.copy()

    def reordered(self, order: np.ndarray) -> "Shares":
        return replace(self, values=reorder(self.values, order))

    def make_fit(self) -> Fit:
        return learn(self, self.problem)
