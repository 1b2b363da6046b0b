"""What an alignment stage did, kept for people to look at."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment


def assign(scores: np.ndarray) -> np.ndarray:
    """The order with the highest total in each bin's scores (bins, sources, components)."""
    order = scores.argmax(axis=2)
    clashes = (1 << order).sum(axis=1) != (1 << order.shape[1]) - 1
    for f in np.flatnonzero(clashes):
        order[f] = linear_sum_assignment(scores[f], maximize=True)[1]
    return order


@dataclass(frozen=True)
class Alignment:
    """One alignment stage, as far as it has come. The run adds the last three fields."""

    frequencies: np.ndarray  # (bins,) in Hz
    activities: np.ndarray  # (bins, components, frames): the first sequences, before alignment
    iterations: np.ndarray  # (snapshots,)
    matrices: np.ndarray  # (snapshots, bins, sources, components): D(f) at those iterations
    order: np.ndarray  # (bins, sources): source n takes component order[f, n]
    stage_index: int = 0
    truth: np.ndarray | None = None  # (bins, components): each one's reference, given references
    match: np.ndarray | None = None  # (sources,): the reference that each one's SDR is against

    @property
    def aligned(self) -> np.ndarray:
        """`activities` after alignment: (bins, sources, frames)."""
        return np.take_along_axis(self.activities, self.order[..., None], axis=1)

    def order_at(self, snapshot: int) -> np.ndarray:
        return assign(self.matrices[snapshot].astype(np.float32))

    def wrong(self, order: np.ndarray | None = None) -> np.ndarray | None:
        """The bins where `order` (the stage's own by default) gives a source another's sound."""
        if self.truth is None or self.match is None:
            return None
        heard = np.take_along_axis(self.truth, self.order if order is None else order, axis=1)
        return (heard != self.match)[:, self.match >= 0].any(axis=1)


def true_sources(estimates: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Each component's closest reference, from spectra (sources, frames, bins) of both."""
    cross = estimates.transpose(2, 0, 1) @ references.conj().transpose(2, 1, 0)
    lengths = np.linalg.norm(references, axis=1).T[:, None]
    return assign(np.abs(cross) / (lengths + 1e-30))
