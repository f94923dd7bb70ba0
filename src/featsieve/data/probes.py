"""Parts of a table that stand for the whole, so that a check costs little at any size."""

import numpy as np
from scipy import sparse

from featsieve.data.levels import is_category
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Lazy, Table, dense, read

ROWS, COLUMNS = 300, 2000
RUNS = 6


def spread(size: int, most: int) -> HostArray:
    """At most so many positions, evenly apart."""
    return np.linspace(0, size - 1, min(size, most), dtype=int)


def probed_rows(table: Table, most: int = ROWS) -> HostArray:
    """Rows from all over. They come in a few runs where scattered rows would cost a whole pass."""
    size = table.shape[0]
    if size <= most or not isinstance(table, Lazy):
        return spread(size, most)
    length = most // RUNS
    return np.unique(spread(size - length + 1, RUNS)[:, None] + np.arange(length))


def probe(table: Table, most_columns: int = COLUMNS) -> tuple[HostArray, HostArray]:
    """Some columns of numbers, and their values in some rows. A sparse table gives its fullest."""
    numbers = np.flatnonzero(~is_category(table))
    rows, columns = probed_rows(table), numbers[spread(len(numbers), most_columns)]
    if len(columns) < len(numbers) and sparse.issparse(read(table, rows[:1])):
        filled = np.bincount(read(table, rows).indices, minlength=table.shape[1])
        columns = np.sort(np.argsort(-filled, kind="stable")[:most_columns])
    return columns, dense(read(table, rows, columns)).astype(float)


def n_levels(values: HostArray) -> HostArray:
    """How many different values each column has, NaN apart, and at least one."""
    ordered = values.T.copy()  # sorting is quickest along rows
    ordered.sort()
    return 1 + np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)
