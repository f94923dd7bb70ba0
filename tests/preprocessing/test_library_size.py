import numpy as np
import pytest
from scipy import sparse

from featsieve.engine.tables import OnDisk, dense, read
from featsieve.preprocessing.preprocessor import Preprocessor

STORES = [np.asarray, sparse.csr_array, OnDisk]


def fit(table, normalize="library"):
    return Preprocessor.fit(table, None, normalize=normalize)


@pytest.mark.parametrize("store", STORES)
def test_each_assay_has_its_own_library_size(rng, store):
    genes, antibodies = rng.poisson(5, (30, 40)), rng.poisson(500, (30, 12))
    other = rng.normal(size=(30, 3))
    table = store(np.hstack([genes, antibodies, other]))
    assays = {"genes": range(40), "antibodies": range(40, 52)}
    alone = [fit(part).apply(part) for part in (genes, antibodies)]
    found = dense(read(fit(table, assays).apply(table)))
    np.testing.assert_allclose(found, np.hstack([*alone, other]), rtol=1e-5)


def test_a_panel_needs_only_its_own_assays(rng):
    table = rng.poisson(5, (30, 30))
    fitted = fit(table, {"a": range(10), "b": range(10, 25)})
    needed = fitted.needed(np.array([27, 12]))
    assert needed.tolist() == [*range(10, 25), 27]
    found = fitted.within(needed).apply(table[:, needed])
    np.testing.assert_allclose(found, fitted.apply(table)[:, needed])


@pytest.mark.parametrize("store", STORES)
def test_missing_counts_do_not_shrink_the_library(rng, store):
    table = rng.poisson(np.outer(rng.uniform(1, 3, 30), rng.uniform(500, 5000, 50))).astype(float)
    fitted = fit(table)
    holed = table.copy()
    holed[:10, 35:] = np.nan
    holed[10, 5:] = np.nan
    found = dense(read(fitted.apply(store(holed))))
    np.testing.assert_allclose(found[:10, :35], fitted.apply(table)[:10, :35], atol=0.01)
    assert np.flatnonzero(~fitted.has_depth(store(holed))).tolist() == [10]
