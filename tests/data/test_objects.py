"""Data that is already in Python."""

import pickle

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import Parallel, delayed
from scipy import sparse

from featsieve.data.conversion import as_table
from featsieve.data.objects import dataset_of, with_annotations
from featsieve.engine.tables import dense, read

IDS = [f"s{row}" for row in range(60)]


@pytest.fixture
def data(read, table):
    return read(table.assign(sample=IDS))


@pytest.fixture
def cells(table):
    obs = table[["diagnosis"]].astype(object).set_axis(pd.Index(IDS, dtype=object))
    var = pd.DataFrame(index=table.columns[:-1].astype(object))
    return anndata.AnnData(table.iloc[:, :-1].to_numpy(), obs, var)


def test_labels_beside_a_dataset_follow_their_ids(data, table):
    y = table["g0"].set_axis(IDS).sample(frac=1, random_state=0)
    y["stranger"] = 0
    assert dataset_of(data, y).y.tolist() == table["g0"].tolist()


def test_labels_made_from_the_dataset_keep_their_rows(data):
    for y in (data.y, data.y[::-1], data.y.sample(frac=1, random_state=0), data.y.to_numpy()):
        assert dataset_of(data, y).y.tolist() == data.y.tolist()


@pytest.mark.parametrize("index", [[*IDS[1:], "other"], range(100, 160), [*IDS[1:], "s1"]])
def test_labels_with_other_ids_are_refused(data, index):
    with pytest.raises(ValueError, match="matched to the samples by its index"):
        dataset_of(data, data.y.set_axis(index))


def test_an_anndata_names_its_labels(cells, assert_is_table):
    assert_is_table(dataset_of(cells, "diagnosis"))
    assert_is_table(dataset_of(cells, cells.obs["diagnosis"][::-1]))
    assert_is_table(dataset_of(cells[:, :], list(cells.obs["diagnosis"])))


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_a_backed_matrix_pickles(tmp_path, cells, stored):
    values, cells.X = cells.X, stored(cells.X)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    for X in (dataset_of(backed, "diagnosis").X, dataset_of(backed.X).X, as_table(backed.X)):
        np.testing.assert_array_equal(dense(read(as_table(pickle.loads(pickle.dumps(X))))), values)
    np.testing.assert_array_equal(dense(dataset_of(backed[5:9]).X), values[5:9])


def test_a_worker_reads_a_file_that_is_open_for_writing(tmp_path, cells):
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r+")
    [values] = Parallel(2)([delayed(read)(as_table(backed.X))])
    np.testing.assert_array_equal(values, cells.X)


def test_polars(table, assert_is_table):
    frame = pl.DataFrame(table.to_dict("list"))
    assert_is_table(dataset_of(frame.drop("diagnosis"), frame["diagnosis"]))
    with pytest.raises(ValueError, match=r"LazyFrame.*collect"):
        dataset_of(frame.lazy())


@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_array])
def test_a_feature_becomes_an_annotation(table, form):
    values = table.iloc[:, :3].set_axis(["x0", "x1", "x2"], axis=1)
    data = with_annotations(dataset_of(form(values)), ["x1"])
    assert data.annotations["x1"].tolist() == values["x1"].tolist()
    np.testing.assert_array_equal(dense(read(as_table(data.X))), values[["x0", "x2"]])


def test_a_column_of_dates_is_named(table):
    with pytest.raises(ValueError, match="'seen' holds '2020-01-01"):
        as_table(table.assign(seen=pd.date_range("2020", periods=60)))
