"""Working through pieces of a long recording on all cores."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from .pipeline import blas

Item = TypeVar("Item")
Value = TypeVar("Value")


def cores() -> int:
    from numba import config  # only now, so that short input is refused without waiting for it

    return int(vars(config)["NUMBA_NUM_THREADS"])


def in_parallel(
    function: Callable[[Item], Value], items: Sequence[Item], most: int = 8
) -> Generator[Value, None, None]:
    """`map` on up to `most` threads, which keep only that many items ahead of the reader."""
    if len(items) < 2 or (workers := min(most, cores())) < 2:
        yield from map(function, items)
        return

    def work(item: Item) -> Value:
        with blas.single_threaded():
            return function(item)

    pool = ThreadPoolExecutor(workers, thread_name_prefix="unweave-piece")
    started: deque[Future[Value]] = deque()
    try:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > workers:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
