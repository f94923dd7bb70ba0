"""Skewed values and gaps need no work by hand."""

import numpy as np
import pytest
from scipy import sparse

from featsieve import PanelModel, Sieve
from featsieve.preprocessing.shapes import fit_shapes
from featsieve.tasks.classification import Classes


def shapes(X, y):
    rng = np.random.default_rng(0)
    return fit_shapes(X, Classes.of(y), np.arange(len(y)), rng, ["clipped"])["clipped"]


def abundances(rng, n_rows=160):
    """Mostly zero, and otherwise spread over orders of magnitude. Three species mark the cases."""
    y, logs = np.arange(n_rows) % 2, rng.normal(size=(n_rows, 300))
    logs[:, :3] += 1.2 * y[:, None]
    return np.where(logs > 0.3, np.exp(4 * logs + rng.normal(size=logs.shape)), 0), y


def censored(rng, n_rows=120):
    """Correlated intensities, of which the lowest third were not detected."""
    y = np.arange(n_rows) % 2
    X = rng.normal(size=(n_rows, 20)).repeat(5, axis=1) + 0.6 * rng.normal(size=(n_rows, 100))
    return np.where(np.quantile(X, 0.3) > X, np.nan, X), y


def test_only_columns_with_a_long_right_tail_are_logged(rng):
    draws = [rng.lognormal(0, 2, 500), rng.lognormal(0, 0.3, 500), rng.random(500)]
    draws += [rng.exponential(size=500), rng.standard_cauchy(500), rng.integers(3, size=500)]
    floors = shapes(np.column_stack(draws), np.arange(500) % 2).floor
    np.testing.assert_allclose(floors, [draws[0].min() / 2, *[np.nan] * 5], rtol=1e-6)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_logged_counts_are_not_logged_again(rng, stored):
    logs = np.log1p(rng.poisson(0.7, 500) * rng.lognormal(0, 0.6, 500))
    X = np.column_stack([logs, np.where(logs > 0, logs, np.nan), np.expm1(4 * logs)])
    assert np.isnan(shapes(stored(X), np.arange(500) % 2).floor).tolist() == [True, False, False]


def test_markers_among_heavy_tailed_proportions_are_found_dense_or_sparse(rng):
    X, y = abundances(rng)
    dense, stored = (Sieve(3, random_state=0).fit(x, y) for x in (X, sparse.csr_array(X)))
    assert set(dense.panel()) == {0, 1, 2}
    np.testing.assert_array_equal(stored.panel(20), dense.panel(20))


@pytest.mark.filterwarnings("ignore:Predictions mean nothing for rows with no measurement")
@pytest.mark.parametrize("make", [abundances, censored])
def test_a_columns_unit_changes_neither_the_panel_nor_the_predictions(rng, make):
    X, y = make(rng)
    X[:, 0] += 2 * y
    units = 10.0 ** rng.integers(-8, 8, X.shape[1])
    first, second = (PanelModel(Sieve(5), random_state=0).fit(x, y) for x in (X, X * units))
    np.testing.assert_array_equal(first.panel_names_, second.panel_names_)
    np.testing.assert_allclose(first.predict_proba(X), second.predict_proba(X * units), atol=1e-3)


def test_undetected_values_count_as_low_and_random_gaps_as_typical(rng):
    X, y = censored(rng)
    scaling = shapes(X, y)
    np.testing.assert_allclose(scaling.fill, scaling.apply(np.nanmin(X, axis=0)[None])[0])
    shuffled = np.where(rng.permuted(np.isnan(X), axis=0), np.nan, np.nan_to_num(X, nan=-1))
    assert not shapes(shuffled, y).fill.any()


def test_an_undetected_value_counts_as_low_in_a_column_that_was_always_detected(rng):
    X, y = censored(rng)
    X[:, 0] = rng.normal(size=len(X))
    scaling = shapes(X, y)
    assert scaling.fill[0] == pytest.approx(scaling.apply(X)[:, 0].min())


def test_samples_that_lack_a_whole_block_of_columns_are_not_taken_for_low():
    low = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(80, 1)) + rng.normal(size=(80, 200))
        X[:10, :100] = np.nan
        low += shapes(X, np.arange(80) % 2).fill.any()
    assert low <= 1


def test_a_protein_that_is_seen_in_one_class_only_is_the_marker(rng):
    X, y = rng.normal(20, 1, (24, 60)), np.arange(24) % 2
    X[rng.random(X.shape) < 0.05] = np.nan
    X[:, 7] = np.where(y, rng.normal(20, 1, 24), np.nan)
    model = PanelModel(Sieve(1), random_state=0).fit(X, y)
    assert model.panel_names_ == ["x7"]
    assert (model.predictor_.predict(X[:, [7]]) == y).all()
    model = PanelModel(Sieve(2), random_state=0).fit(X, y)
    assert model.predict(X[:1]) == [0]  # one patient, in whom it was not seen
    assert not model.predict(X[y == 0]).any()


def test_a_gap_that_follows_the_target_takes_the_side_of_the_values_that_say_the_same(rng):
    X = rng.normal(size=(2000, 5))
    gaps = rng.random(2000) < 0.15
    y = np.where(gaps, 1.5, X[:, 0]) + rng.normal(size=2000) > 0
    X[gaps, 0] = np.nan
    assert 1 < shapes(X, y).fill[0] < 2


def test_a_column_of_gaps_earns_nothing_from_the_covariates():
    ranks = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X, age = rng.normal(size=(114, 100)), rng.normal(size=114)
        X[5:, 0] = np.nan
        y = 2 * age + rng.normal(size=114) > 0
        ranks.append(Sieve(1, random_state=0).fit(X, y, covariates=age).ranking_[0])
    assert min(ranks) > 5


def test_held_out_rows_find_the_shape_in_which_a_target_is_linear(rng):
    logs = rng.normal(size=(150, 100))
    X, noise = np.exp(0.85 * logs), 0.3 * rng.normal(size=150)
    for values, is_plain in ((logs, False), (X, True)):
        model = PanelModel(Sieve(3), random_state=0).fit(X, values[:, :3].sum(axis=1) + noise)
        assert (model.selector_.shape_ == "plain") == is_plain
        assert model.standardisation_["log_floor"].isna().all() == is_plain


def test_markers_that_are_high_in_only_some_of_a_few_cases_are_found():
    found = 0
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(200, 300)), np.arange(200) < 16
        X[:16, :4] += 5 * (np.arange(16)[:, None] % 4 == np.arange(4))
        found += np.sum(Sieve(4, search="linear", random_state=0).fit(X, y).panel() < 4)
    assert found >= 12


def test_one_subjects_many_rows_do_not_set_the_scale(rng):
    X, y, subject = rng.normal(size=(40, 5)), np.arange(40) % 2, np.append(np.arange(40), [0] * 200)
    repeated = fit_shapes(X[subject], Classes.of(y[subject]), subject, rng, ["clipped"])
    np.testing.assert_allclose(repeated["clipped"].spread, shapes(X, y).spread)
