"""The screen finds curves and interactions, names them, and is quiet where there are none."""

import array_api_strict
import numpy as np
import pandas as pd
import pytest
from planted import interacting, planted, xor
from scipy import sparse

from featsieve import Sieve
from featsieve.engine.arrays import Backend
from featsieve.engine.objective import Objective
from featsieve.engine.sieve import factors
from featsieve.engine.sieve.factors import Factors, strongest_pairs, strongest_triples
from featsieve.selectors import sieve as sieve_module
from featsieve.selectors.search.stepwise import StepwiseModel


def fitted(k, X, y, *, task=None, search="auto", **about):
    return Sieve(k, task=task, search=search, random_state=0).fit(X, y, **about)


def shapes(sieve):
    return {term.columns: term.shape for term in sieve.terms_}


def test_polynomials_are_orthonormal_and_a_genotype_has_two(rng):
    found = Factors.of(np.column_stack([rng.normal(size=2000), rng.binomial(2, 0.4, 2000) - 1]))
    smooth, genotype = (np.array([found(j, degree) for degree in range(1, 9)]) for j in (0, 1))
    np.testing.assert_allclose(smooth @ smooth.T / 2000, np.eye(8), atol=0.01)
    np.testing.assert_allclose(genotype @ genotype.T / 2000, np.diag([1, 1] + [0] * 6), atol=0.01)
    residual = rng.normal(size=2000)
    np.testing.assert_allclose(found.links(residual)[1:, 0], smooth @ residual, atol=1e-3)


@pytest.mark.parametrize(("scan", "order"), [(strongest_pairs, 2), (strongest_triples, 3)])
def test_tiles_find_the_strongest_product_wherever_it_lies(monkeypatch, rng, scan, order):
    monkeypatch.setattr(factors, "TILE", 60)
    values = rng.normal(size=(13, 400))
    for members in ([0, 1, 2], [12, 11, 10], [0, 12, 6], [4, 3, 9]):
        residual = values[members[:order]].prod(axis=0)
        found, sizes = map(np.concatenate, zip(*scan(values, residual), strict=True))
        assert set(found[sizes.argmax()]) == set(members[:order])
        assert sizes.max() == pytest.approx(residual @ residual)


@pytest.mark.parametrize("search", ["auto", "network", "trees"])
def test_a_strong_pair_among_a_thousand_columns_shows_in_150_rows(search):
    X, y, useful = xor(150, 1000)
    sieve = fitted(2, X, y, search=search)
    assert set(sieve.panel()) == set(useful)
    assert shapes(sieve) == {tuple(sorted(useful)): "interaction"}
    assert sieve.notes_ == ()


def test_three_columns_that_matter_only_together_are_found(rng):
    X = rng.normal(size=(600, 80))
    sieve = fitted("auto", X, X[:, 5] * X[:, 40] * X[:, 77] > 0)
    assert set(sieve.panel(3)) == {5, 40, 77}
    assert sieve.terms_[0].columns == (5, 40, 77)
    assert sieve.n_features_to_select_ >= 3


def test_each_curve_is_named_by_its_shape(rng):
    X = rng.normal(size=(900, 30))
    y = abs(X[:, 0]) + 2 * np.exp(-(X[:, 1] ** 2)) + np.sin(4 * X[:, 2]) + 2 * (X[:, 3] > 0)
    sieve = fitted(5, X, y + X[:, 4] + 0.3 * rng.normal(size=900))
    assert shapes(sieve) == {(0,): "U-shaped", (1,): "peaked", (2,): "wavy", (3,): "curved"}
    assert set(sieve.panel()) == set(range(5))


@pytest.mark.parametrize("first_row", [0, 3])
def test_the_shape_is_that_of_the_second_class_whichever_comes_first(rng, first_row):
    X = rng.normal(size=(300, 10))
    X[0, 2] = first_row
    assert shapes(fitted(1, X, np.where(abs(X[:, 2]) > 0.7, "b", "a"))) == {(2,): "U-shaped"}


@pytest.mark.parametrize("kind", ["classification", "outputs", "multilabel", "survival"])
def test_every_task_is_screened(kind):
    sieve = fitted(3, *interacting(kind, 500, 300), task="survival" if kind == "survival" else None)
    assert set(sieve.panel()) == {0, 1, 2}
    assert shapes(sieve).items() >= {(0, 1): "interaction", (2,): "U-shaped"}.items()


