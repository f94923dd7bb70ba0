"""A matrix between a table of samples and a table of features, as AnnData and BIOM keep it."""

from collections.abc import Sequence

import pandas as pd

from featsieve.data import disk, memory
from featsieve.data.contents import SAMPLE_ID, Contents
from featsieve.data.files import Source, optional, reading_as
from featsieve.data.matrices import Matrix
from featsieve.data.names import distinguished, repeats
from featsieve.data.request import Request
from featsieve.data.spellings import texts

# Columns about the features, the likeliest to be known to people first.
SECOND_NAMES = (
    *("feature_name", "gene_symbols", "gene_symbol", "symbol", "gene_names", "gene_name"),
    *("gene_ids", "gene_id", "feature_id", "ensembl_id", "ensembl_gene_id", "taxonomy"),
)
ASSAY = "feature_types"  # not `feature_type`, in which CELLxGENE keeps each gene's biotype


def annotated(
    values: Matrix, obs: pd.DataFrame, var: pd.DataFrame, id_column: str = SAMPLE_ID
) -> Contents:
    """The tables' indexes name the samples and the features."""
    names = texts(var.index)
    id_column = id_column if id_column not in obs else "obs_names"
    ids = pd.Series(texts(obs.index), dtype=object)
    assays = [assay or "other" for assay in texts(var.get(ASSAY, ()))]
    return Contents(
        values=values,
        feature_names=distinguished(names),
        aliases=_aliases(var, names),
        assays=assays if len(set(assays)) > 1 else (),
        var=var.set_axis(distinguished(names)),
        descriptors=obs.reset_index(drop=True).assign(**{id_column: ids}),
        id_column=id_column,
        notes=[*disk.notes_on(values), *repeats(names)],
    )


def _aliases(var: pd.DataFrame, names: list[str]) -> Sequence[str]:
    """From the first usual column that does more than repeat the index."""
    columns = {str(name).lower().replace(" ", "_"): name for name in var.columns}
    for cells in (texts(var[columns[usual]]) for usual in SECOND_NAMES if usual in columns):
        # An index that was made unique differs from its symbols in a few places.
        if not all(map(str.startswith, names, cells)):
            return ["" if cell == name else cell for name, cell in zip(names, cells, strict=True)]
    return ()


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
