"""Finished stages, kept so that changing one stage does not repeat those before it."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .result import Step
from .state import State


class Kept:
    """A dataclass that a `StageCache` can hold."""

    @cached_property
    def arrays(self) -> dict[int, int]:
        """The size of each array that it keeps, by identity, as stages share many."""
        return {id(array): array.nbytes for array in _arrays(self)}


@dataclass(frozen=True)
class FinishedStage(Kept):
    state: State
    steps: tuple[Step, ...]
    seconds: float  # that it took


def _arrays(value: object) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple) or is_dataclass(value):
        for part in value if isinstance(value, tuple) else list(vars(value).values()):
            yield from _arrays(part)


class StageCache:
    """Pass one to several runs as `cache=`. It drops the least recently used stages when full.

    Entries are keyed by the audio itself, so runs on different recordings or threads may share it.
    """

    def __init__(self, max_bytes: int = 300_000_000) -> None:
        self._max_bytes = max_bytes
        self._stages: OrderedDict[object, Kept] = OrderedDict()
        self._lock = threading.RLock()  # which Ctrl-C cannot leave locked against its own run

    def get(self, key: object) -> Any:
        with self._lock:
            if key in self._stages:
                self._stages.move_to_end(key)
            return self._stages.get(key)

    def put(self, key: object, stage: Kept) -> None:
        if sum(stage.arrays.values()) > self._max_bytes:
            return
        with self._lock:
            self._stages[key] = stage
            while self._bytes() > self._max_bytes:
                self._stages.popitem(last=False)

    def _bytes(self) -> int:
        arrays = {each for stage in self._stages.values() for each in stage.arrays.items()}
        return sum(size for _, size in arrays)
