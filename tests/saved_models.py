"""One small model of each kind. They are those of tests/fixtures/format-1."""

from functools import cache, cached_property

import numpy as np
import pandas as pd
from planted import genes, planted
from sklearn.base import clone
from sklearn.model_selection import RepeatedStratifiedKFold

import featsieve
from featsieve import PanelModel, Sieve

X, y, _ = planted(60, 8)
COUNTS, LABELS = genes(np.exp(X / 2 + 3).round()), np.array(["α", "b", "=c", "d"], dtype=object)[y]  # noqa: RUF001
OF_TRAINING_ROWS = ("_fold_rankings", "_reference", "held_out")
SMALL = {"hidden_layer_sizes": (3,), "random_state": 0}
ESTIMATORS = {
    "sieve": Sieve(
        include=COUNTS.columns[:1],
        feature_groups={"pair": ["g6", 7]},
        cv=RepeatedStratifiedKFold(n_splits=2, n_repeats=1, random_state=0),
        random_state=np.random.RandomState(0),
    ),
    "sce": featsieve.SparseCentroidEncoder(max_iter=5, **SMALL),
    "sce-cv": featsieve.SparseCentroidEncoderCV(
        2, alphas=np.array([1e-3]), n_centers=[1], max_iter=[5], cv=2, random_state=0
    ),
    "encoder": featsieve.CentroidEncoder(**SMALL),
    "classifier": featsieve.SparseMLPClassifier(max_iter=20, cv=2, **SMALL),
    "regressor": featsieve.SparseMLPRegressor(alpha=1e-3, **SMALL),
    "stability": featsieve.StabilitySelector(
        Sieve(2), n_resamples=2, n_jobs=1, random_state=np.random.default_rng(0)
    ),
    "panel": PanelModel(Sieve(3), normalize=["g0", "g1"], random_state=0),
}


@cache
def fitted(name):
    return clone(ESTIMATORS[name]).fit(COUNTS, y if name == "regressor" else LABELS)


@cache
def with_trees():
    """They split on numbers and on the levels of a category."""
    X, y, _ = planted(600, 3)
    table = genes(X).assign(stage=np.array(list("abcd"))[y])
    return PanelModel(Sieve(3, include=["stage"]), "trees", random_state=0).fit(table, y > 1)


def behaviour(model):
    methods = [m for m in ("transform", "predict", "predict_proba") if hasattr(model, m)]
    return {method: np.asarray(getattr(model, method)(COUNTS[:4])).tolist() for method in methods}


def attributes(model):
    """All but its caches, and what it keeps of its training rows until it is saved."""
    cached = [name for name, each in vars(type(model)).items() if type(each) is cached_property]
    unsaved = {*OF_TRAINING_ROWS, *cached}
    return {name: value for name, value in vars(model).items() if name not in unsaved}


def state(value):
    """All that an object holds, in a form that can be compared, whatever the schema says."""
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, state(value.tolist())
    if isinstance(value, np.generic):
        return state(value.item())
    if isinstance(value, pd.Series):
        return "series", value.name, state(list(value.items()))
    if isinstance(value, tuple):
        return tuple(map(state, value))
    if isinstance(value, list | pd.Index):
        return list(map(state, value))
    if isinstance(value, dict):
        return {key: state(item) for key, item in value.items()}
    if isinstance(value, np.random.RandomState):
        return state(value.get_state())
    if isinstance(value, np.random.Generator):
        return state(value.bit_generator.state)
    if hasattr(value, "__dict__") and not isinstance(value, type):
        return type(value), state(attributes(value))
    return "NaN" if value != value else value
