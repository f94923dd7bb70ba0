"""Fitting a selector or an estimator with all that is known about the samples."""

from typing import Any

from sklearn.base import clone

from featsieve.data.samples import INNER_FOLDS, Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.selectors.metadata import fit_arguments
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.registry import TASKS


def select(
    samples: Samples, selector: RankingSelector, table: Table, names: HostArray | None, seed: int
) -> RankingSelector:
    """A copy of the selector, fitted as if the table's columns carried these names."""
    by_position = selector.with_constraints(selector.constraints(names, table.shape[1]))
    fitted = fit_copy(samples, by_position.for_task(samples.task), table, seed)
    if names is not None:
        fitted.feature_names_in_ = names
    return fitted


def reselect(
    samples: Samples, selector: RankingSelector, table: Table, seed: int
) -> RankingSelector:
    """One of many fits: it shows no progress, and its constraints are by position already."""
    return fit_copy(samples, selector.for_task(samples.task).quiet(), table, seed)


def fit_copy(samples: Samples, estimator: Any, table: Table, seed: int) -> Any:
    # A worker process has not run the script that registered a task of the user's.
    TASKS.setdefault(samples.task, type(samples.target))
    estimator = seeded(estimator, seed)
    arguments = fit_arguments(
        estimator,
        groups=samples.groups,
        covariates=samples.covariates,
        sample_weight=samples.sample_weight,
    )
    own = estimator.get_params(deep=False).get("cv", False)
    if samples.times is None or not (own is None or type(own) is int):
        return estimator.fit(table, samples.target.plain(), **arguments)
    # What tunes itself must also predict forwards. Half the rows are the least to tune on.
    estimator.set_params(cv=samples.forward_splits(own or INNER_FOLDS, start=0.5) or own)
    return estimator.fit(table, samples.target.plain(), **arguments).set_params(cv=own)


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with this seed wherever it has none."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))
