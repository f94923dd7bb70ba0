"""Checks on what the caller passes, with messages that name the cause."""

from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import validate_data

from featsieve.data.conversion import Matrix, as_table, default_names
from featsieve.data.levels import (
    levels_of,
    recoded,
)
from featsieve.data.numbers import as_numbers
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.engine.tensors import on_host
from featsieve.messages import listed, parameter
from featsieve.tasks.classification import Classes

Seed = int | np.random.RandomState | np.random.Generator | None


def check_labelled(estimator: BaseEstimator, X: Matrix, y: ArrayLike) -> tuple[Table, Classes]:
    return check_supervised(estimator, X, y), Classes.of(on_host(y))


def check_supervised(estimator: BaseEstimator, X: Matrix, y: ArrayLike | None) -> Table:
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    table = check_table(estimator, X, reset=True)
    check_consistent_length(range(table.shape[0]), np.atleast_1d(np.asarray(on_host(y))))
    return table


def check_table(estimator: BaseEstimator, X: Matrix, *, reset: bool) -> Table:
    """X as a table, its width and column names recorded on the estimator or checked against it."""
    table = as_table(X)
    if levels_of(table) and not getattr(estimator, "takes_categories", False):
        table = _as_numbers(estimator, table, getattr(X, "columns", range(table.shape[1])))
    named = X if hasattr(X, "columns") else np.empty((0, table.shape[1]))
    validate_data(estimator, named, reset=reset, skip_check_array=True)
    return table


def input_names(estimator: BaseEstimator) -> HostArray:
    """The names of the columns that an estimator was fitted on; "x0", "x1", ... if it had none."""
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_
    return default_names(estimator.n_features_in_)


def _as_numbers(estimator: BaseEstimator, table: Table, names: Sequence[Any]) -> Table:
    """For an estimator that knows no categories. Levels that are numbers will do."""
    words = [j for j, own in levels_of(table).items() if np.isnan(as_numbers(own)).any()]
    if words:
        raise ValueError(
            f"{type(estimator).__name__} takes only numbers, and there is text in the column(s) "
            f"{listed(repr(names[j]) for j in words)}. Encode it, leave it out, or use Sieve."
        )
    return recoded(table, {}, names)


def check_count(name: str, count: object, least: int = 1) -> int:
    if not isinstance(count, Integral) or isinstance(count, bool) or int(count) < least:
        raise ValueError(
            f"{parameter(name)} must be a whole number, {least} or more; got {count!r}."
        )
    return int(count)


def check_panel_size(
    size: object, n_features: int, name: str = "n_features_to_select"
) -> int | None:
    if size is None:
        return None
    if (count := check_count(name, size)) > n_features:
        raise ValueError(
            f"Cannot select {count} features: the data has only {n_features} feature(s) to "
            "choose from."
        )
    return count


def check_strength(name: str, strength: object) -> float:
    if not isinstance(strength, Real) or not 0 <= float(strength) < np.inf:
        raise ValueError(f"{parameter(name)} must be a finite number, 0 or more; got {strength!r}.")
    return float(strength)


def check_each(name: str, items: Any) -> Sequence[Any]:
    if isinstance(items, str) or not isinstance(items, Collection) or not len(items):
        raise ValueError(
            f"{parameter(name)} must be a sequence of one or more values; got {items!r}."
        )
    return list(items)


def check_layers(sizes: object) -> tuple[int, ...]:
    listed = [sizes] if isinstance(sizes, Integral) else check_each("hidden_layer_sizes", sizes)
    return tuple(check_count("hidden_layer_sizes", size) for size in listed)


def check_choice(name: str, choice: object, choices: Collection[object]) -> None:
    if choice not in list(choices):
        allowed = ", ".join(map(repr, choices))
        raise ValueError(f"{parameter(name)} must be one of {allowed}; got {choice!r}.")


def seed_from(seed: Seed) -> int:
    return int(seed) if isinstance(seed, int | np.integer) else int(generator(seed).integers(2**31))


def generator(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(check_random_state(seed).randint(2**31 - 1))
