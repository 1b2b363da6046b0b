"""The FCA stage: alternate the updates of the powers and of the covariances."""

from collections.abc import Iterator

import numpy as np

from ..alignment.similarity import activity
from ..problem import Model, Problem, Progress
from ..stages import Fca, Update
from .covariances import EM, MU, TIED_MU, update_covariances
from .lags import SHIFT
from .model import FcaModel
from .powers import Pooling, update_powers

_RULES = {"em": EM, "mffcao": EM, "mu": MU, "tied-mu": TIED_MU}


class Fit:
    """Updates a model in place. `survey` always describes its current parameters.

    One pass over the data thus gives the likelihood, the statistics for the next update of the
    powers and, for `outputs` microphones, the Wiener estimates.
    """

    def __init__(self, model: FcaModel, update: Update, outputs: int = 0) -> None:
        self.model = model
        self._rule = _RULES[update]
        self._fitted = 1 if update == "mffcao" else len(model.layout.views)
        terms = np.zeros(model.powers.shape[1], np.float32)
        for shift in model.layout.views[: self._fitted, SHIFT]:
            terms[shift : shift + model.frames] += 1
        self._steps = (terms > 0) / (model.size * np.maximum(terms, 1))
        self.survey = model.blank_survey(outputs)
        self.refresh()

    def refresh(self) -> None:
        self.model.survey(self.survey, self._fitted)

    def update_powers(self) -> None:
        model, survey = self.model, self.survey
        weights, multiplicative = model.pooling.weights(model.bins), self._rule != EM
        update_powers(
            model.powers, survey.wanted, survey.given, self._steps, weights, multiplicative
        )

    def update_covariances(self) -> None:
        lags, views, _, entries = self.model.layout
        update_covariances(*self.model.arrays, lags, views, entries, self._fitted, self._rule)

    def iterate(self) -> None:
        self.update_powers()
        self.update_covariances()
        self.refresh()

    @property
    def log_likelihood(self) -> float:
        """Eq. 19 for the whitened spectra, per bin, window and dimension."""
        model = self.model
        total = self.survey.log_likelihood[: model.bins].mean(dtype=float)
        return float(total / (model.frames * model.size) - np.log(np.pi))


def as_fca(problem: Problem, model: Model | None) -> FcaModel:
    """The model to go on from: a clustering from a random start or another method's result."""
    if isinstance(model, FcaModel):
        return model
    if model is not None:
        return FcaModel.clustered(problem, activity(model.energies(), "power-ratio"), steps=2)
    shape = (problem.sources, *problem.spectra.shape[1:])
    guess = np.random.default_rng(problem.seed).random(shape, np.float32) ** 4
    return FcaModel.clustered(problem, guess, steps=15)


def execute(stage: Fca, problem: Problem, previous: Model | None) -> Iterator[Progress]:
    pooling = Pooling(stage.share, stage.smooth_hz / problem.bin_hz)
    model = as_fca(problem, previous).with_lags(stage.lags).pooled(pooling)
    fit = Fit(model, stage.update, outputs=int(problem.scored))
    for iteration in range(stage.iterations + 1):
        if iteration:
            fit.iterate()
        yield Progress(
            iteration, lambda: model, lambda: model.averaged(fit.survey)[:, 0], fit.log_likelihood
        )
