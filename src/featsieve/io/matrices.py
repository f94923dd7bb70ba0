"""The same few questions for a matrix that is dense, sparse or on disk."""

from typing import Any

import numpy as np

from featsieve.engine.tables import OnDisk, Table
from featsieve.io.disk import DiskMatrix

Matrix = Any  # ndarray, csr_array or DiskMatrix


def part(matrix: Matrix, rows: np.ndarray | None, columns: np.ndarray | None = None) -> Matrix:
    """The rows and columns at these positions, without a copy where that can be."""
    if isinstance(matrix, DiskMatrix):
        return matrix.part(rows, columns)
    if rows is not None and not _is_all(rows, matrix.shape[0]):
        matrix = matrix[_as_index(rows)]
    if columns is not None and not _is_all(columns, matrix.shape[1]):
        matrix = matrix[:, _as_index(columns)]
    return matrix


def is_whole(values: np.ndarray) -> np.ndarray:
    return np.isnan(values) | (values == np.rint(values))


def table_of(matrix: Matrix) -> Table:
    return OnDisk(matrix) if isinstance(matrix, DiskMatrix) else matrix


def _is_all(positions: np.ndarray, size: int) -> bool:
    return np.array_equal(positions, np.arange(size))


def _as_index(positions: np.ndarray) -> slice | np.ndarray:
    is_run = len(positions) > 0 and (np.diff(positions) == 1).all()
    return slice(positions[0], positions[-1] + 1) if is_run else positions
