"""Files of named arrays, as NumPy, SciPy and MATLAB write: the matrix, its labels and names."""

import math
from collections.abc import Mapping, Sequence
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat, matlab, whosmat

from featsieve.data import memory
from featsieve.data.contents import Contents
from featsieve.data.files import Source, reading_as
from featsieve.data.names import distinguished, locate
from featsieve.data.request import Request
from featsieve.data.spellings import as_text
from featsieve.messages import listed, parameter

MATRIX = ("x", "fea", "data")
LABELS = ("y", "gnd", "labels", "label", "target")
FEATURE_NAMES = ("feature_names", "features", "genes")
SAMPLE_IDS = ("sample_ids", "samples", "ids")
HDF5_VERSION = 2
BYTES = {"double": 8, "single": 4}  # the rest count as one, since only a sure refusal is wanted


def read_npz(source: Source, request: Request) -> Contents:
    path = source.path
    with reading_as("a NumPy archive of numbers and strings", path):
        with ZipFile(path) as archive:
            memory.require(sum(member.file_size for member in archive.infolist()), path)
        with np.load(path, allow_pickle=False) as stored:
            is_sparse = {"format", "shape", "data"} <= set(stored)
            arrays = {"X": sparse.load_npz(path)} if is_sparse else dict(stored)
    return contents_of_arrays(arrays, request)


def read_matlab(source: Source, request: Request) -> Contents:
    path = source.path
    with reading_as("a MATLAB file", path):
        if matlab.matfile_version(path)[0] == HDF5_VERSION:
            raise ValueError("it is in format 7.3. Save it again with save(..., '-v7').")
        dense = [(shape, kind) for _, shape, kind in whosmat(path) if kind != "sparse"]
        memory.require(sum(math.prod(shape) * BYTES.get(kind, 1) for shape, kind in dense), path)
        variables = loadmat(path, spmatrix=False)
    arrays = {name: _unwrapped(value) for name, value in variables.items() if name[:2] != "__"}
    return contents_of_arrays(arrays, request)


def _unwrapped(array: Any) -> Any:
    """A cell array holds each of its names or numbers in an array of its own."""
    if array.dtype != object or any(np.size(cell) > 1 for cell in array.flat):
        return array
    cells = [np.ravel(cell)[0] if np.size(cell) else "" for cell in array.flat]
    return np.array(cells, dtype=object)


def contents_of_arrays(arrays: Mapping[str, Any], request: Request) -> Contents:
    key = _matrix_key(arrays, request.among("layer", list(arrays)))
    rest = {name: _squeezed(name, array) for name, array in arrays.items() if name != key}
    names_key, label_key = _first(FEATURE_NAMES, rest), _first(LABELS, rest)
    names = rest.pop(names_key) if names_key else None
    values = _oriented(arrays[key], rest.get(label_key or ""), request)
    n_samples, width = values.shape
    if names is not None and names.shape != (width,):
        raise ValueError(f"{names_key} has {names.size} names for {width} features.")
    columns = {name: _columns(name, array, n_samples, label_key) for name, array in rest.items()}
    descriptors = {name: column for found in columns.values() for name, column in found.items()}
    if id_column := _first(SAMPLE_IDS, descriptors):
        descriptors[id_column] = np.array([*map(as_text, descriptors[id_column].tolist())], object)
    unused = [name for name, found in columns.items() if not found]
    return Contents(
        values=sparse.csr_array(values) if sparse.issparse(values) else values,
        feature_names=[f"x{j}" for j in range(width)]
        if names is None
        else distinguished([*map(as_text, names.tolist())]),
        descriptors=pd.DataFrame(descriptors, index=pd.RangeIndex(n_samples)),
        id_column=id_column,
        own_targets=list(columns.get(label_key or "", ())),
        left_out={"other arrays": unused} if unused else {},
    )


def _first(usual: Sequence[str], arrays: Mapping[str, Any]) -> str | None:
    return next((name for wanted in usual for name in arrays if name.lower() == wanted), None)


def _matrix_key(arrays: Mapping[str, Any], layer: str | None) -> str:
    matrices = {
        name: array
        for name, array in arrays.items()
        if array.ndim == 2 and array.dtype.kind in "biuf" and min(array.shape) > 1
    }
    if not matrices:
        raise ValueError(f"The file holds no matrix of numbers, only: {listed(arrays)}.")
    if layer is not None:
        return list(matrices)[locate(layer, list(matrices), "matrix")]
    if len(matrices) > 1 and not _first(MATRIX, matrices):
        raise ValueError(
            f"The file has several matrices: {listed(matrices)}. Give {parameter('layer')}."
        )
    return _first(MATRIX, matrices) or next(iter(matrices))


def _squeezed(name: str, array: Any) -> Any:
    """Labels and other vectors are made dense. Any other sparse matrix goes unused."""
    if sparse.issparse(array) and (name.lower() in LABELS or min(array.shape) == 1):
        array = array.toarray()
    return array if sparse.issparse(array) else np.atleast_1d(np.squeeze(array))


def _oriented(matrix: Any, labels: Any, request: Request) -> Any:
    fits_columns_only = labels is not None and matrix.shape[0] != len(labels) == matrix.shape[1]
    if request.samples_in == "columns" or (request.samples_in is None and fits_columns_only):
        matrix = matrix.T
    if labels is not None and labels.shape[0] != matrix.shape[0]:
        raise ValueError(f"The file has {labels.shape[0]} labels for {matrix.shape[0]} samples.")
    return matrix.astype(np.uint8) if matrix.dtype == bool else matrix


def _columns(name: str, array: Any, n_samples: int, label_key: str | None) -> dict[str, Any]:
    """The array as columns that describe the samples. Only the labels can have several."""
    if sparse.issparse(array) or len(array) != n_samples or array.dtype.kind not in "biufOSU":
        return {}
    if array.ndim == 1:
        return {name: array}
    several = array.ndim == 2 and name == label_key
    return {f"{name}{j}": column for j, column in enumerate(array.T, 1)} if several else {}
