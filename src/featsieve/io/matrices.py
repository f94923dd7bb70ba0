"""The same few questions for a matrix that is dense, sparse or on disk."""

from typing import Any

import numpy as np
from scipy import sparse

from featsieve.io.disk import DiskMatrix

Matrix = Any  # ndarray, csr_array or DiskMatrix
BLOCK = 2**18
ROWS_PROBED_ON_DISK = 200


def part(matrix: Matrix, rows: np.ndarray | None, columns: np.ndarray | None = None) -> Matrix:
    """The rows and columns at these positions, without a copy where that can be."""
    if isinstance(matrix, DiskMatrix):
        return matrix.part(rows, columns)
    if rows is not None and not _is_all(rows, matrix.shape[0]):
        matrix = matrix[_as_index(rows)]
    if columns is not None and not _is_all(columns, matrix.shape[1]):
        matrix = matrix[:, _as_index(columns)]
    return matrix


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def stored_values(matrix: Matrix) -> np.ndarray:
    return matrix.data if sparse.issparse(matrix) else matrix


def is_whole(values: np.ndarray) -> np.ndarray:
    return np.isnan(values) | (values == np.rint(values))


def holds_counts(matrix: Matrix) -> bool:
    """Whether every number is whole and not negative. On disk, both ends and the middle tell."""
    if isinstance(matrix, DiskMatrix):
        starts = np.linspace(0, max(len(matrix) - ROWS_PROBED_ON_DISK, 0), 3, dtype=int)
        return all(holds_counts(matrix[start : start + ROWS_PROBED_ON_DISK]) for start in starts)
    values = stored_values(matrix)
    blocks = np.array_split(values, values.size // BLOCK + 1)
    return all(is_whole(block).all() and not (block < 0).any() for block in blocks)


def _is_all(positions: np.ndarray, size: int) -> bool:
    return np.array_equal(positions, np.arange(size))


def _as_index(positions: np.ndarray) -> slice | np.ndarray:
    is_run = len(positions) > 0 and (np.diff(positions) == 1).all()
    return slice(positions[0], positions[-1] + 1) if is_run else positions
