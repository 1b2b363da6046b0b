"""The stage that clusters every bin again, from what the bins around it have found.

Alignment only renames a bin's components. It cannot mend a bin that has split one talker in two
and merged two others, but the consensus of the aligned bins can.
"""

from collections.abc import Iterator

from ..alignment.harmonics import overtones
from ..alignment.similarity import activity
from ..problem import Model, Problem, Progress
from ..simd.memory import padded
from ..stages import Reseed
from .model import FcaModel
from .powers import Pooling, average


def execute(stage: Reseed, problem: Problem, previous: Model) -> Iterator[Progress]:
    ratios = activity(previous.energies(), "power-ratio")
    nearby = padded(ratios)
    average(nearby, Pooling(triangle=stage.width_hz / problem.bin_hz), problem.bins)
    above = overtones(problem.bins, problem.bin_hz) @ ratios.reshape(-1, problem.bins).T
    votes = (nearby[..., : problem.bins] + 0.5 * above.T.reshape(ratios.shape)) ** 2
    model = FcaModel.clustered(problem, votes / votes.sum(axis=0), stage.rounds)
    yield Progress(0, lambda: model, lambda: model.images(1)[:, 0])
