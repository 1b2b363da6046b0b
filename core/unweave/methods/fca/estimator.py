"""Alternating the updates of the powers and of the covariances."""

from typing import Literal

import numpy as np

from . import powers
from .covariances import EM, MU, TIED_MU, update_covariances
from .lags import SHIFT, uses
from .model import FcaModel
from .noise import moving_mean
from .powers import FLOOR, update_powers

Update = Literal["em", "mu", "tied-mu", "mffcao"]
SHRINK = 0.75  # of the talkers in every iteration with noise, which their free powers would absorb
_RULES = {"em": EM, "mffcao": EM, "mu": MU, "tied-mu": TIED_MU}


class Estimator:
    """Updates a model in place. `evaluation` always describes its current parameters.

    One pass over the data thus gives the likelihood, the statistics for the next update of the
    powers and, for `outputs` microphones, the Wiener estimates. Noise keeps a steady power.
    """

    def __init__(
        self,
        model: FcaModel,
        update: Update,
        outputs: int = 0,
        ceiling: np.ndarray | None = None,
        sparsity: float = 0.0,
    ) -> None:
        """`ceiling` bounds the powers of the first sources in each frame: (sources, T)."""
        self.model = model
        self._rule = _RULES[update]
        self._sparsity = 0.0 if self._rule == EM else sparsity
        self._fitted = 1 if update == "mffcao" else len(model.layout.views)
        terms = np.zeros(model.powers.shape[1], np.float32)
        for shift in model.layout.views[: self._fitted, SHIFT]:
            terms[shift : shift + model.frames] += 1
        self._steps = (terms > 0) / (model.size * np.maximum(terms, 1))
        edges = ((0, 0), (model.reach, model.reach))
        self._ceiling = None if ceiling is None else np.pad(ceiling, edges, "edge")[..., None]
        self._voices = len(model.powers) - model.noise
        self._steady = _steady(model.powers[self._voices :], model)
        self.evaluation = model.blank_evaluation(outputs)
        self.refresh()

    def refresh(self) -> None:
        self.model.evaluate(self.evaluation, self._fitted)

    def update_powers(self, long: bool = False) -> None:
        model, sums = self.model, (self.evaluation.numerators, self.evaluation.denominators)
        if self._sparsity:  # the less a source explains of a moment, the more it is held back
            taken = np.einsum("ntf,ntf->nt", model.powers, sums[1]) / (model.size * model.bins)
            sums[1][...] *= (1 + self._sparsity / (moving_mean(taken, 7, axis=1) + 1e-4))[..., None]
        rule = powers.EM if self._rule == EM else powers.LONG_MU if long else powers.MU
        update_powers(model.powers, *sums, self._steps, model.pooling.weights(model.bins), rule)
        voices = model.powers[: self._voices]
        if self._ceiling is not None:
            np.minimum(voices, self._ceiling, out=voices)
        model.powers[self._voices :] = self._steady

    def update_covariances(self) -> None:
        model, (lags, views, _, entries) = self.model, self.model.layout
        tables = (
            *model.band,
            *uses(model.lags, len(model.x), self._fitted, *model.powers.shape[:2]),
        )
        update_covariances(*model.arrays, lags, views[: self._fitted], entries, *tables, self._rule)

    def iterate(self) -> None:
        self.update_powers()
        if self.model.noise:
            self.model.covariances[: self._voices] *= SHRINK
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
        return self.model.averaged(self.evaluation.images.copy())[: self.model.talkers, 0]


def _steady(powers: np.ndarray, model: FcaModel) -> np.ndarray:
    """Powers at their mean over time, and at none in digital silence."""
    heard = np.pad(1 - model.gaps, model.reach)
    return ((heard / heard.sum()) @ powers)[:, None] * (heard[:, None] + 1e-3) + FLOOR
