"""The two papers' alignment stages."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ... import limits, literature
from ...pipeline.explanation import Explanation
from ...pipeline.fields import Iterations, searched
from ...pipeline.problem import Problem
from . import explanation, manifold, sawada
from .harmonics import HarmonicPairs
from .rule import AlignmentStage, Bins, Soft, SoftAlignment
from .similarity import Objective, as_found, standardise, to_matrices

Width = Annotated[float, Field(ge=1, le=limits.MAX_RATE)]
Measure = Annotated[
    Literal["power-ratio", "envelope"],
    Field(
        title="Similarity",
        description="What is correlated between bins: Sawada's power ratios or Murata's envelopes.",
        json_schema_extra=searched(),
    ),
]


class Sawada(AlignmentStage):
    """Sawada's permutation alignment: around centroids, then against neighbouring bins."""

    kind = "sawada"
    gist = "sorts the bins"
    cites = (literature.SAWADA,)
    measure: Measure = "power-ratio"
    neighbours: bool = Field(
        default=True,
        title="Refine by neighbours",
        description="After the centroids, match each bin to the bins around it.",
        json_schema_extra=searched(),
    )

    def explain(self) -> Explanation:
        return explanation.SAWADA

    @property
    def steps(self) -> int:
        return 2 + self.neighbours

    def align(self, bins: Bins) -> Iterator[np.ndarray]:
        order = sawada.by_centroids(bins.sequences)
        yield order
        if self.neighbours:
            width = sawada.NEIGHBOURHOOD_HZ / bins.frequencies[1]
            yield sawada.by_neighbours(bins.sequences, order, width)


class Manifold(SoftAlignment):
    """Emura's permutation alignment: gradient ascent of J over doubly stochastic matrices D."""

    kind = "manifold"
    gist = "sorts the bins"
    cites = (literature.EMURA,)
    mu: float = Field(
        default=1.0,
        ge=1e-3,
        le=1e3,
        title="Step size μ",
        description="How far each step moves D(f) along the gradient of J.",
        json_schema_extra=searched(between=(0.3, 30)),
    )
    start: Literal["sawada", "found", "random"] = Field(
        default="sawada",
        title="Start",
        description="Begin from Sawada's centroids, from the order as found, or from a random one.",
        json_schema_extra=searched(),
    )
    widths: tuple[Width, ...] = Field(
        default=(),
        max_length=32,
        title="Widths (Hz)",
        description="Pairs of bins count less beyond this distance; several widths run in turn, "
        "and none means all pairs alike.",
        json_schema_extra=searched(count=(0, 4), first=(200, 3200), last=(20, 200)),
    )
    harmonics: float = Field(
        default=0.0,
        ge=0,
        le=10,
        title="Weight of overtones",
        description="How much a bin below 500 Hz heeds its overtones, relative to all other bins.",
        json_schema_extra=searched(between=(0, 2)),
    )
    iterations: Iterations = Field(default=100, description="How many steps to take at each width.")
    measure: Measure = "power-ratio"

    def explain(self) -> Explanation:
        return explanation.MANIFOLD

    @property
    def steps(self) -> int:
        return (self.iterations + 1) * max(1, len(self.widths))

    @property
    def summary(self) -> str:
        return f"{len(self.widths)} × " * (len(self.widths) > 1) + super().summary

    def climb(self, activities: np.ndarray, problem: Problem) -> Iterator[Soft]:
        sequences = standardise(activities, problem.gaps)
        order = as_found(problem.bins, len(activities))
        if self.start == "sawada":
            order = sawada.by_centroids(sequences)
        elif self.start == "random":
            order = problem.rng().permuted(order, axis=1)
        d = to_matrices(order)
        harmonic = HarmonicPairs(sequences, problem.bin_hz) if self.harmonics else None
        for number, width in enumerate(self.widths or (np.inf,)):
            objective = Objective(sequences, width / problem.bin_hz, harmonic, self.harmonics)
            detail = f"{width:g} Hz" if self.widths else ""
            d = manifold.soften(d)
            for iteration in range(self.iterations + 1):
                j, gradient = objective(d)
                yield Soft(number * self.iterations + iteration, d, j, detail)
                if iteration < self.iterations:
                    d = manifold.step(d, gradient, self.mu)


# A short alignment that heeds nearby bins and overtones, for use between fits.
HARMONIC = Manifold(mu=6, widths=(800, 200, 50), harmonics=1, iterations=10)
