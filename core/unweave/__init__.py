"""Blind audio source separation by multi-frame FCA and manifold permutation alignment.

Start with `separate`, or with `run` to see every iteration. Audio is (samples, channels).
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .cache import StageCache as StageCache
    from .errors import InputError as InputError
    from .presets import PRESETS as PRESETS
    from .presets import preset as preset
    from .recipes import Recipe as Recipe
    from .results import Result as Result
    from .results import Step as Step
    from .runs import Run as Run
    from .runs import compile_kernels as compile_kernels
    from .runs import run as run
    from .runs import separate as separate
    from .saved import SavedRun as SavedRun
    from .saved import load as load
    from .saved import save as save
    from .sweeps import sweep as sweep

# Imported on first use, so that `unweave --help` does not wait for Numba.
_HOMES = {
    "InputError": "errors",
    "PRESETS": "presets",
    "Recipe": "recipes",
    "Result": "results",
    "Run": "runs",
    "SavedRun": "saved",
    "StageCache": "cache",
    "Step": "results",
    "compile_kernels": "runs",
    "load": "saved",
    "preset": "presets",
    "run": "runs",
    "save": "saved",
    "separate": "runs",
    "sweep": "sweeps",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
