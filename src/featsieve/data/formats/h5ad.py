"""AnnData, as .h5ad or Zarr. Only `obs`, `var` and one matrix are read."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from featsieve.data import disk
from featsieve.data.contents import Contents
from featsieve.data.files import Source, optional, reading_as
from featsieve.data.formats.annotated import annotated
from featsieve.data.names import locate
from featsieve.data.request import Request
from featsieve.data.spellings import as_text
from featsieve.messages import listed, parameter


def is_zarr(source: Source) -> bool:
    return any((source.path / name).is_file() for name in (".zgroup", "zarr.json"))


def read_anndata(source: Source, request: Request) -> Contents:
    path, anndata = source.path, optional("anndata", "anndata")
    with reading_as("AnnData", path), disk.opened(path) as file:
        layers = _layers(file)
    layer = list(layers)[locate(request.among("layer", list(layers)) or "X", list(layers), "layer")]
    matrix_key, var_key = layers.pop(layer)
    with reading_as("AnnData", path), disk.opened(path) as file:
        obs, var = (_table(anndata, file, key) for key in ("obs", var_key))
        values = disk.stored_matrix(path, file[matrix_key], (len(obs), len(var)), request.on_disk)
    if layers:
        source.notes.append(f"Read {layer}; {parameter('layer')} can choose {listed(layers)}.")
    return annotated(values, obs, var)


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
        index = stored.attrs.get("_index", "_index") if len(stored) > 1 else next(iter(stored))
        names = [name for name in stored if name == index or hasattr(stored[name], "dtype")]
        table = pd.DataFrame({name: anndata.io.read_elem(stored[name]) for name in names})
    return table.set_index(index)


def _early_table(file: Any, key: str) -> pd.DataFrame:
    """Before anndata 0.7: an array of records, with the names of categories under `uns`."""
    records = file[key][()]
    flat = [name for name in records.dtype.names if records[name].ndim == 1]
    table = pd.DataFrame({name: records[name] for name in flat}).set_index(flat[0])
    for name in table.columns:
        if (categories := file.get(f"uns/{name}_categories")) is not None:
            table[name] = np.array([*map(as_text, categories[()]), ""], dtype=object)[table[name]]
    return table
