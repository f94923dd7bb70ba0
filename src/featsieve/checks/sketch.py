"""Every row of a table on some of its columns, scaled so that rows can be compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from featsieve.checks.outcome import Outcome
from featsieve.data.probes import probe
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Piece, Table, blocks, dense, read

ENTRIES = 2**23
FEWEST_COLUMNS, MOST_COLUMNS = 32, 1000
LIMIT = 3  # standard deviations
MOST_PAIRS = 2000


@dataclass(frozen=True)
class Sketch:
    values: HostArray
    filled: HostArray  # how many values of each row are neither zero nor a gap
    outcome: Outcome

    @classmethod
    def of(cls, table: Table, outcome: Outcome) -> Self:
        size = table.shape[0]
        width = int(np.clip(ENTRIES // size, FEWEST_COLUMNS, MOST_COLUMNS))
        is_sparse = sparse.issparse(read(table, slice(1)))
        columns, probed = probe(table, MOST_COLUMNS if is_sparse else width)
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
        return cls(values, filled, outcome)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def residuals(self) -> HostArray:
        """Rows of one class are alike, and that is no fault. This is the rest."""
        return self.outcome.residuals(self.values)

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