def test_a_pair_that_parts_two_of_five_classes_is_found(rng):
    X, y = rng.normal(size=(800, 200)), rng.integers(4, size=800)
    y[(y == 3) & (X[:, 10] * X[:, 20] > 0)] = 4
    assert set(fitted(2, X, y).panel()) == {10, 20}


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_genotypes_with_no_effect_of_their_own_are_found(rng, store):
    X = rng.binomial(2, 0.5, (400, 300))
    y = (X[:, 8] == 1) ^ (X[:, 250] == 1)
    assert set(fitted(2, store(X), y).panel()) == {8, 250}


def test_a_term_names_the_columns_of_x_whatever_is_dropped_or_expanded(rng):
    X = pd.DataFrame(rng.normal(size=(500, 20))).add_prefix("x")
    X["x0"], X["x2"], X["x4"] = 1.0, X["x1"], rng.choice(list("abc"), 500)
    y = (X["x4"] == "b") * 2 + X["x9"] * np.where(X["x4"] == "a", 2, -1)
    sieve = Sieve(2, exclude=["x3"], random_state=0).fit(X, y + rng.normal(size=500))
    assert shapes(sieve) == {(4, 9): "interaction"}
    assert set(sieve.panel_names()) == {"x4", "x9"}


def test_the_partner_of_a_covariate_or_of_an_included_feature_is_found(rng):
    X = rng.normal(size=(300, 400))
    y = X[:, 0] * X[:, 123] + 0.5 * rng.normal(size=300)
    with_covariate = fitted(1, X[:, 1:], y, covariates=X[:, :1])
    assert (with_covariate.panel().tolist(), with_covariate.terms_) == ([122], ())
    assert Sieve(2, include=[0], random_state=0).fit(X, y).panel().tolist() == [0, 123]


def test_weights_say_whose_pair_counts(rng):
    X, later = rng.normal(size=(600, 100)), np.arange(600) >= 300
    y = np.where(later, X[:, 0] * X[:, 1], X[:, 2] * X[:, 3])
    assert set(fitted(2, X, y, sample_weight=later + 0.01).panel()) == {0, 1}
    assert set(fitted(2, X, y, sample_weight=~later + 0.01).panel()) == {2, 3}


def test_repeated_rows_of_a_subject_are_no_evidence(rng):
    subjects = np.arange(480) // 8
    X, y = rng.normal(size=(60, 100))[subjects] + 0.1 * rng.normal(size=(480, 100)), subjects % 2
    assert fitted(3, X, y).terms_
    assert not fitted(3, X, y, groups=subjects).terms_


def test_a_pair_is_found_beside_many_linear_effects(rng):
    X = rng.normal(size=(900, 200))
    y = X[:, :40].sum(axis=1) + 2.5 * X[:, 100] * X[:, 150]
    assert {100, 150} <= set(fitted(10, X, y).panel())


@pytest.mark.parametrize("kind", ["noise", "linear", "separable", "rare", "counts", "classes"])
def test_without_such_effects_no_network_is_trained(monkeypatch, rng, kind):
    monkeypatch.setattr(Objective, "gradient", lambda *_: pytest.fail("a network was trained"))
    X, noise = rng.normal(size=(400, 150)), rng.normal(size=400)
    signal = X[:, :4] @ [1, 0.8, 0.6, 0.4]
    X, y = {
        "noise": (X, noise > 0),
        "linear": (X, signal + 0.3 * noise),
        "separable": (X, signal > 0),
        "rare": (X, signal + noise > 2.5),
        "counts": (rng.poisson(np.exp(X - 2)), signal + noise > 2),
        "classes": planted(400, 150)[:2],
    }[kind]
    sieve = fitted(5, X, y)
    assert (sieve.search_, sieve.terms_) == ("linear", ())
    np.testing.assert_array_equal(sieve.ranking_, fitted(5, X, y, search="linear").ranking_)


def test_a_settled_linear_search_is_not_screened_again(monkeypatch):
    X, y, _ = planted(100)
    settled = fitted(3, X, y).settled()
    monkeypatch.setattr(StepwiseModel, "grow", lambda _: pytest.fail("screened"))
    assert settled.fit(X, y).search_ == "linear"


