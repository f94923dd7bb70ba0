"""However the table is stored, the result is the same."""

import tracemalloc
from importlib.util import find_spec

import numpy as np
import pytest
from estimators_under_test import SlicesOnly, every_estimator, result
from planted import planted
from scipy import sparse

from featsieve import (
    Sieve,
    SparseCentroidEncoderCV,
)
from featsieve.engine import tables
from featsieve.engine.arrays import Backend
from featsieve.selectors import devices


def with_long_indices(X):
    table = sparse.csr_matrix(X)
    table.indices, table.indptr = table.indices.astype(np.int64), table.indptr.astype(np.int64)
    return table


@every_estimator
@pytest.mark.parametrize(
    "store", [sparse.csr_array, sparse.csc_array, with_long_indices, SlicesOnly]
)
def test_sparse_and_sliced_tables_give_the_dense_result(estimator, store):
    X, y, _ = planted(80, 20)
    X[abs(X) < 1], X[0, 0] = 0, np.nan
    np.testing.assert_allclose(result(estimator, store(X), y), result(estimator, X, y), atol=1e-4)


@pytest.mark.filterwarnings("ignore:The network predicts the class centres no better")
@every_estimator
def test_a_sparse_table_is_never_dense_at_full_width(rng, estimator):
    X, y = (
        sparse.random_array((5000, 5000), density=1e-3, random_state=rng, format="csr"),
        np.arange(5000) % 2,
    )
    quick = {"max_iter": 1, "hidden_layer_sizes": [2], "alpha": 1e-3, "n_centers": 1}
    if isinstance(estimator, SparseCentroidEncoderCV):
        quick = {"max_iter": [1], "hidden_layer_sizes": [[2]]}
    quick = {name: value for name, value in quick.items() if name in estimator.get_params()}
    tracemalloc.start()
    try:
        result(estimator, X, y, **(quick or {"n_features_to_select": 3}))
        assert tracemalloc.get_traced_memory()[1] < 5000 * 5000 * 4
    finally:
        tracemalloc.stop()


def test_a_sorted_file_larger_than_the_cache_is_read_in_few_large_blocks(monkeypatch, tmp_path):
    X, y, useful = planted(5000, 100)
    X, y = X[np.argsort(y)], np.sort(y)
    expected = Sieve(3, random_state=0).fit(X, y)
    monkeypatch.setattr(devices, "NUMPY", Backend(cache_bytes=5000 * 4 * 60))
    monkeypatch.setattr(tables, "BLOCK_BYTES", 10**6)
    np.save(tmp_path / "X.npy", X)
    source = SlicesOnly(X)
    for table in (np.load(tmp_path / "X.npy", mmap_mode="r"), source):
        sieve = Sieve(3, random_state=0).fit(table, y)
        np.testing.assert_array_equal(sieve.ranking_, expected.ranking_)
        np.testing.assert_array_equal(sieve.transform(table), X[:, sorted(useful)])
    assert source.reads < 200


def test_a_missing_device_or_extra_is_named(monkeypatch):
    if find_spec("torch"):
        with pytest.raises(ValueError, match="cannot use `device='cuda:99'`"):
            Sieve(device="cuda:99").fit(*planted(40)[:2])
    monkeypatch.setattr(devices, "find_spec", lambda _: None)
    with pytest.raises(ValueError, match=r"featsieve\[gpu\]"):
        Sieve(device="cuda").fit(*planted(40)[:2])
