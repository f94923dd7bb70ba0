"""What is known about the samples, apart from their features."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.methods.covariates import covariate_frame
from featsieve.methods.selector import RankingSelector
from featsieve.methods.sparse_mlp_regressor import SparseMLPRegressor
from featsieve.methods.weights import check_sample_weight
from featsieve.tasks.inference import target_of
from featsieve.tasks.splits import group_codes
from featsieve.tasks.target import Target, Task


@dataclass(frozen=True)
class Cohort:
    size: int
    target: Target | None
    groups: HostArray | None = None
    covariates: pd.DataFrame | None = None
    sample_weight: HostArray | None = None

    @classmethod
    def of(
        cls,
        size: int,
        y: Any,
        task: Task | None,
        groups: Any = None,
        covariates: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        return cls(
            size,
            target_of(y, task, size),
            None if groups is None else group_codes(groups, size),
            None if covariates is None else covariate_frame(covariates, size),
            None if sample_weight is None else check_sample_weight(sample_weight, size),
        )

    @property
    def task(self) -> Task:
        return "unsupervised" if self.target is None else self.target.task

    def subjects(self) -> HostArray:
        return group_codes(self.groups, self.size)

    def strata(self) -> HostArray:
        return np.zeros(self.size, dtype=int) if self.target is None else self.target.strata()

    def of_rows(self, rows: HostArray) -> Self:
        return type(self)(
            len(rows),
            None if self.target is None else self.target.of_rows(rows),
            None if self.groups is None else self.groups[rows],
            None if self.covariates is None else self.covariates.iloc[rows],
            None if self.sample_weight is None else self.sample_weight[rows],
        )

    def select(
        self, selector: RankingSelector, table: Table, names: HostArray | None, seed: int
    ) -> RankingSelector:
        """A copy of the selector, fitted as if the table's columns carried these names."""
        by_position = selector._under(selector._constraints(names, table.shape[1]))
        fitted = self.fit(by_position, table, seed, shown=getattr(selector, "verbose", False))
        if names is not None:
            fitted.feature_names_in_ = names
        return fitted

    def fit(self, estimator: Any, table: Table, seed: int, *, shown: bool = False) -> Any:
        """A fitted copy of the estimator, given all that it can use."""
        estimator, given = clone(estimator), {}
        settings = estimator.get_params()
        for name in (n for n in settings if n.split("__")[-1] == "random_state"):
            estimator.set_params(**{name: seed if settings[name] is None else settings[name]})
        for name, value in {"task": self.task, "verbose": shown}.items():
            if name in settings and type(estimator).__module__.startswith("featsieve."):
                estimator.set_params(**{name: value})
        last, prefix = estimator, ""
        if isinstance(estimator, Pipeline):
            last, prefix = estimator[-1], f"{estimator.steps[-1][0]}__"
        for name in ("groups", "covariates", "sample_weight"):
            if getattr(self, name) is None:
                continue
            if has_fit_parameter(last, name):
                given[prefix + name] = getattr(self, name)
            elif name != "groups":  # an estimator that takes no groups makes no splits
                raise ValueError(f"{type(last).__name__} cannot use {name}.")
        return estimator.fit(table, None if self.target is None else self.target.plain(), **given)


def task_of(selector: Any) -> Task | None:
    """The task that a selector is set to, or built for."""
    if isinstance(selector, SparseMLPRegressor):
        return "regression"
    if hasattr(selector, "task"):
        return selector.task
    if hasattr(selector, "selector"):
        return task_of(selector.selector)
    return "classification" if hasattr(selector, "panel") else None


def feature_names_of(X: Any, feature_names: Any, width: int) -> HostArray | None:
    """A frame's labels count as names even if they are numbers, such as Entrez ids."""
    feature_names = getattr(X, "columns", None) if feature_names is None else feature_names
    if feature_names is None or list(feature_names) == list(range(width)):
        return None
    names = np.array(list(map(str, feature_names)), dtype=object)
    if len(names) != width:
        raise ValueError(f"There are {len(names)} feature_names for {width} columns.")
    return names
