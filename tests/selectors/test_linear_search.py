import numpy as np
import pytest
from planted import planted, xor
from scipy.stats import ttest_ind

from featsieve import Sieve


@pytest.mark.parametrize(("n_rows", "shift"), [(100, 0.7), (1000, 0.25)])
def test_weak_independent_markers_are_found_as_often_as_by_a_t_test(n_rows, shift):
    ours = theirs = 0
    for seed in range(10):
        X, y = np.random.default_rng(seed).normal(size=(n_rows, 300)), np.arange(n_rows) % 2
        X[:, :10] += shift * y[:, None]
        ours += np.sum(Sieve(10, search="linear", random_state=seed).fit(X, y).panel() < 10)
        theirs += np.sum(np.argsort(ttest_ind(X[y == 0], X[y == 1]).pvalue)[:10] < 10)
    assert 60 < theirs < 100
    assert ours >= theirs - 5


def test_the_network_is_taken_only_where_it_does_better():
    X, y, _ = planted(400, 20, shift=1)
    assert Sieve(3, random_state=0).fit(X, y).search_ == "linear"
    assert Sieve(3, search="network", random_state=0).fit(X, y).search_ == "network"
    X, y, useful = xor(400, 20)
    sieve = Sieve(2, random_state=0).fit(X, y)
    assert (sieve.search_, set(sieve.panel())) == ("network", set(useful))
    assert sieve.settled().get_params()["search"] == "network"


def test_a_column_that_only_cancels_noise_is_found_once_regularisation_is_overruled(rng):
    baseline, y = 10 * rng.normal(size=150), rng.normal(size=150)
    X = baseline[:, None] * rng.uniform(0.9, 1.1, 40) + 0.05 * rng.normal(size=(150, 40))
    X[:, 7] += y
    sieve = Sieve(2, random_state=0).fit(X, y)
    assert sieve.regularisation_ == "none"
    panel = sieve.transform(X)
    assert np.var(y - panel @ np.linalg.lstsq(panel, y)[0]) < 0.02


def test_a_near_copy_does_not_crowd_out_a_weaker_marker_of_two_classes(rng):
    X, y = rng.normal(size=(120, 200)), np.arange(120) % 2
    X[:, :2] += np.outer(y, [1.8, 1.2])
    X[:, 2:6] = X[:, :1] + 0.1 * X[:, 2:6]
    assert 1 in Sieve(2, regularisation="strong").fit(X, y).panel()


def test_a_subject_with_many_rows_counts_once(rng):
    X, y = rng.normal(size=(40, 30)), np.arange(40) % 2
    X[:, 0] += 2 * y
    X[1, 1] = 2.4
    subject = np.append(np.arange(40), np.full(200, 1))
    once = Sieve(5, search="linear", regularisation="strong", random_state=0).fit(X, y)
    X, y = X[subject] + 0.01 * rng.normal(size=(240, 30)), y[subject]
    repeated = once.settled().fit(X, y, groups=subject)
    assert repeated.panel(1) == [0]
    assert len(set(repeated.panel()) & set(once.panel())) >= 4
    assert Sieve(5, random_state=0).fit(X, y, groups=subject).search_ == "linear"


def test_a_group_of_many_noise_columns_gains_nothing_from_its_size():
    ranks = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(150, 80)), np.arange(150) % 2
        sieve = Sieve(1, feature_groups=[range(20, 80)], random_state=0).fit(X, y)
        ranks.append(sieve.panel_ranks()[20])
    assert np.median(ranks) > 5  # of 21


def test_every_class_of_very_many_gets_its_marker(rng):
    y = np.arange(1500) % 100
    X = rng.normal(size=(1500, 200)) + 6 * (y[:, None] == np.arange(200))
    assert (Sieve(99, search="linear", regularisation="medium").fit(X, y).panel() < 100).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"search": "lasso"}, "must be one of 'auto', 'linear', 'network'"),
        ({"regularisation": 0.5}, "must be one of 'auto', "),
        ({"search": "linear", "loss": "centroid"}, "needs the network search"),
    ],
)
def test_impossible_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        Sieve(1, **settings).fit(*planted(40)[:2])


def test_fewer_steps_give_the_same_panels_up_to_their_number(rng):
    X = rng.normal(size=(60, 80))
    y = X[:, :4].sum(axis=1) > 0
    sieve = Sieve(5, random_state=0)
    whole, brief = sieve.fit(X, y), sieve.for_panels_up_to(12).fit(X, y)
    assert brief.panel(12).tolist() == whole.panel(12).tolist()
    assert brief.panel(80).tolist() != whole.panel(80).tolist()
