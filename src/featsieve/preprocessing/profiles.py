"""How each feature behaves in each class, and which class it marks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from featsieve.data.levels import is_category
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeRows, Table, dense, stored_blocks, stored_values
from featsieve.tasks.splits import stratified_sample
from featsieve.tasks.target import CLEAR_EFFECT

MOST_ROWS = 20_000
NO_CLASS = -1
# In standard deviations, and in standard errors. Thousands of features are tried.
ABOVE_THE_USUAL, ABOVE_THE_NEXT = (0.7, 4), (0.25, CLEAR_EFFECT)

Function = Callable[[HostArray], HostArray]


def class_sums(
    table: Table, codes: HostArray, functions: Sequence[Function]
) -> tuple[HostArray, HostArray]:
    """The sizes of the classes in a sample of the rows, and its sums of each function.

    The sums have the shape (functions, classes, columns). A function must take 0 to 0.
    """
    rows = np.flatnonzero(stratified_sample(codes, MOST_ROWS, np.random.default_rng(0)))
    members = sparse.eye_array(codes.max() + 1, format="csr", dtype=np.float32)[codes[rows]]
    sums = np.zeros((len(functions), members.shape[1], table.shape[1]))
    for at, piece in stored_blocks(SomeRows(table, rows), np.arange(table.shape[1])):
        values, mapped = stored_values(piece), piece.astype(float)
        for total, function in zip(sums, functions, strict=True):
            stored_values(mapped)[...] = function(values)
            total += dense(members[at].T @ mapped)
    return members.sum(axis=0), sums


@dataclass(frozen=True)
class Profiles:
    """Each array has a row for each class and a column for each feature. Gaps are left out."""

    sizes: HostArray
    means: HostArray
    variances: HostArray
    detection: HostArray  # the share of values above 0

    @classmethod
    def of(cls, table: Table, codes: HostArray) -> Self:
        functions: list[Function] = [np.isnan, np.nan_to_num, _squares, lambda values: values > 0]
        n_rows, (gaps, *sums) = class_sums(table, codes, functions)
        sizes = np.maximum(n_rows[:, None] - gaps, 1)
        means, squares, detection = sums / sizes
        categories = is_category(table)  # they are never faint, and never high
        means[:, categories], detection[:, categories] = 0, 1
        return cls(sizes, means, np.maximum(squares - means**2, 0), detection)

    def marked(self) -> HostArray:
        """For each feature, the class of which it is a positive marker, or NO_CLASS.

        It must be highest there, well above the median class, and clearly above the next.
        """
        order = np.argsort(-self.means, axis=0)
        if len(order) < 2:
            return np.full(order.shape[1], NO_CLASS)
        top, second, usual = order[[0, 1, len(order) // 2]]
        clear = self._exceeds(top, usual, *ABOVE_THE_USUAL)
        return np.where(clear & self._exceeds(top, second, *ABOVE_THE_NEXT), top, NO_CLASS)

    def effects(self) -> HostArray:
        """How far each class lies above the median class, in its own and the usual spread."""
        variances = (self.variances + np.median(self.variances, axis=0)) / 2
        return (self.means - np.median(self.means, axis=0)) / np.sqrt(variances + 1e-12)

    def _exceeds(
        self, high: HostArray, low: HostArray, deviations: float, errors: float
    ) -> HostArray:
        both = np.array([high, low]), np.arange(len(high))
        variances, sizes = self.variances[both], self.sizes[both]
        difference = self.means[both][0] - self.means[both][1]
        spread = np.sqrt(variances.mean(axis=0))
        error = np.sqrt((variances / np.maximum(sizes - 1, 1)).sum(axis=0))
        return (difference > np.maximum(deviations * spread, errors * error)) & (sizes[0] > 2)


def _squares(values: HostArray) -> HostArray:
    return np.square(np.nan_to_num(values), dtype=float)
