"""Rows that are copies, or far nearer to each other than to any other row, as replicates are."""

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control
from sklearn.neighbors import NearestNeighbors

from featsieve.checks.groups import Pairs, joined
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
BLOCK, ROUNDS = 8000, 4  # rows, and directions
FEWEST_ROWS = 6
COMMON = 0.1  # share of the rows
BY_CHANCE = 1e-6
DISCRETE_WEIGHT = 0.1  # codes and indicators go together, so each says less than it seems to
FEWEST_TILED, MOST_PROBED = 20, 2000  # rows


def alike_rows(sketch: Sketch) -> HostArray:
    """A number for each row, which its copies and look-alikes share."""
    groups = _copies(sketch)
    rows = np.flatnonzero(sketch.filled >= FEWEST_COLUMNS)  # emptier rows agree by chance
    if (
        len(rows) < FEWEST_ROWS
        or (values := _graded(sketch.values[rows])).shape[1] < FEWEST_COLUMNS
    ):
        return groups
    classes, tried = sketch.classes[rows], spread(len(rows), max(100, WORK // values.size))
    first, second = _pairs(values, classes, tried)
    if 0 < len(np.unique(first)) < COMMON * len(tried):  # too few to sway a score, unless so near
        first, second = _pairs(values, classes, np.union1d(first, second), NEAR_COPY)
    elif len(first) and len(tried) < len(rows):
        first, second = _all_pairs(values, classes)
    mutual = np.isin(first * len(rows) + second, second * len(rows) + first)
    return joined(groups, (rows[first[mutual]], rows[second[mutual]]))


def _all_pairs(values: HostArray, classes: HostArray) -> HostArray:
    """Many rows are compared only with those that lie near them along a few random directions."""
    rng, found, n_blocks = np.random.default_rng(0), [], len(values) // BLOCK + 1
    for direction in rng.normal(size=(ROUNDS if n_blocks > 1 else 1, values.shape[1])):
        for rows in np.array_split(np.argsort(values @ direction), n_blocks):
            found.append(rows[np.array(_pairs(values[rows], classes[rows], np.arange(len(rows))))])
    return np.hstack(found)


def _copies(sketch: Sketch) -> HostArray:
    """Equal rows are copies if they are too detailed to be so by chance, or if every row recurs."""
    alone = np.arange(len(sketch))
    if not sketch.values.size:
        return alone
    weights = np.random.default_rng(0).integers(2**64, size=sketch.values.shape[1], dtype=np.uint64)
    codes = pd.factorize((sketch.values + 0).view(np.uint32) @ weights)[0]
    firsts, sizes = np.unique(codes, return_index=True, return_counts=True)[1:]
    if len(sizes) >= FEWEST_TILED and np.gcd.reduce(sizes) > 1:
        return codes
    if not len(repeated := np.flatnonzero((sizes > 1) & (sketch.filled[firsts] > 0))):
        return alone
    probed = np.union1d(repeated, spread(len(sizes), MOST_PROBED))
    log_chances = sum(map(_log_chances, sketch.values[firsts[probed]].T))
    copied = np.intersect1d(repeated, probed[log_chances < np.log(BY_CHANCE / len(codes) ** 2)])
    return pd.factorize(np.where(np.isin(codes, copied), codes, -1 - alone))[0]


def _log_chances(column: HostArray) -> HostArray:
    """Of another row having each value. The commonest value, such as zero, is no evidence."""
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    shares, telling = (counts[codes] - 1) / len(column), counts[codes] < len(column) / 2
    typical = shares[telling].sum() / len(column)
    weight = 1 if len(counts) > min(FEW_VALUES, len(column) / 2) else DISCRETE_WEIGHT
    return weight * telling * np.log(np.maximum(shares, max(typical, len(column) ** -2)))


def _graded(values: HostArray) -> HostArray:
    """Without flags and codes, unless they are many: rows agree in all of a few by chance."""
    some = values[spread(len(values), 300)]
    if np.sum(np.mean(some != np.roll(some, len(some) // 3, axis=0), axis=0)) >= MANY_DIFFERENCES:
        return values
    return values[:, n_levels(some) > min(FEW_VALUES, len(some) / 4)]


def _pairs(
    values: HostArray, classes: HostArray, rows: HostArray, widest: float = FAINT_GAP
) -> Pairs:
    """Each of these rows with its neighbours up to the last clear gap in their distances."""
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
    alike = 1 + np.cumsum(classes[neighbours[:, : largest - 1]] == classes[rows, None], axis=1)
    sets_in_class = np.bincount(classes)[classes[rows, None]] / alike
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
