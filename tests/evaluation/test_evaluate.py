import copy
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from planted import genes, interacting, modules, planted
from scipy import sparse, stats
from sklearn import metrics
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.svm import LinearSVC

import featsieve
from featsieve import PanelModel, Sieve, SparseCentroidEncoder
from featsieve.tasks.scores import concordant_pairs, explained, ordered_pairs, recalls

EVERY_BASELINE = ["all", "random", "anova", "lasso", "rfe", "forest"]


def evaluate(*data, **settings):
    return featsieve.evaluate(*data, **{"n_jobs": 1, "random_state": 0, "cv": 3} | settings)


def scores(result, auto_k=False):
    main = result.summary[result.summary["metric"] == result.headline["metric"]]
    return main[main["auto_k"] == auto_k].set_index(["method", "k"])["score"].sort_index()


def test_the_default_result_is_tidy_with_baselines_and_a_nested_size():
    X, y, _ = planted(90, 60)
    result = evaluate(Sieve(), X, y)
    assert isinstance(result, pd.DataFrame)
    assert list(result.columns) == ["method", "k", "fold", "metric", "score", "auto_k"]
    assert sorted(set(result.query("method == 'Sieve' and not auto_k")["k"])) == [
        1,
        2,
        5,
        10,
        20,
        50,
    ]
    size = result.headline["k"]
    assert result.headline[["method", "auto_k"]].tolist() == ["Sieve", True]
    assert size == np.median([len(fold.panel) for fold in result.held_out])
    assert 3 <= size <= 5
    assert scores(result)["Sieve", 1] < 0.7 < 0.9 < result.headline["score"]
    assert scores(result, True)["random", size] < 0.6 < scores(result, True)["anova", size]
    assert result.beats_chance
    assert pickle.loads(pickle.dumps(result)).verdict == result.verdict


def test_noise_scores_chance():
    """Over draws, since the odd table holds a fluke. test_intervals.py counts those."""
    draws = (np.random.default_rng(seed).normal(size=(60, 2000)) for seed in range(5))
    results = [evaluate(Sieve(10), X, np.arange(60) % 2, ks=[2, 50], baselines=[]) for X in draws]
    assert np.mean([scores(result) for result in results]) == pytest.approx(0.5, abs=0.06)
    verdicts = [result.verdict for result in results]
    assert verdicts.count("The panel is not shown to beat chance.") >= 4


def test_folds_match_scikit_learns_and_the_interval_is_nadeau_and_bengios():
    X, y, _ = planted(200, 30, shift=1)
    cv, model = StratifiedKFold(4), LogisticRegression()
    result = evaluate(
        SelectKBest(), X, y, ks=[4], cv=cv, estimator=model, scoring="neg_log_loss", baselines=[]
    )
    whole = PanelModel(SelectKBest(k=4), model, check_scale=False, random_state=0)
    folds = cross_val_score(whole, X, y, cv=cv, scoring="neg_log_loss")
    np.testing.assert_allclose(result["score"], folds, atol=1e-6)
    reach = stats.t.ppf(0.975, 3) * folds.std(ddof=1) * np.sqrt(1 / 4 + 1 / 3)
    expected = [folds.mean() - reach, folds.mean() + reach, np.log(1 / 4)]
    np.testing.assert_allclose(
        list(result.headline[["low", "high", "chance"]]), expected, atol=1e-3
    )


def test_the_scores_are_the_textbook_ones(rng):
    y, guess, risk = rng.integers(3, size=50), rng.integers(3, size=50), rng.normal(size=(50, 1))
    assert recalls(y, guess, 4).score == pytest.approx(metrics.balanced_accuracy_score(y, guess))
    auc = metrics.roc_auc_score(y == 1, risk.round())
    assert ordered_pairs(y[:, None] == 1, risk.round()).score == pytest.approx(auc)
    assert explained(y[:, None], risk, y.mean()).score == pytest.approx(metrics.r2_score(y, risk))
    times, events = np.array([1, 2, 2, 3]), np.array([True, True, False, True])
    assert concordant_pairs(times, events, np.array([5, 1, 1, 9])).score == 2.5 / 5


def test_a_perfect_score_on_few_samples_is_not_certain():
    X, y, useful = planted(12, shift=30)
    headline = evaluate(list(useful), X, y, baselines=[]).headline
    assert (headline["score"], headline["low"]) == (1, pytest.approx(0.7575, abs=1e-4))


def test_leaving_one_out_does_not_reward_guessing_the_majority(rng):
    X, y = rng.normal(size=(30, 2)), np.arange(30) < 5
    model = LogisticRegression(C=1e-6)
    result = evaluate([0], X, y, cv=LeaveOneOut(), estimator=model, baselines=[])
    assert result.summary[["metric", "score"]].to_numpy().tolist() == [["balanced_accuracy", 0.5]]


