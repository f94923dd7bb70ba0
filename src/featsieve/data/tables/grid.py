"""The cells under a header, held so that turning the table costs nothing."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from featsieve.data.matrices import part
from featsieve.data.names import find
from featsieve.data.request import Request
from featsieve.data.spellings import EXACT_BELOW, NO_NUMBER, TRUTHS, Notation, as_text
from featsieve.messages import quoted

BYTES_A_CELL = 20  # a number, a code, and the copy that becomes the features


@dataclass(frozen=True, kw_only=True)
class Grid:
    """Each cell has a number or NaN, and a code: 0, or the place of its text in `words`."""

    names: list[str]
    numbers: np.ndarray
    codes: np.ndarray
    words: np.ndarray
    is_text: np.ndarray  # for each word: it is neither a number nor missing
    place: Callable[[int], str]
    noun: str = "Column"
    notes: Sequence[str] = ()
    titles: Sequence[Sequence[str]] = ()  # the rows above the header
    aliases: Sequence[str] = ()  # each column's second name, if any has one
    index_columns: int = 0  # leading columns that the file itself marks as ids
    categorical: frozenset[int] = frozenset()  # columns that the file marks as categories

    @classmethod
    def of(
        cls,
        names: list[str],
        blocks: Iterable[pd.DataFrame],
        lines: Sequence[int],
        notation: Notation,
        missing: Sequence[str],
        unit: str = "line",
    ) -> Self:
        """Gather blocks of rows, which between them have a row for each of `lines`."""
        numbers, codes, words, categorical = _gather(blocks, (len(lines), len(names)))
        values = notation.numbers(words)
        spellings = NO_NUMBER | {spelling.strip().lower() for spelling in missing}
        is_missing = np.array([word.lower() in spellings for word in words])
        for column in np.flatnonzero(codes.any(axis=0)):
            rows = np.flatnonzero(codes[:, column])
            numbers[rows, column] = values[codes[rows, column]]
        for stand_in in notation.numbers(np.array(missing, dtype=object)):
            numbers[numbers == stand_in] = np.nan
        return cls(
            names=names,
            numbers=numbers,
            codes=codes,
            words=words,
            is_text=np.isnan(values) & ~is_missing,
            place=lambda row: f"{unit} {lines[row]}",
            categorical=frozenset(categorical),
        )

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def is_turned(self) -> bool:
        """Whether the columns were rows of the file."""
        return self.noun != "Column"

    def headed(self, *patterns: re.Pattern[str]) -> list[int]:
        """The columns whose headings fit, in the order of the patterns."""
        fits = (j for one in patterns for j, name in enumerate(self.names) if one.fullmatch(name))
        return list(dict.fromkeys(fits))

    def named(self, *names: str | None) -> list[int]:
        """Those of the columns that are there."""
        return [j for name in names if name and (j := find(name, self.names)) is not None]

    def padded(self, rows: Iterable[Sequence[str]]) -> list[list[str]]:
        return [[*row, *[""] * len(self.names)][: len(self.names)] for row in rows]

    @cached_property
    def spelled(self) -> list[int]:
        """The columns in which some cell is kept as it is written."""
        return np.flatnonzero(self.codes.any(axis=0)).tolist()

    @cached_property
    def with_text(self) -> list[int]:
        """The columns in which some cell is text."""
        spelled = np.array(self.spelled, dtype=int)
        found = spelled[self.is_text[self.codes[:, spelled]].any(axis=0)]
        return sorted({*found.tolist(), *self.categorical})

    def text_rows(self, column: int) -> np.ndarray:
        return np.flatnonzero(self.is_text[self.codes[:, column]])

    def text(self, column: int, rows: np.ndarray | slice = slice(None)) -> list[str]:
        """The column's cells as they are written."""
        codes, numbers = self.codes[rows, column], self.numbers[rows, column]
        cells = self.words[codes]
        cells[codes == 0] = [as_text(number) for number in numbers[codes == 0].tolist()]
        return cells.tolist()

    def column(self, column: int) -> pd.Series:
        """The column's numbers if they say all that its cells do, and otherwise its text."""
        if column in self.categorical:
            return pd.Series(self.text(column), dtype="category")
        numbers = self.numbers[:, column]
        codes, rows = np.unique(self.codes[:, column], return_index=True)
        words = dict(zip(self.words[codes[codes > 0]], numbers[rows[codes > 0]], strict=True))
        values = [value for value in words.values() if not np.isnan(value)]
        is_inexact = len(set(values)) < len(values) or max(values, default=0) >= EXACT_BELOW
        has_words = self.is_text[codes].any() or any(word.lower() in TRUTHS for word in words)
        if has_words or is_inexact or np.isnan(numbers).all():
            return pd.Series(self.text(column), dtype=object)
        return pd.Series(numbers)

    def with_rows(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            numbers=part(self.numbers, rows),
            codes=part(self.codes, rows),
            place=lambda row: self.place(rows[row]),
        )

    def turned(self, name_column: int, columns: np.ndarray) -> Self:
        """These columns as rows, under a header made of `name_column`."""
        return replace(
            self,
            names=self.text(name_column),
            numbers=part(self.numbers, None, columns).T,
            codes=part(self.codes, None, columns).T,
            place=lambda row: f"column {quoted(self.names[columns[row]])}",
            noun="Row",
            index_columns=0,
            categorical=frozenset(),
        )


