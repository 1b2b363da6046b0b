"""The stage that clusters every bin again, from what the bins around it have found.

Alignment only renames a bin's components. It cannot mend a bin that has split one talker in two
and merged two others, but the consensus of the aligned bins can.
"""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from ...pipeline.explanation import Explanation, Symbol
from ...pipeline.fields import searched
from ...pipeline.model import Model
from ...pipeline.problem import Problem
from ...pipeline.recipe import OPTIONAL
from ...pipeline.stage import FitStage, Progress
from ...simd.memory import padded
from ..alignment.harmonics import overtones
from ..alignment.similarity import activity
from .explanation import CLUSTERED, CLUSTERING
from .model import FcaModel
from .powers import Pooling, average


class Reseed(FitStage):
    """Start FCA afresh in every bin, from who is heard when in nearby bins and overtones."""

    kind = "reseed"
    gist = "guesses again"
    role = "align"
    uses = OPTIONAL

    width_hz: float = Field(
        default=150.0,
        ge=0,
        le=1000,
        title="Width (Hz)",
        description="Each bin starts from the consensus of the bins within this distance.",
        json_schema_extra=searched(between=(40, 400)),
    )
    rounds: int = Field(
        default=5,
        ge=1,
        le=100,
        title="Clustering rounds",
        description="How long each bin then follows its own evidence.",
        json_schema_extra=searched(times=(0.5, 2)),
    )

    def explain(self) -> Explanation:
        words = (
            "It groups each bin's frames afresh by the direction that they come from. It starts "
            "from who is heard when in the bins nearby."
        )
        width = Symbol(r"\gamma_{nt}", "starts from the bins within so many Hz", "width_hz")
        return Explanation(words, CLUSTERING, (*CLUSTERED, width))

    def run(self, problem: Problem, model: Model) -> Iterator[Progress]:
        ratios = activity(model.energies(), "power-ratio")
        nearby = padded(ratios)
        average(nearby, Pooling(triangle=self.width_hz / problem.bin_hz), problem.bins)
        guess = votes(ratios, nearby[..., : problem.bins], problem)
        yield Progress(0, FcaModel.clustered(problem, guess, self.rounds, model.noise).itself)


def votes(ratios: np.ndarray, nearby: np.ndarray, problem: Problem) -> np.ndarray:
    """Posteriors from the power ratios (sources, frames, bins) nearby, and at the overtones."""
    above = overtones(problem.bins, problem.bin_hz) @ ratios.reshape(-1, problem.bins).T
    squares = (nearby + 0.5 * above.T.reshape(ratios.shape)) ** 2 + 1e-30
    return squares / squares.sum(axis=0)
