"""FCA in the service of any method: it carries sources to higher bins, and to other frames."""

import numpy as np

from ...pipeline.model import Fit, Model
from ...pipeline.problem import Problem, apply, power
from ...simd.matrices import pack
from ..alignment.similarity import activity
from .covariances import LOADING
from .estimator import Estimator
from .fit import FcaFit, floor_of
from .model import FcaModel
from .onsets import add_noise
from .powers import Pooling

_UPPER_ITERATIONS = 8
_UPPER_SMOOTHING_HZ = 80
_AUDIBLE_HZ = 20_000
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

    A short single-frame FCA starts from who is heard when just below, and so needs no alignment.
    What nobody can hear is shared out by that alone.
    """
    steady, below = noise == 1, lower.shape[-1]
    energies = power(lower[..., -max(below // 5, 1) :]).sum(axis=2, keepdims=True)
    audible = max(int(_AUDIBLE_HZ / problem.bin_hz) - below, 0)
    images = np.empty((len(lower), *problem.spectra.shape), np.complex64)
    shares = activity(energies, "power-ratio")[:, None]
    np.multiply(shares, problem.spectra[..., audible:], out=images[..., audible:])
    if audible:
        heard = activity(energies[: len(lower) - steady], "power-ratio") ** 3
        images[..., :audible] = _fitted(heard / heard.sum(axis=0), steady, problem.band(0, audible))
    return images


def _fitted(heard: np.ndarray, steady: bool, problem: Problem) -> np.ndarray:
    guess = np.broadcast_to(heard, (len(heard), *problem.spectra.shape[1:]))
    model = FcaModel.clustered(problem, guess, steps=2)
    model.powers[:] *= (heard + 0.02) ** 0.4
    pooling = Pooling(triangle=_UPPER_SMOOTHING_HZ / problem.bin_hz)
    estimator = Estimator((add_noise(model, problem) if steady else model).pooled(pooling), "mu")
    for _ in range(_UPPER_ITERATIONS):
        estimator.iterate()
    return estimator.model.images()
