"""Short trial fits, which tell how many talk at once and whether steady sound is noise."""

from dataclasses import replace

import numpy as np

from ..bands import agreement, in_bands, standardised
from ..pipeline.model import Model
from ..pipeline.problem import Problem
from ..pipeline.stage import FitStage
from .alignment.stages import HARMONIC
from .fca.noise import has_floor, moving_mean
from .fca.onsets import from_onsets
from .fca.stage import Fca

_BAND_HZ = 2500
_MOST = 8  # talkers who speak at once
_ALIKE = 0.4  # the correlation of envelopes from which two sources are one talker
_ALIKE_IF_WEAK = 0.3  # the same if one has under a third of an even share
_AGREED = 0.5  # the least `agreement` of a talker in noise
_OVERLAP = 0.17  # the least `_overlap` of those who talk at once
_SPARE = 0.08  # the share below which a source is no talker


def count_voices(problem: Problem, at_once: bool) -> int:
    """Try two talkers, three and so on, until they are no longer distinct.

    If it is known that nobody takes turns (`at_once`), sources that do are one talker who moves.
    """
    noisy, low = has_floor(problem), _for_trials(problem)
    for count in range(1, _MOST):
        model = _trial(replace(low, sources=count + 1), noisy)
        if not _distinct(model, low) or (at_once and _overlap(model, low) < _OVERLAP):
            return count
    return _MOST


def has_noise(problem: Problem) -> bool:
    """Whether there is steady sound, and it is not one of the sources that were asked for."""
    if not has_floor(problem):
        return False
    if problem.sources == 1 or problem.turns:
        return True
    model = _trial(low := _for_trials(problem), noisy=True)
    *talkers, noise = model.energies().sum(axis=(1, 2))
    return bool(noise < np.mean(talkers)) or _distinct(model, low)


def _for_trials(problem: Problem) -> Problem:
    components = min(len(problem.spectra), 4)
    return replace(problem.below(_BAND_HZ), components=components, scored=False)


def _trial(problem: Problem, noisy: bool) -> Model:
    def after(model: Model, *stages: FitStage) -> Model:
        for stage in stages:
            *_, last = stage.run(problem, model)
            model = last.model()
        return model

    fit = Fca(
        lags=(1, 2) if problem.components <= 2 else (1,), update="mu", iterations=10, smooth_hz=14
    )
    model = after(
        from_onsets(problem, None, 15, 0.2, noisy), Fca(iterations=5 if noisy else 15), HARMONIC
    )
    for rounds in (5, 2):
        model = after(from_onsets(problem, model, rounds, 0.2, noisy), fit, HARMONIC)
    return model


def _distinct(model: Model, problem: Problem) -> bool:
    """Whether every source is a talker: none is a scrap, and no two rise and fall together."""
    energies = model.energies()[:, problem.whole_frames]
    if model.noise and agreement(energies, problem.bin_hz)[: model.talkers].min() < _AGREED:
        return False  # a spare source has gathered scraps of the noise
    bands = in_bands(energies, problem.bin_hz, 500) + 1e-30
    talkers = bands[: model.talkers]
    totals = talkers.sum(axis=(0, 1))
    weights = totals**1.25 / bands.sum(axis=(0, 1))  # loud bands, and those above the noise
    weights /= weights.sum()
    envelopes = standardised(talkers**0.3)
    alike = np.triu(np.einsum("ntb,mtb,b->nm", envelopes, envelopes, weights), 1).max()
    weakest = (talkers.sum(axis=1) / totals @ weights).min()
    most = _ALIKE if 3 * model.talkers * weakest > 1 else _ALIKE_IF_WEAK
    return bool(alike < most and weakest > _SPARE and totals.sum() > 2 * _SPARE * bands.sum())


def _overlap(model: Model, problem: Problem) -> float:
    """The share of the energy that does not come from the loudest talker of its second."""
    levels = model.energies()[: model.talkers].sum(axis=2, dtype=float)
    levels = moving_mean(levels, round(1 / problem.hop_seconds), axis=1)
    return float(1 - levels.max(axis=0).sum() / levels.sum())
