import numpy as np
import pytest
from planted import planted, xor
from scipy.stats import ttest_ind

from featsieve import PanelModel, Sieve
from featsieve.engine.design import Design
from featsieve.engine.linear import reference
from featsieve.engine.scaling import Scaling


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


def programmes(rng, n_rows):
    """Each of 300 columns is a noisy copy of one of ten factors. Five make up the target."""
    factors = rng.normal(size=(n_rows, 10))
    X = factors.repeat(30, axis=1) + rng.normal(size=(n_rows, 300))
    return X, factors[:, :5].sum(axis=1) + 2 * rng.normal(size=n_rows)


def test_the_reference_predicts_each_row_from_the_others(rng):
    X, y = programmes(rng, 50)
    fitted = reference.Reference.of(Design.of(X, Scaling.measure(X, rng)), np.arange(300))
    guesses = []
    for row in range(50):
        others = np.delete(np.arange(50), row)
        system = np.ones((50, 50))
        system[:49, :49] = fitted.kernel[np.ix_(others, others)] + reference.PENALTY * np.eye(49)
        system[49, 49] = 0
        weights = np.linalg.solve(system, np.append(y[others], 0))
        guesses.append(np.append(fitted.kernel[row, others], 1) @ weights - y[others].mean())
    mixture = y + np.multiply(guesses, y.std() / np.std(guesses))
    found = fitted.denoised(np.arange(50), y[:, None])[:, 0]
    assert np.corrcoef(found, mixture)[0, 1] == pytest.approx(1, abs=1e-6)


def test_a_panel_learns_from_the_other_columns_only_if_they_are_correlated(rng):
    X, y = programmes(rng, 2000)

    def mean_correlation(regularisation):
        model = PanelModel(Sieve(10, regularisation=regularisation), "linear", random_state=0)
        fits = (model.fit(X[rows], y[rows]) for rows in np.split(np.arange(800), 8))
        found = [each.predictor_.predict(X[800:, each.panel_]) for each in fits]
        return np.corrcoef(y[800:], found)[0, 1:].mean()

    assert mean_correlation("denoised") > mean_correlation("strong") + 0.01
    assert Sieve(5, random_state=0).fit(X[:100], y[:100]).regularisation_ == "denoised"
    assert (
        Sieve(5, random_state=0).fit(rng.normal(size=(100, 300)), y[:100]).regularisation_
        == "strong"
    )
