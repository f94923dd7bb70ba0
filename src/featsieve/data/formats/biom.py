"""BIOM tables of taxa, as JSON or HDF5."""

import pandas as pd

from featsieve.data import memory
from featsieve.data.contents import Contents
from featsieve.data.files import Source, optional, reading_as
from featsieve.data.formats.annotated import annotated
from featsieve.data.request import Request


def read_biom(source: Source, request: Request) -> Contents:
    biom = optional("biom", "biom")
    with reading_as("BIOM", source.path):
        table = biom.load_table(str(source.path))
    obs, var = (
        pd.DataFrame([*map(dict, table.metadata(axis=axis) or ())] or None, table.ids(axis)).map(
            lambda cell: "; ".join(cell) if isinstance(cell, list) else cell
        )
        for axis in ("sample", "observation")
    )
    memory.require(8 * len(obs) * len(var), source.path)
    return annotated(table.matrix_data.T.toarray(), obs, var)
