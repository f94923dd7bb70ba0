"""R's .rds and .RData: a matrix or a data frame, alone or among other objects."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.data import memory
from featsieve.data.contents import Contents
from featsieve.data.files import Source, optional, reading_as
from featsieve.data.formats.arrays import LABELS, contents_of_arrays
from featsieve.data.formats.indexed import grid_with_index
from featsieve.data.names import find, locate
from featsieve.data.request import Request
from featsieve.data.tables.grid import Grid
from featsieve.messages import listed, parameter, quoted

UNNAMED = "x"  # the one object of an .rds file


@dataclass(frozen=True)
class NamedMatrix:
    values: Any  # ndarray or csc_array
    row_names: Any  # an array, or None
    column_names: Any


def read_r(source: Source, request: Request) -> Grid | Contents:
    objects = _objects(source)
    tables = [name for name, one in objects.items() if isinstance(one, pd.DataFrame | NamedMatrix)]
    name = _chosen(source.path, tables, request.among("layer", tables))
    if len(tables) > 1:
        source.notes.append(f"Read the object {quoted(name)}, one of {len(tables)} tables.")
    table = objects[name]
    if isinstance(table, pd.DataFrame):
        return grid_with_index(table, request)
    vectors = {name: one for name, one in objects.items() if isinstance(one, np.ndarray)}
    found = (find(label, list(vectors)) for label in (*request.targets, *LABELS))
    labels = next((list(vectors.values())[j] for j in found if j is not None), None)
    if labels is None and table.column_names is not None and not sparse.issparse(table.values):
        return grid_with_index(
            pd.DataFrame(table.values, table.row_names, table.column_names), request
        )
    return _contents(table, vectors, labels, request)


def read_samples(source: Source, request: Request) -> Grid:
    """The data frame with the target, so that one file can hold the matrix and its sheet."""
    frames = [one for one in _objects(source).values() if isinstance(one, pd.DataFrame)]
    fitting = [
        frame
        for frame in frames
        if all(find(target, list(frame.columns)) is not None for target in request.targets)
    ]
    if len(fitting or frames) != 1:
        raise ValueError("It must hold one data frame, or just one with the target.")
    return grid_with_index((fitting or frames)[0], request)


def _chosen(path: Path, tables: list[str], layer: str | None) -> str:
    if not tables:
        raise ValueError(
            f"{path} holds no matrix of numbers and no data frame. Of a Seurat or Bioconductor "
            "object, save the matrix and the table of samples, as in saveRDS(assay(x), file)."
        )
    if len(tables) > 1 and layer is None:
        raise ValueError(f"{path} has several tables: {listed(tables)}. Give {parameter('layer')}.")
    return tables[locate(layer or tables[0], tables, "matrix or data frame")]


def _contents(
    matrix: NamedMatrix, vectors: dict[str, Any], labels: Any, request: Request
) -> Contents:
    """Labels show which way the matrix lies. Without them, a sparse one has a cell a column."""
    values, ids, names = matrix.values, matrix.row_names, matrix.column_names
    in_columns = sparse.issparse(values) if labels is None else len(labels) != values.shape[0]
    if request.samples_in == "columns" or (request.samples_in is None and in_columns):
        values, ids, names = values.T, names, ids
    named = {"feature_names": names, "sample_ids": ids}
    arrays = vectors | {key: one for key, one in named.items() if one is not None} | {"X": values}
    return contents_of_arrays(arrays, replace(request, layer="X", samples_in="rows"))


def _objects(source: Source) -> dict[str, Any]:
    rdata = optional("rdata", "r")
    memory.require(source.path.stat().st_size, source.path)
    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "data.frame": _data_frame,
        "Date": lambda days, _: _dates(days, "D"),
        "POSIXct": lambda seconds, _: _dates(seconds, "s"),
        "dgCMatrix": _sparse_matrix,
    }
    # The library warns of every class that it reads as its parent, such as a tibble.
    with reading_as("R data", source.path), warnings.catch_warnings(action="ignore"):
        saved = rdata.parser.parse_file(source.path)
        convert = rdata.conversion.SimpleConverter(
            constructors, default_encoding=source.encoding or saved.extra.encoding
        ).convert
        objects: dict[str, Any] = {}
        for tag, stored in _variables(saved.object):
            name = "" if tag is None else str(convert(tag))
            try:
                objects.update(_members(convert(stored), name))
            except (AssertionError, NotImplementedError):  # a function, or a model with one
                source.notes.append(f"Skipped the object {quoted(name)}, which is not plain data.")
    return objects


def _variables(stored: Any) -> Iterator[tuple[Any, Any]]:
    """A workspace is a linked list of named objects, and an .rds file is one without a name."""
    if stored.info.type.name != "LIST":
        yield None, stored
    while stored.info.type.name == "LIST":
        yield stored.tag, stored.value[0]
        stored = stored.value[1]


def _members(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The tables and vectors in a workspace or a list, by their names in R."""
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from _members(member, f"{name}${key}" if name else str(key))
    elif isinstance(value, pd.DataFrame | NamedMatrix):
        yield name or UNNAMED, value
    elif getattr(value, "ndim", None) == 1:
        yield name, _plain(value)
    elif getattr(value, "ndim", None) == 2 and value.dtype.kind in "biuf":
        coordinates = getattr(value, "coords", {})
        axes = getattr(value, "dims", range(2))
        names = [np.asarray(coordinates[axis]) if axis in coordinates else None for axis in axes]
        yield name or UNNAMED, NamedMatrix(_plain(value), *names)


def _plain(array: Any) -> np.ndarray:
    """R's NA becomes NaN. It comes as a mask, or as a NaN on which arithmetic warns."""
    if np.ma.is_masked(array):
        return array.astype(float).filled(np.nan)
    array = np.asarray(array)
    return np.where(np.isnan(array), np.nan, array) if array.dtype.kind == "f" else array


def _data_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    """A matrix in a column, as spectra are often kept, becomes columns. Lists are dropped."""
    if len(columns) < len(attributes["names"]):
        raise ValueError("a data frame repeats column names. Save it after make.unique().")
    flat: dict[str, Any] = {}
    for name, column in columns.items():
        if getattr(column, "ndim", None) == 1:
            flat[str(name)] = column if isinstance(column, pd.Categorical) else _plain(column)
        else:
            flat |= _nested_columns(str(name), column)
    frame = pd.DataFrame(flat)
    row_names = attributes["row.names"]
    # Rows without names are marked by an NA and their number.
    return frame if np.ma.is_masked(row_names) else frame.set_axis(row_names)


def _nested_columns(name: str, column: Any) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for _, table in _members(column, name):
        if isinstance(table, NamedMatrix):
            table = pd.DataFrame(table.values, columns=table.column_names)
        if isinstance(table, pd.DataFrame):
            columns |= {f"{name}.{part}": cells.array for part, cells in table.items()}
    return columns


def _dates(counts: Any, unit: Any) -> np.ndarray:
    return pd.to_datetime(_plain(counts), unit=unit, errors="coerce").to_numpy()


def _sparse_matrix(slots: Any, _: Mapping[str, Any]) -> NamedMatrix:
    values = sparse.csc_array((slots.x, slots.i, slots.p), shape=tuple(slots.Dim))
    values.check_format()
    names = slots.Dimnames
    return NamedMatrix(values, *(names.values() if isinstance(names, Mapping) else names))
