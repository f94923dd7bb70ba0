from dataclasses import astuple

import numpy as np
import pytest
from planted import planted
from sklearn import metrics
from sklearn.datasets import load_wine

from featsieve import Baseline, PanelModel, Sieve, evaluate
from featsieve.evaluation.verdict import Verdict
from featsieve.tasks.classification import Classes
from featsieve.tasks.intervals import Sampling
from featsieve.tasks.regression import Quantities
from featsieve.tasks.scores import concordant_pairs, explained, ordered_pairs, recalls

ROWS, DRAWS = np.arange(60), 200
Y = ROWS % 2
QUICK = {"n_jobs": 1, "random_state": 0, "independent": True}


def test_the_jackknife_equals_leaving_each_sample_out(rng):
    risks, guesses, values = rng.normal(size=60).round(1), rng.integers(2, size=60), rng.random(60)
    events = guesses == 1

    def concordance(rows):
        return concordant_pairs(values[rows].round(1), events[rows], risks[rows])

    cases = [
        (
            recalls(Y, guesses, 2),
            lambda rows: metrics.balanced_accuracy_score(Y[rows], guesses[rows]),
        ),
        (
            ordered_pairs(Y[:, None] == 1, risks[:, None]),
            lambda rows: metrics.roc_auc_score(Y[rows], risks[rows]),
        ),
        (
            explained(values[:, None], risks[:, None], 0),
            lambda rows: 1 - np.sum((values - risks)[rows] ** 2) / np.sum(values[rows] ** 2),
        ),
        (concordance(ROWS), lambda rows: concordance(rows).score),
    ]
    sampling = Sampling.of(Classes.of(Y), ROWS, [(ROWS[:0], ROWS)], in_time=False)
    for sums, score in cases:
        found = sampling.estimate([(ROWS, sums)], "", learnt=False, is_share=True).without_subject
        np.testing.assert_allclose(found[:10], [score(np.delete(ROWS, row)) for row in range(10)])


