import numpy as np
import pandas as pd
import pytest
from planted import planted, xor
from sklearn.datasets import load_digits
from sklearn.model_selection import GroupKFold

from featsieve import CentroidEncoder, Sieve, SparseCentroidEncoder, SparseCentroidEncoderCV
from featsieve.selectors.sparse_centroid_encoder import elbow
from featsieve.tasks.splits import held_out_splits


@pytest.mark.parametrize("shape", [(80, 2000), (2000, 50)])
@pytest.mark.parametrize("hidden", [(100,), (40, 40)])
def test_the_default_alpha_recovers_markers_on_wide_and_tall_data(shape, hidden):
    X, y, useful = planted(*shape)
    encoder = SparseCentroidEncoder(3, hidden_layer_sizes=hidden, random_state=0).fit(X, y)
    assert set(encoder.panel()) == set(useful)


def test_the_elbow_is_the_point_farthest_from_the_chord():
    assert elbow(np.array([0.02, -1.0, 0.1, 0.9, 0.0, 0.8, 0.01, 0.0, 0.0])) == 3
    assert elbow(np.array([1.0, 0.98, 0.97, 0.95, 0.01])) == 4
    assert [elbow(np.array(gates)) for gates in ([1.0], [1.0, 0.9], [1.0, 0.01])] == [1, 2, 1]


def test_without_k_the_cut_is_at_the_elbow():
    X, y, useful = planted(1000)
    assert set(SparseCentroidEncoder(random_state=0).fit(X, y).panel()) == set(useful)


def test_the_two_costs_are_exposed_and_their_sum_never_rises():
    encoder = SparseCentroidEncoder(alpha=0.01, max_iter=20, random_state=0).fit(*planted(80)[:2])
    assert len(encoder.loss_curve_) == len(encoder.penalty_curve_) == 21
    assert (np.diff(encoder.loss_curve_ + encoder.penalty_curve_) <= 0).all()
    assert encoder.penalty_curve_[-1] == pytest.approx(0.01 * np.abs(encoder.gates_).sum(), 1e-5)


def test_centres_are_per_class_in_the_units_of_the_data():
    column = np.array([0, 2, 100, 102, 50, 50, 50, 70.0])
    X, y = np.column_stack([column, -column, np.full(8, 7)]), list("aaaabbbc")
    encoder = SparseCentroidEncoder(n_centers=[2, 3, 5], random_state=0).fit(X, y)
    assert list(encoder.center_classes_) == list("aabc")
    expected = [[centre, -centre, 7] for centre in (1, 50, 70, 101)]
    np.testing.assert_allclose(sorted(encoder.centers_.tolist()), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SparseCentroidEncoder(n_centers=[1, 2]), "one for each of the 4 classes"),
        (SparseCentroidEncoder(n_centers=0), "`n_centers` must be"),
        (SparseCentroidEncoder(standardize_centers="yes"), "`standardize_centers` must be"),
        (SparseCentroidEncoder(alpha=-1), "`alpha` must be"),
        (SparseCentroidEncoder(hidden_layer_sizes=()), "`hidden_layer_sizes` must be"),
        (SparseCentroidEncoderCV(n_centers=2), "`n_centers` must be a sequence"),
        (CentroidEncoder(0), "`n_components` must be"),
    ],
)
def test_bad_settings_are_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*planted(40)[:2])


def test_the_search_shows_that_classes_are_multi_modal():
    X, y, useful = xor(300, 12)
    X[:, useful] += 4 * np.sign(X[:, useful])
    grid = {"alphas": [1e-3, 3e-3, 1e-2], "n_centers": [1, 2]}
    search = SparseCentroidEncoderCV(2, cv=2, random_state=0, **grid).fit(X, y)
    scores = pd.DataFrame(search.cv_results_).groupby("n_centers")["mean_score"].mean()
    assert scores[2] > scores[1] + 0.1
    assert set(search.panel()) == set(useful)


def test_sharing_work_and_running_in_parallel_change_no_result():
    X, y, _ = planted(60, 12)
    grid = {"alphas": [1e-3, 1e-2], "n_centers": [1, 2], "max_iter": [5, 9]}
    grid["hidden_layer_sizes"] = [[6], [5, 4]]
    together = SparseCentroidEncoderCV(3, cv=2, n_jobs=2, random_state=0, **grid).fit(X, y)
    last = {name: values[-1:] for name, values in grid.items()}
    alone = SparseCentroidEncoderCV(3, cv=2, random_state=0, **last).fit(X, y)
    assert len(together.cv_results_["alpha"]) == 16
    for column in ("mean_score", "mean_centroid_cost", "mean_l1_norm"):
        assert together.cv_results_[column][-1] == pytest.approx(alone.cv_results_[column][0], 1e-4)


def test_the_search_scores_noise_at_chance(rng):
    X, y = rng.normal(size=(100, 500)), np.arange(100) % 2
    search = SparseCentroidEncoderCV(10, alphas=[1e-3], n_centers=[1], random_state=0)
    with pytest.warns(UserWarning, match="nothing to do with the classes"):
        search.fit(X, y)
    assert search.best_score_ < 0.65


