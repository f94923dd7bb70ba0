import pickle

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from scipy import sparse

from featsieve.data import disk
from featsieve.data.reading import read_dataset
from featsieve.engine.tables import dense

LABELLED = np.r_[0:5, 12:30]


def names(items):
    """Not every anndata can write pandas' own string type."""
    return pd.Index(list(items), dtype=object)


@pytest.fixture
def counts(rng):
    return rng.poisson(0.7, (30, 6)).astype("float32")


@pytest.fixture
def write(tmp_path, counts):
    def written(stored=sparse.csr_matrix):
        kinds = ["T", "B"] * 15
        kinds[5:12] = [None] * 7
        cells, genes = names(f"c{row}" for row in range(30)), names("abcdef")
        obs = pd.DataFrame({"kind": pd.Categorical(kinds, names("BT"))}, cells)
        anndata.AnnData(
            stored(counts[:, :5]),
            obs,
            pd.DataFrame(index=genes[:5]),
            raw={"X": stored(counts), "var": pd.DataFrame(index=genes)},
            layers={"logged": stored(np.log1p(counts[:, :5]))},
        ).write_h5ad(tmp_path / "data.h5ad")
        return tmp_path / "data.h5ad"

    return written


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_in_memory(write, counts, stored):
    data = read_dataset(write(stored), target="kind")
    assert isinstance(data.X, pd.DataFrame if stored is np.asarray else sparse.csr_array)
    np.testing.assert_array_equal(dense(data.X), counts[LABELLED, :5])
    assert list(data.sample_ids) == [f"c{row}" for row in LABELLED]


def test_layers(write):
    path = write()
    assert read_dataset(path, layer="raw").X.shape == (30, 6)
    assert read_dataset(path, layer="logged").X.max() < 2
    with pytest.raises(ValueError, match=r"no layer named 'counts'.*X, raw, logged"):
        read_dataset(path, layer="counts")


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("longest_skip", [2, 100])
def test_on_disk(monkeypatch, write, counts, stored, longest_skip):
    monkeypatch.setattr(disk, "LONGEST_SKIP", longest_skip)
    monkeypatch.setattr(disk, "ENTRIES_A_STRIP", 25)
    data = read_dataset(write(stored), target="kind", exclude=["b"], on_disk=True)
    X, expected = pickle.loads(pickle.dumps(data.X)), counts[LABELLED][:, [0, 2, 3, 4]]
    assert (X.shape, X.dtype) == (expected.shape, np.float32)
    assert isinstance(X[:], np.ndarray if stored is np.asarray else sparse.csr_array)
    for rows in slice(None), slice(3, 9), slice(20, 99), slice(4, 4), slice(0, None, 3):
        np.testing.assert_array_equal(dense(X[rows]), expected[rows])


def test_a_large_matrix_stays_on_disk(monkeypatch, write, counts):
    monkeypatch.setattr(disk, "LARGEST_LOADED", 100)
    path = write()
    np.testing.assert_array_equal(
        read_dataset(path, only=["d", "a"]).X[:].toarray(), counts[:, [3, 0]]
    )
    assert sparse.issparse(read_dataset(path, on_disk=False).X)


def test_the_early_layout(tmp_path):
    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        file["X"] = np.eye(3, 2)
        file["obs"] = np.array([("a", 1), ("b", -1), ("c", 0)], [("index", "S1"), ("kind", "i1")])
        file["var"] = np.array([("g",), ("h",)], [("index", "S1")])
        file["uns/kind_categories"] = np.array(["B", "T"], "S1")
    data = read_dataset(tmp_path / "old.h5ad", target="kind")
    assert (list(data.y), list(data.sample_ids)) == (["T", "B"], ["a", "c"])
    assert list(data.feature_names) == ["g", "h"]


@pytest.mark.filterwarnings("ignore:.*[Zz]arr")
@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_zarr(tmp_path, write, counts, stored, version):
    store = zarr.open_group(tmp_path / "cells", mode="w", zarr_format=version)
    anndata.io.write_elem(store, "/", anndata.read_h5ad(write(stored)))
    data = read_dataset(tmp_path / "cells", target="kind", layer="raw", on_disk=True)
    np.testing.assert_array_equal(dense(pickle.loads(pickle.dumps(data.X))[:]), counts[LABELLED])
    assert (list(data.feature_names), list(data.y[:2])) == (list("abcdef"), ["T", "B"])


@pytest.mark.parametrize("attributes", [{}, {"_index": "_index", "encoding-type": "dataframe"}])
def test_raw_as_seurat_exports_it(write, counts, attributes):
    path = write()
    with h5py.File(path, "a") as file:
        del file["raw/var"]
        file["raw/var/_index"] = list("uvwxyz")
        file["raw/var"].attrs.update(attributes)
    data = read_dataset(path, layer="raw")
    np.testing.assert_array_equal(data.X.toarray(), counts)
    assert list(data.feature_names) == list("uvwxyz")


def test_raw_without_its_genes(write):
    path = write()
    with h5py.File(path, "a") as file:
        del file["raw/var"]
    with pytest.raises(ValueError, match="not of the 30 cells and 5 genes"):
        read_dataset(path, layer="raw")


@pytest.mark.parametrize(
    ("index", "columns", "aliases", "assays"),
    [
        ("E0 E1 E2", {"feature_name": "a b E2", "feature_type": "x y y"}, ["a", "b", ""], None),
        ("a b b-1", {"gene_symbols": "a b b", "gene_ids": "E0 E1 E2"}, ["E0", "E1", "E2"], None),
        ("a b c", {"feature_types": "RNA RNA ADT"}, None, ["RNA", "RNA", "ADT"]),
        ("a b c", {"feature_types": "RNA RNA RNA"}, None, None),
    ],
)
def test_second_names_and_assays(tmp_path, counts, index, columns, aliases, assays):
    cells = {name: text.split() for name, text in columns.items()}
    var = pd.DataFrame(cells, names(index.split()), dtype=object)
    obs = pd.DataFrame(index=names(f"c{row}" for row in range(30)))
    anndata.AnnData(counts[:, :3], obs, var).write_h5ad(
        tmp_path / "data.h5ad", convert_strings_to_categoricals=False
    )
    data = read_dataset(tmp_path / "data.h5ad")
    assert list(data.feature_names) == index.split()
    np.testing.assert_array_equal(data.aliases, aliases)
    np.testing.assert_array_equal(data.assays, assays)


def test_an_index_of_nullable_strings_without_columns(write):
    path = write()
    with h5py.File(path, "a") as file, anndata.settings.override(allow_write_nullable_strings=True):
        del file["var/_index"]
        anndata.io.write_elem(file["var"], "_index", pd.array(list("vwxyz"), "string"))
    assert list(read_dataset(path).feature_names) == list("vwxyz")
