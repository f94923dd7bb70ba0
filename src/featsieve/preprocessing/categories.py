"""Categories as a model takes them: a column of 1 and 0 for each level that is common enough."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import betaincc

from featsieve.data.levels import MISSING, OTHER, Levels, level_name, levels_of, with_training_codes
from featsieve.data.probes import spread
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Lazy, Piece, SomeRows, Table, columns_of, dense, pieces, read
from featsieve.tasks.target import Target, unit_columns

MISSING_CODE, NUMBER = -2, -3  # beside the codes of levels
POOLED = {OTHER: "(other)", MISSING_CODE: MISSING}
FEWEST_SUBJECTS = 3  # with a level, so that an id never has one
MOST_LEVELS = 100
FALSE_ALARM = 0.02  # the chance that any column of random levels keeps them
MOST_ROWS = 20_000


@dataclass(frozen=True)
class Indicators:
    """The inputs that a table's columns give: a number itself, and a category's indicators.

    Rare and unseen levels share one indicator, and missing values have one, if they were common
    in training. If not, such a row is missing in all the column's indicators.
    """

    sources: HostArray  # the column of each input, in order
    codes: HostArray  # the level that it indicates, or NUMBER
    labels: HostArray

    @classmethod
    def of(
        cls, table: Table, subjects: HostArray | None = None, target: Target | None = None
    ) -> Self:
        """Given a target, a column has several indicators only if its levels differ in it."""
        levels, common = levels_of(table), _common_codes(table, subjects)
        if common and target is not None:
            rows = np.arange(len(target)) if subjects is None else target.independent_rows(subjects)
            numbers = target.as_numbers()[rows] if target.supervised else None
            common |= _without_noise(SomeRows(table, rows), common, numbers)
        counts = np.ones(table.shape[1], dtype=int)
        counts[list(common)] = [len(codes) for codes in common.values()]
        sources = np.repeat(np.arange(table.shape[1]), counts)
        codes, labels = np.full(len(sources), NUMBER), np.full(len(sources), "", dtype=object)
        for j, own in common.items():
            inputs = np.searchsorted(sources, j) + np.arange(len(own))
            codes[inputs] = own
            labels[inputs] = [_label(code, levels[j]) for code in own]
        return cls(sources, codes, labels)

    @cached_property
    def has_categories(self) -> bool:
        return bool((self.codes != NUMBER).any())

    def apply(self, table: Table) -> Table:
        return _Expanded(table, self) if self.has_categories else table

    def levels(self) -> Levels:
        """Each category's levels by their codes, with "" for those that have no indicator."""
        levels = {}
        for j in np.unique(self.sources[self.codes != NUMBER]).tolist():
            own = self.sources == j
            labels = dict(zip(self.codes[own].tolist(), self.labels[own], strict=True))
            levels[j] = [labels.get(code, "") for code in range(max(labels) + 1)]
        return levels

    def inputs_of(self, columns: HostArray) -> HostArray:
        """The inputs of these columns, column by column."""
        if not self.has_categories:
            return columns
        starts, counts = self._starts[columns], np.diff(self._starts)[columns]
        return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())

    def within(self, columns: HostArray) -> Self:
        """For a table of only these columns."""
        inputs = self.inputs_of(columns)
        sources = np.repeat(np.arange(len(columns)), np.diff(self._starts)[columns])
        return type(self)(sources, self.codes[inputs], self.labels[inputs])

    def most_telling(self, table: Table, numbers: HostArray) -> HostArray:
        """For each column, the input most correlated with one of the target's numbers."""
        levels, links = np.flatnonzero(self.codes != NUMBER), np.zeros(len(self.codes))
        if len(levels) and numbers.size:
            rows = spread(len(numbers), MOST_ROWS)
            values = unit_columns(np.nan_to_num(read(self.apply(table), rows, levels)))
            links[levels] = abs(values.T @ unit_columns(numbers[rows])).max(axis=1)
        return self.largest(links.round(9))

    def names(self, column_names: HostArray) -> list[str]:
        pairs = zip(column_names[self.sources], self.labels, strict=True)
        return [f"{name} = {label}" if label else name for name, label in pairs]

    def largest(self, values: HostArray) -> HostArray:
        """For each column, the input with the largest of these values."""
        if not self.has_categories:
            return self.sources
        return np.lexsort((-values, self.sources))[self._starts[:-1]]

    def means(self, values: HostArray) -> HostArray:
        """For each column, the mean of its inputs' values."""
        return np.bincount(self.sources, values) / np.diff(self._starts)

    @cached_property
    def _starts(self) -> HostArray:
        return np.append(0, np.cumsum(np.bincount(self.sources)))