def test_replicates_flatter_unless_they_are_grouped(rng):
    subject = np.arange(120) // 6
    X, y = rng.normal(size=(20, 100))[subject] + 0.1 * rng.normal(size=(120, 100)), subject % 2
    assert evaluate(Sieve(5), X, y, ks=[5], baselines=[], independent=True).headline["score"] > 0.95
    assert not evaluate(Sieve(5), X, y, ks=[5], baselines=[], groups=subject).beats_chance


@pytest.mark.parametrize(
    ("kind", "metric", "least"),
    [("outputs", "r2", 0.7), ("multilabel", "roc_auc", 0.9), ("survival", "concordance", 0.7)],
)
def test_every_target_has_its_score_and_baselines(kind, metric, least):
    sieve = Sieve(3, task="survival" if kind == "survival" else None)
    result = evaluate(sieve, *interacting(kind, 600, 12), ks=[3], cv=2, baselines=EVERY_BASELINE)
    assert result.headline["metric"] == metric
    assert result.headline["score"] > least > scores(result)["anova", 3]
    assert set(result["method"]) == {"Sieve", *EVERY_BASELINE}


def test_without_a_target_a_panel_must_reconstruct_more_than_itself(rng):
    sieve = Sieve(4, task="unsupervised")
    assert evaluate(sieve, modules(), ks=[4]).headline["low"] > 0.2
    on_noise = evaluate(sieve, rng.normal(size=(200, 8)), ks=[4])
    assert on_noise.headline["chance"] == pytest.approx(0.5, abs=0.05)
    assert not on_noise.beats_chance


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("numbers", [False, True])
def test_every_baseline_finds_plain_markers_despite_gaps_and_constants(store, numbers):
    X, y, useful = planted(120, 20)
    model = Ridge() if numbers else LinearSVC()
    if numbers:
        X[:, useful] = np.random.default_rng(1).normal(5, size=(120, 3))
        y = X[:, useful].sum(axis=1)
    X = np.column_stack([X, np.ones(120)])
    X[0, :5] = np.nan
    result = evaluate(list(useful), store(X), y, cv=2, estimator=model, baselines=EVERY_BASELINE)
    assert scores(result).drop("random").min() > 0.8


def test_several_methods_are_told_apart_and_names_hold_in_every_fold():
    X, y, useful = planted(80, 12)
    frame = genes(X).assign(leak=y)
    methods = [
        Sieve(3, exclude=["leak", f"g{useful[0]}"]),
        SparseCentroidEncoder(3, max_iter=5),
        RFE(LogisticRegression(), n_features_to_select=3),
        [f"g{j}" for j in useful],
    ]
    result = evaluate(methods, frame, y, ks=[3], baselines=["anova"])
    found = scores(result)
    assert max(found["Sieve", 3], found["anova", 3]) < 0.85 < found["panel", 3]
    assert ("SparseCentroidEncoder", 3) in found
    assert ("RFE", 3) in scores(result, auto_k=True)


def test_a_saved_model_is_refused_on_its_training_rows_and_scored_on_others():
    X, y, _ = planted(160, 12)
    frame = genes(X)
    model = PanelModel(Sieve(3), random_state=0).fit(frame[:80], y[:80])
    for seen in (frame[79:], frame[79:][model.panel_names_].astype("float32")):
        with pytest.raises(ValueError, match="trained on 1 of these 81 rows"):
            evaluate(model, seen, y[79:])
    result = evaluate(model, frame[80:].iloc[:, ::-1], y[80:], baselines=[])
    expected = metrics.balanced_accuracy_score(y[80:], model.predict(frame[80:]))
    assert result.headline["score"] == pytest.approx(expected)


def test_training_rows_are_known_after_rounding_or_without_a_column(rng):
    y = np.arange(200) % 2
    frame = genes(rng.normal(size=(400, 30)))
    model = PanelModel(Sieve(10), random_state=0).fit(frame[:200], y)
    assert model.count_training_rows(frame[:200].round(3)) > 180
    assert model.count_training_rows(frame[200:].round(3)) == 0
    genotypes = genes(rng.integers(3, size=(400, 200)))
    model = PanelModel(Sieve(3), random_state=0).fit(genotypes[:200], y)
    assert model.count_training_rows(genotypes[50:].drop(columns="g0")) == 150


