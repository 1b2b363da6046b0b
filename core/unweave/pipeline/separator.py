"""A fit that can be used again, on more audio of the same scene."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..io.recording import Recording, check_more
from ..io.references import check_references
from ..io.streams import Sound, cropped, mapped, peak, resampled
from .checks import check_output
from .judge import Judge
from .legs import Helpers, Separation
from .model import Fit
from .plan import Plan
from .recipe import Recipe

if TYPE_CHECKING:
    from .result import Result


@dataclass(frozen=True, eq=False)
class Separator:
    """Who sounds how at the microphones, as a run has learnt it."""

    fit: Fit = field(repr=False)
    recipe: Recipe = field(repr=False)
    seed: int
    rate: int
    used: tuple[int, ...]  # this and the next two as in `Recording`
    restore: np.ndarray = field(repr=False)
    memories: tuple[np.ndarray | None, ...] = field(repr=False)
    helpers: Helpers = field(repr=False)

    def transform(
        self,
        audio: ArrayLike,
        rate: int,
        *,
        references: np.ndarray | Sequence[ArrayLike] | None = None,
        reference_rate: int | Sequence[int] | None = None,
    ) -> "Result":
        """Separate audio (samples, channels) in which talkers and microphones are where they were.

        The sources keep their order. The audio may have any length, level and rate.

        >>> first = separate(mixture[: 6 * rate], rate, n_sources=2)
        >>> rest = first.separator.transform(mixture[6 * rate :], rate)
        """
        from .run import Run  # whose results hold separators

        recording = check_more(audio, rate, self.used, self.restore)
        check_output(self.fit.talkers, recording, self.recipe)
        judge = None
        if references is not None:
            judge = Judge(check_references(references, recording, reference_rate), recording)
        heard = replace(self._at_own_rate(recording), talkers=self.fit.talkers)
        plan = Plan(heard, self.recipe, self.fit.talkers, fitted=True)
        for stage in self.recipe.stages:
            if stage.role in ("before", "after"):
                stage.check(plan.sources, plan.channels)
        inputs = (np.asarray(audio), recording.rate, heard)
        separation = Separation(
            lambda _: plan, *inputs, self.seed, judge, self.helpers, self.fit, self.memories
        )
        return Run(separation).result()

    def _at_own_rate(self, recording: Recording) -> Recording:
        if recording.rate == self.rate:
            return recording
        lost = f"The fit ends at {self.rate / 2:g} Hz, so the sound above that is in no source."
        spare = -(-recording.rate // self.rate) + 1  # so that rounding loses no sample
        padded = cropped(recording.samples, len(recording.samples) + spare)
        samples = resampled(padded, recording.rate, self.rate)
        undo = partial(_resample_back, self.rate, recording.rate, len(recording.samples))
        return recording.prepared(samples, self.rate, undo, (lost,) * (recording.rate > self.rate))


def _resample_back(rate: int, to_rate: int, length: int, image: Sound) -> Sound:
    unit = peak(image) or 1  # which float32 may not hold
    scaled = resampled(mapped(lambda samples: samples / unit, image), rate, to_rate)
    return mapped(lambda samples: unit * samples.astype(image.dtype), cropped(scaled, length))
