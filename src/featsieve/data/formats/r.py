"""R's .rds and .RData: matrices and data frames, alone or inside other objects."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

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
from featsieve.data.tables.grid import Grid, grid_of
from featsieve.messages import listed, parameter, quoted

UNNAMED = "x"  # the one object of an .rds file
USUAL_ASSAYS = ("counts", "exprs")


@dataclass(frozen=True)
class NamedMatrix:
    values: Any  # ndarray or csc_array
    row_names: Any  # an array, or None
    column_names: Any
    samples: Any = None  # Bioconductor's data frames about the columns and the rows
    features: Any = None

    def turned(self) -> "NamedMatrix":
        return NamedMatrix(self.values.T, self.column_names, self.row_names)


def read_r(source: Source, request: Request) -> Grid | Contents:
    objects = _objects(source)
    table = objects[_chosen(source, objects, request)]
    if isinstance(table, NamedMatrix) and table.samples is not None:
        values = table.values.T
        values = sparse.csr_array(values) if sparse.issparse(values) else values
        return annotated(values, table.samples, table.features)
    if isinstance(table, NamedMatrix) and not sparse.issparse(table.values):
        table = pd.DataFrame(table.values, table.row_names, table.column_names)
    vectors = {name: one for name, one in objects.items() if isinstance(one, pd.Series)}
    found = (_member(label, list(vectors)) for label in request.targets or LABELS)
    labels = next((vectors[name] for name in found if name), None)
    if isinstance(table, pd.DataFrame):
        if labels is None and request.targets and vectors and not request.has_sheet:
            locate(request.targets[0], [*vectors, *map(str, [*table.columns, *table.index])])
        if labels is None and not isinstance(table.columns, pd.RangeIndex):
            return grid_of(table, request)
        numbers = table.select_dtypes(["number", "bool"])
        vectors |= {name: table[name] for name in table.columns.drop(numbers.columns)}
        axes = [
            None if isinstance(axis, pd.RangeIndex) else axis.to_numpy() for axis in numbers.axes
        ]
        table = NamedMatrix(numbers.to_numpy(float), *axes)
    asked = {_member(name, list(vectors)): name for name in (*LABELS, *request.descriptors)}
    vectors = {asked.get(name, name): vector for name, vector in vectors.items()}
    return _with_vectors(table, vectors, labels, request)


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
    return grid_of((fitting or frames)[0], request)


def _chosen(source: Source, objects: dict[str, Any], request: Request) -> str:
    tables = [name for name, one in objects.items() if not isinstance(one, pd.Series)]
    if not tables:
        raise ValueError(
            f"{source.path} holds no matrix of numbers and no data frame. Of a Seurat object, save "
            "the matrix and the table of cells, or as.SingleCellExperiment(x)."
        )
    layer = request.among("layer", [*tables, *(name.rpartition("$")[2] for name in tables)])
    assays = [name for name in tables if getattr(objects[name], "features", None) is not None]
    usual = [name for name in assays if name.rpartition("$")[2] in USUAL_ASSAYS] or tables
    if layer is None and len(usual) > 1:
        raise ValueError(
            f"{source.path} has several tables: {listed(tables)}. Give {parameter('layer')}."
        )
    name = _member(layer or usual[0], tables) or tables[locate(str(layer), tables, "table")]
    if len(tables) > 1:
        source.notes.append(
            f"Read {quoted(name)}; {parameter('layer')} chooses among {listed(tables)}."
        )
    return name


def _member(name: str, names: list[str]) -> str | None:
    """A member of a list goes by `study$class`, or by `class` if no other does."""
    found = [one for one in names if one.casefold().endswith(f"${name.casefold()}")]
    position = find(name, names)
    return names[position] if position is not None else found[0] if len(found) == 1 else None


def _names(names: Any) -> list[str]:
    return [] if names is None else [*map(str, names)]


def _with_vectors(
    matrix: NamedMatrix, vectors: dict[str, pd.Series], labels: pd.Series | None, request: Request
) -> Contents:
    """Labels show which way the matrix lies. Without them, a sparse one has a cell a column."""
    if labels is None:
        in_columns = sparse.issparse(matrix.values)
    else:
        down, across = (
            labels.index.isin(_names(names)).sum()
            for names in (matrix.row_names, matrix.column_names)
        )
        in_columns = across > down if across or down else len(labels) != matrix.values.shape[0]
    if request.samples_in == "columns" or (request.samples_in is None and in_columns):
        matrix = matrix.turned()
    arrays, ids = {}, _names(matrix.row_names)
    for name, vector in vectors.items():
        if ids and vector.index.is_unique and vector.index.isin(ids).any():
            vector = vector.reindex(ids)
        elif vector is labels and ids and not isinstance(vector.index, pd.RangeIndex):
            raise ValueError(
                f"The names of {quoted(name)} ({listed(vector.index, 3)}) must be distinct ids of "
                f"the samples ({listed(ids, 3)}). If its order is right, save it after unname()."
            )
        arrays[name] = vector.to_numpy()
    named = {"feature_names": matrix.column_names, "sample_ids": matrix.row_names}
    arrays |= {key: one for key, one in named.items() if one is not None} | {"X": matrix.values}
    return contents_of_arrays(arrays, replace(request, layer="X", samples_in="rows"))


def _objects(source: Source) -> dict[str, Any]:
    rdata = optional("rdata", "r")
    memory.require(source.path.stat().st_size, source.path)
    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "data.frame": _data_frame,
        "sample_data": _data_frame,
        "Date": lambda days, _: _dates(days, "D"),
        "POSIXct": lambda seconds, _: _dates(seconds, "s"),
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
                value = super()._convert_next(stored)
                if stored.attributes is None or getattr(value, "ndim", None) != 1:
                    return value
                names = self._convert_next(stored.attributes).get("names")
                return value if names is None else pd.Series(_plain(value), _plain(names))
            return None

    # The library warns of every class that it reads as its parent, such as a tibble.
    with reading_as("R data", source.path), warnings.catch_warnings(action="ignore"):
        saved = rdata.parser.parse_file(source.path)
        converter = Converter(
            constructors, default_encoding=source.encoding or saved.extra.encoding
        )
        return dict(_members(converter.convert(saved.object), ""))


def _members(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The tables and vectors in a workspace, a list or an S4 object, by their names in R."""
    if isinstance(value, SimpleNamespace):
        value = _assays(value)
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from _members(member, f"{name}${key}" if name else str(key))
    elif isinstance(value, pd.DataFrame | NamedMatrix):
        yield name or UNNAMED, value
    elif getattr(value, "ndim", None) == 1:
        yield name, value if isinstance(value, pd.Series) else pd.Series(_plain(value))
    elif getattr(value, "ndim", None) == 2 and value.dtype.kind in "biuf":
        coordinates = getattr(value, "coords", {})
        axes = getattr(value, "dims", range(2))
        names = [np.asarray(coordinates[axis]) if axis in coordinates else None for axis in axes]
        yield name or UNNAMED, NamedMatrix(_plain(value), *names)


