"""How each feature behaves in each class, and which class it marks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from featsieve.checks.cells import are_logs
from featsieve.data.levels import is_category
from featsieve.data.probes import probed_rows
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Piece, Table, pieces, read, stored_slices, stored_values
from featsieve.tasks.splits import stratified_sample
from featsieve.tasks.target import CLEAR_EFFECT

MOST_ROWS = 20_000
NO_CLASS = -1
# In standard deviations, and in standard errors. Thousands of features are tried.
ABOVE_THE_USUAL, ABOVE_THE_NEXT = (0.7, 4), (0.25, CLEAR_EFFECT)
LEAST_FOLD = 2  # of a marker's counts over those of the next class


@dataclass(frozen=True)
class Profiles:
    """Each array has a row a class and a column a feature. Missing values are left out."""

    sizes: HostArray
    means: HostArray
    variances: HostArray
    detection: HostArray  # the share of values above 0
    counts: HostArray  # the means of the values as they were before any log
    least: float  # of a probe, or 1; counts begin at 0, and only their ratios mean anything

    @classmethod
    def of(cls, table: Table, codes: HostArray, most_rows: int = MOST_ROWS) -> Self:
        probe, (_, width) = read(table, probed_rows(table)), table.shape
        sampled = stratified_sample(codes, most_rows, np.random.default_rng(0)) > 0
        members = (np.flatnonzero(sampled & (codes == code)) for code in np.unique(codes))
        batches = [rows[at] for rows in members for at in stored_slices(table, len(rows), 2**20)]
        totals, logged = np.zeros((codes.max() + 1, 5, width)), are_logs(probe)
        for rows, piece in zip(batches, pieces(table, batches, np.arange(width)), strict=True):
            totals[codes[rows[0]]] += _sums(piece, logged=logged)
        sizes = np.maximum(totals[:, 0], 1)
        means, squares, detection, counts = totals[:, 1:].swapaxes(0, 1) / sizes
        categories = is_category(table)  # they are never faint, and never high
        means[:, categories], counts[:, categories], detection[:, categories] = 0, 0, 1
        least = np.nanmin(stored_values(probe), initial=0 if sparse.issparse(probe) else 1)
        return cls(sizes, means, np.maximum(squares - means**2, 0), detection, counts, float(least))

    def of_columns(self, columns: HostArray) -> Self:
        arrays = self.sizes, self.means, self.variances, self.detection, self.counts
        sizes, means, variances, detection, counts = (array[:, columns] for array in arrays)
        return type(self)(sizes, means, variances, detection, counts, self.least)

    def shares(self) -> HostArray:
        """The share of each class's counts that each feature takes."""
        return self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1e-12)

    def fold_over_next(self) -> HostArray:
        """Each feature's counts in its highest class, over those in any other. NaN if no counts."""
        if self.least != 0:
            return np.full(self.means.shape[1], np.nan)
        is_top = np.arange(len(self.means))[:, None] == self.means.argmax(axis=0)
        with np.errstate(all="ignore"):
            return (self.counts * is_top).max(axis=0) / (self.counts * ~is_top).max(axis=0)

    def marked(self) -> HostArray:
        """For each feature, the class of which it is a positive marker, or NO_CLASS.

        It must be highest there, well above the median class, and clearly above the next. Of
        counts, it must also have twice as many as the next.
        """
        order = np.argsort(-self.means, axis=0, kind="stable")
        if len(order) < 2:
            return np.full(order.shape[1], NO_CLASS)
        top, second, usual = order[[0, 1, len(order) // 2]]
        clear = self.effects_between(top, usual, *ABOVE_THE_USUAL) > 0
        clear &= self.effects_between(top, second, *ABOVE_THE_NEXT) > 0
        return np.where(clear & ~(self.fold_over_next() < LEAST_FOLD), top, NO_CLASS)

    def f_statistics(self) -> HostArray:
        """Of the analysis of variance."""
        n_rows, n_classes = self.sizes.sum(axis=0), len(self.sizes)
        overall = np.average(self.means, axis=0, weights=self.sizes)
        between = (self.sizes * (self.means - overall) ** 2).sum(axis=0) / (n_classes - 1)
        within = (self.sizes * self.variances).sum(axis=0) / (n_rows - n_classes)
        return between / (within + 1e-12 * (within + overall**2))  # a constant gets 0

    def effects(self) -> HostArray:
        """How far each class lies above the median class, in its own and the usual spread."""
        variances = (self.variances + np.median(self.variances, axis=0)) / 2
        return (self.means - np.median(self.means, axis=0)) / np.sqrt(variances + 1e-12)

    def effects_between(
        self, one: HostArray | int, other: HostArray | int, deviations: float = 0, errors: float = 0
    ) -> HostArray:
        """How far one class lies above another, in standard deviations; 0 unless by so many."""
        columns = np.arange(self.means.shape[1])
        both = np.array(np.broadcast_arrays(one, other, columns)[:2]), columns
        variances, sizes = self.variances[both], self.sizes[both]
        difference = self.means[both][0] - self.means[both][1]
        spread = np.sqrt(variances.mean(axis=0))
        error = np.sqrt((variances / np.maximum(sizes - 1, 1)).sum(axis=0))
        clear = (abs(difference) > np.maximum(deviations * spread, errors * error)) & (sizes[0] > 2)
        return np.where(clear, difference / (spread + 1e-12), 0)


def _sums(piece: Piece, *, logged: bool) -> list[HostArray]:
    """Of each column's known values: their number, sum, squares, number above 0, and counts."""
    values = stored_values(piece).astype(float)
    missing = np.isnan(values)
    values[missing] = 0

    def total(each: HostArray) -> HostArray:
        if sparse.issparse(piece):
            return sparse.csr_array((each, piece.indices, piece.indptr), piece.shape).sum(axis=0)
        return each.sum(axis=0)

    known = np.full(piece.shape[1], piece.shape[0]) - (total(missing) if missing.any() else 0)
    counts = np.expm1(values) if logged else values
    return [known, *map(total, (values, values * values, values > 0, counts))]
