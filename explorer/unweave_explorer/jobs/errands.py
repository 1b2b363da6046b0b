"""Short work beside the queue: rooms, files, tracks and pictures."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from unweave.errors import InputError

from .queue import explain

T = TypeVar("T")
POOL = ThreadPoolExecutor(4, thread_name_prefix="unweave-errand")


class _Errand(NamedTuple):
    future: Future[Any]
    then: Callable[[Any], object]
    place: str | None


class Errands:
    """Each has a name, and takes the place of the last one of that name."""

    def __init__(self) -> None:
        self._running: dict[str, _Errand] = {}

    def __bool__(self) -> bool:
        return bool(self._running)

    def __contains__(self, name: str) -> bool:
        return name in self._running

    def start(
        self,
        name: str,
        work: Callable[[], T],
        then: Callable[[T], object],
        place: str | None = None,
    ) -> None:
        """`collect` hands the result to `then`. An error belongs beside the control `place`."""
        self.cancel(name)
        self._running[name] = _Errand(POOL.submit(work), then, place)

    def cancel(self, *names: str) -> None:
        """Without names, all of them."""
        for name in names or list(self._running):
            if errand := self._running.pop(name, None):
                errand.future.cancel()

    def collect(self, report: Callable[[InputError], None]) -> bool:
        """Whether any has ended."""
        ended = [name for name, errand in self._running.items() if errand.future.done()]
        for errand in [self._running.pop(name) for name in ended]:
            try:
                errand.then(errand.future.result())
            except Exception as error:
                report(explain(error, errand.place))
        return bool(ended)
