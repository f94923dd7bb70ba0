"""Parquet."""

import pandas as pd

from featsieve.data import memory
from featsieve.data.files import Source, optional, reading_as
from featsieve.data.request import Request
from featsieve.data.tables.grid import BYTES_A_CELL, Grid, grid_of


def read_parquet(source: Source, request: Request) -> Grid:
    path = source.path
    parquet = optional("pyarrow.parquet", "parquet")
    with reading_as("Parquet", path):
        about = parquet.read_metadata(path)
        memory.require((BYTES_A_CELL + 8) * about.num_rows * about.num_columns, path)
        frame = pd.read_parquet(path)
    return grid_of(frame, request)
