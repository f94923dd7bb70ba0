"""AnnData, as .h5ad or Zarr. Only `obs`, `var` and one matrix are read."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from featsieve.data import disk
from featsieve.data.contents import SAMPLE_ID, Contents
from featsieve.data.files import Source, optional, reading_as
from featsieve.data.formats.features import aliases_of, assays_of
from featsieve.data.names import distinguished, locate
from featsieve.data.request import Request
from featsieve.data.spellings import as_text
from featsieve.data.tables.in_rows import repeats
from featsieve.messages import listed, parameter

# Columns of `var`, the likeliest to be known to people first.
SECOND_NAMES = (
    *("feature_name", "gene_symbols", "gene_symbol", "symbol", "gene_names", "gene_name"),
    *("gene_ids", "gene_id", "feature_id", "ensembl_id", "ensembl_gene_id"),
)
ASSAY = "feature_types"  # not `feature_type`, in which CELLxGENE keeps each gene's biotype


def is_zarr(source: Source) -> bool:
    return any((source.path / name).is_file() for name in (".zgroup", "zarr.json"))


def read_anndata(source: Source, request: Request) -> Contents:
    path, anndata = source.path, optional("anndata", "anndata")
    with reading_as("AnnData", path), disk.opened(path) as file:
        layers = _layers(file)
    layer = list(layers)[locate(request.layer_among(list(layers)) or "X", list(layers), "layer")]
    matrix_key, var_key = layers.pop(layer)
    with reading_as("AnnData", path), disk.opened(path) as file:
        obs, var = (_table(anndata, file, key) for key in ("obs", var_key))
        values = disk.stored_matrix(path, file[matrix_key], (len(obs), len(var)), request.on_disk)
    names = [*map(as_text, var.index)]
    id_column = SAMPLE_ID if SAMPLE_ID not in obs else "obs_names"
    ids = pd.Series([*map(as_text, obs.index)], dtype=object)
    others = [f"Read {layer}; {parameter('layer')} can choose {listed(layers)}."] if layers else []
    return Contents(
        values=values,
        feature_names=distinguished(names),
        aliases=_aliases(var, names),
        assays=assays_of(_text(var[ASSAY])) if ASSAY in var else (),
        var=var.set_axis(distinguished(names)),
        descriptors=obs.reset_index(drop=True).assign(**{id_column: ids}),
        id_column=id_column,
        notes=[*others, *disk.notes_on(values), *repeats(names)],
    )


def _layers(file: Any) -> dict[str, tuple[str, str]]:
    """Where each matrix and the table of its genes are. Early files write raw.X for raw/X."""
    layers = {"X": ("X", "var")} if "X" in file else {}
    for prefix in ("raw/", "raw."):
        if f"{prefix}X" in file:
            layers["raw"] = f"{prefix}X", f"{prefix}var" if f"{prefix}var" in file else "var"
    layers |= {name: (f"layers/{name}", "var") for name in sorted(file.get("layers", ()))}
    if not layers:
        raise ValueError("it holds no matrix.")
    return layers


def _table(anndata: Any, file: Any, key: str) -> pd.DataFrame:
    stored = file[key]
    if hasattr(stored, "dtype"):
        return _early_table(file, key)
    with warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning):
        if "column-order" in stored.attrs and len(stored) > 1:
            return anndata.io.read_elem(stored)
        # Seurat's exporter does not mark raw/var as a data frame.
        columns = {name: stored[name] for name in stored if hasattr(stored[name], "dtype")}
        table = pd.DataFrame({name: anndata.io.read_elem(one) for name, one in columns.items()})
    return table.set_index(table.columns[0] if len(columns) == 1 else "_index")


def _early_table(file: Any, key: str) -> pd.DataFrame:
    """Before anndata 0.7: an array of records, with the names of categories under `uns`."""
    records = file[key][()]
    flat = [name for name in records.dtype.names if records[name].ndim == 1]
    table = pd.DataFrame({name: records[name] for name in flat}).set_index(flat[0])
    for name in table.columns:
        if (categories := file.get(f"uns/{name}_categories")) is not None:
            table[name] = np.array([*map(as_text, categories[()]), ""], dtype=object)[table[name]]
    return table


def _aliases(var: pd.DataFrame, names: list[str]) -> Sequence[str]:
    """From the first usual column that does more than repeat the index."""
    columns = {str(name).lower(): name for name in var.columns}
    for usual in SECOND_NAMES:
        if usual in columns:
            aliases = aliases_of(names, _text(var[columns[usual]]))
            # An index that was made unique differs from its symbols in a few places.
            if aliases and not all(map(str.startswith, names, aliases)):
                return aliases
    return ()


def _text(column: pd.Series) -> list[str]:
    return [as_text(cell) for cell in column.astype(object).where(column.notna(), "")]