def inputs_for(indicators: Indicators | None, table: Table) -> Table:
    """A new table's inputs."""
    if indicators is None:
        return table
    return indicators.apply(with_training_codes(table, indicators.levels()))


def common_levels(table: Table, subjects: HostArray | None) -> Levels:
    """The names of the levels that get an indicator. The rest may be ids, which no model keeps."""
    levels = levels_of(table)
    return {
        j: [_label(code, levels[j]) for code in codes[codes != OTHER]]
        for j, codes in _common_codes(table, subjects).items()
    }


def _label(code: int, levels: Sequence[object]) -> str:
    return POOLED[code] if code < 0 else level_name(levels[code])


def _common_codes(table: Table, subjects: HostArray | None) -> dict[int, HostArray]:
    if not (columns := sorted(levels_of(table))):
        return {}
    subjects = np.arange(table.shape[0]) if subjects is None else subjects
    least = max(FEWEST_SUBJECTS, np.sqrt(len(np.unique(subjects))) / 4)
    cells = _with_missing_code(dense(columns_of(table, np.array(columns))))
    return {j: _common(codes, subjects, least) for j, codes in zip(columns, cells.T, strict=True)}


def _common(codes: HostArray, subjects: HostArray, least: float) -> HostArray:
    """The codes that enough subjects have, then OTHER and MISSING_CODE if they do. At least one."""
    width = subjects.max() + 1
    found, counts = np.unique(np.unique(codes * width + subjects) // width, return_counts=True)
    frequent = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    kept = found[frequent[counts[frequent] >= least]]
    levels = np.sort(kept[kept >= 0])
    if not len(levels):  # an id, or free text
        return np.array([OTHER])
    pooled = {OTHER: ~np.isin(codes, [*levels, MISSING_CODE]), MISSING_CODE: codes == MISSING_CODE}
    common = [code for code, rows in pooled.items() if len(np.unique(subjects[rows])) >= least]
    return np.array([*levels, *common])


def _without_noise(
    table: Table, common: dict[int, HostArray], numbers: HostArray | None
) -> dict[int, HostArray]:
    """One indicator for a column of two levels, and for one whose levels show nothing.

    Each further indicator would be one more chance to fit noise. Without a target, it would be one
    more column that the category reconstructs.
    """
    many = [j for j, codes in common.items() if len(codes) > 2]
    fewer = {j: codes[:1] for j, codes in common.items() if len(codes) == 2}
    for j in many:
        cells = _with_missing_code(dense(columns_of(table, np.array([j])))[:, 0])
        kinds = np.nan_to_num(_pooled(cells, common[j]), nan=OTHER)
        if numbers is None or _chance_of_differences(kinds, numbers) > FALSE_ALARM / len(many):
            counts = [np.count_nonzero(cells == code) for code in common[j][common[j] >= 0]]
            fewer[j] = common[j][[np.argmax(counts)]]
    return fewer


def _chance_of_differences(kinds: HostArray, numbers: HostArray) -> float:
    """The p-value of a one-way analysis of variance, for the output that differs most."""
    by_kind = pd.DataFrame(unit_columns(numbers)).groupby(kinds)
    explained = np.square(by_kind.transform("mean").to_numpy()).sum(axis=0).max()
    between, within = by_kind.ngroups - 1, len(kinds) - by_kind.ngroups
    return float(betaincc(between / 2, within / 2, min(explained, 1)) * numbers.shape[1])


def _with_missing_code(cells: HostArray) -> HostArray:
    return np.nan_to_num(cells, nan=MISSING_CODE).astype(int)


@dataclass(frozen=True)
class _Expanded(Lazy):
    table: Table
    indicators: Indicators

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape[0], len(self.indicators.sources)

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        sources, codes = self.indicators.sources, self.indicators.codes
        needed, places = np.unique(sources[columns], return_inverse=True)
        is_level = codes[columns] != NUMBER
        known = {p: codes[sources == needed[p]] for p in np.unique(places[is_level]).tolist()}
        for piece in pieces(self.table, batches, needed):
            values = dense(piece).astype(float)
            for place, own in known.items():
                values[:, place] = _pooled(_with_missing_code(values[:, place]), own)
            values = values[:, places]
            found = values[:, is_level]
            values[:, is_level] = np.where(
                np.isnan(found), np.nan, found == codes[columns][is_level]
            )
            yield values


def _pooled(codes: HostArray, known: HostArray) -> HostArray:
    """The code of each cell's indicator, or NaN if it has none."""
    if len(known) == 1 and known[0] != OTHER:  # one level against all the rest
        return codes
    codes = np.where(np.isin(codes, known) | (codes == MISSING_CODE), codes, OTHER)
    return np.where(np.isin(codes, known), codes, np.nan)
