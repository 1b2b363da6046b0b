"""The FCA stage."""

from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, field_validator, model_validator
from scipy.ndimage import maximum_filter1d

from ... import limits, literature
from ...errors import InputError
from ...pipeline.explanation import Explanation
from ...pipeline.fields import Iterations, Lag, searched
from ...pipeline.model import Model
from ...pipeline.problem import Problem
from ...pipeline.recipe import OPTIONAL
from ...pipeline.stage import FitStage, Progress
from ...wording import RULES
from ..alignment.similarity import activity
from .estimator import Estimator, Update
from .explanation import explain
from .model import FcaModel
from .powers import Pooling


class Fca(FitStage):
    """Full-rank spatial covariance analysis: plain without lags, multi-frame with them."""

    title = "FCA"
    kind = "fca"
    gist = "learns the talkers"
    uses = OPTIONAL
    rivals: ClassVar = {"share": "smooth_hz", "smooth_hz": "share"}

    lags: tuple[Lag, ...] = Field(
        default=(),
        max_length=limits.MAX_DIMENSION,
        title="Lags L",
        description="The later frames, besides 0, in which the model follows a sound's echoes.",
        json_schema_extra=searched(count=(1, 4), first=(1, 3), last=(3, 8)),
    )
    update: Update = Field(
        default="em",
        title="Update rule",
        description=(
            "Expectation-maximisation (EM), multiplicative updates (MU, not the step size μ), MU "
            "on tied blocks, or the earlier mfFCAo."
        ),
    )
    iterations: Iterations = 40
    share: int = Field(
        default=1,
        ge=1,
        le=256,
        title="Bins sharing s",
        description="Adjacent bins that rise and fall together; above 1 only after alignment.",
        json_schema_extra=searched(between=(1, 16)),
    )
    smooth_hz: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        title="Smoothing of s (Hz)",
        description="In place of sharing, each power also heeds the bins within this distance.",
        json_schema_extra=searched(between=(5, 40)),
    )
    sparsity: float = Field(
        default=0.0,
        ge=0,
        le=1,
        title="Sparsity",
        description="With MU, holds a source back where it explains little: few talk at a time.",
        json_schema_extra=searched(between=(0, 0.06)),
        exclude_if=lambda value: (
            not value
        ),  # the papers' recipes, and sweeps' keys, stay as they are
    )

    def explain(self) -> Explanation:
        return explain(self.update, bool(self.lags), bool(self.smooth_hz))

    @model_validator(mode="after")
    def _one_pooling(self) -> Self:
        if self.share > 1 and self.smooth_hz:
            raise InputError(
                "Powers are either shared or smoothed. Set share to 1 or smooth_hz to 0.", "share"
            )
        return self

    @field_validator("lags")
    @classmethod
    def _as_set(cls, lags: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(lags) - {0}))

    @property
    def label(self) -> str:
        rule = RULES[self.update]
        return f"{rule} {{{','.join(map(str, (0, *self.lags)))}}}" if self.lags else "FCA"

    @property
    def cites(self) -> tuple[str, ...]:  # type: ignore[override]
        multi_frame = literature.MFFCA if self.update == "mffcao" else literature.FURUNAGA
        return (multi_frame if self.lags else literature.DUONG,)

    @property
    def summary(self) -> str:
        return f"share {self.share} · " * (self.share > 1) + super().summary

    def lags_after(self, before: tuple[int, ...]) -> tuple[int, ...]:
        return self.lags

    def heeds(self, name: str, aligned: bool) -> bool:
        """A single-frame stage stays one, and bins in any order have nothing to pool."""
        if name == "lags":
            return bool(self.lags)
        return super().heeds(name, aligned) and (aligned or name not in self.rivals)

    def run(self, problem: Problem, model: Model | None) -> Iterator[Progress]:
        pooling = Pooling(self.share, self.smooth_hz / problem.bin_hz)
        fitted = as_fca(problem, model).with_lags(self.lags).pooled(pooling)
        ceiling = _ceiling(problem) if fitted.guided else None
        estimator = Estimator(fitted, self.update, int(problem.scored), ceiling, self.sparsity)
        for iteration in range(self.iterations + 1):
            if iteration:
                estimator.iterate()
            current = fitted.copy if iteration < self.iterations else fitted.itself
            yield Progress(iteration, current, estimator.log_likelihood, preview=estimator.preview)


def _ceiling(problem: Problem) -> np.ndarray:
    """A seat stays silent more than half a second from its turns, so it learns from those alone."""
    assert problem.turns
    near = maximum_filter1d(problem.turns.leads, round(1 / problem.hop_seconds), axis=1)
    return np.where(near > 0.09, np.inf, 1e-3).astype(np.float32)


def as_fca(problem: Problem, model: Model | None) -> FcaModel:
    """The model to go on from: a clustering from a random start or another method's result."""
    if isinstance(model, FcaModel):
        return model
    if model is not None:
        guess = activity(model.energies(), "power-ratio")
        return FcaModel.clustered(problem, guess, steps=2, noise=model.noise)
    shape = (problem.sources, *problem.spectra.shape[1:])
    return FcaModel.clustered(problem, problem.rng().random(shape, np.float32) ** 4, steps=15)
