import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_iris

from featsieve.checks.lookalikes import alike_rows
from featsieve.checks.sketch import Sketch
from featsieve.engine.tables import OnDisk
from featsieve.tasks.registry import target_of

TABLES = {
    "measurements": lambda rng: rng.normal(size=(40, 8)).round(2),
    "missing values": lambda rng: np.where(
        rng.random((40, 20)) < 0.2, np.nan, rng.random((40, 20))
    ),
    "genotypes": lambda rng: rng.integers(3, size=(40, 2000)),
}
COINCIDENCES = {
    "flags": lambda rng: rng.integers(2, size=(500, 12)),
    "grades that go together": lambda rng: rng.normal(
        rng.normal(size=(700, 1)), 0.3, (700, 20)
    ).round(),
    "one rounded column": lambda rng: rng.normal(size=(300, 1)).round(2),
    "empty samples": lambda rng: rng.random((40, 30)) * (np.arange(40) > 3)[:, None],
    "iris": lambda _: load_iris().data,
}


def copied_rows(table):
    groups = alike_rows(Sketch.of(table, target_of(None, "unsupervised", table.shape[0])))
    return np.flatnonzero(np.bincount(groups)[groups] > 1).tolist()


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, OnDisk])
@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_a_copy_is_found(rng, make, store):
    X = make(rng)
    X[30] = X[3]
    assert copied_rows(store(X)) == [3, 30]


@pytest.mark.parametrize("make", COINCIDENCES.values(), ids=COINCIDENCES)
def test_rows_that_coincide_are_no_copies(rng, make):
    X = make(rng)
    assert len(np.unique(X, axis=0)) < len(X)
    assert not copied_rows(X)
