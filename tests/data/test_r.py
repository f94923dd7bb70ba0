from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from featsieve.data.reading import read_dataset

FILES = Path(__file__).parent / "r"
COUNTS = np.array([[5, 0, 2], [1, 7, 0], [3, np.nan, 4], [0, 9, 6]])
GENES = ["TP53", "MYC", "TNF\u03b1"]
STATUS = ["case", "control"] * 2


@pytest.fixture
def sheet(save):
    return save("sample,status\ns2,control\ns1,case\ns3,case\ns4,control\n")


def test_a_matrix_with_genes_in_rows(sheet):
    data = read_dataset(FILES / "matrix.rds", labels=sheet)
    np.testing.assert_array_equal(data.X, COUNTS)
    assert (list(data.feature_names), list(data.y)) == (GENES, STATUS)


def test_a_sparse_matrix_stays_sparse(sheet):
    data = read_dataset(FILES / "sparse.rds", labels=sheet)
    assert isinstance(data.X, sparse.csr_array)
    np.testing.assert_array_equal(data.X.toarray(), np.nan_to_num(COUNTS))
    assert (list(data.feature_names), list(data.y)) == (GENES, STATUS)


def test_a_list_of_a_matrix_and_its_labels():
    data = read_dataset(FILES / "list.rds")
    np.testing.assert_array_equal(data.X, COUNTS)
    assert list(data.y) == STATUS


def test_a_workspace_with_the_matrix_and_its_sheet():
    path = FILES / "study.RData"
    for options in ({}, {"layer": "counts", "labels": path}):
        data = read_dataset(path, target="status", **options)
        np.testing.assert_array_equal(data.X, COUNTS)
        assert list(data.y) == STATUS


def test_a_data_frame_with_every_kind_of_column():
    data = read_dataset(FILES / "frame.rds", target="status")
    assert list(data.feature_names) == ["level", "cells", "smoker", "spectrum.900", "spectrum.902"]
    expected = [
        [1.5, 4, 1, 0.25, 1.25],
        [np.nan, 8, np.nan, 0.5, 1.5],
        [2.5, np.nan, 0, 0.75, 1.75],
    ]
    np.testing.assert_array_equal(data.X, expected)
    assert (list(data.sample_ids), list(data.y)) == (["s1", "s2", "s3"], STATUS[:3])
    assert data.left_out["dates"] == ["seen"]


def test_a_tibble():
    data = read_dataset(FILES / "tibble.rda", target="status")
    assert (data.X["level"].tolist(), list(data.y)) == ([1.5, 0.5], ["case", "control"])


@pytest.mark.parametrize(
    ("name", "message"), [("repeats.rds", "repeats column names"), ("letters.rds", "no matrix")]
)
def test_what_cannot_be_read_gets_one_message(name, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(FILES / name)


@pytest.mark.parametrize(
    "name",
    ["experiment.rda", "ranged.rds", "eset.rds", "phyloseq.rds", "unhashed.rds", "frame-assay.rds"],
)
def test_bioconductor_objects_bring_their_tables(name):
    data = read_dataset(FILES / name, target="status")
    values = data.X.toarray() if name == "ranged.rds" else data.X
    np.testing.assert_array_equal(values, np.nan_to_num(COUNTS) if name == "ranged.rds" else COUNTS)
    assert (list(data.feature_names), list(data.aliases)) == (GENES, ["a", "b", "c"])
    assert (list(data.sample_ids), list(data.y)) == (["s1", "s2", "s3", "s4"], STATUS)


def test_another_assay_can_be_chosen():
    data = read_dataset(FILES / "experiment.rda", layer="logged")
    np.testing.assert_allclose(data.X, np.log1p(COUNTS))
    again = read_dataset(FILES / "experiment.rda", usual_layout=data.layout)
    np.testing.assert_array_equal(again.X, data.X)


@pytest.mark.parametrize("target", ["class", "study$class", "kind"])
def test_labels_with_names_follow_them(target):
    data = read_dataset(FILES / "named.rda", target=target)
    np.testing.assert_array_equal(data.X, COUNTS)
    assert list(data.y) == STATUS


def test_labels_with_other_names():
    data = read_dataset(FILES / "named.rda", target="dose")
    assert dict(zip(data.sample_ids, data.y, strict=True)) == {"s1": 1, "s3": 3, "s4": 4}
    with pytest.raises(ValueError, match=r"names of 'other'.*unname"):
        read_dataset(FILES / "named.rda", target="other")
    with pytest.raises(ValueError, match=r"study\$class"):
        read_dataset(FILES / "named.rda", target="outcome")


def test_a_data_frame_beside_its_labels():
    data = read_dataset(FILES / "frame-and-labels.rds", target="class")
    np.testing.assert_array_equal(data.X, COUNTS)
    assert list(data.y) == STATUS


def test_named_labels_are_matched_to_a_column_of_ids():
    data = read_dataset(FILES / "id-column.rds", target="class")
    assert (list(data.sample_ids), list(data.y)) == (["s1", "s2", "s3", "s4"], STATUS)