def grid_of(frame: pd.DataFrame, request: Request) -> Grid:
    """The index becomes the leading columns, unless it only numbers the rows."""
    has_ids = frame.index.name or not isinstance(frame.index, pd.RangeIndex)
    index = [name or "" for name in frame.index.names] if has_ids else []
    names = [as_text(name) for name in (*index, *frame.columns)]
    frame = frame.reset_index(drop=not has_ids, allow_duplicates=True)
    frame = frame.set_axis(range(len(names)), axis=1)
    largest = frame.select_dtypes("integer").max()
    if len(inexact := largest.index[largest.fillna(0) >= EXACT_BELOW]):
        frame = frame.astype(dict.fromkeys(inexact, "string"))
    notation = Notation.of([], request.decimal, point_is_usual=True)
    grid = Grid.of(names, [frame], range(1, len(frame) + 1), notation, request.missing, "row")
    return replace(grid, index_columns=len(index))


def _gather(
    blocks: Iterable[pd.DataFrame], shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, set[int]]:
    numbers, codes = np.empty(shape, order="F"), np.zeros(shape, np.int32, order="F")
    words, start, categorical = [""], 0, set()
    for block in blocks:
        rows = slice(start, start := start + len(block))
        for column, dtype in enumerate(block.dtypes):
            if dtype.kind in "iuf":
                continue
            if isinstance(dtype, pd.CategoricalDtype):
                categorical.add(column)
            found, codes[rows, column] = _encode(block.iloc[:, column].to_numpy(object), words)
            block.isetitem(column, found)
        numbers[rows] = block.to_numpy(float)
    return numbers, codes, np.array(words, dtype=object), categorical


def _encode(cells: np.ndarray, words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Numbers and codes for cells of any type. Their text is added to `words`."""
    if pd.api.types.infer_dtype(cells, skipna=False) == "string":
        found, distinct = pd.factorize(cells)
        words.extend(map(str.strip, distinct))
        return np.full(len(cells), np.nan), found + len(words) - len(distinct)
    is_number = np.array([type(cell) in (int, float) for cell in cells], dtype=bool)
    is_word = ~is_number & pd.notna(cells)
    found, distinct = pd.factorize(np.array([*map(as_text, cells[is_word])], dtype=object))
    codes = np.zeros(cells.shape, np.int32)
    codes[is_word] = found + len(words)
    words.extend(distinct)
    return np.where(is_number, cells, np.nan).astype(float), codes
