import numpy as np
import pytest
from planted import planted
from sklearn.model_selection import KFold, TimeSeriesSplit

from featsieve import Sieve
from featsieve.selectors.search.results import smallest_good_size
from featsieve.tasks.splits import forward_splits, held_out_splits, subsample


def test_eight_planted_features_among_five_hundred_are_kept(rng):
    X, y = rng.normal(size=(2000, 500)), rng.integers(2, size=2000)
    X[:, :8] += y[:, None]
    panel = Sieve(random_state=0).fit(X, y).panel()
    assert set(range(8)) <= set(panel)
    assert len(panel) <= 16


@pytest.mark.parametrize("seed", range(4))
def test_a_curve_that_climbs_steeply_and_stops_gives_the_size_at_its_corner(seed):
    X, y, useful = planted(200, 30, seed=seed)
    assert set(Sieve(random_state=0).fit(X, y).panel()) == set(useful)


def test_the_rule_takes_the_smallest_size_within_an_error_of_the_best():
    curve = {
        "n_features": [1, 2, 4, 8],
        "mean_score": [0.5, 0.87, 0.9, 0.8],
        "std_error": [0.04] * 4,
    }
    assert smallest_good_size({name: np.array(values) for name, values in curve.items()}) == 2


def test_a_small_cohort_with_many_weak_markers_gets_about_ten():
    sizes = []
    for seed in range(5):
        X, y = np.random.default_rng(seed).normal(size=(60, 300)), np.arange(60) % 2
        X[:, :15] += 0.8 * y[:, None]
        sizes.append(Sieve(random_state=0).fit(X, y).n_features_to_select_)
    assert 8 <= np.median(sizes) <= 30


def test_held_out_scores_on_noise_are_no_better_than_a_guess(rng):
    sieve = Sieve(random_state=0).fit(rng.normal(size=(60, 500)), np.arange(60) % 2)
    assert 0.75 <= sieve.cv_results_["mean_score"].max() < 0.8  # a guess scores 0.75


def test_a_dozen_samples_with_many_markers_get_a_small_panel(rng):
    y = np.arange(12) % 3
    X = rng.normal(size=(12, 2000)) + 2 * (y[:, None] == np.arange(2000) % 3)
    assert Sieve(random_state=0).fit(X, y).n_features_to_select_ <= 50


@pytest.mark.parametrize("cv", [3, TimeSeriesSplit(2), [(np.arange(100), np.arange(100, 200))]])
def test_any_splitter_may_choose_the_size(cv):
    X, y, useful = planted(200)
    assert set(Sieve(cv=cv, random_state=0).fit(X, y).panel()) == set(useful)


@pytest.mark.parametrize(
    ("sizes", "rows_a_group", "n_folds"),
    [((30, 30), 1, 5), ((30, 3), 1, 3), ((30, 30, 1), 1, 5), ((4, 2), 10, 2)],
)
def test_small_classes_and_few_groups_get_fewer_folds(rng, sizes, rows_a_group, n_folds):
    strata = np.repeat(np.arange(len(sizes)), np.multiply(sizes, rows_a_group))
    groups = np.arange(len(strata)) // rows_a_group
    splits = held_out_splits(None, strata, groups, rng)
    assert len(splits) == n_folds
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert set(strata[train]) == set(strata)
        assert set(strata[test]) == {0, 1}


def test_groups_that_hold_several_classes_are_split_whole(rng):
    strata, groups = np.arange(60) % 2, np.arange(60) // 20
    assert sorted(test[0] for _, test in held_out_splits(4, strata, groups, rng)) == [0, 20, 40]
    assert len(subsample(strata, groups, 0.5, rng)) == 40


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_a_splitter_that_divides_a_group_is_refused():
    X, y, _ = planted(60)
    with pytest.raises(ValueError, match="on both sides"):
        Sieve(cv=KFold(3)).fit(X, y, groups=np.arange(60) % 10)


def test_forward_splits_test_only_on_later_rows_of_new_groups(rng):
    times, groups = rng.integers(12, size=90), rng.integers(60, size=90)
    splits = forward_splits(3, times, groups)
    assert len(splits) == 3
    for train, test in splits:
        assert times[train].max() < times[test].min()
        assert not set(groups[train]) & set(groups[test])
