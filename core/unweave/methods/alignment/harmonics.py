"""Pairs of bins that a voice's fundamental and its overtones occupy together.

Below about 500 Hz the neighbours of a bin mislead: as the pitch moves, a voice leaves one bin to
enter the next. The bins at two, three and four times the frequency rise and fall with it.
"""

from functools import lru_cache

import numpy as np
from scipy import sparse

LOWEST_HZ, HIGHEST_HZ = 60.0, 500.0
MULTIPLES = (2, 3, 4)


@lru_cache(maxsize=8)
def overtones(bins: int, bin_hz: float) -> sparse.csr_array:
    """Weights (bins, bins) from each low bin to its overtones. A full row sums to 1."""
    low = np.arange(max(int(np.ceil(LOWEST_HZ / bin_hz)), 2), int(HIGHEST_HZ / bin_hz))
    pairs = np.array([(h, offset) for h in MULTIPLES for offset in range(1 - h, h)])
    multiple, offset = pairs.T  # the bin at f stands for f ± ½, so its overtones are wider
    rows, columns, weights = np.broadcast_arrays(
        low[:, None], low[:, None] * multiple + offset, (multiple - abs(offset)) / multiple**2
    )
    inside = columns < bins
    entries = (weights[inside] / len(MULTIPLES), (rows[inside], columns[inside]))
    return sparse.csr_array(entries, shape=(bins, bins), dtype=np.float32)


class HarmonicPairs:
    """The terms of eq. 13 for these pairs, as one sparse matrix of the blocks Ṽ_f Ṽ_gᵀ."""

    def __init__(self, sequences: np.ndarray, bin_hz: float) -> None:
        bins, sources, _ = sequences.shape
        upwards = overtones(bins, bin_hz)
        pairs = (upwards + upwards.T).tocsr()
        blocks = np.empty((pairs.nnz, sources, sources), np.float32)
        for f in np.flatnonzero(np.diff(pairs.indptr)):
            row = slice(*pairs.indptr[f : f + 2])
            blocks[row] = sequences[f] @ sequences[pairs.indices[row]].mT
        blocks *= pairs.data[:, None, None]
        self.weights: np.ndarray = pairs.sum(axis=1)
        self._matrix = sparse.bsr_array(
            (blocks, pairs.indices, pairs.indptr), shape=(bins * sources, bins * sources)
        )

    def gradient(self, d: np.ndarray) -> np.ndarray:
        """For D as (sources, components, bins), without padding."""
        return (self._matrix @ d.T.reshape(-1, len(d))).reshape(d.T.shape).T
