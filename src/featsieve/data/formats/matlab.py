"""MATLAB's .mat, up to version 7."""

import math
from typing import Any

import numpy as np
from scipy.io import loadmat, matlab, whosmat

from featsieve.data import memory
from featsieve.data.contents import Contents
from featsieve.data.files import Source, reading_as
from featsieve.data.formats.arrays import contents_of_arrays
from featsieve.data.request import Request

HDF5_VERSION = 2
BYTES = {"double": 8, "single": 4}  # the rest count as one, since only a sure refusal is wanted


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
