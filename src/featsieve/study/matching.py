"""Finding a fitted model's columns in a new table."""

from collections import Counter
from typing import Any

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, Table, blocks, dense
from featsieve.methods.validation import as_table

NAMED_IN_ERRORS = 10


def by_name(X: Any, names: HostArray, wanted: HostArray) -> Table:
    columns = _positions(wanted, names)
    if hasattr(X, "columns"):  # the other columns need not be numbers
        return as_table(X.iloc[:, columns] if hasattr(X, "iloc") else X[:, columns])
    return SomeColumns(as_table(X), columns)


def by_position(X: Any, width: int, columns: HostArray) -> Table:
    if (table := as_table(X)).shape[1] != width:
        raise ValueError(
            f"X has {table.shape[1]} features and no names to find the panel by; the model was "
            f"fitted on {width}."
        )
    return SomeColumns(table, columns)


def empty_columns(table: Table) -> HostArray:
    empty = np.arange(table.shape[1])
    for _, piece in blocks(table, empty):
        if not len(empty := empty[np.isnan(dense(piece[:, empty])).all(axis=0)]):
            break
    return empty


def some(items: Any) -> str:
    return ", ".join(map(str, items[:NAMED_IN_ERRORS])) + ", ..." * (len(items) > NAMED_IN_ERRORS)


def _positions(wanted: HostArray, names: HostArray) -> HostArray:
    counts = Counter(names)
    for problem, faulty in (
        ("lacks", [name for name in wanted if not counts[name]]),
        ("repeats", [name for name in wanted if counts[name] > 1]),
    ):
        if faulty:
            raise ValueError(
                f"The table {problem} {len(faulty)} of the model's columns: {some(faulty)}."
            )
    places = {name: place for place, name in enumerate(names)}
    return np.array([places[name] for name in wanted])
