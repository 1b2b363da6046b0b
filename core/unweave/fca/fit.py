"""The FCA stage: alternate the updates of the powers and of the covariances."""

from collections.abc import Iterator

import numpy as np

from ..problem import Model, Problem, Progress
from ..stages import Fca, Update
from . import kernels
from .lags import SHIFT
from .model import FcaModel
from .powers import update_powers
from .start import cluster

_RULES = {"em": kernels.EM, "mffcao": kernels.EM, "mu": kernels.MU, "tied-mu": kernels.TIED_MU}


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
        statistics = (survey.wanted, survey.given, self._steps)
        update_powers(model.powers, *statistics, model.bins, model.share, self._rule != kernels.EM)

    def update_covariances(self) -> None:
        model = self.model
        lags, views, _, entries = model.layout
        parameters = (model.x, model.powers, model.covariances, lags, views, entries, model.beta)
        kernels.update_covariances(*parameters, self._fitted, self._rule)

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
    whitening = problem.whitening.first(problem.components)
    x = whitening(problem.spectra)
    if model is None:
        shape = (problem.sources, *problem.spectra.shape[1:])
        guess = cluster(x, np.random.default_rng(problem.seed).random(shape, np.float32) ** 4)
    else:
        energies = model.energies() + 1e-20
        guess = cluster(x, energies / energies.sum(axis=0), steps=2)
    return FcaModel(x, whitening, problem.beta, *guess)


def execute(stage: Fca, problem: Problem, previous: Model | None) -> Iterator[Progress]:
    model = as_fca(problem, previous).with_lags(stage.lags).sharing(stage.share)
    fit = Fit(model, stage.update, outputs=int(problem.scored))
    for iteration in range(stage.iterations + 1):
        if iteration:
            fit.iterate()
        yield Progress(
            iteration, lambda: model, lambda: model.averaged(fit.survey)[:, 0], fit.log_likelihood
        )
