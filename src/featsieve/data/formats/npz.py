"""NumPy's .npz, and SciPy's for one sparse matrix."""

from zipfile import ZipFile

import numpy as np
from scipy import sparse

from featsieve.data import memory
from featsieve.data.contents import Contents
from featsieve.data.files import Source, reading_as
from featsieve.data.formats.arrays import contents_of_arrays
from featsieve.data.request import Request


def read_npz(source: Source, request: Request) -> Contents:
    path = source.path
    with reading_as("a NumPy archive of numbers and strings", path):
        with ZipFile(path) as archive:
            memory.require(sum(member.file_size for member in archive.infolist()), path)
        with np.load(path, allow_pickle=False) as stored:
            is_sparse = {"format", "shape", "data"} <= set(stored)
            arrays = {"X": sparse.load_npz(path)} if is_sparse else dict(stored)
    return contents_of_arrays(arrays, request)
