"""Starting FCA from onsets, where the direct sound leads the echoes and the noise."""

from dataclasses import replace

import numpy as np

from ...pipeline.model import Model
from ...pipeline.problem import Problem, power
from ...simd.matrices import pack
from ...simd.memory import padded
from ..alignment.similarity import activity
from . import noise
from .clustering import cluster
from .model import FcaModel
from .reseed import votes

_FEWEST = 42  # frames, for which a short recording needs a larger fraction


def from_onsets(
    problem: Problem, previous: Model | None, rounds: int, fraction: float, noisy: bool
) -> FcaModel:
    """Cluster the `fraction` of each bin's frames that rise most, from chance or a consensus."""
    whitening = problem.whitening.first(problem.components)
    x = whitening(problem.spectra)
    if previous:
        guess = padded(_consensus(problem, previous))
    else:
        guess = problem.rng().random((problem.sources, *x.shape[1:]), np.float32) ** 4
    floor = noise.measure(x, problem.whole_frames) if noisy else None
    level = padded(noise.moving_mean(floor[1] if floor else power(problem.spectra), 3, axis=1))
    rise = level / (np.pad(level[:-1], ((1, 0), (0, 0))) + (4 if floor else 1e-12))
    count = min(max(round(fraction * len(rise)), _FEWEST), len(rise))
    chosen = rise >= np.sort(rise.T)[:, -count]
    powers, covariances = cluster(padded(x * chosen), guess, rounds)
    powers += ~chosen * power(x) / len(x) * (guess if previous else 1 / len(guess))
    model = FcaModel(x, whitening, powers, covariances, problem.beta, problem.gaps)
    return _with_noise(model, floor[0], level) if floor else model


def from_turns(problem: Problem, noisy: bool) -> FcaModel:
    """Every bin starts from who speaks when, so all have their seats in the same order."""
    assert problem.turns
    guess = np.repeat(problem.turns.leads[..., None] + 0.01, problem.bins, axis=2)
    model = replace(FcaModel.clustered(problem, guess, steps=1), owners=problem.turns.owners)
    return add_noise(model, problem) if noisy else model


def add_noise(model: FcaModel, problem: Problem) -> FcaModel:
    """A single-frame model with one more source, for the steady floor."""
    covariance, level = noise.measure(model.x, problem.whole_frames)
    return _with_noise(model, covariance, noise.moving_mean(level, 3, axis=1))


def _with_noise(model: FcaModel, covariance: np.ndarray, level: np.ndarray) -> FcaModel:
    """The talkers keep what stands above the noise."""
    above = np.clip(1 - 2 / (noise.moving_mean(level, 3, axis=0) + 1e-9), 0.02, 1)
    powers = np.concatenate([model.powers * above + 0.003, np.ones_like(model.powers[:1])])
    covariances = np.concatenate([model.covariances, pack(covariance[None])])
    return replace(model, powers=padded(powers), covariances=padded(covariances), noise=1)


def _consensus(problem: Problem, model: Model) -> np.ndarray:
    """Who is heard when around each bin. Those above the model's follow its top octave."""
    ratios = activity(model.energies(), "power-ratio")[: model.talkers, :, : problem.bins]
    if (above := problem.bins - model.bins) > 0:
        octave = ratios[..., model.bins // 2 :].mean(axis=2, keepdims=True)
        ratios = np.concatenate([ratios, octave.repeat(above, axis=2)], axis=2)
    return votes(ratios, _nearby(ratios, problem.frequencies), problem)


def _nearby(ratios: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """A triangular mean over 60 Hz to either side, or 7.5% where pitch no longer shows."""
    nearby = np.empty_like(ratios)
    reach = np.maximum(60, 0.075 * frequencies)
    for first in range(0, len(frequencies), 128):
        own = slice(first, first + 128)
        ends = frequencies[own][[0, -1]] + reach[own][[0, -1]] * (-1, 1)
        around = slice(*np.searchsorted(frequencies, ends))
        weights = np.maximum(1 - abs(frequencies[around, None] - frequencies[own]) / reach[own], 0)
        nearby[..., own] = ratios[..., around] @ (weights / weights.sum(axis=0)).astype("f4")
    return nearby