def test_a_note_says_when_pairs_were_left_out_and_curves_are_still_seen(rng):
    X = rng.normal(size=(120, 6000))
    sieve = fitted(1, X, abs(X[:, 5900]) > 0.7)
    assert sieve.panel().tolist() == [5900]
    assert "the pairs among the 2,400 of 6,000 columns" in sieve.notes_[0]


def test_the_screen_runs_on_another_array_library(monkeypatch):
    X, y = interacting("regression", 300, 30)
    y += 2 * X[:, 3] * X[:, 4] * X[:, 5]
    expected = fitted(6, X, y, search="trees").terms_
    strict = Backend(array_api_strict.Device("device1"), "array_api_strict")
    monkeypatch.setattr(sieve_module, "backend_for", lambda *_: strict)
    found = fitted(6, X, y, search="trees").terms_
    assert [term.columns for term in found] == [term.columns for term in expected]
    assert {(0, 1), (2,), (3, 4, 5)} <= {term.columns for term in found}


def test_a_network_with_many_rows_learns_what_the_screen_has_no_test_for(rng):
    X = rng.normal(size=(20_000, 20))
    sieve = fitted(4, X, X[:, 10:14].prod(axis=1) > 0)
    assert (sieve.search_, set(sieve.panel())) == ("network", {10, 11, 12, 13})


def test_trees_spend_no_place_on_a_near_copy_and_read_missing_values(rng):
    X = rng.normal(size=(1200, 8))
    X[:, 1] = X[:, 0] + 0.2 * rng.normal(size=1200)
    X[rng.random(1200) < 0.3, 2] = np.nan
    y = 2 * (X[:, 0] + X[:, 1]) + np.isnan(X[:, 2]) * 2 + (abs(X[:, 3]) < 0.6) * 2
    sieve = fitted("auto", X, y + rng.normal(size=1200), search="trees")
    assert set(sieve.panel(3)) in ({0, 2, 3}, {1, 2, 3})
    assert (sieve.search_, sieve.settled().search) == ("trees", "trees")
    assert 3 <= sieve.n_features_to_select_ <= 5


def test_trees_do_not_mistake_many_random_levels_for_a_signal(rng):
    X = pd.DataFrame({f"site{j}": rng.integers(25, size=1500).astype(str) for j in range(6)})
    X = ("s" + X).assign(dose=rng.normal(size=1500), age=rng.normal(size=1500))
    y = (
        abs(X["dose"])
        + 0.15 * X["age"]
        + X["site0"].isin(["s1", "s2", "s3"])
        + rng.normal(size=1500)
    )
    assert set(fitted(3, X, y, search="trees").panel_names()) == {"dose", "age", "site0"}


@pytest.mark.parametrize("task", ["regression", "outputs", "multilabel", "survival"])
def test_trees_rank_what_adds_to_covariates_and_included_features(rng, task):
    X, y = interacting(task, 400, 8)
    X[:, 3], X[:, 4] = X[:, 2:3].T + 0.1 * rng.normal(size=(2, 400))
    declared = "survival" if task == "survival" else None
    sieve = Sieve(3, search="trees", task=declared, include=[7], random_state=0)
    assert sorted(sieve.fit(X, y, covariates=X[:, 2:3]).panel()) == [0, 1, 7]


def test_rare_mutations_do_not_take_on_the_curve_of_a_covariate(rng):
    age = rng.normal(size=1200)
    X = rng.random((1200, 60)) < 0.02 * np.exp(0.3 * age[:, None])
    X[:, 0] = rng.random(1200) < 0.3
    y = age**2 + 0.5 * X[:, 0] + rng.normal(size=1200)
    sieve = fitted(1, X, y, covariates=age[:, None])
    assert (sieve.search_, sieve.terms_, sieve.panel().tolist()) == ("linear", (), [0])


@pytest.mark.parametrize("task", ["regression", "unsupervised"])
def test_the_clipped_tails_of_many_exactly_linear_rows_are_no_finding(rng, task):
    X = rng.normal(size=(9000, 20))
    sieve = fitted(2, X, X[:, :12].sum(axis=1) if task == "regression" else None, task=task)
    assert (sieve.terms_, sieve.notes_) == ((), ())
