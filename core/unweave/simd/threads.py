"""Compiling kernels once, and running each on all cores.

A kernel is serial and releases the GIL. Every core runs it on the same arrays, and they `claim`
pieces of work from one counter. So any number of threads may separate at once, and a core that
is busy elsewhere holds nobody up.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, event, types
from numpy.typing import NDArray

from ..parallel import cores
from .disk import cache_for, fingerprint
from .vectors import BLOCK, LANES

Work = Annotated[NDArray[np.int64], types.int64[::1]]  # what the threads of one call share
Indices1 = Annotated[NDArray[np.int64], types.int64[::1]]
Indices2 = Annotated[NDArray[np.int64], types.int64[:, ::1]]
Indices3 = Annotated[NDArray[np.int64], types.int64[:, :, ::1]]
Real1 = Annotated[NDArray[np.float32], types.float32[::1]]
Real2 = Annotated[NDArray[np.float32], types.float32[:, ::1]]
Real3 = Annotated[NDArray[np.float32], types.float32[:, :, ::1]]
Real4 = Annotated[NDArray[np.float32], types.float32[:, :, :, ::1]]
Complex3 = Annotated[NDArray[np.complex64], types.complex64[:, :, ::1]]
Complex4 = Annotated[NDArray[np.complex64], types.complex64[:, :, :, ::1]]

CLAIMED, BUFFERS = range(2)  # in `Work`: the items taken so far, and the latest buffer's address
CORES = cores()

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


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A `routine` for inner loops, whose vectors then stay in their registers."""
    return numba.njit(**_ROUTINE_OPTIONS, forceinline=True)(function)


class Kernel:
    """Decorates `function(work, ...)`; callers leave out `work`.

    The annotations give the one signature that is compiled and kept on disk.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        hints = get_type_hints(function, include_extras=True)
        del hints["return"]
        self._signature = tuple(_PLAIN.get(hint) or hint.__metadata__[0] for hint in hints.values())
        function.__qualname__ += "_" + fingerprint(function)
        self._function = numba.njit(nogil=True, **_OPTIONS)(function)
        self._function._cache = cache_for(function)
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
        _free_buffers.compile()
        work = np.zeros(2, np.int64)
        try:
            others = [_pool.submit(self._function, work, *arguments) for _ in range(CORES - 1)]
        except RuntimeError as error:
            raise MemoryError("There is no memory for another thread.") from error
        try:
            self._function(work, *arguments)
        finally:
            errors = [other.exception() for other in others if not other.cancel()]
            _free_buffers._function(work)
        for error_elsewhere in filter(None, errors):
            raise error_elsewhere


def _replace_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="unweave")


if hasattr(os, "register_at_fork"):  # threads do not survive a fork
    os.register_at_fork(after_in_child=_replace_pool)


def slot(context: Any, builder: ir.IRBuilder, work: ir.Value, index: int) -> ir.Value:
    """The address of an entry of `Work`."""
    data = context.make_array(types.int64[::1])(context, builder, work).data
    return builder.gep(data, [cgutils.intp_t(index)])


def libc(builder: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


@intrinsic
def claim(_: Any, work: Any, amount: Any) -> Any:
    """Take the next `amount` items of work, and return the first one's index."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        claimed = slot(context, builder, values[0], CLAIMED)
        return builder.atomic_rmw("add", claimed, values[1], "monotonic")

    return types.int64(work, types.int64), emit


@inlined
def first_bins(work: Work) -> int:
    """Claim a whole block, so that no two cores write to one cache line, and give its first bin."""
    return claim(work, BLOCK)


@inlined
def next_bins(work: Work, first: int) -> int:
    """The first bin of the vector that follows the one at `first`."""
    return first + LANES if (first + LANES) % BLOCK else first_bins(work)


@intrinsic
def _free_latest(_: Any, work: Any) -> Any:
    """Each buffer starts with the address of the one before it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        latest = slot(context, builder, values[0], BUFFERS)
        address = builder.inttoptr(builder.load(latest), latest.type)
        builder.store(builder.load(address), latest)
        libc(builder, "free", ir.VoidType(), builder.bitcast(address, cgutils.voidptr_t))

    return types.none(work), emit


@Kernel
def _free_buffers(work: Work) -> None:
    while work[BUFFERS]:
        _free_latest(work)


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
