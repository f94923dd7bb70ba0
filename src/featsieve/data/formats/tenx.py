"""10x Genomics: a Matrix Market file with its genes and barcodes, or Cell Ranger's .h5."""

import csv
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from scipy import sparse
from scipy.io import mminfo, mmread

from featsieve.data import disk, memory
from featsieve.data.contents import Contents
from featsieve.data.files import Source, optional, reading_as, suffix_of
from featsieve.data.formats.annotated import ASSAY, annotated
from featsieve.data.matrices import Matrix
from featsieve.data.names import locate
from featsieve.data.request import Request
from featsieve.data.spellings import texts
from featsieve.messages import listed, parameter

BYTES_AN_ENTRY = 28  # as coordinates, and then as CSR


def is_tenx(source: Source) -> bool:
    return source.path.is_dir() or suffix_of(source.path) == ".mtx"


def read_tenx(source: Source, request: Request) -> Contents:
    """The source is the folder or its matrix. GEO puts a prefix before the three usual names."""
    path = source.path
    matrix = _one(path, "*.mtx", "*.mtx.gz") if path.is_dir() else path
    prefix = matrix.name.partition("matrix.mtx")[0] if "matrix.mtx" in matrix.name else "*"
    gene_file = _one(matrix.parent, f"{prefix}features.tsv*", f"{prefix}genes.tsv*")
    genes = _rows(gene_file, source)
    barcodes = [row[0] for row in _rows(_one(matrix.parent, f"{prefix}barcodes.tsv*"), source)]
    with reading_as("a Matrix Market file", matrix):
        n_genes, n_cells, entries, *_ = mminfo(matrix)
        if (n_genes, n_cells) != (len(genes), len(barcodes)):
            raise ValueError(
                f"it has {n_genes} rows and {n_cells} columns, but the files beside it list "
                f"{len(genes)} genes and {len(barcodes)} barcodes."
            )
        memory.require(BYTES_AN_ENTRY * entries, matrix)
        values = sparse.csr_array(mmread(matrix, spmatrix=False).T)
    ids, symbols = [row[0] for row in genes], [row[:2][-1] for row in genes]
    feature_types = ["".join(row[2:3]) for row in genes]
    return _contents(values, barcodes, ids, symbols, feature_types)


def read_h5(source: Source, request: Request) -> Contents:
    """Before version 3, Cell Ranger wrote one matrix a genome, and no types of features."""
    path, kind = source.path, "Cell Ranger's .h5"
    optional("h5py", "hdf5")
    with reading_as(kind, path), disk.opened(path) as file:
        groups = [name for name in file if f"{name}/barcodes" in file and f"{name}/indptr" in file]
        if not groups:
            raise ValueError("it has no matrix with barcodes. If it is AnnData, name it .h5ad.")
    layer = request.among("layer", groups)
    if len(groups) > 1 and layer is None:
        raise ValueError(
            f"{path} has several genomes: {listed(groups)}. Give {parameter('layer')}."
        )
    chosen = groups[locate(layer or groups[0], groups, "matrix")]
    with reading_as(kind, path), disk.opened(path) as file:
        group = file[chosen]
        keys = ("features/id", "features/name") if "features" in group else ("genes", "gene_names")
        ids, symbols = (texts(group[key][...]) for key in keys)
        feature_types = texts(group["features/feature_type"][...]) if "features" in group else []
        barcodes = texts(group["barcodes"][...])
        # Genes by cells, stored by columns, is cells by genes, stored by rows.
        values = disk.stored_matrix(path, group, (len(barcodes), len(ids)), request.on_disk)
    return _contents(values, barcodes, ids, symbols, feature_types)


def _contents(
    values: Matrix, barcodes: list[str], ids: list[str], symbols: list[str], types: Sequence[str]
) -> Contents:
    """Features go by their symbols, with the id after one that repeats."""
    counts = Counter(symbols)
    pairs = zip(symbols, ids, strict=True)
    names = [symbol if counts[symbol] == 1 else f"{symbol} ({id_})" for symbol, id_ in pairs]
    var = pd.DataFrame({"gene_ids": ids, ASSAY: types or ""}, names)
    return annotated(values, pd.DataFrame(index=barcodes), var, "barcode")


def _one(folder: Path, *patterns: str) -> Path:
    found = sorted(file for pattern in patterns for file in folder.glob(pattern))
    if not found:
        raise ValueError(f"{folder} is not a whole 10x folder: it has no {' or '.join(patterns)}.")
    if len({file.name.removesuffix(".gz") for file in found}) > 1:
        names = listed(file.name for file in found)
        raise ValueError(f"{folder} holds several data sets ({names}). Name one matrix file.")
    return found[0]


def _rows(path: Path, folder: Source) -> list[list[str]]:
    """What there is to note about the file's text is noted for the folder."""
    lines = Source(path, folder.encoding, folder.notes).lines
    return [row for row in csv.reader(lines, delimiter="\t") if row]
