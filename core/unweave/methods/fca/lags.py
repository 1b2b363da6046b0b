"""Lag sets as index tables: where each Ā^(k) of eq. 14 takes its entries from Ā."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...simd.threads import Indices1, Indices2, Indices3
from ...simd.vectors import TILE

SHIFT, SIZE, START = range(3)  # the columns of `Layout.views`
WINDOW, OWN = range(2)  # a position in the window's matrices, and the same entry's position in Ā
TERMS, NEWEST, OLDEST = range(3)  # the columns of `Band.diagonals`, and ENTRY, ... of its `terms`
ENTRY = 0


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


class Band(NamedTuple):
    """The covariance of all frames is one banded matrix, of which each X̄_t is a part.

    An entry of X̄_t depends only on its two microphones and its two frames. So entries with the
    same microphones and distance in frames are one *diagonal* of the band at different times, and
    each value is computed once for all windows. A buffer holds the stretch of every diagonal that
    the tile of windows at t touches, side by side from place t, and so slides along with t.
    """

    places: Indices1  # where each packed entry of X̄_t is, counted from t
    diagonals: Indices2  # its first term, and the places of its newest and oldest tile; then ends
    terms: Indices2  # an ENTRY of Ā on it, and the frame of its power for either tile, from t


@lru_cache(maxsize=64)
def band(lags: tuple[int, ...], channels: int) -> Band:
    frames, microphones = np.repeat((0, *lags), channels), list(range(channels)) * (1 + len(lags))
    members = defaultdict(list)
    for entry, (i, j) in enumerate(zip(*np.tril_indices(len(frames)), strict=True)):
        members[frames[i] - frames[j], microphones[i], microphones[j]].append((entry, frames[j]))
    places = np.zeros(sum(map(len, members.values())), np.int64)
    terms: list[tuple[int, int, int]] = []
    diagonals, start, reach = [], 0, frames[-1]
    for own in members.values():
        oldest, newest = own[0][1], own[-1][1]
        diagonals.append((len(terms), start + newest - oldest, start))
        for entry, frame in own:
            places[entry] = start + frame - oldest
            terms.append((entry, reach + newest - frame, reach + oldest - frame))
        start += newest - oldest + TILE
    diagonals.append((len(terms), start, start))
    return Band(places, np.array(diagonals, np.int64), np.array(terms, np.int64))


class Uses(NamedTuple):
    """The entries of all fitted views and sources, sorted by their place in the window."""

    first: Indices1  # the first use of each packed entry of a window, and then their number
    weights: Indices1  # where each use's power s_n(t+k) is among a bin's powers, counted from t
    of_entry: Indices1  # source 1's use of each of `Layout.entries`; the other sources' follow


@lru_cache(maxsize=64)
def uses(lags: tuple[int, ...], channels: int, fitted: int, sources: int, span: int) -> Uses:
    """For the first `fitted` views, and `span` powers of each source."""
    _, views, _, entries = layout(lags, channels)
    sizes = views[:fitted, SIZE]
    shifts = np.repeat(views[:fitted, SHIFT], sizes * (sizes + 1) // 2)
    window = entries[: len(shifts), WINDOW]
    order = np.argsort(window, kind="stable")
    weights = np.add.outer(shifts[order], span * np.arange(sources)).ravel()
    return Uses(
        sources * np.r_[0, np.bincount(window).cumsum()], weights, sources * order.argsort()
    )
