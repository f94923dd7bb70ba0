"""The columns that a parameter names."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from fnmatch import translate
from functools import cached_property
from itertools import zip_longest
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from featsieve.data.files import Source
from featsieve.engine.arrays import HostArray
from featsieve.messages import listed, quoted

Features: TypeAlias = Iterable[str | int | Path] | str | int | Path | None
Entry: TypeAlias = tuple[object, list[int], bool]  # as given, its columns, and whether it is one
DELIMITERS = {".csv": ",", ".tsv": "\t"}
HEADING = re.compile(  # R and pandas write the last three
    r"\D*(gene|symbol|name|feature|marker|target|protein|probe|column|variable|panel|ensembl)\D*"
    r"|(\D*[ ._])?id|index|x|0|v1",
    re.IGNORECASE,
)


class Found(NamedTuple):
    columns: HostArray  # in the order given
    named: HostArray  # those of them that were given one by one
    absent: list[str]


class Columns:
    """Finds columns by names, positions, patterns such as `HLA-*`, `@files` of names, or a mask."""

    def __init__(self, names: HostArray | None, width: int) -> None:
        self.names, self.width = names, width

    def find(self, option: str, features: Features) -> HostArray:
        """Every name must be there."""
        found = self.search(option, features)
        if found.absent:
            raise ValueError(self.absence(option, found.absent))
        return found.columns

    def find_present(self, option: str, features: Features) -> Found:
        """A name that is not there gets a warning."""
        found = self.search(option, features)
        if found.absent:
            warnings.warn(self.absence(option, found.absent), stacklevel=2)
        return found

    def search(self, option: str, features: Features) -> Found:
        columns, named, absent = [], [], []
        for entry, positions, by_itself in self._entries(option, features):
            columns += positions
            if by_itself:
                named += positions
            if not positions and isinstance(entry, str):
                absent.append(entry)
        return Found(np.array(columns, dtype=int), np.array(named, dtype=int), absent)

    def absence(self, option: str, absent: list[str]) -> str:
        close = get_close_matches(absent[0], self._positions, n=1)
        if Path(absent[0]).suffix.lower() in (".txt", *DELIMITERS):
            close = [f"@{absent[0]}"]
        hint = f" Did you mean {close[0]!r}?" if close else ""
        if len(absent) == 1:
            return f"{option} holds {quoted(absent[0])}, but no feature has that name.{hint}"
        return f"{option} holds {len(absent):,} names that no feature has: {listed(absent, 20)}."

    def title(self, column: int) -> str:
        return f"Column {column}" if self.names is None else f"Feature {self.names[column]!r}"

    def named(self, name: str) -> list[int]:
        return self._positions.get(name, [])

    def described(self, text: str) -> list[int] | None:
        """The columns that fit a pattern, in any letter case. None if it is no pattern."""
        if not set(text) & set("*?["):
            return None
        fits = re.compile(translate(text), re.IGNORECASE).match
        return sorted({j for name, at in self._positions.items() if fits(name) for j in at})

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        return {str(name): [j] for j, name in enumerate(() if self.names is None else self.names)}

    def _entries(self, option: str, features: Any) -> Iterator[Entry]:
        if features is None:
            return
        entries = [features] if isinstance(features, str | Path | Integral) else list(features)
        if pd.api.types.infer_dtype(entries) == "boolean":
            mask = [bool(pd.notna(entry) and entry) for entry in entries]
            yield from self._masked(option, features, mask)
            return
        if len(entries) == self.width > 2 and pd.Series(entries).isin([0, 1]).all():
            raise ValueError(
                f"{option} holds a 0 or 1 for each column, and integers are positions. For a "
                "mask, give true or false values."
            )
        for entry in entries:
            if not isinstance(entry, str | Path):
                yield entry, [self._position(option, entry)], True
            elif self.names is None:
                raise ValueError(f"{option} holds the name {entry!r}, but X has no column names.")
            elif isinstance(entry, str) and (positions := self.named(entry)):
                yield entry, positions, True
            elif (path := file_named(entry)) is not None:
                yield from ((name, self.named(name), False) for name in self._listed_in(path))
            else:
                yield entry, self.described(str(entry)) or [], False

    def _listed_in(self, path: Path) -> list[str]:
        """Of a table, the column that holds the most features, without its heading."""
        table = rows_in(path)
        if len(table) == 1 and sum(bool(self.named(cell)) for cell in table.iloc[0]) > 1:
            table = table.T
        names = max(
            ([cell for cell in table[column] if cell] for column in table),
            key=lambda cells: (sum(bool(self.named(cell)) for cell in cells), len(cells)),
        )
        has_heading = HEADING.fullmatch(names[0]) and not self.named(names[0])
        return names[1:] if has_heading and names[1:] else names

    def _masked(self, option: str, given: Any, mask: list[bool]) -> list[Entry]:
        by_name = isinstance(given, pd.Series) and given.index.inferred_type == "string"
        if by_name and self.names is not None and not np.array_equal(given.index, self.names):
            return [(name, self.named(name), False) for name in given.index[np.array(mask)]]
        if len(mask) != self.width:
            raise ValueError(
                f"{option} is a mask of {len(mask):,} values, for {self.width:,} columns."
            )
        return [(None, np.flatnonzero(mask).tolist(), False)]

    def _position(self, option: str, feature: object) -> int:
        if not isinstance(feature, Integral) or isinstance(feature, bool):
            raise ValueError(f"{option} takes names or positions of columns; got {feature!r}.")
        if not 0 <= int(feature) < self.width:
            raise ValueError(
                f"{option} holds position {feature}, but the columns are 0 to {self.width - 1}. "
                "Integers are positions: give a name as a string."
            )
        return int(feature)


def file_named(entry: object) -> Path | None:
    """The file that a path or `@path` stands for."""
    if isinstance(entry, str) and entry.startswith("@"):
        return Path(entry[1:]).expanduser()
    return entry if isinstance(entry, Path) else None


def rows_in(path: Path) -> pd.DataFrame:
    """The cells of a small text file, without blank lines and those that begin with #."""
    reader = csv.reader(Source(path).lines, delimiter=DELIMITERS.get(path.suffix.lower(), "\t"))
    rows = [[cell.strip() for cell in row] for row in reader]
    if not (rows := [row for row in rows if any(row) and not row[0].startswith("#")]):
        raise ValueError(f"{path} lists no features.")
    return pd.DataFrame(zip_longest(*rows, fillvalue="")).T
