"""Every row of a table on some of its columns, scaled so that rows can be compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.data.probes import probe
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Piece, Table, blocks, dense, is_sparse
from featsieve.tasks.target import Target

ENTRIES = 2**23
FEWEST_COLUMNS, MOST_COLUMNS = 32, 1000
LIMIT = 3  # standard deviations
MOST_PAIRS = 2000
DEGREE = 3  # of the curve along which features may follow a continuous target


@dataclass(frozen=True)
class Sketch:
    values: HostArray
    filled: HostArray  # how many values of each row are neither zero nor missing
    classes: HostArray  # numbered from 0, and all 0 if the target has none
    ranks: HostArray  # of any other target, between 0 and 1, with a column for each output

    @classmethod
    def of(cls, table: Table, target: Target) -> Self:
        size = table.shape[0]
        width = int(np.clip(ENTRIES // size, FEWEST_COLUMNS, MOST_COLUMNS))
        columns, probed = probe(table, MOST_COLUMNS if is_sparse(table) else width)
        varied = np.fmin.reduce(probed) < np.fmax.reduce(probed)
        columns, probed = columns[varied], probed[:, varied]
        centre, spread = np.nanmean(probed, axis=0), np.nanstd(probed, axis=0)
        values = np.empty((size, min(width, len(columns))), dtype=np.float32)
        filled = np.zeros(size, dtype=int)
        for rows, piece in blocks(table, columns) if len(columns) else ():
            filled[rows] = (abs(piece) > 0).sum(axis=1)
            if len(columns) > width:
                values[rows] = _folded(piece, spread, width)
            else:
                values[rows] = _limited((dense(piece) - centre) / spread)
        classes, ranks = np.zeros(size, dtype=int), np.empty((size, 0))
        if (labelled := target.as_classes()) is not None:
            classes = pd.factorize(labelled.codes)[0]
        elif target.supervised:
            ranks = pd.DataFrame(target.plain()).rank(pct=True).to_numpy()
        return cls(values, filled, classes, ranks)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def residuals(self) -> HostArray:
        """Rows of one class are alike, and that is no fault. This is the rest."""
        means = pd.DataFrame(self.values).groupby(self.classes).mean().to_numpy()
        left = self.values - means[self.classes]
        powers = np.hstack([(self.ranks - 0.5) ** power for power in range(1, DEGREE + 1)])
        curves = (powers - powers.mean(axis=0)).astype(left.dtype)
        return left - curves @ (np.linalg.pinv(curves.T @ curves, 1e-5) @ (curves.T @ left))

    def sharing(self, first: HostArray, second: HostArray) -> float:
        """How far these pairs of rows share their target: 1 if always, and 0 if as any two do."""
        if self.classes.any():
            by_chance = 1 - np.sum((np.bincount(self.classes) / len(self)) ** 2)
            return float(1 - np.mean(self.classes[first] != self.classes[second]) / by_chance)
        by_chance = 2 * self.ranks.var(axis=0).sum()
        apart = np.mean(((self.ranks[first] - self.ranks[second]) ** 2).sum(axis=1))
        return float(1 - apart / by_chance) if by_chance else 0.0

    def groups_per_class(self, groups: HostArray) -> float:
        """In the usual class."""
        return float(pd.Series(groups).groupby(self.classes).nunique().median())

    def likeness(self, first: HostArray, second: HostArray) -> HostArray:
        """For pairs of rows, the correlation of what the target does not explain."""
        one, other = self.residuals[first], self.residuals[second]
        sizes = np.sqrt(np.vecdot(one, one) * np.vecdot(other, other))
        return np.vecdot(one, other) / np.maximum(sizes, 1e-12)

    @cached_property
    def chance_spread(self) -> float:
        """The standard deviation of the likeness of any two rows."""
        first, second = np.random.default_rng(0).integers(len(self), size=(2, MOST_PAIRS))
        return float(self.likeness(first[first != second], second[first != second]).std()) or 1.0


def _limited(scaled: HostArray) -> HostArray:
    return np.nan_to_num(scaled.clip(-LIMIT, LIMIT, out=scaled), copy=False)


def _folded(piece: Piece, spread: HostArray, width: int) -> HostArray:
    """Sums of sparse columns with random signs, which keep the distances between rows.

    In a few such columns by themselves, many rows would have nothing but zeros.
    """
    columns = np.arange(len(spread))
    signs = np.random.default_rng(0).choice([-1, 1], len(spread)) * (width / len(spread)) ** 0.5
    scaled = _limited(piece.data / spread[piece.indices])
    folding = sparse.csr_array((signs, (columns, columns % width)))
    return dense(sparse.csr_array((scaled, piece.indices, piece.indptr), piece.shape) @ folding)
