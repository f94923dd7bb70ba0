"""A `Dataset` from arrays, and the columns of one that a study names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.data.columns import file_named
from featsieve.data.conversion import as_table
from featsieve.data.dataset import Dataset
from featsieve.data.files import STANDARD_INPUT
from featsieve.data.labels import narrowed, tidied
from featsieve.data.names import find, unknown
from featsieve.data.spellings import NO_LABEL, texts
from featsieve.engine.tables import SomeColumns, columns_of, dense
from featsieve.engine.tensors import on_host
from featsieve.evaluation.safeguards import Sheet
from featsieve.messages import listed


def as_dataset(X: Any, y: Any) -> Dataset:
    """A frame's index names its samples, and is searched for replicates unless it counts rows."""
    if isinstance(X, Dataset):
        return X if y is None else replace(X, y=_by_position(y, X.X.shape[0]))
    X, y = on_host(X), on_host(y)
    X = X if hasattr(X, "shape") else np.asarray(X)
    if len(X.shape) != 2:
        raise ValueError(f"X needs samples in rows and features in columns; got shape {X.shape}.")
    n_samples, n_features = X.shape
    index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(n_samples)
    names = getattr(X, "columns", [f"x{column}" for column in range(n_features)])
    has_ids = index.name is not None or index.dtype.kind not in "iu" or not index.is_unique
    id_column = str(index.name or "index") if has_ids else None
    places = texts(index)
    return Dataset(
        X=X,
        feature_names=np.array([*map(str, names)], dtype=object),
        sample_ids=index.to_numpy(),
        y=_by_position(y, n_samples),
        annotations=pd.DataFrame(),
        raw_counts=False,
        notes=[],
        left_out={},
        descriptors=pd.DataFrame({id_column: places} if id_column else {}),
        id_column=id_column,
        places=places if has_ids else [f"row {place}" for place in places],
    )


def with_annotations(data: Dataset, names: Sequence[str]) -> Dataset:
    """The data with these columns among its annotations, and so not among its features."""
    columns, taken = dict(data.annotations.items()), []
    descriptors, features = list(data.descriptors.columns), list(data.feature_names)
    for name in names:
        if name in columns:
            continue
        descriptor, feature = find(name, descriptors), find(name, features)
        if feature is not None:
            taken.append(feature)
        if descriptor is not None:
            columns[name] = narrowed(_descriptor(data, descriptors[descriptor]))
        elif feature is not None:
            columns[name] = _feature(data.X, feature)
        else:
            raise unknown(name, [*descriptors, *features])
    data = replace(data, annotations=pd.DataFrame(columns))
    return _without_features(data, taken, "as describing the samples")


def without_categories(data: Dataset) -> Dataset:
    """The data without the features that were text in its file. They stay among its descriptors."""
    dtypes = data.X.dtypes.items() if isinstance(data.X, pd.DataFrame) else ()
    text = [
        j for j, (name, kind) in enumerate(dtypes) if kind.kind == "O" and name in data.descriptors
    ]
    return _without_features(data, text, "since this method takes only numbers")


def samples_of(data: Dataset) -> Sheet:
    """The data as the checks take them, with every descriptor that is no target."""
    targets = [] if data.y is None else list(pd.DataFrame(data.y).columns)
    facts = {name: _fact(data, name) for name in data.descriptors if name not in targets}
    table = as_table(data.X)
    return Sheet(table, data.feature_names, pd.DataFrame(facts), data.places, data.assays)


def _fact(data: Dataset, name: Any) -> pd.Series:
    cells = data.descriptors[name]
    if cells.dtype.kind != "O":
        return cells
    return (
        cells.mask(cells.isin(NO_LABEL))
        if name == data.id_column
        else narrowed(_descriptor(data, name))
    )


def file_names(data: Dataset) -> list[str]:
    return ["standard input" if path == STANDARD_INPUT else path.name for path in data.paths]


def sources_of(data: Dataset, *settings: Mapping[str, Any]) -> list[Path]:
    """The files that were read: the data, and any lists that its options or the settings name."""
    given = [value for each in (data.options, *settings) for value in each.values()]
    entries = [
        *given,
        *(entry for value in given if isinstance(value, list | tuple) for entry in value),
    ]
    return [*data.paths, *(path.absolute() for path in map(file_named, entries) if path)]


def _by_position(y: Any, n_samples: int) -> Any:
    if y is None:
        return None
    y = y.toarray() if sparse.issparse(y) else y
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


def _descriptor(data: Dataset, name: Any) -> pd.Series:
    """The sample ids stay as they are written, since a pattern may be matched against them."""
    cells = data.descriptors[name]
    missing = NO_LABEL | set(np.ravel(data.options.get("missing", [])))
    return cells if name == data.id_column else tidied(cells, missing)


def _feature(X: Any, position: int) -> pd.Series:
    if isinstance(X, pd.DataFrame):
        return narrowed(X.iloc[:, position].reset_index(drop=True))
    return pd.Series(dense(columns_of(as_table(X), np.array([position])))[:, 0])


def _without_features(data: Dataset, positions: list[int], reason: str) -> Dataset:
    if not positions:
        return data
    kept = np.delete(np.arange(len(data.feature_names)), positions)
    is_frame = isinstance(data.X, pd.DataFrame)
    note = f"Left out, {reason}: {listed(data.feature_names[positions])}."
    return replace(
        data,
        X=data.X.iloc[:, kept] if is_frame else SomeColumns(as_table(data.X), kept),
        feature_names=data.feature_names[kept],
        aliases=None if data.aliases is None else data.aliases[kept],
        assays=None if data.assays is None else data.assays[kept],
        notes=[*data.notes, note],
    )
