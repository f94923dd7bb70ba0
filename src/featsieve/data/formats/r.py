"""R's .rds and .RData: matrices and data frames, alone or inside other objects."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.data import memory
from featsieve.data.contents import Contents
from featsieve.data.files import Source, optional, reading_as
from featsieve.data.formats.annotated import annotated
from featsieve.data.formats.arrays import LABELS, contents_of_arrays
from featsieve.data.names import find, locate
from featsieve.data.request import Request
from featsieve.data.spellings import ID_NAME, texts
from featsieve.data.tables.grid import Grid, grid_of
from featsieve.messages import listed, parameter, quoted

UNNAMED = "x"  # the one object of an .rds file
USUAL_ASSAYS = ("counts", "exprs")


class Matrix(NamedTuple):
    """The indexes of the two frames name its rows and columns, unless they are ranges."""

    values: Any  # ndarray or csc_array
    rows: pd.DataFrame
    columns: pd.DataFrame
    is_assay: bool = False  # of Bioconductor, with a sample a column


def read_r(source: Source, request: Request) -> Grid | Contents:
    objects = _objects(source)
    frames = [one for one in objects.values() if isinstance(one, pd.DataFrame) and _has_names(one)]
    # A data frame may describe a matrix's columns, as in edgeR's DGEList.
    for name, frame in product(list(objects), [] if request.layer else frames):
        if isinstance(one := objects[name], Matrix) and set(one.columns.index) == set(frame.index):
            objects[name] = Matrix(one.values, one.rows, _about(frame, one.columns), True)
    table = objects[_chosen(source, objects, request)]
    if isinstance(table, Matrix) and table.is_assay:
        return annotated(table.values.T, table.columns, table.rows)
    if isinstance(table, Matrix) and not sparse.issparse(table.values):
        table = pd.DataFrame(table.values, table.rows.index, table.columns.index)
    vectors = {name: one for name, one in objects.items() if isinstance(one, pd.Series)}
    asked = {_member(name, list(vectors)): name for name in (*LABELS, *request.descriptors)}
    vectors = {asked.get(name, name): vector for name, vector in vectors.items()}
    labels = next((vectors[name] for name in request.targets or LABELS if name in vectors), None)
    if isinstance(table, pd.DataFrame):
        if labels is None and request.targets and vectors and not request.has_sheet:
            locate(request.targets[0], [*vectors, *map(str, [*table.columns, *table.index])])
        if labels is None and not isinstance(table.columns, pd.RangeIndex):
            return grid_of(table, request)
        text = table.select_dtypes(exclude=["number", "bool"])
        vectors |= {str(name): cells for name, cells in text.items()}
        ids = [n for n in table if (n in text or ID_NAME.fullmatch(str(n))) and table[n].is_unique]
        if ids and not _has_names(table):  # a tibble keeps its row names in a column
            table = table.drop(columns=ids[0]).set_axis(texts(table[ids[0]]))
        table = _matrix_of(table)
    return _with_vectors(table, vectors, labels, request)


def read_samples(source: Source, request: Request) -> Grid:
    """The data frame with the target, so that one file can hold the matrix and its sheet."""
    frames = [one for one in _objects(source).values() if isinstance(one, pd.DataFrame)]
    grids = [grid_of(frame, request) for frame in frames]
    if len(fitting := [grid for grid in grids if grid.named(*request.targets)] or grids) != 1:
        raise ValueError("It must hold one data frame, or just one with the target.")
    return fitting[0]


def _chosen(source: Source, objects: dict[str, Any], request: Request) -> str:
    tables = [name for name, one in objects.items() if not isinstance(one, pd.Series)]
    if not tables:
        raise ValueError(
            f"{source.path} holds no matrix of numbers and no data frame. Of a Seurat object, save "
            "the matrix and the table of cells, or as.SingleCellExperiment(x)."
        )
    layer = request.among("layer", [*tables, *(name.rpartition("$")[2] for name in tables)])
    assays = [
        name for name in tables if isinstance(objects[name], Matrix) and objects[name].is_assay
    ]
    usual = [name for name in assays if name.rpartition("$")[2] in USUAL_ASSAYS] or tables
    choice = f"several tables: {listed(tables)}. {parameter('layer')} chooses one"
    if layer is None and len(usual) > 1:
        raise ValueError(f"{source.path} has {choice}.")
    name = _member(layer or usual[0], tables) or tables[locate(str(layer), tables, "table")]
    if len(tables) > 1:
        source.notes.append(f"Read {quoted(name)}, of {choice}.")
    return name


def _member(name: str, names: list[str]) -> str | None:
    """A member of a list goes by `study$class`, or by `class` if no other does."""
    found = [one for one in names if one.casefold().endswith(f"${name.casefold()}")]
    position = find(name, names)
    return names[position] if position is not None else found[0] if len(found) == 1 else None


def _with_vectors(
    matrix: Matrix, vectors: dict[str, pd.Series], labels: pd.Series | None, request: Request
) -> Contents:
    """Labels show which way the matrix lies. Without them, a sparse one has a cell a column."""
    values, ids, names = matrix.values, matrix.rows.index, matrix.columns.index
    in_columns = sparse.issparse(values) if labels is None else len(labels) != len(ids)
    if labels is not None and _has_names(labels) and labels.index.isin([*ids, *names]).any():
        in_columns = labels.index.isin(names).sum() > labels.index.isin(ids).sum()
    if request.samples_in == "columns" or (request.samples_in is None and in_columns):
        values, ids, names = values.T, names, ids
    arrays = {"X": values}
    for name, vector in vectors.items():
        if _has_names(vector) and not isinstance(ids, pd.RangeIndex):
            if vector.index.is_unique and vector.index.isin(ids).any():
                vector = vector.reindex(ids)
            elif vector is labels:
                raise ValueError(
                    f"The names of {quoted(name)} ({listed(vector.index, 3)}) must be distinct ids "
                    f"of samples ({listed(ids, 3)}). If its order is right, save it after unname()."
                )
        arrays.setdefault(name, vector.to_numpy())
    axes = {"feature_names": names, "sample_ids": ids}.items()
    arrays |= {key: axis.to_numpy() for key, axis in axes if not isinstance(axis, pd.RangeIndex)}
    return contents_of_arrays(arrays, replace(request, layer="X", samples_in="rows"))


def _has_names(table: pd.Series | pd.DataFrame) -> bool:
    return not isinstance(table.index, pd.RangeIndex)


def _objects(source: Source) -> dict[str, Any]:
    rdata = optional("rdata", "r")
    memory.require(source.path.stat().st_size, source.path)
    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "data.frame": _data_frame,
        "sample_data": _data_frame,
        "Date": lambda days, _: pd.to_datetime(_plain(days), unit="D", errors="coerce"),
        "POSIXct": lambda seconds, _: pd.to_datetime(_plain(seconds), unit="s", errors="coerce"),
        "dgCMatrix": _sparse_matrix,
        "taxonomyTable": _taxa,
        "otu_table": lambda counts, about: counts if about["taxa_are_rows"][0] else counts.T,
    }

    class Converter(rdata.conversion.SimpleConverter):  # type: ignore[name-defined]
        """The library's own fails on functions, and drops the names of text and of factors."""

        def _convert_next(self, stored: Any) -> Any:
            if stored.info.type.name in ("CLO", "LANG", "BCODE"):
                return None
            with suppress(AssertionError, NotImplementedError):
                if stored.info.type.name == "PROM":  # a value that was loaded lazily
                    return self._convert_next(stored.value[0])
                value = super()._convert_next(stored)
                if stored.attributes is None or getattr(value, "ndim", None) != 1:
                    return value
                names = self._convert_next(stored.attributes).get("names")
                return value if names is None else pd.Series(_plain(value), _plain(names))
            return None

    # The library warns of every class that it reads as its parent, such as a tibble.
    with reading_as("R data", source.path), warnings.catch_warnings(action="ignore"):
        saved = rdata.parser.parse_file(source.path)
        encoding = source.encoding or saved.extra.encoding
        objects = Converter(constructors, default_encoding=encoding).convert(saved.object)
        return dict(_members(objects, ""))


