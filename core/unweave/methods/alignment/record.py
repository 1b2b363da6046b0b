"""Keeping D(f) while an alignment stage runs."""

import numpy as np

from ...pipeline.alignment import Alignment
from .similarity import to_order

_MOST_FRAMES = 400
_MOST_SNAPSHOTS = 32


class Recorder:
    def __init__(self, activities: np.ndarray, frequencies: np.ndarray, steps: int) -> None:
        self._activities = activities[:, :_MOST_FRAMES].transpose(2, 0, 1)
        self._frequencies = frequencies
        self._every = -(-steps // _MOST_SNAPSHOTS)
        self._count = 0
        self._snapshots: list[tuple[int, np.ndarray]] = []

    def add(self, iteration: int, d: np.ndarray) -> None:
        """Keep evenly spaced snapshots, and always the latest."""
        if self._snapshots and (self._count - 1) % self._every:
            self._snapshots.pop()
        if len(self._snapshots) > 2 * _MOST_SNAPSHOTS:  # it takes more steps than it said
            self._snapshots, self._every = self._snapshots[::2], 2 * self._every
        self._snapshots.append((iteration, d))
        self._count += 1

    def alignment(self) -> Alignment:
        bins = len(self._frequencies)
        iterations, matrices = zip(*self._snapshots, strict=True)
        history = np.stack(matrices)[..., :bins].transpose(0, 3, 1, 2)
        order = to_order(matrices[-1], bins)
        return Alignment(self._frequencies, self._activities, np.array(iterations), history, order)
