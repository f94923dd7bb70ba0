import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featsieve.checks.evidence import on_separators
from featsieve.checks.leaks import leaks
from featsieve.data.samples import Samples
from featsieve.engine.tables import OnDisk

CODES = {
    "copy": lambda y, _: y,
    "with missing values": lambda y, rng: np.where(rng.random(len(y)) < 0.15, np.nan, 2.5 * y),
    "finer": lambda y, rng: 100 * y + rng.integers(3, size=len(y)),
    "interleaved": lambda y, rng: y + 2 * rng.integers(5, size=len(y)),
}


def recodings(table, y):
    return leaks(table, np.arange(table.shape[1]), Samples.of(len(y), y, None))


@pytest.mark.parametrize("store", [np.asarray, OnDisk])
@pytest.mark.parametrize("code", CODES.values(), ids=CODES)
def test_a_code_of_the_label_is_a_leak(rng, code, store):
    X, y = rng.normal(size=(200, 50)), np.arange(200) // 100
    X[:, 17] = code(y, rng)
    assert recodings(store(X), y) == [17]


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_true_markers_among_counts_are_no_leaks(rng, store):
    X, y = rng.poisson(0.5, (200, 50)), np.minimum(np.arange(200) // 99, 2)
    X[:, 3] = 4 * (y == 2)
    X[:, 4] = np.choose(y, [0, rng.integers(5, 12, 200), 30])
    assert not recodings(store(X), y)
    X[:, 5] = y
    assert recodings(store(X), y) == [5]


def test_a_rescaled_target_and_the_flag_of_one_class_are_leaks(rng):
    X, y = rng.normal(size=(3000, 5)), np.arange(3000) % 3
    assert recodings(X, np.exp(X[:, 3])) == [3]
    X[:, 1] = y == 2
    assert recodings(X, y) == [1]


def test_low_counts_that_follow_the_classes_by_chance_are_no_leak(rng):
    assert not recodings(rng.poisson(0.5, (6, 1000)), np.arange(6) // 3)


def test_one_feature_that_settles_a_sizeable_study(rng):
    def said(X, y):
        return "".join(on_separators(X, Samples.of(len(y), y, None).target))

    y = np.arange(80) % 2
    X = pd.DataFrame(rng.normal(size=(80, 3)) + np.outer(y, [1.5, -8, 0]), columns=[*"abc"])
    assert said(X, y).startswith("'b' alone")
    assert not said(X[:12], y[:12])
    assert said(X, X["c"] + rng.normal(0, 0.02, 80)).startswith("'c' alone")