def cross_validated(rng, shift):
    """The best 5 and the best 50 of 200 columns, summed, on the same five folds."""
    X = rng.normal(size=(60, 200))
    X[:, :10] += shift * (Y[:, None] - 0.5)
    splits = [(ROWS[fold != ROWS // 12], ROWS[fold == ROWS // 12]) for fold in range(5)]
    sums = {5: [], 50: []}
    for train, test in splits:
        gaps = (2 * Y[train] - 1) @ X[train]
        for k, folds in sums.items():
            best = np.argsort(-abs(gaps))[:k]
            guesses = X[np.ix_(test, best)] @ gaps[best] > 0
            folds.append((test, recalls(Y[test], guesses, 2)))
    sampling = Sampling.of(Classes.of(Y), ROWS, splits, in_time=False)
    return sampling, *(
        sampling.estimate(folds, "", learnt=True, is_share=True) for folds in sums.values()
    )


@pytest.mark.parametrize("shift", [0, 0.8])
def test_the_intervals_of_a_score_and_of_a_difference_cover_their_means(rng, shift):
    draws = [cross_validated(rng, shift) for _ in range(DRAWS)]
    scores = [astuple(s.score(few, "balanced_accuracy", 0.5))[1:4] for s, few, _ in draws]
    leads = [((a - b).score, *s.paired_bounds(a - b)) for s, a, b in draws]
    for values, lows, highs in (np.transpose(scores), np.transpose(leads)):
        assert np.mean((lows <= values.mean()) & (values.mean() <= highs)) >= 0.93
        assert np.mean(highs - lows) < 6 * values.std()  # 3.9 would be exact
    if not shift:
        assert np.mean(np.transpose(scores)[1] > 0.5) <= 0.03


def test_the_interval_of_r2_covers_its_mean_where_the_features_found_vary(rng):
    splits = [
        (np.setdiff1d(ROWS, test), test)
        for _ in range(2)
        for test in rng.permutation(60).reshape(5, 12)
    ]
    found = []
    for _ in range(DRAWS):
        X, folds = rng.normal(size=(60, 100)), []
        y = X[:, :4].sum(axis=1) + 1.5 * rng.normal(size=60)
        for train, test in splits:
            Z = X[:, np.argsort(-abs(y[train] @ X[train]))[:10]]
            slopes = np.linalg.solve(Z[train].T @ Z[train] + 15 * np.eye(10), y[train] @ Z[train])
            folds.append((test, explained(y[test, None], Z[test] @ slopes[:, None], 0)))
        sampling = Sampling.of(Quantities.of(y), ROWS, splits, in_time=False)
        estimate = sampling.estimate(folds, "r2", learnt=True, is_share=False)
        found.append(astuple(sampling.score(estimate, "r2", 0))[1:4])
    scores, lows, highs = np.transpose(found)
    assert np.mean((lows <= scores.mean()) & (scores.mean() <= highs)) >= 0.93
    assert np.mean(highs - lows) < 6 * scores.std()


@pytest.mark.parametrize(("strength", "least", "most"), [(0.5, 18, 20), (0, 0, 2)])
def test_a_moderate_r2_beats_chance_and_noise_does_not(rng, strength, least, most):
    beats = 0
    for seed in range(20):
        X = rng.normal(size=(100, 100))
        y = strength * X[:, :4].sum(axis=1) + rng.normal(size=100)
        model = PanelModel(Sieve(10, search="linear"), "linear", random_state=seed)
        beats += model.fit(X, y).beats_chance_
    assert least <= beats <= most


def test_two_folds_are_enough_to_beat_chance():
    result = evaluate(Sieve(3), *load_wine(return_X_y=True), ks=[3], cv=2, baselines=[], **QUICK)
    assert result.headline["beats_chance"]
    assert 0.75 < result.headline["low"] < result.headline["score"]


def test_pairing_shows_a_difference_that_two_intervals_hide(rng):
    X = rng.normal(size=(400, 2))
    y = X @ [1, 0.4] + rng.normal(size=400)
    X = np.column_stack([X @ [1, 0.4], X[:, 0]])
    result = evaluate({"both": [0], "one": [1]}, X, y, baselines=[], **QUICK)
    (both, one), lead = result.summary.itertuples(), result.comparisons.iloc[0]
    assert both.low < one.high
    assert 0 < lead["low"] < lead["difference"] == pytest.approx(both.score - one.score)


def test_the_verdict_says_when_the_lasso_does_better(rng):
    X = rng.normal(size=(150, 12))
    X[:, 2:6] = X[:, [0]] + 0.2 * X[:, 2:6]
    y = X[:, 0] + 0.7 * X[:, 1] + 0.1 * rng.normal(size=150)
    verdict = evaluate(Baseline(4), X, y, ks=[4], cv=3, **QUICK).verdict
    assert "it is clearly worse than all the features" in verdict
    assert "clearly beaten by as many features from the lasso at 0.9" in verdict


def test_the_verdict_says_when_any_features_would_do_or_the_list_is_unstable(rng):
    X = rng.normal(size=(60, 20)) + 1.5 * Y[:, None]
    result = evaluate(Baseline(5), X, Y, ks=[5], cv=3, baselines=["random"], **QUICK)
    assert "It is not shown to beat as many features picked" in result.verdict
    assert ["unstable" in str(Verdict(result, index)) for index in (0.2, 0.8)] == [True, False]


def test_a_clear_winner_has_no_reservation():
    X, y, _ = planted(80, 60)
    verdict = Verdict(evaluate(Sieve(3), X, y, ks=[3], cv=3, **QUICK))
    assert (verdict.conclusion, verdict.reservations) == ("The panel beats chance.", [])


def test_a_saved_models_auc_is_that_of_all_the_samples(rng):
    X = rng.normal(size=(120, 3)) + np.tile(Y, 2)[:, None]
    model = PanelModel(Baseline(2), random_state=0).fit(X[:60], Y)
    result = evaluate(model, X[60:], Y, cv=3, baselines=["all"], **QUICK)
    expected = metrics.roc_auc_score(Y, model.predict_proba(X[60:])[:, 1])
    assert result.summary.loc[1, ["method", "score"]].tolist() == [
        "PanelModel",
        pytest.approx(expected),
    ]
    assert result.comparisons[["low", "high"]].notna().all(axis=None)
