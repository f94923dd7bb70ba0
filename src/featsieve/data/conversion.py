"""From an array, a data frame or rows on disk to a table of numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from featsieve.data.disk import reopenable
from featsieve.data.levels import Levels, coded, with_levels
from featsieve.engine.arrays import HostArray, slices
from featsieve.engine.tables import Lazy, OnDisk, Table, stored_blocks, stored_values
from featsieve.engine.tensors import on_host

Matrix = Any  # an array, a sparse matrix, a data frame, or rows on disk


def as_table(X: Any, categorical: Sequence[int] = ()) -> Table:
    """X as a table of numbers and NaN; not a copy where it is one already.

    Text, categoricals and any text in the columns listed become codes, which `levels_of` explains.
    """
    if isinstance(X, Lazy):
        return X
    X = as_matrix(X)
    levels: Levels = {}
    if (frame := _frame_with_text(X)) is not None:
        X, levels = coded(frame, categorical)
    table = OnDisk(X) if is_out_of_core(X) else _in_memory(X)
    _refuse_infinity(table, getattr(X, "columns", range(table.shape[1])))
    return with_levels(table, levels)


def is_out_of_core(X: Any) -> bool:
    """Whether X is a memmap, or something else with a shape that is no array or data frame."""
    if isinstance(X, np.ndarray):
        return isinstance(X, np.memmap) and X.ndim == 2 and X.dtype.kind in "biuf"
    if sparse.issparse(X) or any(hasattr(X, name) for name in ("columns", "__dlpack__", "obs")):
        return False
    sliceable = hasattr(X, "__getitem__") and len(getattr(X, "shape", ())) == 2
    return sliceable or isinstance(X, Lazy)


def as_matrix(X: Any) -> Matrix:
    """Another library's table as one of NumPy, SciPy or pandas, or as rows on disk."""
    if callable(getattr(type(X), "collect", None)):
        raise ValueError("X is a LazyFrame, which holds no values yet. Give X.collect().")
    if not hasattr(type(X), "get_columns"):  # polars
        return reopenable(on_host(X))
    frame = pd.DataFrame({column.name: column.to_numpy() for column in X.get_columns()})
    declared = (name for name, dtype in X.schema.items() if str(dtype).startswith(("Cat", "Enum")))
    return frame.astype(dict.fromkeys(declared, "category"))


def _frame_with_text(X: Any) -> pd.DataFrame | None:
    """X as a pandas frame, if any of its columns may hold text or dates."""
    if isinstance(X, np.ndarray):
        return pd.DataFrame(X) if X.ndim == 2 and X.dtype.kind in "OU" else None
    has_text = isinstance(X, pd.DataFrame) and any(dtype.kind in "OUMm" for dtype in set(X.dtypes))
    return X if has_text else None


def _in_memory(X: Any) -> Table:
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in _NUMERIC:
        return X  # check_array takes longer than a small prediction
    table = check_array(X, accept_sparse="csr", dtype=_NUMERIC, ensure_all_finite=False)
    return sparse.csr_array(table) if sparse.issparse(table) else table


_NUMERIC = [np.float64, np.float32, np.int64, np.int32, np.int16, np.uint16, np.int8, np.uint8]


def _refuse_infinity(table: Table, names: Sequence[Any]) -> None:
    if not isinstance(table, Lazy) and not _has_infinity(stored_values(table)):
        return
    for rows, piece in stored_blocks(table, np.arange(table.shape[1])):
        if np.isinf(stored_values(piece)).any():
            row, column = min(zip(*(abs(piece) == np.inf).nonzero(), strict=True))
            raise ValueError(
                f"Column {list(names)[column]!r} holds infinity in row {rows.start + row}. "
                "Replace it with a number, or with NaN if it is unknown."
            )


def _has_infinity(values: HostArray) -> bool:
    parts = slices(len(values), values[:1].size)
    return values.dtype.kind == "f" and any(np.isinf(values[part]).any() for part in parts)


def default_names(width: int) -> HostArray:
    """For columns that have none, as scikit-learn calls them."""
    return np.array([f"x{j}" for j in range(width)], dtype=object)


def feature_names_of(X: Any, feature_names: Any, width: int) -> HostArray | None:
    """A frame's labels count as names even if they are numbers, such as Entrez ids."""
    feature_names = getattr(X, "columns", None) if feature_names is None else feature_names
    if feature_names is None or list(feature_names) == list(range(width)):
        return None
    names = np.array(list(map(str, feature_names)), dtype=object)
    if len(names) != width:
        raise ValueError(f"There are {len(names)} feature_names for {width} columns.")
    return names
