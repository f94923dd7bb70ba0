import numpy as np
import pytest
from planted import planted, xor

from featsieve import Sieve


@pytest.mark.parametrize("loss", ["cross-entropy", "centroid"])
@pytest.mark.parametrize("shape", [(60, 3000), (1000, 200)])
def test_planted_markers_are_recovered(loss, shape):
    X, y, useful = planted(*shape)
    assert set(Sieve(3, loss=loss, random_state=0).fit(X, y).panel()) == set(useful)


@pytest.mark.parametrize("seed", range(2))
def test_an_xor_is_found_among_a_thousand_columns(seed):
    X, y, useful = xor(2000, 1000, seed=seed)
    assert set(useful) <= set(Sieve(10, random_state=seed).fit(X, y).panel())


@pytest.mark.parametrize("n_rows", [60, 2000])
def test_near_copies_of_one_marker_do_not_crowd_out_the_others(rng, n_rows):
    X, y, useful = planted(n_rows)
    X = np.hstack([X, X[:, useful[:1]] + 0.05 * rng.normal(size=(n_rows, 6))])
    assert set(useful[1:]) <= set(Sieve(3, random_state=0).fit(X, y).panel())


def test_the_ranking_does_not_depend_on_k():
    X, y, _ = planted(80)
    rankings = [Sieve(k, random_state=1).fit(X, y).ranking_.tolist() for k in (1, 7, 40, "auto")]
    assert rankings == [rankings[0]] * 4


def test_scores_fall_strictly_from_one_and_set_markers_apart():
    X, y, _ = planted(1000)
    sieve = Sieve(random_state=0).fit(X, y)
    scores = sieve.scores_[sieve.panel(40)]
    assert scores[0] == 1
    assert (np.diff(scores) < 0).all()
    assert scores[2] > 5 * scores[3] > 0


def test_the_spelling_of_labels_does_not_change_the_ranking():
    X, y, _ = planted(60)
    spelled = np.array(["z", "10", "2", "a"])[y]
    first, second = (Sieve(random_state=0).fit(X, labels).ranking_ for labels in (y, spelled))
    np.testing.assert_array_equal(first, second)


def test_an_unknown_loss_is_refused():
    with pytest.raises(ValueError, match="`loss` must be one of 'cross-entropy', 'centroid'"):
        Sieve(loss="hinge").fit(*planted(40)[:2])


@pytest.mark.parametrize("numbers", [False, True])
def test_a_small_noisy_cohort_is_not_memorised(numbers):
    found = 0
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(120, 20))
        y = X[:, 3] + X[:, 7] + 1.5 * rng.normal(size=120)
        found += set(Sieve(2, random_state=seed).fit(X, y if numbers else y > 0).panel()) == {3, 7}
    assert found >= 5
