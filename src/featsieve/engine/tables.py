"""Raw tables, however they are stored: dense, sparse, on disk, or computed as they are read."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from featsieve.engine.arrays import Array, HostArray, slices

Piece: TypeAlias = Any  # part of a table, in memory: a NumPy array or a CSR array
Rows: TypeAlias = slice | HostArray

BLOCK_BYTES = 2**26  # of one read from disk
PASS_BYTES = 2**28  # collected in one pass over a file
HELD_BYTES = 2**28  # of the columns that are cut out of a sparse table
COPIED_BYTES = 2**29  # a larger table's rows and preprocessed values are made as they are read
ROWS_TO_TELL_DENSITY = 64
LEAST_ROW_ENTRIES = 256  # lest a few empty rows make a block of the whole table


class Lazy(ABC):
    """A table that is never in memory as a whole."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]: ...

    @cached_property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(read(self, slice(1))))

    def __sizeof__(self) -> int:
        return self.shape[0] * self.shape[1]  # Dask sends only once what looks large


Table: TypeAlias = Piece | Lazy


class Cells(NamedTuple):
    """The stored values of a sparse piece and their places, on any device."""

    rows: Array
    columns: Array
    values: Array
    shape: tuple[int, int]

    @classmethod
    def of(cls, piece: Piece) -> "Cells":
        rows = np.repeat(np.arange(piece.shape[0]), np.diff(piece.indptr))
        return cls(rows, piece.indices.astype(np.intp), piece.data, piece.shape)


def pieces(table: Table, batches: Sequence[Rows], columns: HostArray) -> Iterator[Piece]:
    """These columns of each batch of rows. Asking for many at once saves passes over a file."""
    if isinstance(table, Lazy):
        return table.pieces([row_positions(rows, table.shape[0]) for rows in batches], columns)
    wanted = None if is_every_column(columns, table.shape[1]) else columns
    return (_cut(table, rows, wanted) for rows in batches)


def blocks(table: Table, columns: HostArray, entries: int = 2**22) -> Iterator[tuple[slice, Piece]]:
    """Every row once, in order."""
    batches = list(slices(table.shape[0], len(columns), entries))
    return zip(batches, pieces(table, batches, columns), strict=True)


