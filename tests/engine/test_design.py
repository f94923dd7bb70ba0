import numpy as np
import pytest
from scipy import sparse

from featsieve.engine.design import Design
from featsieve.engine.sampling import Sampler
from featsieve.engine.scaling import LIMIT, Scaling
from featsieve.engine.screening import screen


def design_of(X, **options):
    return Design.of(X, Scaling.measure(X, np.random.default_rng(0)), **options)


def standardised(X):
    return design_of(X).rows(slice(0, len(X)))


def test_clean_columns_get_the_usual_standardisation(rng):
    X = rng.normal(3, 7, (200, 5))
    assert standardised(X).dtype == np.float32
    np.testing.assert_allclose(standardised(X), (X - X.mean(0)) / X.std(0), atol=1e-6)


@pytest.mark.parametrize(
    ("unit", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e9), (1e300, 0), (1e-300, 0)]
)
def test_unit_and_offset_do_not_matter(rng, unit, offset):
    X = rng.normal(size=(60, 3))
    np.testing.assert_allclose(standardised(X * unit + offset), standardised(X), atol=1e-5)


@pytest.mark.parametrize("n_outliers", [1, 4])
def test_outliers_do_not_flatten_their_column(rng, n_outliers):
    X = rng.normal(size=(60, 1))
    X[:n_outliers] = 1e30
    scaled = standardised(X)
    assert (scaled[:n_outliers] == LIMIT).all()
    np.testing.assert_allclose(scaled[n_outliers:], standardised(X[n_outliers:]), atol=1e-6)


def test_gaps_become_the_mean():
    X = np.array([[1.0, np.nan], [np.nan, np.nan], [3.0, np.nan]])
    assert standardised(X).tolist() == [[-1, 0], [0, 0], [1, 0]]


def test_a_value_in_one_row_of_many_is_kept():
    X = np.eye(50_000, 20)
    assert (standardised(X)[:20].diagonal() == LIMIT).all()


@pytest.mark.parametrize("cache_bytes", [0, 1000, 10**6])
def test_rows_are_the_same_whatever_is_cached(rng, cache_bytes):
    X = rng.normal(size=(50, 12))
    design, expected = design_of(X, cache_bytes=cache_bytes), standardised(X)
    for positions in (np.arange(1, 12), np.array([9, 0, 4, 5, 7, 8, 2]), np.array([0, 2, 3])):
        design, expected = design.keep(positions), expected[:, positions]
        np.testing.assert_array_equal(design.rows(np.array([7, 7, 3])), expected[[7, 7, 3]])
        np.testing.assert_array_equal(design.rows(slice(2, 9)), expected[2:9])
        assert design.cache is None or design.cache.nbytes <= cache_bytes


def test_group_means(rng):
    X, groups = rng.normal(size=(30, 4)), np.arange(30) % 3
    expected = [standardised(X)[groups == group].mean(0) for group in range(3)]
    np.testing.assert_allclose(design_of(X).group_means(groups), expected, atol=1e-6)


def test_screening_finds_copies_in_any_unit_then_constants(rng):
    a, b = rng.normal(size=(2, 60))
    X = np.column_stack([np.ones(60), a, 32 - 1.8 * a, b, a, np.full(60, np.nan), a + b / 10])
    distinct, spare = screen(design_of(X))
    assert (distinct.tolist(), spare.tolist()) == ([1, 3, 6], [2, 4, 0, 5])


def test_rows_are_drawn_in_proportion_to_their_weights(rng):
    draws = Sampler(np.array([1.0, 2.0, 0.0, 5.0]), rng).draw(2000, 3)
    shares = np.bincount(draws.ravel()) / draws.size
    np.testing.assert_allclose(shares, [1 / 8, 2 / 8, 0, 5 / 8], atol=0.02)


def test_a_draw_as_large_as_the_data_holds_every_row(rng):
    assert (np.sort(Sampler(np.ones(9), rng).draw(5, 9)) == np.arange(9)).all()


@pytest.mark.parametrize("n_rows", [1, 7, 60, 5000])
def test_a_sparse_table_is_standardised_as_its_dense_form_is(rng, n_rows):
    X = rng.normal(rng.integers(-3, 4, 80), size=(n_rows, 80)).round(1)
    X *= rng.random(X.shape) < np.geomspace(1e-4, 2, 80)
    X[rng.random(X.shape) < 0.01] = np.nan
    X[0, -5:], X[:, :3] = 1e9, [7, np.nan, 0]
    scaled = design_of(sparse.csr_array(X)).rows(slice(0, n_rows))
    np.testing.assert_allclose(scaled, standardised(X), atol=1e-5)


def test_columns_that_differ_in_one_row_of_many_are_not_copies():
    X = np.eye(5000, 3, -1)[:, [0, 1, 2, 1]]
    distinct, spare = screen(design_of(X))
    assert (distinct.tolist(), spare.tolist()) == ([0, 1, 2], [3])
