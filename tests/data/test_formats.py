import gzip
import io
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite, savemat
from sklearn.datasets import dump_svmlight_file

from featsieve.data.reading import read_dataset


@pytest.fixture
def counts(rng):
    return rng.poisson(0.7, (20, 6))


def test_parquet(tmp_path, table, assert_is_table):
    ids = [f"s{row}" for row in table.index]
    typed = table.astype({"diagnosis": "category", "g0": "Float64"}).set_axis(ids)
    typed.assign(seen=pd.Timestamp("2020-01-02")).to_parquet(tmp_path / "data.parquet")
    data = read_dataset(tmp_path / "data.parquet", target="diagnosis")
    assert_is_table(data)
    assert list(data.sample_ids) == ids


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [
        ("a.parquet", "pyarrow.parquet", "parquet"),
        ("a.h5ad", "anndata", "anndata"),
        ("a.h5", "h5py", "hdf5"),
        ("a.rds", "rdata", "r"),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, save, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValueError, match=rf"featsieve\[{extra}\]"):
        read_dataset(save("", name))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "h5ad", "h5", "rds", "mat", "npz"])
def test_a_damaged_file_gets_one_message(save, suffix):
    with pytest.raises(ValueError, match="Cannot read"):
        read_dataset(save(b"PK" + bytes(range(250)), f"data.{suffix}"))


ARFF = """% a comment
@RELATION test
@attribute 'leaf width' numeric
@attribute colour {red,green}
@attribute kind {a,b}
@attribute height real
@data
1.5,red,a,3
?,green,b,4
2.5,red,?,5
2,red,b,6
"""


def test_arff(save):
    data = read_dataset(save(ARFF, "data.arff"), target="kind", exclude=["colour"])
    np.testing.assert_array_equal(data.X, [[1.5, 3], [np.nan, 4], [2, 6]])
    assert (list(data.y), list(data.feature_names)) == (["a", "b", "b"], ["leaf width", "height"])


def test_the_target_of_arff_is_its_last_attribute(save):
    data = read_dataset(save(ARFF))
    assert list(data.y) == [3, 4, 5, 6]
    assert any("last attribute, 'height'" in note for note in data.notes)


@pytest.mark.parametrize("zero_based", [False, True])
def test_svmlight(tmp_path, counts, zero_based):
    path = tmp_path / "train"
    dump_svmlight_file(counts, [-1, 1] * 10, str(path), zero_based=zero_based)
    data = read_dataset(path)
    assert isinstance(data.X, sparse.csr_array)
    np.testing.assert_array_equal(data.X.toarray(), counts)
    assert list(data.y) == [-1, 1] * 10
    assert data.feature_names[0] == ("x0" if zero_based else "x1")
    assert read_dataset(path, only=["x9", "x1"]).X[:, [0]].nnz == 0


def test_svmlight_with_several_labels(save):
    y = read_dataset(save("1,2 1:1\n2 2:1\n1 1:3\n")).y
    assert y.to_dict("list") == {"label 1": [1, 0, 1], "label 2": [1, 1, 0]}


@pytest.mark.parametrize("stored", [np.asarray, np.transpose, sparse.csc_array])
def test_matlab(tmp_path, counts, stored):
    names = np.array(list("abcdef"), dtype=object)
    variables = {"X": stored(counts.astype(float)), "Y": [[1], [2]] * 10, "genes": names}
    savemat(tmp_path / "data.mat", variables)
    data = read_dataset(tmp_path / "data.mat", exclude=["f"])
    assert sparse.issparse(data.X) == (stored is sparse.csc_array)
    np.testing.assert_array_equal(sparse.csr_array(data.X).toarray(), counts[:, :5])
    assert (list(data.y), list(data.feature_names)) == ([1, 2] * 10, list("abcde"))


