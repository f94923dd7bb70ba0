"""A matrix that stays in its HDF5 file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from featsieve.engine.tables import stacked

LONGEST_SKIP = 256  # unwanted rows that are read through rather than jumped over


@dataclass(frozen=True, eq=False)
class DiskMatrix:
    """Some rows and columns of a dense or CSR matrix. It holds no open file, so it pickles."""

    path: Path
    key: str
    dtype: np.dtype
    stored_width: int
    rows: np.ndarray
    kept: np.ndarray  # not `columns`, by which a data frame is known

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.kept)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice) -> Any:
        """These rows, as an ndarray or a csr_array."""
        import h5py

        if not isinstance(rows, slice) or (rows.step or 1) < 0:
            raise TypeError("A matrix on disk is read by forward slices of rows.")
        wanted = self.rows[rows]
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) > LONGEST_SKIP) + 1)
        with h5py.File(self.path, "r") as file:
            blocks = [self._read(file[self.key], run) for run in runs]
        return blocks[0] if len(blocks) == 1 else stacked(blocks)

    def part(self, rows: np.ndarray | None, columns: np.ndarray | None) -> Self:
        return replace(
            self,
            rows=self.rows if rows is None else self.rows[rows],
            kept=self.kept if columns is None else self.kept[columns],
        )

    def _read(self, stored: Any, rows: np.ndarray) -> Any:
        start, stop = (int(rows[0]), int(rows[-1]) + 1) if len(rows) else (0, 0)
        block = stored[start:stop] if hasattr(stored, "dtype") else self._csr(stored, start, stop)
        if len(rows) < stop - start:
            block = block[rows - start]
        every_column = np.array_equal(self.kept, np.arange(self.stored_width))
        return block if every_column else block[:, self.kept]

    def _csr(self, stored: Any, start: int, stop: int) -> Any:
        pointers = stored["indptr"][start : stop + 1]
        entries = slice(pointers[0], pointers[-1])
        # 64-bit pointers would make SciPy copy the indices to 64 bits as well.
        pointers = (pointers - pointers[0]).astype("i4" if np.ptp(pointers) < 2**31 else "i8")
        parts = stored["data"][entries], stored["indices"][entries], pointers
        return sparse.csr_array(parts, shape=(stop - start, self.stored_width))
