"""Familiar ways to score features, from scikit-learn."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Piece, stored_values
from featsieve.selectors.lasso import order_of_entry
from featsieve.selectors.profiles import Profiles
from featsieve.tasks.target import Target


def baseline_scores(method: str, X: Piece, target: Target, size: int, seed: int) -> HostArray:
    """A score for each column of X. Higher is better, and the best `size` matter most."""
    dtype = np.float32 if sparse.issparse(X) else float  # a copy of many cells is slow
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "(?s)Features .* are constant")
        return np.nan_to_num(SCORERS[method](imputed(X, dtype), target, size, seed))


def imputed(X: Piece, dtype: type = float) -> Piece:
    if np.isnan(stored_values(X)).any():
        X = SimpleImputer(keep_empty_features=True).fit_transform(X)
        X = sparse.csr_array(X) if sparse.issparse(X) else X
    return X.astype(dtype, copy=False)


def _scaled(X: Piece) -> Piece:
    return StandardScaler(with_mean=not sparse.issparse(X)).fit_transform(X)


def _anova(X: Piece, target: Target, size: int, seed: int) -> HostArray:
    if (classes := target.as_classes()) is not None:
        return Profiles.of(X if sparse.issparse(X) else _scaled(X), classes.codes).f_statistics()
    scaled = _scaled(X)
    return np.sum([f_regression(scaled, y)[0] for y in target.as_numbers().T], axis=0)


def _lasso(X: Piece, target: Target, size: int, seed: int) -> HostArray:
    numbers = target.as_numbers()
    if target.as_classes() is not None:  # so that a rare class counts as much as a common one
        numbers = _scaled(numbers[:, -1:] if numbers.shape[1] == 2 else numbers)
    return order_of_entry(X, numbers - numbers.mean(axis=0), size)


def _rfe(X: Piece, target: Target, size: int, seed: int) -> HostArray:
    model, y = Ridge(), target.as_numbers()
    if (classes := target.as_classes()) is not None:
        model, y = LogisticRegression(class_weight="balanced"), classes.codes
    X, scores = _scaled(X), np.zeros(X.shape[1])
    left = np.arange(X.shape[1])
    while len(left) > 1:  # in stages, since RFE's steps are all of one size
        stage = RFE(model, n_features_to_select=len(left) // 2, step=max(1, len(left) // 10))
        ranks = stage.fit(X[:, left], y).ranking_
        scores[left] += ranks.max() - ranks
        left = left[stage.support_]
    return scores


def _forest(X: Piece, target: Target, size: int, seed: int) -> HostArray:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor  # slow to import

    if (classes := target.as_classes()) is not None:
        forest = RandomForestClassifier(300, class_weight="balanced", random_state=seed)
        return forest.fit(X, classes.codes).feature_importances_
    forest = RandomForestRegressor(300, max_features="sqrt", random_state=seed)
    return forest.fit(X, target.as_numbers().squeeze()).feature_importances_


SCORERS: dict[str, Callable[[Piece, Target, int, int], HostArray]] = {
    "anova": _anova,
    "lasso": _lasso,
    "rfe": _rfe,
    "forest": _forest,
}
