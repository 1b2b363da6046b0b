"""Alternating the updates of the powers and of the covariances."""

from typing import Literal

import numpy as np

from .covariances import EM, MU, TIED_MU, update_covariances
from .lags import SHIFT
from .model import FcaModel
from .powers import update_powers

Update = Literal["em", "mu", "tied-mu", "mffcao"]
_RULES = {"em": EM, "mffcao": EM, "mu": MU, "tied-mu": TIED_MU}


class Estimator:
    """Updates a model in place. `evaluation` always describes its current parameters.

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
        self.evaluation = model.blank_evaluation(outputs)
        self.refresh()

    def refresh(self) -> None:
        self.model.evaluate(self.evaluation, self._fitted)

    def update_powers(self) -> None:
        model, sums = self.model, (self.evaluation.numerators, self.evaluation.denominators)
        weights, multiplicative = model.pooling.weights(model.bins), self._rule != EM
        update_powers(model.powers, *sums, self._steps, weights, multiplicative)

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
        total = self.evaluation.log_likelihood[: model.bins].mean(dtype=float)
        return float(total / (model.frames * model.size) - np.log(np.pi))

    def preview(self) -> np.ndarray:
        """`Model.preview`, from the evaluation that was made anyway. It needs an output."""
        return self.model.averaged(self.evaluation)[: self.model.talkers, 0]
