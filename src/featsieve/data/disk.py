"""A matrix that stays in its HDF5 file or Zarr folder."""

import atexit
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any, Self

import numpy as np
from scipy import sparse

from featsieve.data import memory
from featsieve.engine.tables import stacked
from featsieve.messages import parameter

LONGEST_SKIP = 256  # unwanted rows that are read through rather than jumped over
LARGEST_LOADED = 2**30
COPIES = 2  # setting rows aside makes one
ENTRIES_A_STRIP = 2**24
SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True, eq=False)
class DiskMatrix:
    """Some rows and columns of a dense or CSR matrix. It holds no open file, so it pickles."""

    path: Path
    strips: dict[str, int]  # the key and width of the matrix, or of each strip of its columns
    dtype: np.dtype
    rows: np.ndarray
    kept: np.ndarray  # not `columns`, by which a data frame is known

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.kept)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice) -> Any:
        """These rows, as an ndarray or a csr_array."""
        if not isinstance(rows, slice) or (rows.step or 1) < 0:
            raise TypeError("A matrix on disk is read by forward slices of rows.")
        wanted = self.rows[rows]
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) > LONGEST_SKIP) + 1)
        with opened(self.path) as file:
            blocks = [self._read(file, run) for run in runs]
        return blocks[0] if len(blocks) == 1 else stacked(blocks)

    def part(self, rows: np.ndarray | None, columns: np.ndarray | None) -> Self:
        return replace(
            self,
            rows=self.rows if rows is None else self.rows[rows],
            kept=self.kept if columns is None else self.kept[columns],
        )

    def _read(self, file: Any, rows: np.ndarray) -> Any:
        start, stop = (int(rows[0]), int(rows[-1]) + 1) if len(rows) else (0, 0)
        strips = [_rows(file[key], start, stop, width) for key, width in self.strips.items()]
        block = strips[0] if len(strips) == 1 else sparse.hstack(strips, "csr")
        if len(rows) < stop - start:
            block = block[rows - start]
        every_column = np.array_equal(self.kept, np.arange(block.shape[1]))
        return block if every_column else block[:, self.kept]


def opened(path: Path) -> AbstractContextManager[Any]:
    """The root group of an HDF5 file or a Zarr folder. The two are read alike."""
    if path.is_dir():
        import zarr

        return nullcontext(zarr.open_group(path, mode="r"))
    import h5py

    try:
        return h5py.File(path, "r")
    except BlockingIOError:  # in a worker, whose parent has a backed AnnData open for writing
        return h5py.File(path, "r", locking=False)


def reopenable(X: Any) -> Any:
    """A matrix in an open HDF5 file, as a backed AnnData's is, in a form that workers can take."""
    stored = getattr(X, "group", X) if type(X).__module__.startswith("anndata") else X
    if not type(stored).__module__.startswith("h5py") or len(X.shape) != 2:
        return X
    if not (path := Path(stored.file.filename)).is_file():
        return X
    stored.file.flush()
    return stored_matrix(path, stored, X.shape, on_disk=True)


def stored_matrix(path: Path, stored: Any, shape: tuple[int, int], on_disk: bool | None) -> Any:
    """An array or a sparse group: loaded, unless it is large or is asked to stay on disk."""
    is_dense = hasattr(stored, "dtype")
    parts = [stored] if is_dense else [stored[name] for name in SPARSE_PARTS]
    layout = stored.attrs.get("encoding-type", stored.attrs.get("h5sparse_format"))
    by_columns = "csc" in str(layout)
    expected = shape if is_dense else (shape[1 if by_columns else 0] + 1,)
    if parts[-1].shape != expected or tuple(stored.attrs.get("shape", shape)) != shape:
        raise ValueError(
            f"its matrix is not of the {shape[0]} cells and {shape[1]} genes it lists."
        )
    size = sum(part.nbytes for part in parts)
    if by_columns:
        size *= 2  # it is turned once loaded
    if on_disk is None:
        on_disk = size > memory.available() / COPIES or (size > LARGEST_LOADED and not by_columns)
    if not on_disk:
        advice = f"Give {parameter('on_disk', True)} to read it a block at a time."
        memory.require(size, path, advice)
        if by_columns:
            return _rows(stored, 0, shape[1], shape[0]).T.tocsr()
        return _rows(stored, 0, *shape)
    strips = {stored.name: shape[1]}
    if by_columns:
        path, strips = _copied_by_rows(stored, shape)
    rows, columns = map(np.arange, shape)
    return DiskMatrix(path.resolve(), strips, parts[0].dtype, rows, columns)


def notes_on(matrix: Any) -> list[str]:
    return ["The matrix stays on disk."] if isinstance(matrix, DiskMatrix) else []


def _rows(stored: Any, start: int, stop: int, width: int) -> Any:
    """Of a matrix that is stored by columns, these are columns."""
    if hasattr(stored, "dtype"):
        return stored[start:stop]
    pointers = stored["indptr"][start : stop + 1]
    entries = slice(int(pointers[0]), int(pointers[-1]))
    # 64-bit pointers would make SciPy copy the indices to 64 bits as well.
    pointers = (pointers - pointers[0]).astype("i4" if np.ptp(pointers) < 2**31 else "i8")
    parts = stored["data"][entries], stored["indices"][entries], pointers
    return sparse.csr_array(parts, shape=(stop - start, width))


def _copied_by_rows(stored: Any, shape: tuple[int, int]) -> tuple[Path, dict[str, int]]:
    """A temporary file with strips of a CSC matrix as CSR, or each row would take a whole pass."""
    import h5py

    folder = Path(mkdtemp(prefix="featsieve-"))
    atexit.register(rmtree, folder, ignore_errors=True)
    _, starts = np.unique(stored["indptr"][...][:-1] // ENTRIES_A_STRIP, return_index=True)
    strips = {}
    with h5py.File(path := folder / "rows.h5", "w") as file:
        for start, stop in pairwise([*starts.tolist(), shape[1]]):
            strip = _rows(stored, start, stop, shape[0]).T.tocsr()
            for part in SPARSE_PARTS:
                file[f"{start}/{part}"] = getattr(strip, part)
            strips[str(start)] = stop - start
    return path, strips
