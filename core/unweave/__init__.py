"""Blind audio source separation by multi-frame FCA and manifold permutation alignment.

Start with `separate`, or with `run` to see every iteration. Audio is (samples, channels).
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from .errors import InputError as InputError
    from .handout import report as report
    from .methods.presets import PRESETS as PRESETS
    from .methods.presets import preset as preset
    from .pipeline.cache import StageCache as StageCache
    from .pipeline.recipe import Recipe as Recipe
    from .pipeline.result import Result as Result
    from .pipeline.result import Step as Step
    from .pipeline.run import Run as Run
    from .pipeline.separator import Separator as Separator
    from .saved import SavedRun as SavedRun
    from .saved import load as load
    from .saved import save as save
    from .scoring import score as score
    from .separation import compile_kernels as compile_kernels
    from .separation import run as run
    from .separation import separate as separate
    from .settings import Method as Method
    from .sweeps import sweep as sweep
    from .tuning import tune as tune

# Imported on first use, so that `unweave --help` does not wait for Numba.
_HOMES = {
    "InputError": "errors",
    "Method": "settings",
    "PRESETS": "methods.presets",
    "Recipe": "pipeline.recipe",
    "Result": "pipeline.result",
    "Run": "pipeline.run",
    "SavedRun": "saved",
    "Separator": "pipeline.separator",
    "StageCache": "pipeline.cache",
    "Step": "pipeline.result",
    "compile_kernels": "separation",
    "load": "saved",
    "preset": "methods.presets",
    "report": "handout",
    "run": "separation",
    "save": "saved",
    "score": "scoring",
    "separate": "separation",
    "sweep": "sweeps",
    "tune": "tuning",
}
_MODULES = (
    *("audio", "charts", "limits", "metrics", "paper", "saved", "scenes", "scoring"),
    *("settings", "stages", "sweeps", "tuning"),
)
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
