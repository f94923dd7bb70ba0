"""Raw values in the shape that a linear model can use, whatever their unit."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.engine.arrays import HostArray, slices
from featsieve.engine.scaling import LIMIT, SAMPLE_ROWS, Scaling, sample_rows
from featsieve.engine.tables import Piece, SomeRows, Table, dense, read
from featsieve.preprocessing.missing_values import with_fill_values
from featsieve.tasks.target import Target

LEAST_SKEW = -0.7  # of the logs; uniform and exponential values, which need no log, are below -1
LEAST_SPREAD_WITH_ZEROS = 1  # of the logs; values that begin at 0 may be logs already
FEWEST_POSITIVE = 8


class Shape(NamedTuple):
    logged_from: float  # the standard deviation of its logs above which a column is logged
    limit: float  # standard deviations


# "clipped" is the safest: it logs what spans a factor of five or more, and an extreme value counts
# about as much as its rank would. The others suit markers that are high in only a few cases.
SHAPES = {
    "clipped": Shape(logged_from=0.4, limit=2.5),
    "logged": Shape(logged_from=0.4, limit=LIMIT),
    "plain": Shape(logged_from=np.inf, limit=LIMIT),
}
TRIED_SHAPES = ("clipped", "plain")  # on held-out rows


def fit_shapes(
    table: Table,
    target: Target,
    subjects: HostArray,
    rng: np.random.Generator,
    names: Iterable[str],
) -> dict[str, Scaling]:
    """Each shape's logs, clipping and fill values, unless it repeats an earlier one."""
    if len(target) <= SAMPLE_ROWS:  # every step below would read or compute it all again
        table = read(table)
    rows = _even_rows(target, subjects)
    typical = table if len(rows) == len(target) else SomeRows(table, rows)
    sample = read(typical, sample_rows(len(rows), rng))
    spreads, scalings = _log_spreads(sample), dict[str, Scaling]()
    measured, seen = dict[int, Scaling](), set()  # by the number of logged columns
    for name in names:
        logged_from, limit = SHAPES[name]
        logged = np.flatnonzero(spreads > logged_from)
        if (len(logged), limit) in seen:
            continue
        seen.add((len(logged), limit))
        if len(logged) not in measured:
            measured[len(logged)] = Scaling.measure(typical, rng, _floors(sample, logged))
        scaling = replace(measured[len(logged)], limit=limit)
        scalings[name] = with_fill_values(scaling, table, target, subjects, rng)
    return scalings


def _even_rows(target: Target, subjects: HostArray) -> HostArray:
    """Of a subject that counts once, no more rows than most subjects have."""
    if len(target.independent_rows(subjects)) == len(target):
        return np.arange(len(target))
    turns = pd.Series(subjects).groupby(subjects).cumcount().to_numpy()
    return np.flatnonzero(turns < np.quantile(np.unique_counts(subjects).counts, 0.75))


def _log_spreads(sample: Piece) -> HostArray:
    """The standard deviation of each column's logs; 0 if it is not fit to be logged."""
    if sparse.issparse(sample):
        return _log_spreads_of_block(sample)
    parts = slices(sample.shape[1], len(sample), entries=2**16)  # so that copies fit the cache
    return np.concatenate([_log_spreads_of_block(sample[:, part]) for part in parts])


def _log_spreads_of_block(piece: Piece) -> HostArray:
    positive = _mapped(piece, lambda values: (values > 0).astype(float))
    count = np.maximum(positive.sum(axis=0), 1)
    logs = _mapped(piece, lambda values: np.log(np.where(values > 0, values, 1), dtype=float))
    squares = logs * logs
    mean, second, third = (power.sum(axis=0) / count for power in (logs, squares, squares * logs))
    spread = np.sqrt(abs(second - mean**2))
    fit = third - 3 * mean * spread**2 - mean**3 > LEAST_SKEW * spread**3
    fit &= (count >= FEWEST_POSITIVE) & ((piece < 0).sum(axis=0) == 0)
    has_zeros = count + _mapped(piece, np.isnan).sum(axis=0) < piece.shape[0]
    fit &= ~has_zeros | (spread > LEAST_SPREAD_WITH_ZEROS)
    return np.where(fit, spread, 0)


def _floors(sample: Piece, logged: HostArray) -> HostArray | None:
    """Half the least positive value of each logged column, and NaN for the others."""
    if not len(logged):
        return None
    floors = np.full(sample.shape[1], np.nan)
    for part in (logged[block] for block in slices(len(logged), sample.shape[0], entries=2**22)):
        values = dense(sample[:, part]).astype(float)
        floors[part] = values.min(axis=0, where=values > 0, initial=np.inf) / 2
    return floors


def _mapped(piece: Piece, function: Callable[[HostArray], HostArray]) -> Piece:
    """The function of every cell, stored as the piece is. It must take 0 to 0."""
    if not sparse.issparse(piece):
        return function(piece)
    return sparse.csr_array((function(piece.data), piece.indices, piece.indptr), piece.shape)
