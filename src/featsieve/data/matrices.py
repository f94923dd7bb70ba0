"""The same few questions for a matrix that is dense, sparse or on disk."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from featsieve.data.disk import DiskMatrix

Matrix = Any  # ndarray, csr_array or DiskMatrix

FEWEST_DETECTED = 10  # where samples have fewer features than this above zero, one may have none
COLUMNS_PROBED = 64


def part(matrix: Matrix, rows: np.ndarray | None, columns: np.ndarray | None = None) -> Matrix:
    """The rows and columns at these positions, without a copy where that can be."""
    if isinstance(matrix, DiskMatrix):
        return matrix.part(rows, columns)
    if rows is not None and not _is_all(rows, matrix.shape[0]):
        matrix = matrix[_as_index(rows)]
    if columns is not None and not _is_all(columns, matrix.shape[1]):
        matrix = matrix[:, _as_index(columns)]
    return matrix


def side_by_side(matrices: Sequence[Matrix]) -> Matrix:
    """Sparse if any is, and in memory."""
    loaded = [matrix[:] if isinstance(matrix, DiskMatrix) else matrix for matrix in matrices]
    if any(map(sparse.issparse, loaded)):
        return sparse.hstack([*map(sparse.csr_array, loaded)], format="csr")
    return np.hstack(loaded)


def empty_rows(matrix: Matrix) -> np.ndarray:
    """Which samples have no values, or only zeros where the others have many values."""
    is_blank = np.zeros(matrix.shape[0], dtype=bool)
    if isinstance(matrix, DiskMatrix) or matrix.shape[1] < FEWEST_DETECTED:
        return is_blank
    if sparse.issparse(matrix):
        detected = np.diff(matrix.indptr)
    elif np.nan_to_num(matrix[:, :COLUMNS_PROBED]).any(axis=1).all():
        return is_blank
    else:
        is_blank = np.isnan(matrix).all(axis=1)
        detected = np.count_nonzero((matrix != 0) & ~np.isnan(matrix), axis=1)
    are_full = detected.any() and np.quantile(detected[detected > 0], 0.01) >= FEWEST_DETECTED
    return detected == 0 if are_full else is_blank & detected.any()


def is_whole(values: np.ndarray) -> np.ndarray:
    return np.isnan(values) | (values == np.rint(values))


def _is_all(positions: np.ndarray, size: int) -> bool:
    return np.array_equal(positions, np.arange(size))


def _as_index(positions: np.ndarray) -> slice | np.ndarray:
    is_run = len(positions) > 0 and (np.diff(positions) == 1).all()
    return slice(positions[0], positions[-1] + 1) if is_run else positions
