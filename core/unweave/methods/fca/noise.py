"""Steady noise: whether a recording has any, and how it reaches the microphones."""

import numpy as np
from scipy import ndimage

from ...pipeline.problem import Problem, apply, power

_AUDIBLE = 3e-4  # the share of the energy from which a steady floor gets a source
_QUIET = 0.3  # the share of each bin's frames that the noise is measured in
_AROUND = np.array([1] * 5 + [0] * 3 + [1] * 5, np.float32)


def moving_mean(values: np.ndarray, width: int, axis: int) -> np.ndarray:
    """`uniform_filter1d` keeps a running sum, which can go negative after a loud value."""
    return ndimage.convolve1d(values, np.full(width, 1 / width), axis=axis)


def has_floor(problem: Problem) -> bool:
    """Whether the quiet frames are all alike. Echoes die away, so theirs are not."""
    level = moving_mean(power(problem.spectra[:, problem.whole_frames]), 7, axis=0)
    if len(level) < 25:
        return False
    lowest, low = np.sort(level.T)[:, [len(level) // 25, len(level) // 4]].T
    broad = np.minimum(low, ndimage.median_filter(low, 15))  # a held note is no noise
    return bool(broad[low < 1.6 * lowest].sum() > _AUDIBLE * np.quantile(level.sum(axis=1), 0.75))


def measure(x: np.ndarray, whole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The noise's covariance (M, M, F) in whitened `x`, and each cell's power over it (T, F).

    A cell counts as quiet by the bins around it, so that the choice does not bias its own level.
    """
    level = power(x)
    for _ in range(2):
        nearby = ndimage.convolve1d(np.log(moving_mean(level, 3, axis=0) + 1e-9), _AROUND, axis=1)
        limit = np.sort(nearby[whole].T)[:, int(_QUIET * whole.sum())]
        quiet = (nearby <= limit) & whole[:, None]
        covariance = (
            np.einsum("itf,jtf->fij", x * quiet, x.conj()) / quiet.sum(axis=0)[:, None, None]
        )
        root = np.linalg.cholesky(covariance + 1e-4 * np.eye(len(x)))
        level = power(apply(np.linalg.inv(root).transpose(1, 2, 0).astype("c8"), x)) / len(x)
    return covariance.transpose(1, 2, 0), level
