"""The two alignment stages. They follow any model, and only ever reorder its sources."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..problem import Model, Problem, Progress, reorder
from ..stages import Manifold, Sawada
from . import manifold, sawada
from .harmonics import HarmonicPairs
from .record import Recorder
from .similarity import Objective, activity, as_found, standardise, to_matrices, to_order


class _Aligner:
    """The sequences of a model, and reports of the model as the rounded D would order it."""

    def __init__(self, stage: Sawada | Manifold, problem: Problem, model: Model) -> None:
        activities = activity(model.energies(), stage.measure)
        self.sequences = standardise(activities, problem.gaps)
        self._problem, self._model = problem, model
        self._recorder = Recorder(activities, problem.bin_hz, stage.steps)
        self._previewed = as_found(problem.bins, problem.sources)

    @cached_property
    def _preview(self) -> np.ndarray:
        return self._model.images(1)[:, 0]

    def report(self, iteration: int, d: np.ndarray, j: float, detail: str = "") -> Progress:
        self._recorder.add(iteration, d)
        bins, previous = self._problem.bins, self._previewed
        order = self._previewed = to_order(d, bins) if self._problem.scored else previous
        return Progress(
            iteration,
            lambda: self._model.reordered(to_order(d, bins)),
            None if (order == previous).all() else lambda: reorder(self._preview, order),
            j=j,
            detail=detail,
            alignment=self._recorder,
        )


def execute_sawada(stage: Sawada, problem: Problem, model: Model) -> Iterator[Progress]:
    aligner = _Aligner(stage, problem, model)
    sequences = aligner.sequences
    all_pairs = Objective(sequences)

    def report(iteration: int, order: np.ndarray) -> Progress:
        d = to_matrices(order)
        return aligner.report(iteration, d, all_pairs(d)[0])

    yield report(0, as_found(problem.bins, problem.sources))
    order = sawada.by_centroids(sequences)
    yield report(1, order)
    if stage.neighbours:
        width = sawada.NEIGHBOURHOOD_HZ / problem.bin_hz
        yield report(2, sawada.by_neighbours(sequences, order, width))


def execute_manifold(stage: Manifold, problem: Problem, model: Model) -> Iterator[Progress]:
    aligner = _Aligner(stage, problem, model)
    order = as_found(problem.bins, problem.sources)
    if stage.start == "sawada":
        order = sawada.by_centroids(aligner.sequences)
    elif stage.start == "random":
        order = np.random.default_rng(problem.seed).permuted(order, axis=1)
    d = to_matrices(order)
    harmonic = HarmonicPairs(aligner.sequences, problem.bin_hz) if stage.harmonics else None
    for number, width in enumerate(stage.widths or (np.inf,)):
        objective = Objective(aligner.sequences, width / problem.bin_hz, harmonic, stage.harmonics)
        detail = f"{width:g} Hz" if stage.widths else ""
        d = manifold.soften(d)
        for iteration in range(stage.iterations + 1):
            j, gradient = objective(d)
            yield aligner.report(number * stage.iterations + iteration, d, j, detail)
            if iteration < stage.iterations:
                d = manifold.step(d, gradient, stage.mu)
