"""FCA in the service of any method: it carries sources to higher bins, and to other frames."""

import numpy as np

from ...pipeline.model import Fit, Model
from ...pipeline.problem import Problem, apply
from ...simd.matrices import pack
from ..alignment.similarity import activity
from .covariances import LOADING
from .estimator import Estimator
from .fit import FcaFit, floor_of
from .model import FcaModel
from .onsets import add_noise
from .powers import Pooling

_UPPER_ITERATIONS = 20
_UPPER_SMOOTHING_HZ = 250
_SMOOTHING_HZ = 20


def learn(model: Model, problem: Problem) -> Fit:
    """A fit for a model that has only images: how each source sounds at the microphones."""
    whitening, bins = problem.whitening, problem.bins
    y = np.moveaxis(np.array([apply(whitening.whiten, image) for image in model.images()]), -1, 1)
    covariances = y @ y.conj().mT / y.shape[-1] + LOADING * np.eye(y.shape[2])
    return FcaFit(
        **vars(whitening),
        covariances=pack(np.moveaxis(covariances, 1, -1))[..., :bins],
        levels=np.ones((model.sources, 1, bins), np.float32),
        floor=floor_of(apply(whitening.whiten, problem.spectra), problem.gaps),
        lags=(),
        beta=problem.beta,
        noise=model.noise,
        group=1,
        triangle=_SMOOTHING_HZ / problem.bin_hz,
    )


def to_upper_band(lower: np.ndarray, noise: int, problem: Problem) -> np.ndarray:
    """Images for the bins above the images `lower`, the last `noise` of which are noise.

    A short single-frame FCA starts from who is heard when in the octave below, and so needs no
    alignment.
    """
    steady = noise == 1
    octave = lower[: len(lower) - steady, ..., lower.shape[-1] // 2 :]
    heard = activity((np.abs(octave) ** 2).sum(axis=(1, 3))[..., None], "power-ratio")
    guess = np.broadcast_to(heard, (len(heard), *problem.spectra.shape[1:]))
    pooling = Pooling(triangle=_UPPER_SMOOTHING_HZ / problem.bin_hz)
    model = FcaModel.clustered(problem, guess, steps=1)
    estimator = Estimator((add_noise(model, problem) if steady else model).pooled(pooling), "mu")
    for _ in range(_UPPER_ITERATIONS):
        estimator.iterate()
    return estimator.model.images()
