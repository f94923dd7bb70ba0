"""Standardisation that resists outliers and suits columns that are mostly zero."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from featsieve.engine.arrays import Array, Backend, HostArray, namespace, slices
from featsieve.engine.tables import (
    Cells,
    Piece,
    Rows,
    Table,
    is_sparse,
    read,
    stacked,
    stored_blocks,
)

LIMIT = 5.0  # standard deviations; without it, a rarely non-zero column drowns the others
SAMPLE_ROWS = 4096
USUAL_SHARE = 0.9
FENCE = 4.0  # times the deviation that USUAL_SHARE stay within: 6.6 SD for a Gaussian


@dataclass(frozen=True)
class Scaling:
    """How each column's raw values become standardised ones.

    A column with a `floor` is first logged, as log(value / floor), and is 0 below the floor.
    `centre` and `spread` are then its mean and standard deviation, outliers left out. Constants
    have a spread of 0.
    """

    centre: HostArray
    spread: HostArray
    floor: HostArray | None = None  # NaN for a column that is not logged
    fill: HostArray | None = None  # the standardised missing value, if it is not 0
    limit: float = LIMIT

    @classmethod
    def measure(
        cls, table: Table, rng: np.random.Generator, floor: HostArray | None = None
    ) -> Self:
        sample = read(table, sample_rows(table.shape[0], rng))
        centre, spread = _moments(sample, floor)
        # What looks constant in a sample may vary in a few other rows.
        if sample.shape[0] < table.shape[0] and len(flat := np.flatnonzero(spread == 0)):
            centre[flat], spread[flat] = _moments_of_flat_columns(table, flat, centre[flat])
        return cls(centre, spread, floor)

    def of(self, columns: Array | slice) -> Self:
        return self._mapped(lambda values: values[columns])

    def on(self, backend: Backend) -> Self:
        """For pieces that are on that device."""
        return self._mapped(backend.send)

    def apply(self, piece: Piece | Array | Cells, dtype: DTypeLike = np.float64) -> Array:
        """Standardise in float64, clip at the limit, and fill the missing values."""
        xp = namespace(self.centre)
        dtype = getattr(xp, np.dtype(dtype).name)
        scaled = xp.empty(piece.shape, dtype=dtype, device=self.centre.device)
        if sparse.issparse(piece):
            piece = Cells.of(piece)
        if isinstance(piece, Cells):
            scaled[...] = xp.astype(self.of_zeros(), dtype)
            values = xp.astype(self.of_cells(piece.columns, piece.values), dtype)
            xp.reshape(scaled, (-1,))[piece.rows * piece.shape[1] + piece.columns] = values
            return scaled
        entries = 2**16 if xp is np else 2**25  # the host works within its cache
        for part in slices(piece.shape[1], min(len(scaled), 16), entries):
            scaling = self.of(part)
            for block in slices(len(scaled), part.stop - part.start, entries):
                scaled[block, part] = scaling._standardised(piece[block, part])
        return scaled

    def of_zeros(self) -> Array:
        """What a row of zeros becomes."""
        return self._standardised(namespace(self.centre).zeros_like(self.centre))

    def of_cells(self, columns: Array, values: Array) -> Array:
        """What each value becomes in the column that goes with it."""
        return self.of(columns)._standardised(values)

    def _mapped(self, function: Callable[[Array], Array]) -> Self:
        floor, fill = (None if each is None else function(each) for each in (self.floor, self.fill))
        return type(self)(function(self.centre), function(self.spread), floor, fill, self.limit)

    def _standardised(self, values: Array) -> Array:
        xp = namespace(values)
        with np.errstate(over="ignore"):
            scaled = _logged(values, self.floor)
            scaled -= self.centre
            scaled /= xp.where(self.spread > 0, self.spread, xp.inf)
        scaled = scaled.clip(-self.limit, self.limit)
        if xp.any(missing := xp.isnan(scaled)):
            return xp.where(missing, 0.0 if self.fill is None else self.fill, scaled)
        return scaled


def sample_rows(n_rows: int, rng: np.random.Generator) -> Rows:
    """Enough rows to tell how each column's values are distributed."""
    if n_rows <= SAMPLE_ROWS:
        return slice(None)
    return np.sort(rng.choice(n_rows, SAMPLE_ROWS, replace=False))


