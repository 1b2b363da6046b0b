"""Keeping compiled kernels on disk. A cache that is missing, damaged or full only costs time."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, NullCache


class _Cache(FunctionCache):
    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def cache_for(function: Callable[..., Any]) -> Any:
    try:
        return _Cache(function)
    except RuntimeError:  # Numba has found no folder to write to
        return NullCache()


def is_writable() -> bool:
    return isinstance(cache_for(is_writable), _Cache)


def fingerprint(function: Callable[..., None]) -> str:
    """Numba's cache watches only a kernel's own file, so its name stands for all that it uses:
    its folder, the folders of its routines, and the constants that they see.
    """
    routines = [each.py_func for each in function.__globals__.values() if hasattr(each, "py_func")]
    functions: tuple[Any, ...] = (function, fingerprint, *routines)
    folders = sorted({Path(inspect.getfile(each)).parent for each in functions})
    constants = {
        (name, repr(value))
        for each in (function, *routines)
        for name, value in each.__globals__.items()
        if name.isupper() and name != "CORES" and isinstance(value, int | float)
    }
    return _digest(*map(_sources, folders), repr(sorted(constants)).encode()).hex()[:8]


@cache
def _sources(folder: Path) -> bytes:
    return _digest(*(file.read_bytes() for file in sorted(folder.glob("*.py"))))


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()