def test_tuning_uses_five_folds_or_one_hold_out_or_the_callers_groups(rng):
    def splits(n_rows, cv=None, groups=None):
        return held_out_splits(cv, np.arange(n_rows) % 3, groups, rng)

    assert sorted(np.concatenate([test for _, test in splits(60)])) == list(range(60))
    assert [len(splits(60)), len(splits(3000))] == [5, 1]
    groups = np.arange(60) // 6
    assert all(not set(groups[a]) & set(groups[b]) for a, b in splits(60, GroupKFold(), groups))
    assert all(not set(groups[a]) & set(groups[b]) for a, b in splits(60, groups=groups))


@pytest.mark.parametrize("n_components", [2, 3])
def test_unseen_digits_are_embedded_and_classified(n_components):
    X, y = load_digits(return_X_y=True)
    encoder = CentroidEncoder(n_components, random_state=0).fit(X[::2], y[::2])
    assert encoder.transform(X[1::2]).shape == (898, n_components)
    assert encoder.score(X[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize("n_rows", [60, 6000])
def test_the_embedding_takes_odd_columns(n_rows):
    X, y, useful = planted(2 * n_rows, 8, shift=6)
    X[:, useful] = X[:, useful] * [1e-12, 1e12, 1] + [0, 0, 1e9]
    X[0, useful[0]], X[1, 0], X[-1, 1] = 1e6, np.nan, np.nan
    X = np.hstack([X, X[:, :2], np.full((len(X), 2), [1, np.nan])])
    encoder = CentroidEncoder(random_state=0).fit(X[:n_rows], y[:n_rows])
    assert encoder.score(X[n_rows:], y[n_rows:]) > 0.8


def test_the_centre_of_a_rare_class_is_its_true_mean(rng):
    X, y = rng.normal(size=(400, 3)), np.arange(400) < 4
    X[y, 0] += 100
    X[0, 1] = np.nan
    centres = SparseCentroidEncoder(max_iter=2, random_state=0).fit(X, y).centers_
    np.testing.assert_allclose(centres, [X[~y].mean(0), np.nanmean(X[y], 0)])


def test_an_alpha_that_closes_every_gate_is_reported():
    with pytest.warns(UserWarning, match="nothing to do with the classes. Try a smaller `alpha`"):
        encoder = SparseCentroidEncoder(3, alpha=10, random_state=0).fit(*planted(200, 100)[:2])
    assert encoder.explained_variance_ratio_ < 0.01


def faint(n_rows=1000, n_features=100):
    """The last five columns are markers, each shifted by a third of a standard deviation."""
    X, y = np.random.default_rng(0).normal(size=(n_rows, n_features)), np.arange(n_rows) % 2
    X[:, -5:] += y[:, None] / 3
    return X, y, set(range(n_features - 5, n_features))


def test_clear_classes_get_the_papers_method():
    encoder = SparseCentroidEncoder(random_state=0).fit(*planted(200)[:2])
    assert not encoder.standardize_centers_
    assert (encoder.stop_reason_, encoder.n_iter_) == ("max_iter", 50)


def test_faint_centres_are_standardised_and_the_settings_repeat_the_fit():
    X, y, useful = faint()
    encoder = SparseCentroidEncoder(5, random_state=0).fit(X, y)
    assert encoder.standardize_centers_
    assert set(encoder.panel()) == useful
    again = SparseCentroidEncoder(alpha=encoder.alpha_, standardize_centers=True, random_state=0)
    np.testing.assert_array_equal(again.fit(X, y).gates_, encoder.gates_)


def test_alpha_is_halved_until_the_network_keeps_what_it_learnt():
    X, y, _ = faint(n_features=20)
    plain = SparseCentroidEncoder(standardize_centers=False, random_state=0).fit(X, y)
    assert plain.explained_variance_ratio_ >= 0.01
    with pytest.warns(UserWarning, match="nothing to do with the classes"):
        SparseCentroidEncoder(alpha=2 * plain.alpha_, random_state=0).fit(X, y)


def test_the_search_standardises_faint_centres_too():
    X, y, useful = faint()
    grid = {"n_centers": [1], "hidden_layer_sizes": [[20]]}
    search = SparseCentroidEncoderCV(5, cv=2, random_state=0, **grid).fit(X, y)
    assert search.best_params_["standardize_centers"]
    assert set(search.panel()) == useful


def test_classes_with_one_centre_between_them_are_reported():
    X, y = np.tile([[-1, -1], [1, 1], [-1, 1], [1, -1]], (10, 1)), np.tile([0, 0, 1, 1], 10)
    with pytest.warns(UserWarning, match="several modes, raise `n_centers`"):
        SparseCentroidEncoder(random_state=0).fit(X, y)
    assert SparseCentroidEncoder(n_centers=2, random_state=0).fit(X, y).loss_curve_[-1] < 0.05


def test_a_class_of_one_does_not_take_over_the_centroid_loss():
    X, y, useful = planted(60, 1000)
    y[np.flatnonzero(y == 3)[0]] = 4
    assert set(Sieve(3, loss="centroid", random_state=0).fit(X, y).panel()) == set(useful)


def test_the_encoder_is_scored_on_labels_of_any_type():
    X, y, _ = planted(120, 6)
    assert CentroidEncoder(random_state=0).fit(X[:60], y[:60] / 4).score(X[60:], y[60:] / 4) > 0.75
