import numpy as np
import pandas as pd
import pytest
from planted import planted, xor
from sklearn.datasets import load_digits
from sklearn.model_selection import GroupKFold

from featsieve import SparseMLPClassifier, SparseMLPRegressor
from featsieve.engine.sparse_network.tuning import HeldOutPath

X, Y, USEFUL = planted(400)
NEW = planted(400)[0][::-1] + 0.1


def classifier(*args, **settings):
    return SparseMLPClassifier(*args, **{"hidden_layer_sizes": [32], "random_state": 0} | settings)


def curved(n_rows, seed=0):
    X = np.random.default_rng(seed).normal(size=(n_rows, 12))
    return X, X[:, 2] ** 2 + 2 * X[:, 5]


@pytest.fixture(scope="module")
def automatic():
    return classifier().fit(pd.DataFrame(X).add_prefix("g"), Y)


@pytest.mark.parametrize("solver", ["proximal", "sgd"])
@pytest.mark.parametrize("penalty", ["l21-2", "l21"])
@pytest.mark.parametrize("hidden", [[32], [16, 16]])
def test_unneeded_rows_are_exactly_zero(solver, penalty, hidden):
    model = classifier(penalty=penalty, solver=solver, alpha=0.04, hidden_layer_sizes=hidden)
    model.fit(X, Y)
    assert set(np.flatnonzero(model.row_lengths_)) == set(model.panel()) >= set(USEFUL)
    assert model.sparse_rate_ == 1 - len(model.panel()) / 40 >= 0.8
    assert model.score(X, Y) > 0.9
    np.testing.assert_array_equal(
        model.predict_proba(np.where(model.get_support(), NEW, 1e3)), model.predict_proba(NEW)
    )


@pytest.mark.parametrize("penalty", ["l2", None])
@pytest.mark.parametrize("alpha", ["auto", 0.01])
def test_other_penalties_keep_every_row(penalty, alpha):
    model = classifier(penalty=penalty, alpha=alpha, cv=2).fit(X, Y)
    assert model.sparse_rate_ == 0
    assert model.score(X, Y) > 0.9


def test_the_loss_curve_ends_at_equation_11():
    model = classifier(alpha=0.02).fit(X, Y)
    (first, second), lengths = model.coefs_, model.row_lengths_
    loss = -np.log(model.predict_proba(X)[np.arange(400), Y]).mean()
    penalty = lengths.sum() - np.linalg.norm(first) + (second**2).sum() / 2
    assert model.loss_curve_[-1] == pytest.approx(loss + 0.02 * penalty, rel=1e-4)
    assert model.loss_curve_[-1] < model.loss_curve_[0]


def test_the_path_runs_from_dense_to_one_feature_and_finds_the_markers(automatic):
    widths = automatic.path_["n_features"]
    assert widths[0] == 40
    assert widths[-1] == 1
    assert (np.diff(widths) <= 0).all()
    assert automatic.alpha_ in automatic.path_["alpha"]
    assert set(automatic.panel()) == set(USEFUL)


@pytest.mark.parametrize(
    ("means", "spread", "stage"),
    [
        ([0.36, 0.30, 0.32, 0.33, 0.50], 0.2, 2),  # the standard error is 0.02
        ([0.36, 0.30, 0.34, 0.37, 0.50], 1.0, 2),  # few rows: it is 0.1, which is too wide
        ([0.004, 0.001, 0.004, 0.003, 0.02], 0.001, 3),  # nearly perfect, and stage 1 is lucky
    ],
)
def test_the_strongest_stage_about_as_good_as_the_best_is_chosen(means, spread, stage):
    errors = np.add.outer(np.add.outer(means, [0.01, 0]), np.tile([-spread, spread], 50))
    path = HeldOutPath(np.ones((5, 1)), errors, np.ones(100), variance=1)
    assert path.choice() == (stage, True)


def test_held_out_rows_are_not_trained_on(rng):
    model = classifier().fit(rng.normal(size=(100, 200)), np.arange(100) % 2)
    assert model.path_["refit_error"].min() > 0.4  # chance is 0.5, and a leak would give 0


def test_groups_reach_the_splitter(rng):
    twins, groups = np.tile(rng.normal(size=(40, 50)), (3, 1)), np.arange(120) % 40
    model = classifier(cv=GroupKFold(4)).fit(twins, groups % 2, groups=groups)
    assert model.path_["error"].min() > 0.35


