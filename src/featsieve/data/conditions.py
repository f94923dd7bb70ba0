"""Conditions that keep some of the samples, such as `site!=Oslo` and `age>=18`."""

import operator
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from featsieve.data.names import plain
from featsieve.data.numbers import as_numbers
from featsieve.data.spellings import NO_NUMBER, as_text
from featsieve.messages import listed, parameter, quoted

FORM = re.compile(r"\s*([^<>=!]+?)\s*(==?|!=|<=?|>=?)\s*(.*?)\s*")
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    value: str

    @classmethod
    def of(cls, text: str) -> Self:
        if not (found := FORM.fullmatch(text)):
            raise ValueError(
                f"{parameter('where')} takes a column, one of = != < <= > >=, and a value, as in "
                f"'site!=Oslo'; got {quoted(text)}."
            )
        return cls(found[1], found[2], found[3].strip("\"'"))

    def __str__(self) -> str:
        return f"{self.column}{self.sign}{self.value}"

    def met_by(self, column: pd.Series) -> np.ndarray:
        """A missing value equals no value, and is neither above nor below one."""
        codes, distinct = pd.factorize(column.astype(object))
        cells = [*map(as_text, distinct), ""]  # a missing value has the code -1
        if self.sign in ORDERINGS:
            return self._in_order(cells)[codes]
        values = [self.value] if self.value in cells else self.value.split(",")
        equal = np.any([self._equal(value.strip(), cells) for value in values], axis=0)
        return (~equal if self.sign == "!=" else equal)[codes]

    def _equal(self, value: str, cells: list[str]) -> np.ndarray:
        """As it is written, or failing that as a number, in any case, or with * for any text."""
        pattern = re.compile(".*".join(map(re.escape, plain(value).split("*"))))
        similar = np.array([pattern.fullmatch(plain(cell)) is not None for cell in cells])
        if len(value) <= 2 and value in cells:  # the genotype Aa is not AA
            similar = np.array([cell == value for cell in cells])
        equal = similar if similar.any() else as_numbers(cells) == as_numbers([value])
        if not equal.any():
            raise ValueError(
                f"{parameter('where', str(self))} names {quoted(value)}, but the column holds "
                f"only {listed(filter(None, cells))}."
            )
        return equal

    def _in_order(self, cells: list[str]) -> np.ndarray:
        is_date = ISO_DATE.fullmatch(self.value) is not None
        values = _days([*cells, self.value]) if is_date else as_numbers([*cells, self.value])
        unread = [
            c for c, value in zip([*cells, self.value], values, strict=True) if np.isnan(value)
        ]
        if words := [cell for cell in unread if cell.lower() not in NO_NUMBER]:
            raise ValueError(
                f"{parameter('where', str(self))} compares numbers, or dates such as 2024-03-31, "
                f"and found {quoted(words[0])}."
            )
        return ORDERINGS[self.sign](values[:-1], values[-1])


def _days(cells: list[str]) -> np.ndarray:
    """Numbers that sort as the dates do."""
    dates = map(ISO_DATE.match, cells)
    return as_numbers(date and date[0].replace("-", "") for date in dates)
