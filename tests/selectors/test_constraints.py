import numpy as np
import pandas as pd
import pytest
import sklearn
from planted import genes, planted
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from featsieve import Baseline, Sieve

sizes = pytest.mark.parametrize("n_rows", [80, 1000])


@sizes
def test_included_features_lead_and_the_rest_complement_them(rng, n_rows):
    X, y, useful = planted(n_rows, 200)
    twin = X[:, useful[0]] + 0.5 * rng.normal(size=n_rows)
    X = np.column_stack([X, twin, np.ones(n_rows)])
    panel = Sieve(4, include=["g201", 200], random_state=0).fit(genes(X), y).panel()
    assert panel[:2].tolist() == [201, 200]
    assert set(panel[2:]) == set(useful[1:])


def test_the_automatic_size_counts_what_is_included():
    X, y, useful = planted(300, 10)
    assert set(Sieve(include=[useful[0]], random_state=0).fit(X, y).panel()) == set(useful)
    assert Sieve(include=useful, random_state=0).fit(X, y).n_features_to_select_ == 3
    assert Sieve(include=range(10)).fit(X, y).panel().tolist() == list(range(10))


def test_an_excluded_feature_is_in_no_panel_and_its_copy_may_stand_in():
    X, y, useful = planted(80, 10)
    sieve = Sieve(3, exclude=[useful[0]], random_state=0).fit(np.hstack([X, X[:, useful[:1]]]), y)
    assert set(sieve.panel()) == {10, *useful[1:]}
    assert useful[0] not in sieve.panel(10)
    with pytest.raises(ValueError, match="only 10 feature"):
        sieve.panel(11)


@sizes
@pytest.mark.parametrize("form", ["lists", "dict", "labels", "series"])
def test_groups_of_features_go_together_and_k_counts_them(rng, n_rows, form):
    level, X = rng.integers(4, size=n_rows), rng.normal(size=(n_rows, 150))
    X[:, :4] = level[:, None] == np.arange(4)
    y = 2 * (level % 2) + (X[:, 140] > 0)
    lists = [[0, 1, 2, 3], list(range(4, 44))]
    labels = ["level"] * 4 + ["noise"] * 40 + [None] * 106
    groups = {
        "lists": lists,
        "dict": dict(enumerate(lists)),
        "labels": labels,
        "series": pd.Series(labels, genes(X).columns)[::-1],
    }[form]
    sieve = Sieve(2, feature_groups=groups, random_state=0).fit(genes(X), y)
    assert sieve.get_support(indices=True).tolist() == [0, 1, 2, 3, 140]
    assert {np.isin(lists[1], sieve.panel(k)).sum() for k in range(1, 109)} == {0, 40}


def test_of_two_groups_with_one_message_only_one_is_needed(rng):
    X = rng.normal(size=(1000, 12))
    y = X[:, 0] + X[:, 6] > 0
    X[:, 1:6] = X[:, :1] + 0.01 * X[:, 1:6]
    panel = Sieve(2, feature_groups=[[0, 1, 2], [3, 4, 5]], random_state=0).fit(X, y).panel()
    assert sorted(panel) in ([0, 1, 2, 6], [3, 4, 5, 6])


@sizes
@pytest.mark.parametrize("form", [np.array([3, 1, 2]), np.array(["x", "y", "z"])], ids=str)
def test_a_feature_that_only_follows_the_batch_is_not_chosen_given_the_batch(rng, n_rows, form):
    X, y = rng.normal(size=(n_rows, 300)), np.arange(n_rows) % 2
    batch = np.where(rng.random(n_rows) < 0.8, y, rng.integers(3, size=n_rows))
    X[:, 0] += 8 * (batch == 1)
    X[:, 1] += 2.5 * y + 5 * (batch == 2)
    sieve = Sieve(2, random_state=0)
    assert 0 in sieve.fit(X, y).panel()
    assert 0 not in sieve.fit(X, y, covariates=form[batch]).panel()
    assert sieve.panel(1) == [1]


