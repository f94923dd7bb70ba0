"""What each feature costs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from featsieve.data.columns import Columns, file_named, rows_in
from featsieve.data.numbers import as_numbers
from featsieve.engine.arrays import HostArray
from featsieve.messages import parameter

Costs: TypeAlias = Mapping[Any, float] | ArrayLike | str | Path | None
OPTION = parameter("costs")


def cost_of_each_column(costs: Costs, columns: Columns) -> HostArray | None:
    """A feature that is not mentioned costs 1. Of two entries that fit it, the later counts."""
    if costs is None:
        return None
    given: Any = costs if (path := file_named(costs)) is None else _price_list(path, columns)
    if isinstance(given, pd.Series) and given.index.inferred_type == "string":
        in_order = columns.names is None or np.array_equal(given.index, columns.names)
        given = given.fillna(1).to_numpy() if in_order else given.dropna().to_dict()
    each = _by_entry(given, columns) if isinstance(given, Mapping) else _numbers(given)
    if each.shape != (columns.width,):
        raise ValueError(
            f"{OPTION} takes a dict, a file as '@prices.csv', or a number for each of the "
            f"{columns.width:,} columns."
        )
    if len(wrong := np.flatnonzero(~((each > 0) & (each < np.inf)))):
        raise ValueError(
            f"{columns.title(wrong[0])} needs a cost that is a finite number above 0. Include a "
            "feature that is free, and exclude one that cannot be had."
        )
    return each


def _by_entry(costs: Mapping[Any, Any], columns: Columns) -> HostArray:
    each = np.ones(columns.width)
    columns.find_present(OPTION, list(costs))
    for entry, cost in zip(costs, _numbers(list(costs.values())), strict=True):
        each[columns.search(OPTION, entry).columns] = cost
    return each


def _numbers(cells: Any) -> HostArray:
    return as_numbers(pd.Series(np.ravel(cells)))


def _price_list(path: Path, columns: Columns) -> dict[str, str]:
    table = rows_in(path)
    if table.shape[1] != 2 or not len(columns.search(OPTION, table[0].tolist()).columns):
        raise ValueError(
            f"{path} must be a .csv or .tsv of two columns: the table's features, then costs."
        )
    first = table[0][0]
    is_priced = first and not np.isnan(_numbers(table[1])[0])
    has_heading = not is_priced and not len(columns.search(OPTION, first).columns)
    return dict(table.iloc[int(has_heading) :].to_numpy())
