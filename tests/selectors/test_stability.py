import numpy as np
import pytest
from planted import genes, planted

from featsieve import Sieve, SparseCentroidEncoder, StabilitySelector, describe_panel
from featsieve.engine.tables import read
from featsieve.selectors.decoys import WithDecoys
from featsieve.selectors.stability import _nogueira


def stability(selector, **settings):
    return StabilitySelector(
        selector, **{"n_resamples": 10, "n_jobs": 1, "random_state": 0} | settings
    )


@pytest.mark.parametrize("selector", [Sieve(), SparseCentroidEncoder(3, max_iter=10)], ids=str)
def test_clear_markers_come_up_every_time(selector):
    X, y, useful = planted(200, 30)
    stable = stability(selector).fit(genes(X), y)
    assert set(stable.panel_names()) == {f"g{j}" for j in useful}
    assert stable.frequencies_[useful].tolist() == [1, 1, 1]
    assert (stable.stability_, stable.false_share_) == (1, 0)


def test_picks_from_noise_are_unstable_and_mostly_counted_false(rng):
    tables = rng.normal(size=(3, 60, 500))
    fits = [stability(Sieve(10)).fit(X, np.arange(60) % 2) for X in tables]
    assert fits[0].frequencies_.sum() == pytest.approx(10)
    assert fits[0].stability_ < 0.2
    assert np.mean([fit.false_share_ for fit in fits]) > 0.6


def test_a_panel_that_is_half_filler_is_counted_so():
    fits = [stability(Sieve(6)).fit(*planted(80, 40, seed=seed)[:2]) for seed in range(3)]
    assert 0.35 < np.mean([fit.false_share_ for fit in fits]) < 0.85


def test_the_index_by_hand():
    # Panels {0, 1} and {0, 2} of four features: variances 0, 1/2, 1/2, 0 against 1/4.
    assert _nogueira(np.array([1, 0.5, 0.5, 0]), 2) == 0
    assert _nogueira(np.array([1, 2 / 3, 1 / 3, 0]), 3) == pytest.approx(1 / 3)


def test_constraints_hold_in_the_consensus():
    X, y, useful = planted(120, 10)
    filler = np.setdiff1d(range(10), useful)
    pair, leak = [useful[1], filler[1]], "leak"
    sieve = Sieve(4, include=[f"g{filler[0]}"], exclude=[leak], feature_groups=[pair])
    stable = stability(sieve).fit(genes(X).assign(leak=y), y)
    assert stable.panel(1) == filler[0]
    assert set(stable.panel()) == {*useful, *filler[:2]}
    assert stable.false_share_ == 0


def test_decoys_keep_strong_correlations_and_replicates_and_nothing_else(rng):
    X = rng.normal(size=(400, 6))
    X[:, 1] += 2 * X[:, 0]
    subjects = np.arange(400) // 2
    X[:, 5] = X[::2, 5][subjects]
    both = read(WithDecoys.of(X, np.arange(6), subjects, rng))
    correlation = np.corrcoef(both.T)
    np.testing.assert_array_equal(both[:, :6], X)
    assert correlation[0, 7] == pytest.approx(correlation[0, 1], abs=0.05)
    assert abs(correlation[3, 9]) < 0.15
    np.testing.assert_array_equal(both[::2, 11], both[1::2, 11])


def test_a_description_gives_classes_directions_and_substitutes(rng):
    X, y, useful = planted(200, 10)
    X[:, useful[1]] *= -1
    frame = genes(X).assign(
        twin=3 * rng.normal(size=200) - 2 * X[:, useful[0]], leak=X[:, useful[0]]
    )
    labels = np.array(list("abcd"))[y]
    sieve = Sieve(3, exclude=["leak"], random_state=0).fit(frame, labels)
    described = (
        describe_panel(sieve, frame, labels).set_index("feature").loc[[f"g{j}" for j in useful]]
    )
    assert described["high_in"].tolist() == [["a"], [], ["c"]]
    assert described["low_in"].tolist() == [[], ["b"], []]
    assert described["substitutes"].iloc[0][0] == "twin"
    expected = frame["twin"].corr(frame[f"g{useful[0]}"])
    assert described["correlations"].iloc[0][0] == pytest.approx(expected, abs=1e-3)


def test_a_batch_that_determines_the_target_in_some_subsamples_does_not_stop_the_fit():
    X, y, _ = planted(40, 6)
    batch = (y == 0) ^ (np.arange(40) == 0)
    stable = stability(Sieve(2), decoys=False).fit(X, y == 0, covariates=batch)
    assert stable.frequencies_.sum() == pytest.approx(2)