def test_new_rows_of_a_few_discrete_values_are_not_taken_for_training_rows(rng):
    X = rng.integers(2, size=(200, 6))
    model = PanelModel(Sieve(2), random_state=0).fit(X[:100], X[:100, 0])
    assert [model.count_training_rows(part) for part in (X[:100], X[100:])] == [100, 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ks": [41]}, "Cannot select 41"),
        ({"baselines": ["lars"]}, "`baselines` must be one of"),
        ({"groups": np.sort(np.arange(40) % 2)}, "No rows can be held out"),
        ({"cv": 1}, "2 or more folds"),
        ({"groups": np.zeros(40)}, "No rows can be held out"),
        ({"estimator": Ridge()}, "Ridge cannot predict for classification"),
    ],
)
def test_impossible_requests_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        evaluate(Sieve(2), planted(40)[0], np.arange(40) < 20, **settings)


@pytest.mark.parametrize("scoring", ["f1", "recall", "accuracy"])
def test_noise_scores_chance_under_any_scorer(rng, scoring):
    X, y = rng.normal(size=(600, 5)), np.arange(600) < 240
    result = evaluate([0, 1, 2, 3, 4], X, y, scoring=scoring, baselines=None)
    assert result.headline["score"] < result.headline["chance"] + 0.05
    assert not result.beats_chance


def test_the_verdict_names_untested_classes_and_what_the_covariates_score():
    X, y, useful = planted(80, 6)
    labels = np.array(["a", "b", "c", "d", "typo"])[np.append(y[:-1], 4)]
    result = evaluate(list(useful), X, labels, covariates=y < 2, baselines=[])
    assert "not in the scores: typo." in result.verdict
    alone = scores(result)["covariates", 0]
    assert alone == pytest.approx(0.5, abs=0.1)  # ties between two classes fall by rounding
    assert re.search(f"covariates alone score {alone:.1%}.* they score 98.7%", result.verdict)


def test_a_saved_models_interval_does_not_depend_on_the_folds():
    X, y, _ = planted(100, 6)
    model = PanelModel(Sieve(3), random_state=0).fit(X[:60], y[:60])
    lows = {evaluate(model, X[60:], y[60:], cv=cv, baselines=[]).headline["low"] for cv in (2, 5)}
    assert 0.7 < lows.pop() < 0.92
    assert not lows


def test_a_scorer_of_ones_own_gets_the_predictor_and_the_panel():
    X, y, _ = planted(80, 6)

    def width(predictor, X, y):
        return X.shape[1] * len(predictor.predict(X[:1]))

    settings = {"estimator": LogisticRegression(), "scoring": width, "ks": [2], "baselines": []}
    result = evaluate(Sieve(2), sparse.csr_array(X), y, sample_weight=np.ones(80), **settings)
    assert set(result["score"]) == {2}


@pytest.mark.parametrize("copied", [lambda frame: frame.copy(), copy.copy, copy.deepcopy])
def test_a_copy_keeps_the_summary_and_the_frame_works_as_any_other(copied):
    X, y, useful = planted(40, 6)
    result = evaluate(list(useful), X, y, cv=2, baselines=["lasso"])
    twin = copied(result)
    pd.testing.assert_frame_equal(twin.summary, result.summary)
    assert twin.verdict == result.verdict
    assert len(pd.concat([twin.head(3), twin.round(2).sort_values("k")])) == 3 + len(result)


def test_only_the_first_method_decides_the_verdict():
    """Or trying several would give luck several tries."""
    X, y, useful = planted(80, 8)
    noise = np.setdiff1d(np.arange(8), useful).tolist()
    result = evaluate({"noise": noise, "markers": useful}, X, y, baselines=[])
    assert not result.beats_chance
    assert result.summary["beats_chance"].tolist() == [False, True]


@pytest.mark.parametrize("labels", [("a", "b"), (2, 1), (1, 0)])
def test_a_named_scorer_scores_the_positive_class_under_any_name(rng, labels):
    X = rng.normal(size=(150, 4))
    y = np.where(X[:, 0] + rng.normal(size=150) > 0.8, *labels)
    scoring = {"found": "recall", "recall": "recall", "area": "roc_auc", "roc_auc": "roc_auc"}
    result = evaluate([0], X, y, scoring=scoring, positive=labels[0], sensitivity=0.9, baselines=[])
    summary = result.summary.set_index("metric")[["score", "low", "high", "chance"]]
    sensitivity = result.measures.set_index("measure")["value"]["sensitivity"]
    assert summary["score"]["recall"] == pytest.approx(sensitivity, abs=0.01)
    assert summary.loc["found"].tolist() == summary.loc["recall"].tolist()
    assert summary.loc["area"].tolist() == summary.loc["roc_auc"].tolist()


def test_each_fold_draws_other_random_features(rng):
    X = rng.normal(size=(200, 4))
    result = evaluate([0], X, X[:, 0] > 0, ks=[1], cv=10, baselines=["random"], keep=[0])
    areas = result.query("method == 'random' and metric == 'roc_auc'")["score"]
    assert 0 < (areas == 1).sum() < 10
