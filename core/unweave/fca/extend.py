"""Carrying a fit beyond what the stages saw: to other frames, and to higher bins."""

from dataclasses import replace

import numpy as np

from ..alignment.similarity import activity
from ..problem import Problem
from ..simd.memory import padded
from .fit import Fit
from .model import FcaModel
from .powers import Pooling

_POWER_ITERATIONS = 20
_UPPER_ITERATIONS = 20
_UPPER_SMOOTHING_HZ = 250


def to_frames(model: FcaModel, problem: Problem) -> FcaModel:
    """The model of other frames of the same scene: the same covariances, and new powers."""
    x = model.whitening(problem.spectra)
    loudness = (np.abs(x) ** 2).mean(axis=0) + 1e-3
    powers = padded(model.powers.mean(axis=1, keepdims=True) * loudness)
    fresh = replace(model.with_lags(()), x=x, powers=powers, gaps=problem.gaps)
    fit = Fit(replace(fresh.with_lags(model.lags), covariances=model.covariances), "mu")
    for _ in range(_POWER_ITERATIONS):
        fit.update_powers()
        fit.refresh()
    return fit.model


def to_upper_band(lower: np.ndarray, problem: Problem) -> np.ndarray:
    """Images for the bins above the images `lower`, by a short single-frame FCA.

    It starts from who is heard when in the octave below, and so needs no alignment.
    """
    octave = lower[..., lower.shape[-1] // 2 :]
    heard = activity((np.abs(octave) ** 2).sum(axis=(1, 3))[..., None], "power-ratio")
    guess = np.broadcast_to(heard, (len(heard), *problem.spectra.shape[1:]))
    pooling = Pooling(triangle=_UPPER_SMOOTHING_HZ / problem.bin_hz)
    fit = Fit(FcaModel.clustered(problem, guess, steps=1).pooled(pooling), "mu")
    for _ in range(_UPPER_ITERATIONS):
        fit.iterate()
    return fit.model.images()
