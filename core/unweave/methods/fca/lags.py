"""Lag sets as index tables: where each Ā^(k) of eq. 14 takes its entries from Ā."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...simd.threads import Indices1, Indices2, Indices3

SHIFT, SIZE, START = range(3)  # the columns of `Layout.views`
WINDOW, OWN = range(2)  # a position in the window's matrices, and the same entry's position in Ā


class Layout(NamedTuple):
    """Ā^(k) is a *view* of Ā: block i of the window takes Ā's block j where l_i − k = l_j.

    Blocks without such a j are zero (the paper's ε → 0), and the tables skip them.
    """

    lags: Indices1  # the set L, from 0 upwards
    views: Indices2  # a row per k in K, k = 0 first: k + max(L), non-zero rows, first entry
    rows: Indices3  # (view, row, WINDOW or OWN): the non-zero rows
    entries: Indices2  # (entry, WINDOW or OWN): the packed non-zero entries, view after view


@lru_cache(maxsize=64)
def layout(lags: tuple[int, ...], channels: int) -> Layout:
    """The tables for L = {0, *lags} and M = `channels`."""
    every = (0, *lags)
    shifts = sorted({a - b for a in every for b in every}, key=abs)
    rows = np.zeros((len(shifts), len(every) * channels, 2), np.int64)
    views: list[tuple[int, int, int]] = []
    entries: list[Indices1] = []
    for view, k in enumerate(shifts):
        blocks = [(i, every.index(lag - k)) for i, lag in enumerate(every) if lag - k in every]
        own = np.array(
            [(i * channels + m, j * channels + m) for i, j in blocks for m in range(channels)]
        )
        rows[view, : len(own)] = own
        views.append((k + every[-1], len(own), len(entries)))
        i, j = (own[index] for index in np.tril_indices(len(own)))
        entries.extend(i * (i + 1) // 2 + j)
    return Layout(np.array(every, np.int64), np.array(views, np.int64), rows, np.array(entries))
