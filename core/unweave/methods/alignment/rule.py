"""What all alignment stages share. They follow any model, and only ever reorder its talkers."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar, NamedTuple

import numpy as np

from ...pipeline.model import Model, reorder
from ...pipeline.problem import Problem
from ...pipeline.stage import FitStage, Progress
from .record import Recorder
from .similarity import Objective, activity, as_found, standardise, to_matrices, to_order


@dataclass(frozen=True)
class Bins:
    """What an `AlignmentStage` is given. A source that is noise is not in it."""

    activities: np.ndarray  # (bins, components, frames): each one's share of the power, eq. 5
    sequences: np.ndarray  # the same, centred and of unit length: a product is a correlation
    frequencies: np.ndarray  # (bins,) in Hz
    rng: np.random.Generator  # from the run's seed


class Soft(NamedTuple):
    """An alignment after one iteration."""

    iteration: int
    d: np.ndarray
    j: float
    detail: str = ""


class SoftAlignment(FitStage):
    """An alignment that moves the matrices D(f), and has its own J."""

    role = "align"
    reports_j: ClassVar[bool] = True

    @abstractmethod
    def climb(self, activities: np.ndarray, problem: Problem) -> Iterator[Soft]:
        """`activities` are (components, frames, bins)."""

    def activities(self, energies: np.ndarray) -> np.ndarray:
        return activity(energies, dict(self).get("measure", "power-ratio"))

    def lags_after(self, before: tuple[int, ...]) -> tuple[int, ...]:
        return before

    def run(self, problem: Problem, model: Model) -> Iterator[Progress]:
        """Reports the model as the rounded D orders it."""
        activities = self.activities(model.energies()[: model.talkers])
        recorder = Recorder(activities, problem.frequencies, self.steps)
        preview, order = cache(model.preview), as_found(problem.bins, model.talkers)

        def reordered(d: np.ndarray) -> Model:
            return model.reordered(to_order(d, problem.bins))

        for iteration, d, j, detail in self.climb(activities, problem):
            recorder.add(iteration, d)
            previous, order = order, to_order(d, problem.bins) if problem.scored else order
            yield Progress(
                iteration,
                partial(reordered, d),
                j=j,
                detail=detail,
                preview=partial(lambda order: reorder(preview(), order), order),
                changed=bool((order != previous).any()),
                alignment=recorder.alignment,
            )


class AlignmentStage(SoftAlignment):
    """Derive from this and write `align`. The J that it plots is the poster's, over all pairs."""

    @abstractmethod
    def align(self, bins: Bins) -> Iterator[np.ndarray]:
        """Yield an order (bins, sources) per iteration: source n is component order[f, n]."""

    @property
    def steps(self) -> int:
        return max(super().steps, 2)

    def climb(self, activities: np.ndarray, problem: Problem) -> Iterator[Soft]:
        sequences = standardise(activities, problem.gaps)
        all_pairs, found = Objective(sequences), as_found(problem.bins, len(activities))

        def soft(iteration: int, order: np.ndarray) -> Soft:
            d = to_matrices(order)
            return Soft(iteration, d, all_pairs(d)[0])

        yield soft(0, found)
        heard = problem.gaps < 1
        copies = (
            each.compress(heard, axis=2) for each in (activities.transpose(2, 0, 1), sequences)
        )
        bins = Bins(next(copies), next(copies), problem.frequencies, problem.rng())
        for iteration, given in enumerate(self.align(bins), start=1):
            order = self.checked(given, "orders", *found.shape)
            if (wrong := (np.sort(order, axis=1) != found).any(axis=1)).any():
                raise self.fault(
                    f"gave bin {wrong.argmax()} the order {order[wrong.argmax()].tolist()}. Use "
                    f"each of 0 to {len(activities) - 1} once."
                )
            yield soft(iteration, order)
