"""Carrying a fit beyond what the stages saw: to other frames, higher bins and weak components."""

from dataclasses import replace

import numpy as np

from ..problem import Whitening
from ..simd.memory import padded
from .fit import Fit
from .model import FcaModel
from .powers import Pooling

_POWER_ITERATIONS = 10  # at each of three widths of sharing
_UPPER_ITERATIONS = 20
_UPPER_POOLING = Pooling(triangle=48)


def to_frames(model: FcaModel, spectra: np.ndarray) -> FcaModel:
    """The model of other frames of the same scene: the same covariances, and new powers."""
    x = model.whitening(spectra)
    level = (np.abs(x) ** 2).mean(axis=0) + 1e-3
    gain = model.powers.mean(axis=1, keepdims=True)
    fresh = replace(model.with_lags(()), x=x, powers=padded(gain * level)).with_lags(model.lags)
    fresh = replace(fresh, covariances=model.covariances)
    for widening in (3, 2, 1):
        pooling = Pooling(widening * model.pooling.group, widening * model.pooling.triangle)
        fit = Fit(fresh := replace(fresh, pooling=pooling), "mu")
        for _ in range(_POWER_ITERATIONS):
            fit.update_powers()
            fit.refresh()
    return fresh


def shares(images: np.ndarray, axis: int | tuple[int, ...] = 1) -> np.ndarray:
    """Each source's share of the energy of `images`, summed over `axis` and keeping it."""
    energies = (images.real**2 + images.imag**2).sum(axis=axis, keepdims=True) + 1e-20
    return energies / energies.sum(axis=0)


def to_upper_band(
    lower: np.ndarray, spectra: np.ndarray, components: int, beta: float
) -> np.ndarray:
    """Images for the `spectra` above the images `lower`, by a short single-frame FCA.

    It starts from who is heard when in the octave below, and so needs no alignment.
    """
    heard = shares(lower[..., lower.shape[-1] // 2 :], axis=(1, 3))[:, 0]
    whitening = Whitening.of(spectra).first(components)
    guess = np.broadcast_to(heard, (len(heard), *spectra.shape[1:]))
    model = FcaModel.clustered(spectra, whitening, beta, guess, steps=1)
    fit = Fit(model.pooled(_UPPER_POOLING), "mu")
    for _ in range(_UPPER_ITERATIONS):
        fit.iterate()
    return fit.model.images()


def to_all_components(images: np.ndarray, spectra: np.ndarray) -> None:
    """Share out, in place, what a fit of the principal components leaves of the spectra."""
    rest = spectra - images.sum(axis=0)
    for image, share in zip(images, shares(images), strict=True):
        image += share * rest