@pytest.mark.parametrize("y", [[[0.0], [1.0]] * 10, [[0.0, 1.0] * 10], [[0.0, 1.0], [1, 1]] * 10])
def test_matlab_with_sparse_labels(tmp_path, counts, y):
    savemat(tmp_path / "data.mat", {"X": counts, "Y": sparse.csc_array(np.array(y))})
    np.testing.assert_array_equal(read_dataset(tmp_path / "data.mat").y, np.squeeze(y))


@pytest.mark.parametrize(
    ("option", "message"),
    [({"layer": "raw"}, r"`layer` applies to \.h5ad"), ({"sheet": "a"}, "`sheet` applies to work")],
)
def test_an_option_of_another_format_is_refused(read, table, option, message):
    with pytest.raises(ValueError, match=message):
        read(table, **option)


def test_npz(tmp_path, counts):
    np.savez(tmp_path / "data.npz", X=counts, y=["u", "v"] * 10, site=np.arange(20) // 5)
    data = read_dataset(tmp_path / "data.npz", annotations=["site"])
    np.testing.assert_array_equal(data.X, counts)
    assert (list(data.y), data.annotations["site"].max()) == (["u", "v"] * 10, 3)
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csc_array(counts))
    assert isinstance(read_dataset(tmp_path / "sparse.npz").X, sparse.csr_array)


def test_npz_is_never_unpickled(tmp_path, counts):
    np.savez(tmp_path / "data.npz", X=counts, y=np.array([{}] * 20))
    with pytest.raises(ValueError, match="numbers and strings"):
        read_dataset(tmp_path / "data.npz")


@pytest.mark.parametrize(
    ("prefix", "genes", "suffix"), [("", "features", ".gz"), ("GSM1_", "genes", "")]
)
def test_a_10x_folder(tmp_path, save, counts, prefix, genes, suffix):
    matrix = io.BytesIO()
    mmwrite(matrix, sparse.coo_array(counts.T))
    barcodes = [f"AC{row}-1" for row in range(20)]
    files = {
        "matrix.mtx": matrix.getvalue(),
        f"{genes}.tsv": "".join(f"E{j}\t{name}\n" for j, name in enumerate("abcdea")).encode(),
        "barcodes.tsv": "\n".join(barcodes).encode(),
    }
    for name, content in files.items():
        save(gzip.compress(content) if suffix else content, prefix + name + suffix)
    sheet = save(pd.DataFrame({"Barcode": barcodes, "Cluster": ["T", "B"] * 10})[2:], "cells.csv")
    data = read_dataset(tmp_path, labels=sheet)
    assert isinstance(data.X, sparse.csr_array)
    np.testing.assert_array_equal(data.X.toarray(), counts[2:])
    assert list(data.feature_names) == ["a (E0)", *"bcde", "a (E5)"]
    assert list(data.y) == ["T", "B"] * 9


def test_a_folder_that_is_not_10x(tmp_path):
    with pytest.raises(ValueError, match="not a whole 10x folder"):
        read_dataset(tmp_path)


def test_a_parquet_index_of_numbers_holds_ids(tmp_path, table, assert_is_table):
    ids = pd.Index(2**60 + np.arange(60) ** 2, name="specimen")
    table.set_axis(ids).to_parquet(tmp_path / "data.parquet")
    data = read_dataset(tmp_path / "data.parquet", target="diagnosis")
    assert_is_table(data)
    assert list(data.sample_ids) == [str(id_) for id_ in ids]


@pytest.mark.parametrize("name", ["data.npz", "data.mat"])
def test_long_ids_among_arrays_stay_apart(tmp_path, counts, name):
    arrays = {"X": counts, "subject": 2**60 + np.arange(20) // 2}
    if name == "data.npz":
        np.savez(tmp_path / name, **arrays)
    else:
        savemat(tmp_path / name, arrays)
    data = read_dataset(tmp_path / name, annotations=["subject"])
    assert data.annotations["subject"].nunique() == 10
