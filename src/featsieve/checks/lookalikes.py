"""Rows that are far nearer to each other than to any other row, as replicates are."""

from typing import NamedTuple

import numpy as np
from scipy.stats import false_discovery_control
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from featsieve.checks.groups import Pairs
from featsieve.checks.sketch import Sketch
from featsieve.data.probes import n_levels, spread
from featsieve.engine.arrays import HostArray

LARGEST_SET = 20
BEYOND = 10  # further neighbours, whose distances tell how close strangers come
# A set's width over its distance from the rest, at most. A larger set may be a subtype.
FAINT_GAP, CLEAR_GAP, NEAR_COPY = 0.9, 0.8, 0.2
SMALL_SET = 5
FALSE_SHARE = 0.01  # of the rows that are said to have a look-alike
FEWEST_COLUMNS, FEW_VALUES = 5, 10
MANY_DIFFERENCES = 30  # columns in which two rows usually differ
FEWEST_SETS_IN_CLASS = 3
WORK = 2**30  # multiplications
NEIGHBOURHOOD, ROUNDS = 2000, 5  # rows, and draws of them
FEWEST_ROWS = 6
COMMON = 0.1  # share of the rows


def lookalike_pairs(sketch: Sketch) -> Pairs:
    """Of a large table, all rows are compared only if several that are tried have a look-alike."""
    rows = np.flatnonzero(sketch.filled >= FEWEST_COLUMNS)  # emptier rows agree by chance
    if (
        len(rows) < FEWEST_ROWS
        or (values := _graded(sketch.values[rows])).shape[1] < FEWEST_COLUMNS
    ):
        return rows[:0], rows[:0]
    codes = sketch.classes
    among = _Rows(values, codes[rows], np.bincount(codes)[codes[rows]])
    tried = spread(len(rows), max(100, WORK // values.size))
    first, second = _pairs(among, tried)
    if len(np.unique(first)) < COMMON * len(tried):  # too few to sway a score, so only near copies
        first, second = (
            _pairs(among, np.union1d(first, second), NEAR_COPY) if len(first) else (first, second)
        )
    elif len(tried) < len(rows):
        first, second = _all_pairs(among)
    mutual = np.isin(first * len(rows) + second, second * len(rows) + first)
    return rows[first[mutual]], rows[second[mutual]]


class _Rows(NamedTuple):
    values: HostArray
    codes: HostArray
    class_sizes: HostArray


def _all_pairs(among: _Rows) -> Pairs:
    """Many rows are compared only with those that lie nearest to the same few random ones."""
    size, rng, found = len(among.values), np.random.default_rng(0), []
    if size <= ROUNDS * NEIGHBOURHOOD:
        return _pairs(among, np.arange(size))
    for _ in range(ROUNDS):
        pivots = among.values[rng.choice(size, size // NEIGHBOURHOOD, replace=False)]
        centre = among.values.mean(axis=0)
        directions = normalize(pivots - centre)
        nearest = np.argmax(among.values @ directions.T - centre @ directions.T, axis=1)
        for pivot in np.flatnonzero(np.bincount(nearest) >= FEWEST_ROWS):
            rows = np.flatnonzero(nearest == pivot)
            local = _Rows(*(part[rows] for part in among))
            found.append(rows[np.array(_pairs(local, np.arange(len(rows))))])
    first, second = np.hstack(found)
    return first, second


def _graded(values: HostArray) -> HostArray:
    """Without flags and codes, unless they are many: rows agree in all of a few by chance."""
    some = values[spread(len(values), 300)]
    if np.sum(np.mean(some != np.roll(some, len(some) // 3, axis=0), axis=0)) >= MANY_DIFFERENCES:
        return values
    return values[:, n_levels(some) > min(FEW_VALUES, len(some) / 4)]


def _pairs(among: _Rows, rows: HostArray, widest: float = FAINT_GAP) -> Pairs:
    """Each of these rows with its neighbours up to the last clear gap in their distances."""
    values, codes, class_sizes = among
    distances, neighbours = _nearest(values, rows)
    largest = min(LARGEST_SET, len(values) // 3)
    others = np.arange(1, largest)
    gaps = distances[:, : largest - 1] / distances[:, 1:largest]
    # Among independent rows in d dimensions, the gap after j neighbours is U ** (1 / (j * d)).
    chances = gaps ** (others * _dimension(distances, others))
    least = chances.min(axis=1)
    discovered = least[false_discovery_control(least.clip(0, 1)) < FALSE_SHARE]
    clear = (gaps < np.where(others < SMALL_SET, widest, min(widest, CLEAR_GAP))) & (
        chances <= max(discovered.max(initial=0), FALSE_SHARE / len(rows))
    )

    # A set that is much of its class is that class, or a kind within it.
    alike = 1 + np.cumsum(codes[neighbours[:, : largest - 1]] == codes[rows, None], axis=1)
    sets_in_class = class_sizes[rows, None] / alike
    clear &= sets_in_class >= np.where(gaps < NEAR_COPY, 2, FEWEST_SETS_IN_CLASS)
    at, place = np.nonzero(others <= (clear * others).max(axis=1, keepdims=True))
    return rows[at], neighbours[at, place]


def _nearest(values: HostArray, rows: HostArray) -> tuple[HostArray, HostArray]:
    search = NearestNeighbors(n_neighbors=min(LARGEST_SET + BEYOND, len(values)), algorithm="brute")
    distances, neighbours = search.fit(values).kneighbors(values[rows])
    # Among equal rows, a row need not be its own first neighbour.
    neighbours = np.where(neighbours == rows[:, None], neighbours[:, :1], neighbours)
    floor = 1e-3 * np.sqrt(values.shape[1])  # nearer than this is rounding
    return np.maximum(distances[:, 1:], floor).astype(float), neighbours[:, 1:]


def _dimension(distances: HostArray, others: HostArray) -> HostArray:
    """For each size of set, the dimension in which the distances beyond it would grow so."""
    last = np.minimum(others + BEYOND, distances.shape[1] - 1)
    growth = np.median(np.log(distances[:, last] / distances[:, others]), axis=0)
    return np.log((last + 1) / (others + 1)) / np.maximum(growth, 1e-3)
