"""A run's model after one step. What it shows is computed when first read, on any thread."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .alignment import Alignment
from .analysis import Analysis
from .recipe import Recipe
from .result import Details, Step
from .state import State


@dataclass(frozen=True, eq=False)
class Glimpse:
    step: Step
    analysis: Analysis
    state: State

    @property
    def recipe(self) -> Recipe:
        return self.analysis.plan.recipe

    @property
    def alignments(self) -> tuple[Alignment, ...]:
        return self.state.alignments

    @cached_property
    def details(self) -> Details:
        model = self.state.model
        return Details.of(self.alignments, model.fit if model else None, self.analysis.plan.bin_hz)

    @cached_property
    def estimates(self) -> np.ndarray | None:
        """The talkers' spectra at the first microphone, (talkers, frames, bins), if it has any."""
        return self.state.model.preview() if self.state.model else None

    @cached_property
    def voices(self) -> np.ndarray | None:
        """The same as (talkers, samples) at the input's scale; silent outside the excerpt."""
        if self.estimates is None:
            return None
        excerpt, scale = self.analysis.excerpt, self.state.recording.scale
        return excerpt.spread(
            scale * self.analysis.plan.stft.inverse(self.estimates, excerpt.samples)
        )
