"""scikit-learn's selectors, predictors and tools, together with a study."""

import numpy as np
import pytest
import sklearn
from joblib import parallel_config
from matplotlib.figure import Figure
from planted import genes, planted
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import RFE, SelectFdr, SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from featsieve import Baseline, PanelModel, Sieve, StabilitySelector, evaluate, plot, run_study

IRIS = load_iris(return_X_y=True)
ALONE = {"baselines": [], "n_jobs": 1, "random_state": 0}


@pytest.mark.filterwarnings("ignore:This model did not beat chance")  # the checks fit noise
@parametrize_with_checks(
    [
        PanelModel(Sieve(task="classification", cv=2), check_scale=False),
        PanelModel(Sieve(1, task="regression"), check_scale=False),
    ],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "Minibatches draw repeated rows anew."
        for kind in ("dense", "sparse")
    },
)
def test_a_panel_model_passes_the_checks(estimator, check):
    check(estimator)


def test_a_model_without_a_task_is_cross_validated_on_sorted_classes_and_on_amounts():
    X, y = IRIS
    model = PanelModel(Sieve(2), random_state=0)
    assert cross_val_score(model, X, y, cv=3).min() > 0.9
    assert cross_val_score(model, X[::-1, :3], X[::-1, 2] + 0.01, cv=5).max() > 0.5


@pytest.mark.parametrize(
    "selector",
    [SelectKBest(k=3), SelectFdr(alpha=1e-6), RFE(LogisticRegression(), n_features_to_select=3)],
)
def test_a_model_and_a_study_take_any_selector(selector):
    X, y, useful = planted(120, 12)
    X[0, 0] = np.nan
    study = run_study(genes(X), y, selector=selector, folds=2, resamples=2, n_jobs=1)
    assert set(study.model.panel_names_) == set(study.panel["feature"]) == {f"g{j}" for j in useful}
    headline = study.evaluation.headline
    assert headline[["method", "k"]].tolist() == [type(selector).__name__, 3]
    assert headline["score"] > 0.85
    assert (study.stability is None) == isinstance(selector, RFE)


def test_stability_needs_a_ranking_and_a_model_needs_a_feature(rng):
    with pytest.raises(ValueError, match="RFE gives one panel"):
        StabilitySelector(RFE(LogisticRegression())).fit(*IRIS)
    with pytest.raises(ValueError, match="SelectFdr chose no feature"):
        PanelModel(SelectFdr(alpha=1e-9)).fit(rng.normal(size=(150, 3)), IRIS[1])


def test_a_baseline_can_be_the_method_of_a_study():
    X, y, useful = planted(120, 12)
    selector = Baseline(3, exclude=[int(useful[0])])
    study = run_study(sparse.csr_array(X), y, selector=selector, folds=2, resamples=2, n_jobs=1)
    model = study.model
    assert study.evaluation.summary["method"].unique().tolist() == [
        "anova",
        "all",
        "random",
        "lasso",
    ]
    assert set(model.selector_.panel(2)) == set(useful[1:])
    assert useful[0] not in model.selector_.panel(11)


def test_a_study_scores_its_models_estimator():
    settings = {"estimator": DummyClassifier(), "folds": 2, "resamples": 0, "n_jobs": 1}
    study = run_study(*IRIS, selector=Sieve(2), **settings)
    assert study.evaluation.headline["score"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (SVC(decision_function_shape="ovo"), IRIS[1]),
        (SVC(decision_function_shape="ovo"), IRIS[1] + (np.arange(150) >= 125)),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.9), IRIS[1] == 2),
    ],
)
def test_classes_are_those_of_predict(estimator, y):
    cv, pipeline = StratifiedKFold(3), make_pipeline(StandardScaler(), estimator)
    expected = cross_val_predict(pipeline, IRIS[0], y, cv=cv)
    result = evaluate([0, 1, 2, 3], IRIS[0], y, estimator=estimator, cv=cv, **ALONE)
    assert result.predictions.sort_values("row")["prediction"].tolist() == expected.tolist()
    score = sklearn.metrics.balanced_accuracy_score(y, expected)
    assert result.summary["score"][0] == pytest.approx(score)
    counts = sklearn.metrics.confusion_matrix(y, expected)
    drawn = plot.confusion(result, y, ax=Figure().subplots()).images[0].get_array()
    np.testing.assert_allclose(drawn, counts / counts.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("search", [False, True])
def test_weights_and_groups_reach_a_pipeline_and_a_search(routing, search):
    X, y = IRIS
    with sklearn.config_context(enable_metadata_routing=routing):
        last = DummyClassifier()
        if routing:
            last.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        estimator = make_pipeline("passthrough", last)
        if search:  # its splitter fails without groups
            grid = {"dummyclassifier__strategy": ["prior"]}
            estimator = GridSearchCV(estimator, grid, cv=GroupKFold(2))
        known = {"sample_weight": np.where(y == 2, 9, 1), "groups": np.arange(150) // 5}
        result = evaluate([0], X, y, estimator=estimator, cv=2, **known, **ALONE)
    assert set(result.predictions["prediction"]) == {2}


def test_weights_that_no_step_requests_are_refused():
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = make_pipeline(LogisticRegression().set_fit_request(sample_weight=False))
        with pytest.raises(ValueError, match="set_fit_request"):
            evaluate([0], *IRIS, estimator=estimator, sample_weight=np.ones(150), **ALONE)


def test_blas_gets_its_threads_back_after_the_threading_backend():
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with parallel_config("threading"):
            evaluate(Sieve(2), *IRIS, ks=[2], cv=6, baselines=[], n_jobs=3)
        assert threadpool_info() == before