def test_a_feature_that_only_follows_age_is_not_chosen_given_age(rng):
    X, age = rng.normal(size=(600, 50)), rng.uniform(20, 80, 600)
    y = (age - 50) / 15 + X[:, 1] + rng.normal(size=600) > 0
    X[:, 0] += age / 4
    assert 0 in Sieve(2, random_state=0).fit(X, y).panel()
    assert Sieve(random_state=0).fit(X, y, covariates=pd.Series(age)).panel().tolist() == [1]


def test_weights_decide_which_rows_and_classes_count(rng):
    X, y = rng.normal(size=(600, 10)), np.arange(600) % 3
    X[:300, 0] += 3 * y[:300]
    X[300:, 1] += 3 * y[300:]
    late = np.arange(600) >= 300
    best = [
        Sieve(1, random_state=0).fit(X, y, sample_weight=w + 0.05).panel() for w in (~late, late)
    ]
    assert best == [[0], [1]]
    X, y, useful = planted(600, 10)
    for label in range(3):
        weights = dict.fromkeys(range(3), 0.02) | {label: 1}
        assert Sieve(1, class_weight=weights, random_state=0).fit(X, y).panel() == useful[label]


def test_rows_of_weight_zero_might_as_well_be_absent():
    X, y, _ = planted(90)
    weighted = Sieve(random_state=0).fit(X, y, sample_weight=np.arange(90) < 60)
    absent = Sieve(random_state=0).fit(X[:60], y[:60])
    np.testing.assert_array_equal(weighted.ranking_, absent.ranking_)
    assert weighted.n_features_to_select_ == absent.n_features_to_select_


def test_groups_reach_the_inner_splits_through_metadata_routing(rng):
    subject = np.arange(200) // 10
    X, y = rng.normal(size=(20, 100))[subject] + 0.1 * rng.normal(size=(200, 100)), subject % 2
    assert Sieve(random_state=0).fit(X, y).cv_results_["mean_score"].max() > 0.95
    with sklearn.config_context(enable_metadata_routing=True):
        sieve = Sieve(random_state=0).set_fit_request(groups=True)
        make_pipeline(sieve, LogisticRegression()).fit(X, y, groups=subject)
    assert sieve.cv_results_["mean_score"].max() < 0.9


@pytest.mark.parametrize(
    ("settings", "known", "message"),
    [
        ({"include": ["g1x"]}, {}, "Did you mean 'g1'"),
        ({"include": [7157]}, {}, "Integers are positions"),
        ({"include": [0, 1, 2]}, {}, "cannot hold the 3 included"),
        ({"include": [0], "exclude": [1], "feature_groups": [[0, 1]]}, {}, "both included and"),
        ({"feature_groups": [[0, 1], [1, 2]]}, {}, "'g1' is in two"),
        ({"feature_groups": [0, 1]}, {}, "lists of columns"),
        ({"exclude": range(6)}, {}, "Every feature is excluded"),
        ({}, {"covariates": np.arange(40) % 2}, "determine the target"),
        ({}, {"covariates": list(map(str, range(40)))}, "an id"),
        ({}, {"covariates": [1, 2]}, "`covariates` has 2 rows"),
        ({}, {"groups": [None] * 40}, "no value at position 0"),
        ({}, {"sample_weight": -np.ones(40)}, "row 0 has -1"),
    ],
)
def test_impossible_constraints_are_named(rng, settings, known, message):
    with pytest.raises(ValueError, match=message):
        Sieve(2, **settings).fit(genes(rng.normal(size=(40, 6))), np.arange(40) % 2, **known)


def test_candidates_bound_the_choice_and_only_exclusion_removes_a_column():
    X, y, useful = planted(80, 10)
    others = np.setdiff1d(range(10), useful)
    listed = [f"g{j}" for j in (useful[0], *others[:2])]
    baseline = Baseline(2, candidates=[*listed, "unmeasured"], exclude=[listed[2]])
    with pytest.warns(UserWarning, match="`candidates` holds .unmeasured."):
        rules = baseline.constraints(genes(X).columns.to_numpy(), 10)
    copy = baseline.with_constraints(rules)
    assert copy.fit(X, y).panel().tolist() == [useful[0], others[0]]
    assert copy.constraints(None, 10).removed_columns().tolist() == [others[1]]
    with pytest.raises(ValueError, match="No feature is a candidate"):
        Baseline(2, candidates="CD*").fit(genes(X), y)