def test_the_reduced_model_takes_only_the_chosen_columns(automatic):
    frame, reduced = pd.DataFrame(NEW).add_prefix("g"), automatic.reduced()
    chosen = frame[automatic.get_feature_names_out()]
    np.testing.assert_array_equal(reduced.predict_proba(chosen), automatic.predict_proba(frame))
    assert list(reduced.panel_names()) == list(automatic.panel_names())
    assert automatic.n_features_in_ == 40


@pytest.mark.parametrize("k", [1, 3, 17, 40])
@pytest.mark.parametrize(
    "settings", [{}, {"alpha": 1e-4}, {"alpha": 0.1}, {"penalty": None}], ids=str
)
def test_the_model_uses_exactly_k_features(k, settings):
    model = classifier(k, **settings).fit(X, Y)
    assert np.count_nonzero(model.row_lengths_) == len(model.coefs_[0]) == k
    assert len(set(model.panel()) & set(USEFUL)) == min(k, 3)


def test_zero_rows_are_ranked_by_when_they_died():
    model = classifier(1).fit(X, Y)
    assert set(model.panel(3)) == set(USEFUL)


@pytest.mark.parametrize("penalty", ["l21-2", "l21"])
def test_an_overwhelming_penalty_still_gives_a_model(penalty):
    model = classifier(penalty=penalty, alpha=100).fit(X, Y)
    assert len(model.panel()) == 1
    np.testing.assert_allclose(model.predict_proba(X), 0.25, atol=0.02)


def test_an_xor_is_learnt():
    X, y, useful = xor(1000, 30)
    assert set(SparseMLPClassifier(2, random_state=0).fit(X, y).panel()) == set(useful)


def test_pruning_removes_neurons_and_keeps_accuracy():
    X, y = load_digits(return_X_y=True)
    model = classifier(hidden_layer_sizes=[128, 64], alpha=3e-3, prune_hidden=True)
    model.fit(X[::2], y[::2])
    assert model.hidden_layer_sizes_ == tuple(len(layer) for layer in model.coefs_[1:])
    assert sum(model.hidden_layer_sizes_) < 96
    assert model.score(X[1::2], y[1::2]) > 0.92


def test_regression_finds_a_curve_in_any_units():
    (X, y), (new, truth) = curved(600), curved(300, seed=1)
    model = SparseMLPRegressor(hidden_layer_sizes=[32], cv=2, random_state=0).fit(X, 1e9 + 1e3 * y)
    assert set(model.panel()) == {2, 5}
    assert model.score(new, 1e9 + 1e3 * truth) > 0.9


def test_regression_with_several_outputs():
    X, y = curved(600)
    targets = np.column_stack([y, -50 * X[:, 9]])
    model = SparseMLPRegressor(3, random_state=0).fit(X, targets)
    assert set(model.panel()) == {2, 5, 9}
    assert model.score(X, targets) > 0.9


@pytest.mark.parametrize("n_rows", [60, 6000])
def test_regression_takes_odd_columns(n_rows):
    X = curved(n_rows)[0]
    y = X[:, 2] + X[:, 5] + X[:, 7]
    X[:, [2, 5, 7]] = X[:, [2, 5, 7]] * [1e-12, 1e12, 1] + [0, 0, 1e9]
    X[0, 2], X[1, 5] = 1e6, np.nan
    X = np.hstack([X, X[:, [2, 5]], np.full((n_rows, 2), [1, np.nan])])
    assert set(SparseMLPRegressor(3, random_state=0).fit(X, y).panel()) == {2, 5, 7}


@pytest.mark.parametrize(
    ("y", "message"),
    [([1, None, 2.0], "position 1"), ([1, 2, np.inf], "position 2"), ([4, 4, 4], "same value")],
)
def test_bad_regression_targets_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        SparseMLPRegressor().fit(np.eye(3), y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"penalty": "l1"}, "`penalty` must be one of"),
        ({"alpha": "big"}, "`alpha` must be"),
        ({"penalty": "l2", "prune_hidden": True}, "`prune_hidden` needs"),
        ({"solver": "sgd", "alpha": 1, "learning_rate_init": 1e3}, "diverged"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        classifier(**settings).fit(X, Y)
