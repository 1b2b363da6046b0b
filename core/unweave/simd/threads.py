"""Compiling kernels once, and running each on all cores.

A kernel is serial and releases the GIL. Every core runs it on the same arrays, and they `claim`
pieces of work from one counter. So any number of threads may separate at once, and a core that
is busy elsewhere holds nobody up.
"""

import hashlib
import inspect
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import numba
import numpy as np
from numba import extending
from numba.core import event, types
from numpy.typing import NDArray

Counter = Annotated[NDArray[np.int64], types.int64[::1]]
Indices1 = Annotated[NDArray[np.int64], types.int64[::1]]
Indices2 = Annotated[NDArray[np.int64], types.int64[:, ::1]]
Indices3 = Annotated[NDArray[np.int64], types.int64[:, :, ::1]]
Real1 = Annotated[NDArray[np.float32], types.float32[::1]]
Real2 = Annotated[NDArray[np.float32], types.float32[:, ::1]]
Real3 = Annotated[NDArray[np.float32], types.float32[:, :, ::1]]
Real4 = Annotated[NDArray[np.float32], types.float32[:, :, :, ::1]]
Complex3 = Annotated[NDArray[np.complex64], types.complex64[:, :, ::1]]
Complex4 = Annotated[NDArray[np.complex64], types.complex64[:, :, :, ::1]]

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

_PLAIN = {int: types.int64, float: types.float64, bool: types.boolean}
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_ROUTINE_OPTIONS: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
_kernels: list["Kernel"] = []
_pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="unweave")


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation for kernels by its LLVM code. Callers leave out the first argument."""
    return extending.intrinsic(definition)


def routine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that kernels call."""
    return numba.njit(**_ROUTINE_OPTIONS)(function)


def _fingerprint(function: Callable[..., None]) -> str:
    """Numba's cache watches only a kernel's own file, so its name stands for what it imports."""
    routines = [value for value in function.__globals__.values() if hasattr(value, "py_func")]
    files = {Path(inspect.getfile(routine.py_func)) for routine in routines}
    files |= set(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:8]


class Kernel:
    """Decorates `function(counter, ...)`; callers leave out the counter.

    The annotations give the one signature that is compiled and kept on disk.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        hints = get_type_hints(function, include_extras=True)
        del hints["return"]
        self._signature = tuple(_PLAIN.get(hint) or hint.__metadata__[0] for hint in hints.values())
        function.__qualname__ += "_" + _fingerprint(function)
        self._function = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
        self._lock = threading.Lock()
        self.__doc__ = function.__doc__
        _kernels.append(self)

    def compile(self) -> None:
        with self._lock:
            if not self._function.signatures:
                self._function.compile(self._signature)
                self._function.disable_compile()

    def __call__(self, *arguments: Any) -> None:
        self.compile()
        arguments = (np.zeros(1, np.int64), *arguments)
        others = [_pool.submit(self._function, *arguments) for _ in range(CORES - 1)]
        try:
            self._function(*arguments)
        finally:
            for other in others:
                if not other.cancel():
                    other.result()


def _replace_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="unweave")


if hasattr(os, "register_at_fork"):  # threads do not survive a fork
    os.register_at_fork(after_in_child=_replace_pool)


@intrinsic
def claim(_: Any, counter: Any, amount: Any) -> Any:
    """Take the next `amount` items of work, and return the first one's index."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(counter)(context, builder, values[0])
        return builder.atomic_rmw("add", array.data, values[1], "monotonic")

    return types.int64(counter, types.int64), emit


class _FirstCompilation(event.Listener):
    def __init__(self, notify: Callable[[], object] | None) -> None:
        self._notify = notify

    def on_start(self, _: Any) -> None:
        notify, self._notify = self._notify, None
        if notify:
            notify()

    def on_end(self, _: Any) -> None:
        pass


def compile_all(on_compile: Callable[[], object] | None = None) -> None:
    """Load every imported kernel; call `on_compile` once if any has to be compiled first."""
    with event.install_listener("numba:compile", _FirstCompilation(on_compile)):
        for kernel in _kernels:
            kernel.compile()
