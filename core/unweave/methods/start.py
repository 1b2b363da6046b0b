"""The stage with which `default` and `fast` start, and start again."""

from collections.abc import Iterator

from pydantic import Field

from .. import limits
from ..pipeline.explanation import Explanation, Symbol
from ..pipeline.fields import searched
from ..pipeline.model import Model
from ..pipeline.problem import Problem
from ..pipeline.recipe import OPTIONAL
from ..pipeline.stage import FitStage, Progress
from .fca.explanation import CLUSTERED, CLUSTERING
from .fca.onsets import from_onsets, from_turns
from .trials import has_noise


class Onsets(FitStage):
    """Start FCA afresh in every bin, from where sounds begin. Steady noise gets its own source."""

    kind = "onsets"
    gist = "makes a guess"
    uses = OPTIONAL

    rounds: int = Field(
        default=15,
        ge=1,
        le=100,
        title="Clustering rounds",
        description="How long each bin follows its own evidence.",
        json_schema_extra=searched(times=(0.5, 2)),
    )
    fraction: float = Field(
        default=0.2,
        ge=0.01,
        le=1,
        title="Fraction of frames",
        description="Only the frames that rise most count: this share, and in noise 0.2 at most.",
        json_schema_extra=searched(between=(0.1, 1)),
    )
    below_hz: float | None = Field(
        default=None,
        ge=500,
        le=limits.MAX_RATE,
        title="Band (Hz)",
        description="This stage and those after it work below this, until another one widens it.",
        json_schema_extra=searched(),
    )
    noise: bool = Field(
        default=True,
        title="Set noise aside",
        description="If it starts the fit and hears steady noise, it gives that a source.",
        json_schema_extra=searched(),
    )

    def explain(self) -> Explanation:
        words = (
            "It makes a first guess at the talkers by grouping each bin's frames by the direction "
            "that they come from. Only frames in which a sound begins count, as they hold the "
            "fewest echoes."
        )
        fraction = Symbol(r"\sum_t", "a sum over this share of the frames", "fraction")
        return Explanation(words, CLUSTERING, (*CLUSTERED, fraction))

    def hears(self, problem: Problem, model: Model | None) -> Problem | None:
        if model and model.guided:
            return None
        return problem.below(self.below_hz) if self.below_hz and not problem.turns else problem

    def run(self, problem: Problem, model: Model | None) -> Iterator[Progress]:
        noisy = bool(model.noise) if model else self.noise and has_noise(problem)
        if problem.turns and not model:
            yield Progress(0, from_turns(problem, noisy).itself)
        else:
            fraction = min(self.fraction, 0.2) if noisy else self.fraction
            yield Progress(0, from_onsets(problem, model, self.rounds, fraction, noisy).itself)
