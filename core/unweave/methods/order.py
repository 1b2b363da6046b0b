"""The stage that numbers the talkers in a way that does not depend on chance."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from ..pipeline.explanation import Explanation
from ..pipeline.model import Model
from ..pipeline.problem import Problem, power
from ..pipeline.stage import FitStage, Progress

_LOW_HZ = (100, 500)  # where distance lowers a voice, and a head's shadow does not
_OWN_DB = 4.5  # how much nearer a talker is to their own microphone than another talker is
_LOUD = 0.02  # of a source's usual power while it speaks
_AHEAD = 0.25  # of the loudest source's power; leakage stays below
_SUSTAINED = 0.45  # s, most of which must be speech
_TIE = 0.07  # s


class Order(FitStage):
    """Number the talkers by their own microphones if they have any, or else as they first speak."""

    kind = "order"
    gist = "numbers the talkers"
    role = "later"

    def explain(self) -> Explanation:
        return Explanation(
            "It numbers the talkers by their own microphones if they have any, or else as they "
            "first speak. It changes no sound, only which is called source 1."
        )

    def lags_after(self, before: tuple[int, ...]) -> tuple[int, ...]:
        return before

    def run(self, problem: Problem, model: Model) -> Iterator[Progress]:
        images = model.images()[: model.talkers]
        levels = power(images).sum(axis=2)
        speaking = _speaking(levels, problem.hop_seconds)
        low = np.abs(images[..., slice(*np.searchsorted(problem.frequencies, _LOW_HZ))]) ** 2
        microphones = _own_microphones(np.einsum("nctf,nt->nc", low, speaking))
        order = np.arange(model.talkers)  # turns are found over all of a recording, in this order
        if microphones is not None:
            order = np.argsort(microphones)
        elif not model.guided:
            order = _by_first_word(levels, speaking, problem.hop_seconds)
        yield Progress(0, model.renumbered(order).itself)


def _speaking(levels: np.ndarray, hop: float) -> np.ndarray:
    """Where each of (sources, frames) is loud for itself, and too loud to be another's leakage."""
    own = levels.astype(float) * (levels > _AHEAD * levels.max(axis=0))
    usual = np.exp(np.average(np.log(own + 1e-300), 1, np.sqrt(own) + 1e-300, keepdims=True))
    loud, size = own > _LOUD * usual, max(round(_SUSTAINED / hop), 1)
    return loud & (ndimage.uniform_filter1d(1.0 * loud, size, origin=-(size // 2)) > 0.65)


def _by_first_word(levels: np.ndarray, speaking: np.ndarray, hop: float) -> np.ndarray:
    """Those who start together come by the middle of what they say."""
    starts = hop * np.where(speaking.any(axis=1), speaking.argmax(axis=1), levels.shape[1])
    ascending = np.sort(starts)
    firsts = ascending[np.diff(ascending, prepend=-np.inf) > _TIE]
    middles = levels @ np.arange(levels.shape[1]) / (levels.sum(axis=1, dtype=float) + 1e-300)
    return np.lexsort((middles, np.searchsorted(firsts, starts, "right")))


def _own_microphones(energy: np.ndarray) -> np.ndarray | None:
    """Each source's own microphone if all have one, from their energies (sources, channels).

    Only differences between two talkers at two microphones count: those depend neither on the
    microphones' gains nor on the talkers' loudness.
    """
    if not 2 <= len(energy) <= energy.shape[1] or not energy.all():
        return None
    levels = 10 * np.log10(energy)
    _, microphones = linear_sum_assignment(levels - levels.mean(axis=0), maximize=True)
    lead = levels[:, microphones].diagonal()[:, None] - levels[:, microphones]
    margins = (lead + lead.T)[np.triu_indices(len(lead), 1)] / 2
    return microphones if margins.min() > _OWN_DB else None
