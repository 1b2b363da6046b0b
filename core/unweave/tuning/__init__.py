"""Searching a recipe's settings with Optuna. See docs/tuning.md."""

from .driver import run_study, tune
from .outcome import Tuning
from .records import Goal, Trial
from .study import Study

__all__ = ["Goal", "Study", "Trial", "Tuning", "run_study", "tune"]
