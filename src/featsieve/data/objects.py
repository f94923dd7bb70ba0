"""A `Dataset` from Python's own objects, and the columns of one that a study names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.data.assembly import annotation, assemble
from featsieve.data.conversion import as_matrix, as_table
from featsieve.data.dataset import Dataset
from featsieve.data.formats.annotated import annotated
from featsieve.data.labels import narrowed
from featsieve.data.matching import matched
from featsieve.data.names import find, unknown
from featsieve.data.request import Request
from featsieve.data.spellings import texts
from featsieve.engine.tables import SomeColumns, columns_of, dense
from featsieve.messages import listed


def dataset_of(data: Any, y: Any = None) -> Dataset:
    """From a Dataset, a data frame, a matrix or an AnnData, of whose `obs` y may name columns."""
    if hasattr(data, "obs") and hasattr(data, "var_names"):
        targets = _named_in(data.obs, y)
        data, y = _of_anndata(data, targets), None if targets else y
    if isinstance(data, Dataset):
        y = aligned(data, y)
    else:
        data = _of_matrix(as_matrix(data))
    return data if y is None else replace(data, y=_labels(y, len(data.sample_ids)))


def aligned(data: Dataset, values: Any, name: str = "y") -> Any:
    """A pandas object in the samples' order, by the ids or the row numbers in its index."""
    if not isinstance(values, pd.Series | pd.DataFrame):
        return values
    ids, index = texts(data.sample_ids), texts(values.index)
    counts_rows = values.index.name is None and isinstance(values.index, pd.RangeIndex)
    if index == ids and not counts_rows:
        return values.reset_index(drop=True)
    rows = matched(ids, index) if data.id_column and not counts_rows else np.full(len(ids), -1)
    if (rows < 0).any() and values.index.name is None and set(values.index) == {*range(len(ids))}:
        rows = np.argsort(values.index)
    if (rows < 0).any() or not values.index.is_unique:
        raise ValueError(
            f"{name} is matched to the samples by its index ({listed(index, 3)}), which must hold "
            f"each of their ids once ({listed(np.array(ids)[np.argsort(rows)], 3)}). If its "
            f"order is right, give {name}.to_numpy()."
        )
    return values.iloc[rows].reset_index(drop=True)


def with_annotations(data: Dataset, names: Sequence[str]) -> Dataset:
    """The data with these columns among its annotations, and so not among its features."""
    columns, taken = dict(data.annotations.items()), []
    descriptors, features = list(data.descriptors.columns), list(data.feature_names)
    for name in (name for name in names if name not in columns):
        descriptor, feature = find(name, descriptors), find(name, features)
        if feature is not None:
            taken.append(feature)
        if descriptor is not None:
            columns[name] = described(data, descriptors[descriptor])
        elif feature is not None:
            columns[name] = _feature(data.X, feature)
        else:
            raise unknown(name, [*descriptors, *features])
    data = replace(data, annotations=pd.DataFrame(columns))
    if not taken:
        return data
    kept, is_frame = np.delete(np.arange(len(features)), taken), isinstance(data.X, pd.DataFrame)
    note = f"Left out, as describing the samples: {listed(data.feature_names[taken])}."
    return replace(
        data,
        X=data.X.iloc[:, kept] if is_frame else SomeColumns(as_table(data.X), kept),
        feature_names=data.feature_names[kept],
        aliases=None if data.aliases is None else data.aliases[kept],
        assays=None if data.assays is None else data.assays[kept],
        notes=[*data.notes, note],
    )


def described(data: Dataset, name: str) -> pd.Series:
    """A descriptor as numbers or tidy labels, with NaN or None for its missing values."""
    missing = data.options.get("missing", ())
    return narrowed(annotation(data.descriptors[name], data.id_column, missing))


def _named_in(obs: pd.DataFrame, y: Any) -> list[str]:
    if isinstance(y, str):
        return [y]
    are_names = isinstance(y, list | tuple) and all(isinstance(name, str) for name in y)
    return list(y) if are_names and len(y) != len(obs) else []


def _of_anndata(cells: Any, targets: list[str]) -> Dataset:
    if cells.X is None:
        raise ValueError("The AnnData has no X. Set it to the layer that should be used.")
    X = as_matrix(cells.X)
    X = sparse.csr_array(X) if sparse.issparse(X) else X
    request = Request(targets=targets, with_labels=bool(targets))
    return assemble(annotated(X, cells.obs, cells.var), request)


def _of_matrix(X: Any) -> Dataset:
    """A frame's index names its samples, unless it only counts them."""
    X = X if hasattr(X, "shape") else np.asarray(X)
    if len(X.shape) != 2:
        raise ValueError(f"X needs samples in rows and features in columns; got shape {X.shape}.")
    index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(X.shape[0])
    names = getattr(X, "columns", [f"x{column}" for column in range(X.shape[1])])
    has_ids = index.name is not None or index.dtype.kind not in "iu" or not index.is_unique
    id_column = str(index.name or "index") if has_ids else None
    places = texts(index)
    return Dataset(
        X=X,
        feature_names=np.array([*map(str, names)], dtype=object),
        sample_ids=index.to_numpy(),
        y=None,
        descriptors=pd.DataFrame({id_column: places} if id_column else {}),
        id_column=id_column,
        places=places if has_ids else [f"row {place}" for place in places],
    )


def _labels(y: Any, n_samples: int) -> pd.Series | pd.DataFrame:
    y = as_matrix(y.toarray() if sparse.issparse(y) else y)
    if np.shape(y)[:1] != (n_samples,):
        raise ValueError(f"y needs a value for each of {n_samples:,} samples; got {np.shape(y)}.")
    if np.shape(y)[1:] == (1,):
        y = pd.DataFrame(y).iloc[:, 0]
    if isinstance(y, pd.Series | pd.DataFrame):
        return y.reset_index(drop=True)
    cells = np.asarray(y)
    if cells.dtype.names:
        return pd.DataFrame(cells)
    return pd.Series(y, name="y") if cells.ndim == 1 else pd.DataFrame(cells).add_prefix("y")


def _feature(X: Any, position: int) -> pd.Series:
    if isinstance(X, pd.DataFrame):
        return narrowed(X.iloc[:, position].reset_index(drop=True))
    return pd.Series(dense(columns_of(as_table(X), np.array([position])))[:, 0])
