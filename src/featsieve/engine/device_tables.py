"""A raw table with a copy on a device, from which batches are gathered without the host."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from threading import Lock

import numpy as np
from scipy import sparse

from featsieve.engine.arrays import Array, Backend, HostArray
from featsieve.engine.tables import (
    Cells,
    Lazy,
    Piece,
    Rows,
    SomeColumns,
    SomeRows,
    Table,
    is_every_column,
    pieces,
    row_positions,
    size_in_bytes,
)

_SENDING = Lock()


@dataclass(frozen=True)
class OnDevice(Lazy):
    """A table in memory. It is sent, as it is stored, when the device first needs it."""

    table: Piece
    backend: Backend
    _sent: list[Array] = field(default_factory=list, repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        return pieces(self.table, batches, columns)

    def gather(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Array | Cells]:
        """As `pieces`, on the device."""
        send, whole = self.backend.send, is_every_column(columns, self.shape[1])
        if not sparse.issparse(self.table):
            (values,), wanted = self._arrays(), send(columns)
            return (values[send(rows)[:, None], wanted] for rows in batches)
        cells = map(self.cells, batches)
        if whole:
            return cells
        places = np.full(self.shape[1], -1)
        places[columns] = np.arange(len(columns))
        places = send(places)
        return (_moved(each, places, len(columns)) for each in cells)

    def cells(self, rows: HostArray) -> Cells:
        xp, send, (values, columns) = self.backend.xp, self.backend.send, self._arrays()
        starts = self.table.indptr[rows]
        lengths = (self.table.indptr[rows + 1] - starts).astype(np.int64)
        ends = np.cumsum(lengths)
        counted = xp.arange(int(lengths.sum()), device=self.backend.device)
        of_cell = xp.searchsorted(send(ends), counted, side="right")
        stored = counted + send(starts - (ends - lengths))[of_cell]
        return Cells(of_cell, columns[stored], values[stored], (len(rows), self.shape[1]))

    def _arrays(self) -> list[Array]:
        with _SENDING:  # folds in several threads share one copy
            if not self._sent:
                parts = [self.table]
                if sparse.issparse(self.table):
                    parts = [self.table.data, self.table.indices]
                self._sent.extend(map(self.backend.send, parts))
        return self._sent


def _moved(cells: Cells, places: Array, width: int) -> Cells:
    """The cells in their columns' new places. A column whose place is -1 is left out."""
    columns = places[cells.columns]
    kept = columns >= 0
    return Cells(cells.rows[kept], columns[kept], cells.values[kept], (cells.shape[0], width))


def with_device_copy(table: Table, backend: Backend) -> Table:
    """The same table, which the device holds too if it is in memory and there is room."""
    if isinstance(table, SomeRows | SomeColumns):
        return replace(table, table=with_device_copy(table.table, backend))
    if isinstance(table, Lazy) or not 0 < size_in_bytes(table) <= backend.table_bytes:
        return table
    if sparse.issparse(table) and not table.has_canonical_format:
        table = table.copy()
        table.sum_duplicates()
    return OnDevice(table, backend)


def has_device_copy(table: Table) -> bool:
    if isinstance(table, SomeRows | SomeColumns):
        return has_device_copy(table.table)
    return isinstance(table, OnDevice)


def device_pieces(
    table: Table, batches: Sequence[Rows], columns: HostArray, backend: Backend
) -> Iterator[Array | Cells]:
    """As `pieces`, on the device: gathered from its copy, or else sent one by one."""
    if not has_device_copy(table):
        return (_sent(piece, backend) for piece in pieces(table, batches, columns))
    positions = [row_positions(rows, table.shape[0]) for rows in batches]
    if isinstance(table, SomeRows):
        return device_pieces(table.table, [table.rows[r] for r in positions], columns, backend)
    if isinstance(table, SomeColumns):
        return device_pieces(table.table, positions, table.positions[columns], backend)
    assert isinstance(table, OnDevice)
    return table.gather(positions, columns)


def _sent(piece: Piece, backend: Backend) -> Array | Cells:
    if not sparse.issparse(piece):
        return backend.send(piece)
    return OnDevice(piece, backend).cells(np.arange(piece.shape[0]))