def _logged(values: Array, floor: Array | None) -> Array:
    """A copy in float64, logged where there is a floor. Zero stays zero."""
    xp = namespace(values)
    copy = xp.empty(values.shape, dtype=xp.float64, device=values.device)
    copy[...] = values
    if floor is not None and xp.any(logs := ~xp.isnan(floor)):
        return xp.where(logs, xp.log((copy / xp.where(logs, floor, 1.0)).clip(1, None)), copy)
    return copy


def _moments_of_flat_columns(table: Table, columns: HostArray, usual: HostArray) -> HostArray:
    """Only the departures from each column's usual value are kept, so all rows fit in memory."""
    offset = usual * (not is_sparse(table))
    parts = (
        piece - offset if offset.any() else piece for _, piece in stored_blocks(table, columns)
    )
    moments = _moments(stacked([sparse.csr_array(part) for part in parts]))
    moments[0] += offset
    return moments


def _moments(piece: Piece, floor: HostArray | None = None) -> HostArray:
    floors = np.full((piece.shape[1], 1), np.nan) if floor is None else floor[:, None]
    moments = np.empty((2, piece.shape[1]))
    if not sparse.issparse(piece):
        for block in slices(piece.shape[1], piece.shape[0]):
            values = _logged(piece.T[block], floors[block])
            moments[:, block] = _inlier_moments(values, np.zeros(len(values), dtype=int))
        return moments
    by_column = sparse.csc_array(piece)
    stored = np.diff(by_column.indptr)
    # Columns with about as many stored values are padded with NaN to one length.
    lengths = 2 ** np.ceil(np.log2(stored + 1)).astype(int)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for columns in (alike[block] for block in slices(len(alike), length)):
            values = np.full((len(columns), length), np.nan)
            values[np.arange(length) < stored[columns, None]] = by_column[:, columns].data
            values = _logged(values, floors[columns])
            moments[:, columns] = _inlier_moments(values, piece.shape[0] - stored[columns])
    return moments


def _inlier_moments(values: HostArray, zeros: HostArray) -> tuple[HostArray, HostArray]:
    """Mean and standard deviation, within its fence, of each row of `values` and its `zeros`."""
    known = np.count_nonzero(~np.isnan(values), axis=1) + zeros
    median = np.nan_to_num(_order_statistic(values, np.zeros(len(values)), zeros, (known - 1) // 2))
    with np.errstate(over="ignore"):
        deviations = values - median[:, None]
        sizes = np.abs(deviations)
        # Ties with the median do not count, or every value of a sparse column would be an outlier.
        moved = np.count_nonzero(sizes > 0, axis=1) + zeros * (median != 0)
        place = known - moved + (USUAL_SHARE * (moved - 1)).astype(int)
        unit = np.where(moved > 0, _order_statistic(sizes, abs(median), zeros, place), 1)
        deviations /= unit[:, None]  # so that squares neither overflow nor vanish
        of_zero = -median / unit
    inside, zeros = np.abs(deviations) <= FENCE, zeros * (abs(of_zero) <= FENCE)
    deviations[~inside], of_zero[zeros == 0] = 0, 0
    count = np.maximum(np.count_nonzero(inside, axis=1) + zeros, 1)
    mean = (deviations.sum(axis=1) + zeros * of_zero) / count
    variance = (np.vecdot(deviations, deviations) + zeros * of_zero**2) / count - mean**2
    return median + unit * mean, unit * np.sqrt(variance)


def _order_statistic(
    values: HostArray, extra: HostArray, copies: HostArray, places: HostArray
) -> HostArray:
    """The value at a place in each sorted row, had the row also these copies of an extra value."""
    ordered, rows = np.sort(values, axis=1), np.arange(len(values))
    at_place, shifted = (
        ordered[rows, np.clip(at, 0, values.shape[1] - 1)] for at in (places, places - copies)
    )
    among_copies = (places < copies) | ~(shifted > extra)
    return np.where(
        (copies == 0) | (at_place < extra), at_place, np.where(among_copies, extra, shifted)
    )