def stored_slices(table: Table, n_rows: int, entries: int = 2**22) -> list[slice]:
    """So many of the table's rows, cut into blocks that store about so many values."""
    if not is_sparse(table):
        return list(slices(n_rows, table.shape[1], entries))
    while isinstance(table, SomeRows | SomeColumns):  # whole rows are read, and then cut
        table = table.table
    first = read(table, slice(ROWS_TO_TELL_DENSITY))
    return list(slices(n_rows, max(first.nnz // first.shape[0], LEAST_ROW_ENTRIES), entries))


def stored_blocks(table: Table, columns: HostArray) -> Iterator[tuple[slice, Piece]]:
    """As `blocks`, for work that keeps sparse pieces sparse: their number follows the values."""
    if not is_sparse(table):
        return blocks(table, columns)
    batches = stored_slices(table, table.shape[0])
    return zip(batches, pieces(table, batches, columns), strict=True)


def read(table: Table, rows: Rows = slice(None), columns: HostArray | None = None) -> Piece:
    return next(pieces(table, [rows], np.arange(table.shape[1]) if columns is None else columns))


def columns_of(table: Table, columns: HostArray) -> Piece:
    """All rows of some columns, without a copy of the others on the way."""
    return stacked([piece for _, piece in stored_blocks(table, columns)])


def narrowed(table: Table, columns: HostArray) -> Table:
    """Some columns: in memory, unless the table is not and they are vast."""
    if np.array_equal(columns, np.arange(table.shape[1])):
        return table
    vast = isinstance(table, Lazy) and table.shape[0] * len(columns) > 2**26
    return SomeColumns(table, columns) if vast else columns_of(table, columns)


def holding_columns(table: Table, columns: HostArray) -> Table | None:
    """A sparse table with these columns in memory, and only they can be read. None if too large."""
    if not is_sparse(table):
        return None
    parts, size = [], 0
    for rows in stored_slices(table, table.shape[0]):
        parts.append(read(table, rows, columns))
        size += size_in_bytes(parts[-1])
        if size * table.shape[0] > HELD_BYTES * rows.stop:
            return None
    places = np.full(table.shape[1], len(columns))
    places[columns] = np.arange(len(columns))
    return SomeColumns(stacked(parts), places)


def holding_panels(table: Table, panels: Sequence[HostArray]) -> Table:
    """The table, for reading only these panels: from memory if `holding_columns` can."""
    held = holding_columns(table, np.unique(np.concatenate(panels))) if panels else None
    return table if held is None else held


def is_sparse(table: Table) -> bool:
    """Whether its pieces are."""
    return table.is_sparse if isinstance(table, Lazy) else bool(sparse.issparse(table))


def rows_of(table: Table, rows: HostArray) -> Table:
    """Some rows, stored as the table is if a copy is worth its memory."""
    if isinstance(table, Lazy) or not is_worth_a_copy(table):
        return SomeRows(table, rows)
    return table[rows]


def is_worth_a_copy(table: Table) -> bool:
    return not isinstance(table, Lazy) and size_in_bytes(table) <= COPIED_BYTES


def dense(piece: Piece) -> HostArray:
    return piece.toarray() if sparse.issparse(piece) else piece


def stored_values(piece: Piece) -> HostArray:
    return piece.data if sparse.issparse(piece) else piece


def stacked(parts: Sequence[Piece]) -> Piece:
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def size_in_bytes(piece: Piece) -> int:
    return piece.data.nbytes + piece.indices.nbytes if sparse.issparse(piece) else piece.nbytes


def row_positions(rows: Rows, n_rows: int) -> HostArray:
    return np.arange(*rows.indices(n_rows)) if isinstance(rows, slice) else rows


def is_every_column(columns: HostArray, width: int) -> bool:
    return len(columns) == width and bool((np.diff(columns) > 0).all())


def _cut(table: Piece, rows: Rows, columns: HostArray | None) -> Piece:
    if sparse.issparse(table):
        rows = row_positions(rows, table.shape[0])  # SciPy copies a slice more slowly
        parts = list(slices(len(rows), table.nnz // max(table.shape[0], 1), entries=2**23))
        if columns is not None and len(parts) > 1:  # whole rows are copied on the way
            return stacked([_cut(table, rows[part], columns) for part in parts])
        piece = table[rows] if columns is None else table[rows][:, columns]
        piece.sum_duplicates()
        return piece
    if columns is None:
        return table[rows]
    if isinstance(rows, slice):
        return table[rows, columns]
    return np.concatenate(
        [np.take(table[rows[part]], columns, axis=1) for part in slices(len(rows), table.shape[1])]
    )


@dataclass(frozen=True)
class SomeRows(Lazy):
    """Some rows of a table."""

    table: Table
    rows: HostArray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.table.shape[1]

    @cached_property
    def is_sparse(self) -> bool:
        return is_sparse(self.table)

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        return pieces(self.table, [self.rows[rows] for rows in batches], columns)


@dataclass(frozen=True)
class SomeColumns(Lazy):
    """Some columns of a table."""

    table: Table
    positions: HostArray  # whatever has `columns` is taken for a data frame

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape[0], len(self.positions)

    @cached_property
    def is_sparse(self) -> bool:
        return is_sparse(self.table)

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        return pieces(self.table, batches, self.positions[columns])


@dataclass(frozen=True)
class OnDisk(Lazy):
    """Anything that gives blocks of rows by slicing. It is read forwards, in large blocks."""

    source: Any

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.source.shape[0]), int(self.source.shape[1])

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        most_rows = PASS_BYTES * self.shape[1] / (self._row_bytes * max(len(columns), 1))
        passes = np.cumsum([len(rows) for rows in batches]) // most_rows
        for number in np.unique(passes):
            together = [batches[i] for i in np.flatnonzero(passes == number).tolist()]
            wanted = np.unique(np.concatenate(together))
            found = self._collect(wanted, columns)
            yield from (found[np.searchsorted(wanted, rows)] for rows in together)

    def _collect(self, wanted: HostArray, columns: HostArray) -> Piece:
        block = wanted // max(1, BLOCK_BYTES // self._row_bytes)
        runs = np.split(wanted, np.flatnonzero(np.diff(block)) + 1)
        return stacked(
            [read(self._load(run[0], run[-1] + 1), run - run[0], columns) for run in runs]
        )

    def _load(self, start: int, stop: int) -> Piece:
        block = self.source[int(start) : int(stop)]
        return sparse.csr_array(block) if sparse.issparse(block) else np.asarray(block)

    @cached_property
    def _row_bytes(self) -> int:
        starts = np.linspace(0, self.shape[0] - 1, 16).astype(int)
        return 1 + sum(size_in_bytes(self._load(start, start + 1)) for start in starts) // 16
