"""From a recording to the problem that the stages solve."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..io.recording import Recording
from .excerpt import Excerpt
from .plan import Plan
from .problem import Problem

_EMPTY = 1e-6  # the share of the energy above which a top band counts as holding sound


@dataclass(frozen=True)
class Analysis:
    """A recording as a plan hears it."""

    plan: Plan
    recording: Recording
    seed: int = 0
    scored: bool = False

    @cached_property
    def excerpt(self) -> Excerpt:
        if self.recording.turns and self.plan.excerpt_seconds:
            return self.recording.turns.excerpt
        return Excerpt.choose(self.recording.samples, self.plan.rate, self.plan.excerpt_seconds)

    @cached_property
    def problem(self) -> Problem:
        """The stages get no band that is empty, as upsampling and MP3 leave the top one."""
        excerpt, band = self.excerpt, self.plan.band
        moments = excerpt.origins(self.plan.stft.centres(excerpt.samples))
        whole = self._whole_band(excerpt.cut(self.recording.samples).T, moments)
        energy = (np.abs(whole.spectra[..., :band]) ** 2).sum(axis=(0, 1), dtype=float)
        occupied = max(int((np.cumsum(energy[::-1]) > _EMPTY * energy.sum()).sum()), 16)
        bins = occupied if occupied < 0.9 * band else band
        return replace(whole.band(0, bins), scored=self.scored)

    def part(self, signal: np.ndarray, start: int) -> Problem:
        """The problem of (channels, samples) from sample `start` of the recording, in all bins."""
        return self._whole_band(signal, start + self.plan.stft.centres(signal.shape[1]))

    def _whole_band(self, signal: np.ndarray, moments: np.ndarray) -> Problem:
        plan, turns = self.plan, self.recording.turns
        settings = (plan.sources, plan.bin_hz, plan.recipe.beta, plan.components, self.seed)
        spectra, gaps = plan.stft.forward(signal), plan.stft.gaps(signal)
        hop, heard = (
            plan.stft.hop / plan.rate,
            turns.at(moments) if turns and turns.owners else None,
        )
        return Problem(spectra, gaps, *settings, hop_seconds=hop, turns=heard)
