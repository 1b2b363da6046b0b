"""What FCA has learnt about a scene: everything but the powers, which other frames fit anew."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from ... import limits
from ...pipeline.fields import Lag
from ...pipeline.model import Fit
from ...pipeline.problem import Problem, Whitening, power, whole_frames
from ...simd.matrices import unpack
from ...simd.memory import padded, zeros
from .estimator import Estimator
from .model import FcaModel, by_talker
from .noise import moving_mean
from .powers import FLOOR, Pooling

_STEPS = 9  # of the powers; all but the first and last are long
_SPARSITY, _IN_NOISE = 0.1, 0.03


class FcaFit(Fit):
    """Its arrays are those of `FcaModel` and `Whitening`, without padding."""

    kind = "fca"
    whiten: np.ndarray
    colour: np.ndarray
    covariances: np.ndarray
    levels: np.ndarray  # (N, 1, F): each source's mean power
    floor: np.ndarray  # (F): see `floor_of`
    owners: tuple[int, ...] = Field(default=(), max_length=64)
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
            floor=floor_of(model.x[:, : model.frames, : model.bins], model.gaps),
            owners=model.owners,
            lags=model.lags,
            beta=model.beta,
            noise=model.noise,
            **vars(model.pooling),
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        sources, (components, channels, bins) = len(self.covariances), self.whiten.shape
        talkers = set(self.owners)
        if talkers and (len(self.owners), talkers) != (
            sources - self.noise,
            {*range(len(talkers))},
        ):
            raise ValueError("the seats are wrong")
        self.require(np.float32, (bins,), self.floor)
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
        return len(self.covariances) - len(self.owners) + len(set(self.owners)), channels, bins

    def apply(self, problem: Problem) -> FcaModel:
        whitening, reach = Whitening(self.whiten, self.colour), max(self.lags, default=0)
        bins, frames = self.shape[2], len(problem.gaps)
        x = zeros((len(self.whiten), frames + reach, bins), np.complex64)
        x[:, :frames] = whitening(problem.spectra[..., :bins])
        powers = zeros((len(self.covariances), frames + 2 * reach, bins))
        powers[:, reach : reach + frames, :bins] = self._first_powers(x[:, :frames, :bins], problem)
        np.maximum(powers, FLOOR, out=powers)
        settings = (self.beta, problem.gaps, self.lags, Pooling(self.group, self.triangle))
        parameters = (x, whitening, powers, padded(self.covariances))
        model = FcaModel(*parameters, *settings, self.noise, self.owners)
        estimator = Estimator(model, "mu", sparsity=_IN_NOISE if self.noise else _SPARSITY)
        for step in range(_STEPS):
            if step:
                estimator.refresh()
            estimator.update_powers(long=0 < step < _STEPS - 1)
        return model

    def _first_powers(self, x: np.ndarray, problem: Problem) -> np.ndarray:
        powers = self.levels * (power(x) / len(x) + 1e-3)
        if self.owners and problem.turns:  # which miss short remarks, so nobody starts from zero
            shares = moving_mean(problem.turns.shares, round(3.5 / problem.hop_seconds), axis=1)
            powers[: len(shares)] *= shares[..., None] + 0.2
        if self.noise:
            louder = np.median(floor_of(x, problem.gaps) / self.floor)
            powers[-self.noise :] = louder * self.levels[-self.noise :]
        return powers

    def spatial_covariances(self) -> tuple[tuple[int, ...], np.ndarray]:
        """Each Ā times its source's mean power."""
        whitened = by_talker(unpack(self.covariances) * self.levels[:, None], self.owners)
        colour = np.kron(np.eye(1 + len(self.lags), dtype="f4"), self.colour.transpose(2, 0, 1))
        covariances = colour[:, None] @ np.moveaxis(whitened, -1, 0) @ colour.conj().mT[:, None]
        return self.lags, covariances[:, : self.talkers]


def floor_of(x: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """The power of each bin's quiet frames, by which noise is compared between recordings."""
    levels = power(x[:, whole_frames(gaps)])
    return np.sort(levels.T)[:, len(levels) // 10] + np.float32(1e-12)
