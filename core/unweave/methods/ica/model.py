"""The result of unmixing: a matrix in each bin, and how each output reaches the microphones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import model_validator

from ...errors import InputError
from ...pipeline.explanation import FRAMES, ITERATIONS, SOURCES, Symbol
from ...pipeline.model import Fit, Model, reorder
from ...pipeline.problem import Problem, apply
from ...pipeline.stage import FitStage

UNMIXING = (
    Symbol("x_t", "what the microphones hear in a frame", value="{M} numbers"),
    Symbol("W", "the weights that unmix them", value="{N} × {N}, learnt"),
    Symbol("y_t", "the sources; their log-likelihood", value="{likelihood}"),
    *(SOURCES, FRAMES, ITERATIONS),
)


class Unmixing(FitStage):
    """A stage that starts from nothing, and inverts the mixing."""

    role = "start"

    def check(self, sources: int, channels: int) -> None:
        if sources > channels:
            raise InputError(
                f"{self.label} needs a microphone per source, but {sources} sources share "
                f"{channels} usable channels. Use default, fast, fca, mffcao, em-em, em-mu, "
                "mffcao-em or mffcao-mu.",
                "recipe",
            )


@dataclass(frozen=True)
class Unmixed(Model):
    outputs: np.ndarray  # Y (sources, frames, bins)
    unmixing: np.ndarray  # (sources, channels, bins): from the microphones to Y
    mixing: np.ndarray  # (sources, channels, bins): the projection back of eq. 4

    @property
    def sources(self) -> int:
        return len(self.outputs)

    @property
    def bins(self) -> int:
        return self.outputs.shape[-1]

    def images(self, channels: int | None = None) -> np.ndarray:
        return self.mixing[:, :channels, None] * self.outputs[:, None]

    def energies(self) -> np.ndarray:
        gains = (np.abs(self.mixing) ** 2).sum(axis=1, keepdims=True)
        return gains * (self.outputs.real**2 + self.outputs.imag**2)

    def reordered(self, order: np.ndarray) -> "Unmixed":
        return Unmixed(*(reorder(a, order) for a in (self.outputs, self.unmixing, self.mixing)))

    def make_fit(self) -> Fit:
        return LinearFit(unmixing=self.unmixing, mixing=self.mixing)


class LinearFit(Fit):
    kind = "linear"
    unmixing: np.ndarray
    mixing: np.ndarray

    @model_validator(mode="after")
    def _check(self) -> Self:
        sources, channels, bins = self.mixing.shape
        self.require(np.complex64, (sources, channels, bins), self.unmixing, self.mixing)
        return self

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.mixing.shape

    def apply(self, problem: Problem) -> Model:
        outputs = apply(self.unmixing, problem.spectra[..., : self.shape[2]])
        return Unmixed(outputs, self.unmixing, self.mixing)
