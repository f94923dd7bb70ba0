"""The design matrix: the one place that knows how the data is stored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featsieve.engine.arrays import (
    NUMPY,
    Array,
    Backend,
    HostArray,
    download,
    namespace,
    slices,
    take,
)
from featsieve.engine.scaling import Scaling

CACHE_BYTES = 2**29


@dataclass(frozen=True)
class Design:
    """Some columns of a table, served as standardised rows. The table is never written to.

    Rows come from a cache once the columns fit in `cache_bytes`, and from the table until then.
    """

    table: HostArray
    scaling: Scaling
    columns: HostArray
    backend: Backend
    cache_bytes: int
    cache: Array | None = None

    @classmethod
    def of(
        cls,
        table: HostArray,
        scaling: Scaling,
        backend: Backend = NUMPY,
        cache_bytes: int = CACHE_BYTES,
    ) -> Self:
        return cls(table, scaling, np.arange(table.shape[1]), backend, cache_bytes)._cached()

    @property
    def n_rows(self) -> int:
        return len(self.table)

    @property
    def width(self) -> int:
        return len(self.columns)

    def rows(self, rows: slice | HostArray) -> Array:
        if self.cache is not None:
            return self.cache[rows, :] if isinstance(rows, slice) else take(self.cache, rows)
        raw = np.take(self.table[rows], self.columns, axis=1)
        return self.backend.upload(self.scaling.apply(raw))

    def blocks(self, entries: int = 2**18) -> Iterator[tuple[slice, Array]]:
        """Every row once, in order."""
        return ((rows, self.rows(rows)) for rows in slices(self.n_rows, self.width, entries))

    def keep(self, positions: HostArray) -> Self:
        """The design of the columns at these positions of this one."""
        return replace(
            self,
            scaling=self.scaling.of(positions),
            columns=self.columns[positions],
            cache=None if self.cache is None else take(self.cache, positions, axis=1),
        )._cached()

    def group_means(self, groups: HostArray) -> HostArray:
        """The mean row of each group; groups are numbered from 0."""
        counts = np.bincount(groups)
        sums = sum(
            self.backend.upload((groups[rows] == np.arange(len(counts))[:, None]) * 1.0) @ block
            for rows, block in self.blocks()
        )
        return download(sums) / counts[:, None]

    def _cached(self) -> Self:
        size = self.n_rows * self.width * np.dtype(self.backend.precision).itemsize
        if self.cache is not None or size > self.cache_bytes:
            return self
        first = self.rows(slice(0, 1))
        cache = namespace(first).empty(
            (self.n_rows, self.width), dtype=first.dtype, device=first.device
        )
        for rows, block in self.blocks():
            cache[rows, :] = block
        return replace(self, cache=cache)
