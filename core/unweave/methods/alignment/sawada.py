"""Sawada's alignment: cluster the sequences around centroids, then match neighbouring bins."""

import numpy as np

from ...pipeline.alignment import assign
from .similarity import Objective, as_found, to_matrices, to_order

NEIGHBOURHOOD_HZ = 100.0
_STARTS = (0.1, 0.25, 0.45, 0.7)  # where in the band the bins lie that serve as first centroids
_MOST_ROUNDS = 20


def _centroids(sequences: np.ndarray, order: np.ndarray) -> np.ndarray:
    """T_n of eq. 6, at unit length: (sources, frames)."""
    bins, sources, frames = sequences.shape
    members = np.zeros((sources, bins, sources), np.float32)
    members[np.arange(sources), np.arange(bins)[:, None], order] = 1
    total = members.reshape(sources, -1) @ sequences.reshape(-1, frames)
    return total / (np.linalg.norm(total, axis=1, keepdims=True) + 1e-20)


def _correlations(sequences: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """ρ of eq. 7: (bins, sources, components)."""
    bins, sources, frames = sequences.shape
    return (sequences.reshape(-1, frames) @ centroids.T).reshape(bins, sources, sources).mT


def objective(sequences: np.ndarray, order: np.ndarray) -> float:
    """J_s of eq. 6, per bin and source."""
    correlations = _correlations(sequences, _centroids(sequences, order))
    return float(np.take_along_axis(correlations, order[..., None], axis=2).mean())


def _cluster(sequences: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    order = as_found(*sequences.shape[:2])
    for _ in range(_MOST_ROUNDS):
        previous, order = order, assign(_correlations(sequences, centroids))
        if (previous == order).all():
            break
        centroids = _centroids(sequences, order)
    return order


def _tally(order: np.ndarray) -> np.ndarray:
    """In how many bins each source takes each component: (sources, components)."""
    return (order[..., None] == np.arange(order.shape[1])).sum(axis=0)


def by_centroids(sequences: np.ndarray) -> np.ndarray:
    """The order with the highest J_s that several starts reach."""
    stride = max(1, len(sequences) // 256)  # a few hundred bins are enough to choose a start by
    sample = np.ascontiguousarray(sequences[::stride])
    orders = (_cluster(sample, sample[int(place * len(sample))]) for place in _STARTS)
    best = max(orders, key=lambda order: objective(sample, order))
    order = _cluster(sequences, _centroids(sample, best))
    # Any numbering of the sources is as good. This one leaves most of them the number they had.
    return order[:, assign(_tally(order).T[None])[0]]


def by_neighbours(sequences: np.ndarray, order: np.ndarray, width: float) -> np.ndarray:
    """Match every bin to those within about `width` bins, until none changes."""
    nearby = Objective(sequences, width)
    for _ in range(_MOST_ROUNDS):
        previous, order = order, to_order(nearby(to_matrices(order))[1], len(order))
        if (previous == order).all():
            break
    return order
