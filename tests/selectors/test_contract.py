import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from planted import planted
from selectors_under_test import every_selector
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from featsieve import (
    Baseline,
    CentroidEncoder,
    Sieve,
    SparseCentroidEncoder,
    SparseCentroidEncoderCV,
    SparseMLPClassifier,
    SparseMLPRegressor,
    StabilitySelector,
)


def weights_are_not_repeats(estimator):
    if isinstance(estimator, StabilitySelector):
        reason = "A resample takes a weighted row whole, and a repeated row's copies one by one."
    elif isinstance(estimator, Sieve) and estimator.loss == "centroid":
        reason = "The network's minibatches draw repeated rows anew."
    elif isinstance(estimator, Sieve) and estimator.class_weight:
        reason = "Shrinkage and class weights go by the number of rows, which repeats add to."
    else:
        return {}
    checks = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    return dict.fromkeys(checks, reason)


@parametrize_with_checks(
    [
        Sieve(),
        Sieve(1, search="linear", shape="plain", regularisation="none", class_weight=None),
        Baseline(1),
        Sieve(1, loss="centroid"),
        SparseCentroidEncoder(hidden_layer_sizes=[10]),
        SparseCentroidEncoderCV(
            alphas=[1e-2], n_centers=[2], hidden_layer_sizes=[[5]], max_iter=[5]
        ),
        CentroidEncoder(),
        SparseMLPClassifier(hidden_layer_sizes=[16], max_iter=60, cv=2),
        SparseMLPClassifier(hidden_layer_sizes=[16], max_iter=200, alpha=1e-3, solver="sgd"),
        SparseMLPRegressor(hidden_layer_sizes=[16], alpha=1e-3),
        StabilitySelector(Sieve(1), n_resamples=2, decoys=False, n_jobs=1),
    ],
    expected_failed_checks=weights_are_not_repeats,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_selector
def test_panels_are_nested_and_of_every_size(make):
    X, y, _ = planted(60)
    selector = make(5).fit(X, y)
    everything = selector.panel(40).tolist()
    assert sorted(everything) == list(range(40))
    assert all(selector.panel(k).tolist() == everything[:k] for k in range(1, 41))
    assert selector.ranking_[everything].tolist() == list(range(1, 41))
    assert (np.diff(selector.scores_[everything]) <= 0).all()
    assert selector.panel_names(2).tolist() == [f"x{j}" for j in everything[:2]]
    np.testing.assert_array_equal(selector.transform(X), X[:, sorted(everything[:5])])


@every_selector
def test_grid_search_over_k_in_a_pipeline(make):
    X, y, _ = planted(60)
    pipeline = Pipeline([("select", make(1)), ("classify", LogisticRegression())])
    search = GridSearchCV(pipeline, {"select__n_features_to_select": [1, 3]}, cv=2).fit(X, y)
    assert search.best_params_ == {"select__n_features_to_select": 3}
    assert search.best_score_ > 0.85


@every_selector
@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_names_come_from_data_frames(make, library):
    X, y, useful = planted(60)
    frame = library.DataFrame({f"gene{j}": column for j, column in enumerate(X.T)})
    selector = make(3).set_output(transform=library.__name__).fit(frame, library.Series(y))
    names = [f"gene{j}" for j in sorted(useful)]
    assert set(selector.panel_names()) == set(names)
    assert isinstance(selector.transform(frame), library.DataFrame)
    assert list(selector.transform(frame).columns) == names


@every_selector
def test_a_seed_repeats_through_clone_pickle_and_memory_layout(make):
    X, y, _ = planted(60)
    fitted = make(3).fit(X, y)
    for other in (clone(fitted).fit(np.asfortranarray(X), y), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(other.ranking_, fitted.ranking_)
        np.testing.assert_array_equal(other.scores_, fitted.scores_)


@every_selector
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_callers_array_is_not_changed(make, dtype):
    X, y, _ = planted(60)
    X = X.astype(dtype)
    X[0, 0] = np.nan
    before = X.copy()
    make(3).fit_transform(X, y)
    np.testing.assert_array_equal(X, before)


@every_selector
def test_a_panel_needs_a_fit(make):
    with pytest.raises(NotFittedError):
        make(3).panel()


@every_selector
def test_auto_is_the_selectors_own_size(make):
    X, y, _ = planted(60, 8)
    np.testing.assert_array_equal(make("auto").fit(X, y).panel(), make(None).fit(X, y).panel())


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_a_named_table_needs_only_the_panel_and_keeps_its_numbers(library, output):
    X, y, useful = planted(60, 6)
    columns = {f"gene{j}": column for j, column in enumerate(X.T)} | {"site": ["a", "b", "c"] * 20}
    frame, names = library.DataFrame(columns), [f"gene{j}" for j in sorted(useful)]
    sieve = Sieve(3, random_state=0).set_output(transform=output).fit(frame, y)
    for given in (frame, frame[names[::-1]]):
        chosen = np.asarray(sieve.transform(given))
        assert chosen.dtype == X.dtype
        np.testing.assert_array_equal(chosen, X[:, sorted(useful)])
    with pytest.raises(ValueError, match=f"lacks these columns of the panel: {names[0]}"):
        sieve.transform(frame[names[1:]])
    if output != "default":
        with_text = clone(sieve).set_params(include="site").fit_transform(frame, y)
        assert list(with_text["site"]) == columns["site"]
        assert np.asarray(with_text[with_text.columns[0]]).dtype == X.dtype


def test_a_lazy_frame_is_refused_with_its_remedy():
    X, y, _ = planted(60, 6)
    frame = pl.DataFrame(X)
    with pytest.raises(ValueError, match="collect"):
        Baseline(2).fit(frame, y).transform(frame.lazy())
