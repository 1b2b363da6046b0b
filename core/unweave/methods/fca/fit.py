"""What FCA has learnt about a scene: everything but the powers, which other frames fit anew."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from ... import limits
from ...pipeline.fields import Lag
from ...pipeline.model import Fit
from ...pipeline.problem import Problem, Whitening
from ...simd.matrices import unpack
from ...simd.memory import padded, zeros
from .estimator import Estimator
from .model import FcaModel
from .powers import FLOOR, Pooling

_POWER_ITERATIONS = 20


class FcaFit(Fit):
    """Its arrays are those of `FcaModel` and `Whitening`, without padding."""

    kind = "fca"
    whiten: np.ndarray
    colour: np.ndarray
    covariances: np.ndarray
    levels: np.ndarray  # (N, 1, F): each source's mean power
    lags: tuple[Lag, ...] = Field(max_length=limits.MAX_DIMENSION)
    beta: float = Field(gt=0, le=1)
    group: int = Field(ge=1, le=256)  # this and the next as in `Pooling`
    triangle: float = Field(ge=0, le=2048)

    @classmethod
    def of(cls, model: FcaModel) -> Self:
        return cls(
            whiten=model.whitening.whiten,
            colour=model.whitening.colour,
            covariances=model.covariances[..., : model.bins],
            levels=model.powers.mean(axis=1, keepdims=True)[..., : model.bins],
            lags=model.lags,
            beta=model.beta,
            noise=model.noise,
            **vars(model.pooling),
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        (sources, channels, bins), components = self.shape, len(self.whiten)
        size = components * (1 + len(self.lags))
        if size > limits.MAX_DIMENSION or list(self.lags) != sorted(set(self.lags) - {0}):
            raise ValueError("the lags are wrong")
        self.require(np.complex64, (components, channels, bins), self.whiten)
        self.require(np.complex64, (channels, components, bins), self.colour)
        self.require(np.complex64, (sources, size * (size + 1) // 2, bins), self.covariances)
        self.require(np.float32, (sources, 1, bins), self.levels)
        return self

    @property
    def shape(self) -> tuple[int, int, int]:
        _, channels, bins = self.whiten.shape
        return len(self.covariances), channels, bins

    def apply(self, problem: Problem) -> FcaModel:
        whitening, reach = Whitening(self.whiten, self.colour), max(self.lags, default=0)
        (sources, _, bins), frames = self.shape, len(problem.gaps)
        x = zeros((len(self.whiten), frames + reach, bins), np.complex64)
        x[:, :frames] = whitening(problem.spectra[..., :bins])
        powers = zeros((sources, frames + 2 * reach, bins))
        loudness = (np.abs(x[:, :frames]) ** 2).mean(axis=0) + 1e-3
        powers[:, reach : reach + frames] = padded(self.levels) * loudness
        np.maximum(powers, FLOOR, out=powers)
        settings = (self.beta, problem.gaps, self.lags, Pooling(self.group, self.triangle))
        model = FcaModel(x, whitening, powers, padded(self.covariances), *settings, self.noise)
        estimator = Estimator(model, "mu")
        for _ in range(_POWER_ITERATIONS):
            estimator.update_powers()
            estimator.refresh()
        return model

    def spatial_covariances(self) -> tuple[tuple[int, ...], np.ndarray]:
        """Each Ā times its source's mean power."""
        whitened = unpack(self.covariances) * self.levels[:, None]
        colour = np.kron(np.eye(1 + len(self.lags), dtype="f4"), self.colour.transpose(2, 0, 1))
        covariances = colour[:, None] @ np.moveaxis(whitened, -1, 0) @ colour.conj().mT[:, None]
        return self.lags, covariances[:, : self.talkers]