def _members(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The tables and vectors in a workspace, a list or an S4 object, by their names in R."""
    if isinstance(value, SimpleNamespace):
        value = dict(_assays(value))
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from _members(member, f"{name}${key}" if name else str(key))
    elif isinstance(value, pd.DataFrame | Matrix):
        yield name or UNNAMED, value
    elif getattr(value, "ndim", None) == 1:
        yield name, value if isinstance(value, pd.Series) else pd.Series(_plain(value))
    elif getattr(value, "ndim", None) == 2 and value.dtype.kind in "biuf":
        names = [getattr(value, "indexes", {}).get(axis) for axis in getattr(value, "dims", "ab")]
        yield name or UNNAMED, _matrix(_plain(value), *names)


def _matrix(values: Any, row_names: Any, column_names: Any) -> Matrix:
    axes = zip((row_names, column_names), values.shape, strict=True)
    rows, columns = (
        pd.DataFrame(index=range(n) if names is None else list(names)) for names, n in axes
    )
    return Matrix(values, rows, columns)


def _matrix_of(frame: pd.DataFrame) -> Matrix:
    numbers = frame.select_dtypes(["number", "bool"])
    return Matrix(numbers.to_numpy(float), numbers[[]], pd.DataFrame(index=numbers.columns))


def _assays(slots: Any) -> Iterator[tuple[str, Matrix]]:
    """The matrices of an ExpressionSet, a phyloseq, or any kind of SummarizedExperiment."""
    if hasattr(slots, "assayData"):  # a list, or an environment with or without a hash table
        assays, samples, features = slots.assayData, slots.phenoData.data, slots.featureData.data
        assays = (assays.frame or assays.maps[0]) if hasattr(assays, "frame") else assays
    elif hasattr(slots, "otu_table"):
        assays, samples, features = {"counts": slots.otu_table}, slots.sam_data, slots.tax_table
    elif hasattr(slots, "colData") and hasattr(getattr(slots, "assays", None), "data"):
        assays = slots.assays.data.listData
        samples = _s4_frame(slots.colData, slots.colData.rownames)
        assays = assays if isinstance(assays, Mapping) else dict(enumerate(assays, 1))
        ranges = getattr(slots, "rowRanges", slots)
        names = getattr(ranges, "ranges", getattr(ranges, "partitioning", ranges)).NAMES
        features = _s4_frame(ranges.elementMetadata, names)
    else:
        return
    for name, table in _members(assays, ""):
        if not isinstance(table, pd.Series):
            values, rows, columns, _ = table if isinstance(table, Matrix) else _matrix_of(table)
            yield name, Matrix(values, _about(features, rows), _about(samples, columns), True)


def _about(table: Any, axis: pd.DataFrame) -> pd.DataFrame:
    """The table of a matrix's rows or columns. phyloseq alone may keep it in another order."""
    if not isinstance(table, pd.DataFrame) or len(table) != len(axis):
        return axis
    if not _has_names(table):
        return table.set_axis(axis.index)
    is_reordered = table.index.is_unique and table.index.isin(axis.index).all()
    return table.loc[axis.index] if is_reordered else table


def _s4_frame(slots: Any, names: Any) -> pd.DataFrame:
    columns = slots.listData if isinstance(slots.listData, Mapping) else {}
    index = names if isinstance(names, np.ndarray) else pd.RangeIndex(slots.nrows[0])
    return _data_frame(columns, {"names": columns, "row.names": index})


def _taxa(ranks: np.ndarray, attributes: Mapping[str, Any]) -> pd.DataFrame:
    lineages = ["; ".join(filter(None, row)) for row in ranks.reshape(attributes["dim"], order="F")]
    return pd.DataFrame({"taxonomy": lineages}, attributes["dimnames"][0])


def _plain(array: Any) -> Any:
    """R's NA becomes NaN. It comes as a mask, or as a NaN on which arithmetic warns."""
    if np.ma.is_masked(array):
        return array.astype(float).filled(np.nan)
    if isinstance(array := getattr(array, "values", array), pd.Categorical):
        return array
    array = np.asarray(array)
    return np.where(np.isnan(array), np.nan, array) if array.dtype.kind == "f" else array


def _data_frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    """A matrix in a column, as spectra are often kept, becomes columns. Lists are dropped."""
    if len(columns) < len(attributes["names"]):
        raise ValueError("a data frame repeats column names. Save it after make.unique().")
    flat: dict[str, Any] = {}
    for name, table in _members(columns, ""):
        if isinstance(table, Matrix):
            table = pd.DataFrame(table.values, columns=table.columns.index)
        if isinstance(table, pd.DataFrame):
            flat |= {f"{name}.{part}": cells.array for part, cells in table.items()}
        elif name in columns:
            flat[name] = table.array
    # Rows without names are marked by an NA and their number.
    row_names = attributes["row.names"]
    return pd.DataFrame(flat, None if np.ma.is_masked(row_names) else row_names)


def _sparse_matrix(slots: Any, _: Mapping[str, Any]) -> Matrix:
    values = sparse.csc_array((slots.x, slots.i, slots.p), shape=tuple(slots.Dim))
    values.check_format()
    names = slots.Dimnames
    return _matrix(values, *(names.values() if isinstance(names, Mapping) else names))
