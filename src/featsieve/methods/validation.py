"""Checks on what the caller passes, with messages that name the cause."""

from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import validate_data

from featsieve.engine.arrays import HostArray, slices
from featsieve.tasks.classification import Classes

Seed = int | np.random.RandomState | np.random.Generator | None


def check_labelled(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike
) -> tuple[HostArray, Classes]:
    return check_supervised(estimator, X, y), Classes.of(y)


def check_supervised(estimator: BaseEstimator, X: ArrayLike, y: ArrayLike | None) -> HostArray:
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    table = check_table(estimator, X, reset=True)
    check_consistent_length(table, np.atleast_1d(np.asarray(y)))
    return table


def check_table(estimator: BaseEstimator, X: ArrayLike, *, reset: bool) -> HostArray:
    """X as an array of numbers and NaN; not a copy where it is one already."""
    try:
        table = validate_data(estimator, X, reset=reset, dtype=_NUMERIC, ensure_all_finite=False)
    except (TypeError, ValueError):
        _refuse_text(X)
        raise
    _refuse_infinity(table, getattr(estimator, "feature_names_in_", None))
    return table


_NUMERIC = [np.float64, np.float32, np.int64, np.int32, np.int16, np.uint16, np.uint8]


def _refuse_text(X: Any) -> None:
    if len(getattr(X, "shape", ())) != 2 or not hasattr(X, "__array__"):
        return
    cells = np.asarray(X)
    if cells.dtype.kind not in "OU":
        return
    for name, column in zip(getattr(X, "columns", range(X.shape[1])), cells.T, strict=True):
        unread = pd.isna(pd.to_numeric(column, errors="coerce")) & pd.notna(column)
        for row in np.flatnonzero(unread)[:1]:
            if not isinstance(column[row], Collection) or isinstance(column[row], str):
                raise ValueError(
                    f"Column {name!r} holds '{column[row]}' in row {row}, which is not a number. "
                    "Encode that column or leave it out."
                ) from None


def _refuse_infinity(table: HostArray, names: HostArray | None) -> None:
    for rows in slices(*table.shape):
        if (infinite := np.isinf(table[rows])).any():
            row, column = np.argwhere(infinite)[0].tolist()
            raise ValueError(
                f"Column {column if names is None else names[column]!r} holds infinity in row "
                f"{rows.start + row}. Replace it with a number, or with NaN if it is unknown."
            )


def check_count(name: str, count: object, least: int = 1) -> int:
    if not isinstance(count, Integral) or isinstance(count, bool) or int(count) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more; got {count!r}.")
    return int(count)


def check_panel_size(
    size: object, n_features: int, name: str = "n_features_to_select"
) -> int | None:
    if size is None:
        return None
    if (count := check_count(name, size)) > n_features:
        raise ValueError(
            f"Cannot select {count} features: the data has only {n_features} feature(s)."
        )
    return count


def check_strength(name: str, strength: object) -> float:
    if not isinstance(strength, Real) or not 0 <= float(strength) < np.inf:
        raise ValueError(f"{name} must be a finite number, 0 or more; got {strength!r}.")
    return float(strength)


def check_each(name: str, items: Any) -> Sequence[Any]:
    if isinstance(items, str) or not isinstance(items, Collection) or not len(items):
        raise ValueError(f"{name} must be a sequence of one or more values; got {items!r}.")
    return list(items)


def check_layers(sizes: object) -> tuple[int, ...]:
    listed = [sizes] if isinstance(sizes, Integral) else check_each("hidden_layer_sizes", sizes)
    return tuple(check_count("Each of hidden_layer_sizes", size) for size in listed)


def check_choice(name: str, choice: object, choices: Collection[object]) -> None:
    if choice not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {choice!r}.")


def generator(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(check_random_state(seed).randint(2**31 - 1))
