"""Optuna's part: which recipe to try next, and which settings mattered."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState, create_trial

from ..settings import plain
from .records import Trial
from .space import Space

_BLIND = 10  # trials before the sampler learns from any
_MOST_CHANGED = 3  # settings in one trial
_ATTEMPTS = 8  # to find a recipe that has not been tried
_FEWEST = 10  # trials from which importances are estimated


class Sampler:
    """A trial's value is its mean gain over the baseline, which is itself the first trial."""

    def __init__(self, space: Space, kind: str, seed: int) -> None:
        self._space, self._kind, self._seed = space, kind, seed
        self._study = _study()
        self._asked: dict[int, optuna.Trial] = {}
        self._tried = [space.settings(space.present)]
        _add(self._study, space, space.present, 0.0)

    def ask(self, number: int, best: Trial | None) -> Trial:
        """The seed goes by the number, so that a study that resumes goes on as it would have."""
        rng = np.random.default_rng([self._seed, number])
        for attempt in range(_ATTEMPTS):
            seed = int(rng.integers(2**32))
            self._study.sampler = optuna.samplers.RandomSampler(seed)
            if self._kind == "tpe":
                self._study.enqueue_trial(self._kept(best, number + attempt // 2, rng))
                if not attempt and number % 3:  # or else it only ever refines
                    self._study.sampler = optuna.samplers.TPESampler(
                        n_startup_trials=_BLIND, seed=seed
                    )
            asked = self._study.ask(self._space.distributions)
            if (settings := self._space.settings(asked.params)) not in self._tried:
                break
            if attempt < _ATTEMPTS - 1:
                self._study.tell(asked, state=TrialState.FAIL)
        self._asked[number] = asked
        self._tried.append(settings)
        return Trial(number=number, params=asked.params, settings=settings)

    def _kept(self, best: Trial | None, turn: int, rng: np.random.Generator) -> dict[str, Any]:
        """The best trial's parameters, but for those of one to three settings.

        A recipe that has been designed is far better than most others, so changing all of it at
        once finds nothing. The settings take turns to be among those changed.
        """
        space, searched = self._space, [each for each in self._space.dimensions if each.params]
        kept = dict(
            best.params if best and best.params.keys() == space.present.keys() else space.present
        )
        others = rng.choice(len(searched), rng.integers(_MOST_CHANGED)).tolist()
        for dimension in (searched[n % len(searched)] for n in (*others, turn)):
            kept = {name: value for name, value in kept.items() if name not in dimension.params}
            kept |= [dimension.switch] if dimension.switch else []
        return kept

    def tell(self, trial: Trial) -> None:
        self._study.tell(self._asked.pop(trial.number), trial.gain, _state(trial.gain))

    def recall(self, trial: Trial) -> None:
        """A trial from the study's file."""
        self._tried.append({name: plain(value) for name, value in trial.settings.items()})
        _add(self._study, self._space, trial.params, trial.gain)


def importances(space: Space, trials: Sequence[Trial]) -> dict[str, float]:
    """How much each setting sets the best trials apart from the rest, by PED-ANOVA; 1 in all."""
    study = _study()
    for trial in trials:
        _add(study, space, trial.params, trial.gain)
    if len(study.trials) < _FEWEST or len({trial.gain for trial in trials}) < 2:
        return {}
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.25)
    shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
    sums = {
        each.title: sum(shares.get(name, 0) for name in each.params)
        for each in space.dimensions
        if each.params
    }
    return {
        title: sums[title] / sum(sums.values()) for title in sorted(sums, key=lambda t: -sums[t])
    }


def _study() -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna.create_study(direction="maximize")


def _state(gain: float | None) -> TrialState:
    """The sampler takes a pruned trial for worse than any, and would ignore a failed one."""
    return TrialState.PRUNED if gain is None else TrialState.COMPLETE


def _add(study: optuna.Study, space: Space, params: dict[str, Any], gain: float | None) -> None:
    """Unless the space no longer holds it."""
    outcome: dict[str, Any] = {"value": gain, "state": _state(gain)}
    with suppress(ValueError):
        study.add_trial(create_trial(params=params, distributions=space.distributions, **outcome))
