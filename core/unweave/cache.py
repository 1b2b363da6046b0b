"""Finished stages, kept so that changing one stage does not repeat those before it."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from .alignment.record import Alignment
from .problem import Model
from .results import Step


@dataclass(frozen=True)
class FinishedStage:
    model: Model
    steps: tuple[Step, ...]
    alignment: Alignment | None

    @property
    def nbytes(self) -> int:
        parts = [*vars(self.model).values(), *(vars(self.alignment or self)).values()]
        return sum(part.nbytes for part in parts if isinstance(part, np.ndarray))


class StageCache:
    """Pass one to several runs as `cache=`. It drops the least recently used stages when full.

    Entries are keyed by the audio itself, so runs on different recordings or threads may share it.
    """

    def __init__(self, max_bytes: int = 300_000_000) -> None:
        self._max_bytes = max_bytes
        self._stages: OrderedDict[Hashable, FinishedStage] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> FinishedStage | None:
        with self._lock:
            if key in self._stages:
                self._stages.move_to_end(key)
            return self._stages.get(key)

    def put(self, key: Hashable, stage: FinishedStage) -> None:
        with self._lock:
            self._stages[key] = stage
            while sum(kept.nbytes for kept in self._stages.values()) > self._max_bytes:
                self._stages.popitem(last=False)
