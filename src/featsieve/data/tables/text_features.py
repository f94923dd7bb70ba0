"""Columns of text as features: categories as codes, and dates as days."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsieve.data.labels import tidied
from featsieve.data.matrices import part
from featsieve.data.spellings import NO_LABEL, as_text
from featsieve.data.tables import kinds
from featsieve.data.tables.grid import Grid
from featsieve.messages import quoted

Levels = tuple[str, ...]


def values_of(
    grid: Grid, columns: np.ndarray, names: Sequence[str], missing: Sequence[str]
) -> tuple[np.ndarray, list[Levels]]:
    """These columns as numbers, and each one's levels if there are categories among them."""
    values = part(grid.numbers, None, columns)
    # In a few new rows, a category may show no level but "None", a missing value among numbers.
    unnumbered = [
        j for j in set(kinds.empty(grid)) & set(grid.spelled) if any(map(_is_level, grid.text(j)))
    ]
    with_text = np.flatnonzero(np.isin(columns, [*grid.with_text, *unnumbered])).tolist()
    if not with_text:
        return values, []
    values, levels = values.copy(order="F"), [Levels()] * len(columns)
    for j in with_text:
        column = int(columns[j])
        kind = kinds.kind_of_text(grid, column) if column in grid.with_text else kinds.TEXT
        if kind is None:
            raise kinds.stray_text(grid, column, names[column])
        cells = tidied(pd.Series(grid.text(column), dtype="category"), NO_LABEL | set(missing))
        if kind == kinds.DATES:
            values[:, j] = _days(cells, names[column])
        else:
            codes, found = pd.factorize(cells, sort=True)
            values[:, j], levels[j] = np.where(codes < 0, np.nan, codes), tuple(map(as_text, found))
    return values, levels


def _is_level(cell: str) -> bool:
    return cell.lower() in ("none", "unknown")


def _days(cells: pd.Series, name: str) -> np.ndarray:
    """Days since 1970. Dates in another form are refused, since 01/02/2020 means two days."""
    dates = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    if len(unread := cells[dates.isna()].dropna()):
        raise ValueError(
            f"To be a feature, {quoted(name)} needs dates such as 2024-03-31, and has "
            f"{quoted(unread.iloc[0])}."
        )
    return ((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(float)
