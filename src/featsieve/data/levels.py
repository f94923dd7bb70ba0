"""Tables in which some columns are categories. Each such column holds the codes of its levels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from featsieve.data.names import plain
from featsieve.data.numbers import as_numbers
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Lazy, Piece, SomeColumns, SomeRows, Table, dense, pieces, read

Levels: TypeAlias = Mapping[int, Sequence[Any]]  # of each categorical column, by its position

OTHER = -1  # the code of a level that is not listed; that of a missing value is NaN
MISSING = "(missing)"  # a level that takes the missing values, where it is listed
FEWEST_MEASUREMENTS, MEASUREMENTS_AN_ANNOTATION = 20, 5


@dataclass(frozen=True)
class Coded(Lazy):
    """A table of numbers, with the levels that the codes in some of its columns stand for."""

    table: Table
    levels: Levels

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape[0], self.table.shape[1]

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        return pieces(self.table, batches, columns)


def with_levels(table: Table, levels: Levels) -> Table:
    return Coded(table, levels) if levels else table


def levels_of(table: Table) -> Levels:
    if isinstance(table, SomeRows):
        return levels_of(table.table)
    if isinstance(table, SomeColumns):
        return levels_among(levels_of(table.table), table.positions)
    return table.levels if isinstance(table, Coded) else {}


def levels_among(levels: Levels, columns: HostArray) -> Levels:
    """For a table of only these columns."""
    places = np.flatnonzero(np.isin(columns, list(levels))).tolist() if levels else []
    return {place: levels[columns[place]] for place in places}


def is_category(table: Table) -> HostArray:
    found = np.zeros(table.shape[1], dtype=bool)
    found[list(levels_of(table))] = True
    return found


def are_measurements(n_numeric: int, n_categories: int) -> bool:
    """Whether numbers so outnumber the categories that they may all be of one assay."""
    return n_numeric >= max(FEWEST_MEASUREMENTS, MEASUREMENTS_AN_ANNOTATION * n_categories)


def n_measurements(table: Table) -> int:
    """How many columns may be of one assay: none in a table of mixed columns."""
    n_categories = len(levels_of(table))
    n_numeric = table.shape[1] - n_categories
    return n_numeric if not n_categories or are_measurements(n_numeric, n_categories) else 0


def coded(frame: pd.DataFrame, categorical: Sequence[int] = ()) -> tuple[pd.DataFrame, Levels]:
    """The frame with codes for its categoricals and its text. Those listed are never numbers."""
    numbers, levels = frame.copy(deep=False), {}
    for j, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "OUMm":
            continue
        if dtype == "O" and not all(map(pd.api.types.is_scalar, frame.iloc[:, j])):
            continue  # no cell of a table, as whoever reads the numbers will say
        codes, found = _factorized(frame.iloc[:, j])
        if j in categorical or dtype == "category" or _is_text(codes, found):
            levels[j] = found
        else:
            codes = _as_numbers(codes, found, frame.columns[j])
        numbers.isetitem(j, codes)
    return numbers, levels


def recoded(table: Table, levels: Levels, names: Sequence[Any] | HostArray) -> Table:
    """The table with the codes of these levels, and with numbers in all its other columns."""
    own = levels_of(table)
    if not own and not levels:
        return table
    values = dense(read(table)).astype(float)
    for j in own.keys() | levels.keys():
        codes, found = (values[:, j], own[j]) if j in own else _factorized(pd.Series(values[:, j]))
        if j in levels:
            blank = levels[j].index(MISSING) if MISSING in levels[j] else np.nan
            values[:, j] = np.nan_to_num(_looked_up(codes, _matched(found, levels[j])), nan=blank)
        else:
            values[:, j] = _as_numbers(codes, found, names[j])
    return with_levels(values, levels)


def with_training_codes(table: Table, levels: Levels) -> Table:
    """A new table that has no levels of its own must hold those codes already."""
    return recoded(table, levels, np.arange(table.shape[1])) if levels_of(table) else table


def decoded(codes: HostArray, levels: Sequence[Any]) -> pd.Categorical:
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), pd.Index(levels))


def level_name(level: object) -> str:
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)


def _not_a_number(name: object, cell: object, row: int) -> ValueError:
    return ValueError(
        f"Column {name!r} holds '{cell}' in row {row}, which is not a number. Correct it or leave "
        "the column out. If the column holds categories, make it a categorical one."
    )


def _factorized(cells: pd.Series) -> tuple[HostArray, list[Any]]:
    """Codes and levels, in an order that depends on neither the rows' order nor the type."""
    codes, found = pd.factorize(cells)
    tidy = [level.strip() if isinstance(level, str) else level for level in found.tolist()]
    levels = sorted(set(tidy) - {""}, key=level_name)
    places = {level: code for code, level in enumerate(levels)}
    return np.array([*(places.get(level, np.nan) for level in tidy), np.nan])[codes], levels


def _is_text(codes: HostArray, levels: list[Any]) -> bool:
    """Most of its cells are words, and most of its levels: it is not numbers with a stray word."""
    is_string = np.array([isinstance(level, str) for level in levels], dtype=bool)
    is_word = is_string & np.isnan(as_numbers(levels))
    cells = codes[~np.isnan(codes)].astype(int)
    return bool(is_word.any() and min(is_word.mean(), is_word[cells].mean()) > 0.5)


def _as_numbers(codes: HostArray, levels: Sequence[Any], name: object) -> HostArray:
    numbers = _looked_up(codes, as_numbers(levels))
    if len(unread := np.flatnonzero(np.isnan(numbers) & (codes >= 0))):
        raise _not_a_number(name, levels[int(codes[unread[0]])], int(unread[0]))
    return numbers


def _looked_up(codes: HostArray, values: Sequence[float] | HostArray) -> HostArray:
    looked_up = codes.astype(float)
    looked_up[codes >= 0] = np.asarray(values)[codes[codes >= 0].astype(int)]
    return looked_up


def _matched(found: Sequence[Any], known: Sequence[Any]) -> list[int]:
    """Each found level's place among the known: as written, or else as the only one like it."""
    exact = {level_name(level): code for code, level in enumerate(known)}
    alike: dict[object, int] = {}
    for code, level in enumerate(known):
        alike[_gist(level)] = OTHER if _gist(level) in alike else code
    return [exact.get(level_name(level), alike.get(_gist(level), OTHER)) for level in found]


def _gist(level: object) -> object:
    """What is left of a level after a trip through a spreadsheet."""
    text = plain(str(level))
    (number,) = as_numbers([{"true": 1, "false": 0}.get(text, text)])
    return text if np.isnan(number) else number