def _assays(slots: Any) -> dict[str, NamedMatrix]:
    """The matrices of an ExpressionSet, a phyloseq, or any kind of SummarizedExperiment."""
    if hasattr(slots, "assayData"):
        assays, samples, features = slots.assayData, slots.phenoData.data, slots.featureData.data
    elif hasattr(slots, "otu_table"):
        assays, samples, features = {"counts": slots.otu_table}, slots.sam_data, slots.tax_table
    elif hasattr(slots, "colData") and hasattr(getattr(slots, "assays", None), "data"):
        assays, samples = slots.assays.data.listData, _s4_frame(slots.colData)
        assays = assays if isinstance(assays, Mapping) else dict(enumerate(assays, 1))
        ranges = getattr(slots, "rowRanges", slots)
        names = getattr(ranges, "ranges", getattr(ranges, "partitioning", ranges)).NAMES
        features = _s4_frame(ranges.elementMetadata, names)
    else:
        return {}
    return {
        name: replace(
            matrix,
            samples=_about(samples, matrix.column_names, matrix.values.shape[1]),
            features=_about(features, matrix.row_names, matrix.values.shape[0]),
        )
        for name, matrix in _members({key: assays[key] for key in _own_keys(assays)}, "")
        if isinstance(matrix, NamedMatrix)
    }


def _own_keys(assays: Any) -> list[Any]:
    """Not those of the environments around an environment."""
    return list(getattr(assays, "maps", [assays])[0])


def _about(table: Any, names: Any, size: int) -> pd.DataFrame:
    """The table of a matrix's rows or columns. phyloseq alone may keep it in another order."""
    if not isinstance(table, pd.DataFrame) or len(table) != size:
        return pd.DataFrame(index=range(1, size + 1) if names is None else names)
    if names is None or isinstance(table.index, pd.RangeIndex):
        return table if names is None else table.set_axis(names)
    return table.loc[names] if table.index.is_unique and table.index.isin(names).all() else table


def _s4_frame(slots: Any, names: Any = None) -> pd.DataFrame:
    columns = slots.listData if isinstance(slots.listData, Mapping) else {}
    names = slots.rownames if names is None else names
    index = names if isinstance(names, np.ndarray) else pd.RangeIndex(1, slots.nrows[0] + 1)
    return _data_frame(columns, {"names": columns, "row.names": index})


def _taxa(ranks: np.ndarray, attributes: Mapping[str, Any]) -> pd.DataFrame:
    rows = ranks.reshape(attributes["dim"], order="F")
    lineages = ["; ".join(filter(None, row)) for row in rows]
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
        if isinstance(table, NamedMatrix):
            table = pd.DataFrame(table.values, columns=table.column_names)
        if isinstance(table, pd.DataFrame):
            flat |= {f"{name}.{part}": cells.array for part, cells in table.items()}
        elif name in columns:
            flat[name] = table.array
    # Rows without names are marked by an NA and their number.
    row_names = attributes["row.names"]
    return pd.DataFrame(flat, None if np.ma.is_masked(row_names) else row_names)


def _dates(counts: Any, unit: Any) -> np.ndarray:
    return pd.to_datetime(_plain(counts), unit=unit, errors="coerce").to_numpy()


def _sparse_matrix(slots: Any, _: Mapping[str, Any]) -> NamedMatrix:
    values = sparse.csc_array((slots.x, slots.i, slots.p), shape=tuple(slots.Dim))
    values.check_format()
    names = slots.Dimnames
    return NamedMatrix(values, *(names.values() if isinstance(names, Mapping) else names))
