"""What an alignment stage did, kept for people to look at."""

from dataclasses import dataclass

import numpy as np

from .similarity import assign, tally, to_order

_MOST_FRAMES = 400
_MOST_SNAPSHOTS = 32


@dataclass(frozen=True)
class Alignment:
    """One alignment stage, as far as it has come."""

    stage_index: int
    frequencies: np.ndarray  # (bins,) in Hz
    activities: np.ndarray  # (bins, components, frames): the first sequences, before alignment
    iterations: np.ndarray  # (snapshots,)
    matrices: np.ndarray  # (snapshots, bins, sources, components): D(f) at those iterations
    order: np.ndarray  # (bins, sources): source n takes component order[f, n]
    truth: np.ndarray | None  # (bins, components): each one's reference, if there are references

    @property
    def aligned(self) -> np.ndarray:
        """`activities` after alignment: (bins, sources, frames)."""
        return np.take_along_axis(self.activities, self.order[..., None], axis=1)

    def order_at(self, snapshot: int) -> np.ndarray:
        return assign(self.matrices[snapshot].astype(np.float32))

    def wrong(self, order: np.ndarray | None = None) -> np.ndarray | None:
        """The bins where `order` (the stage's own by default) disagrees with the references."""
        if self.truth is None:
            return None
        heard = np.take_along_axis(self.truth, self.order if order is None else order, axis=1)
        return (heard != assign(tally(heard)[None])).any(axis=1)


class Recorder:
    """Collects D(f) while a stage runs."""

    def __init__(self, activities: np.ndarray, bin_hz: float, steps: int) -> None:
        self._activities = activities[:, :_MOST_FRAMES].transpose(2, 0, 1)
        self._frequencies = bin_hz * np.arange(activities.shape[2])
        self._every = -(-steps // _MOST_SNAPSHOTS)
        self._count = 0
        self._snapshots: list[tuple[int, np.ndarray]] = []

    def add(self, iteration: int, d: np.ndarray) -> None:
        """Keep evenly spaced snapshots, and always the latest."""
        if self._snapshots and (self._count - 1) % self._every:
            self._snapshots.pop()
        self._snapshots.append((iteration, d))
        self._count += 1

    def alignment(self, stage_index: int, truth: np.ndarray | None) -> Alignment:
        bins = len(self._frequencies)
        iterations, matrices = zip(*self._snapshots, strict=True)
        history = np.stack(matrices)[..., :bins].transpose(0, 3, 1, 2)
        order = to_order(matrices[-1], bins)
        return Alignment(
            stage_index,
            self._frequencies,
            self._activities,
            np.array(iterations),
            history,
            order,
            truth,
        )


def true_sources(estimates: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Each component's closest reference, from spectra (sources, frames, bins) of both."""
    cross = estimates.transpose(2, 0, 1) @ references.conj().transpose(2, 1, 0)
    lengths = np.linalg.norm(references, axis=1).T[:, None]
    return assign(np.abs(cross) / (lengths + 1e-30))
