"""What is known about the samples, apart from their features."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from featsieve.engine.arrays import HostArray
from featsieve.engine.tensors import on_host
from featsieve.messages import parameter
from featsieve.tasks.pairs import subjects_among
from featsieve.tasks.registry import target_of
from featsieve.tasks.splits import (
    NothingToHoldOutError,
    Split,
    enough_of,
    forward_splits,
    group_codes,
    held_out_splits,
    moments_of,
)
from featsieve.tasks.target import Target, Task, target_names_of

INNER_FOLDS = 3


@dataclass(frozen=True)
class Samples:
    size: int
    target: Target
    groups: HostArray | None = None
    covariates: pd.DataFrame | None = None
    sample_weight: HostArray | None = None
    times: HostArray | None = None  # ranks
    cohorts: HostArray | None = None  # the name of each row's site or study
    target_names: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        size: int,
        y: Any,
        task: Task | None,
        groups: Any = None,
        covariates: Any = None,
        sample_weight: Any = None,
        *,
        time: Any = None,
        cohort: Any = None,
        **options: Any,
    ) -> Self:
        """The options are those of `target_of`."""
        target = target_of(y, task, size, **options)
        covariates, groups = subjects_among(
            None if covariates is None else covariate_frame(covariates, size),
            None if groups is None else group_codes(groups, size),
            target,
        )
        return cls(
            size,
            target,
            groups,
            covariates,
            None if sample_weight is None else check_sample_weight(sample_weight, size),
            None if time is None else moments_of(time, size),
            None if cohort is None else cohort_names(cohort, size),
            target_names_of(y),
        )

    @property
    def task(self) -> Task:
        return self.target.task

    def subjects(self) -> HostArray:
        return group_codes(self.groups, self.size)

    def influences(self) -> pd.DataFrame | None:
        """What a feature's own effect allows for: the covariates and the cohort."""
        if self.cohorts is None:
            return self.covariates
        frame = pd.DataFrame(index=range(self.size)) if self.covariates is None else self.covariates
        return frame.assign(**{" cohort": pd.Categorical(self.cohorts)})

    def n_subjects(self) -> int | None:
        """None if the rows are not grouped."""
        return None if self.groups is None else len(np.unique(self.groups))

    def strata(self) -> HostArray:
        return self.target.strata()

    def of_rows(self, rows: HostArray) -> Self:
        return type(self)(
            len(rows),
            self.target.of_rows(rows),
            None if self.groups is None else self.groups[rows],
            None if self.covariates is None else self.covariates.iloc[rows],
            None if self.sample_weight is None else self.sample_weight[rows],
            None if self.times is None else self.times[rows],
            None if self.cohorts is None else self.cohorts[rows],
            self.target_names,
        )

    def forward_splits(self, n_splits: int, start: float = 0) -> list[Split]:
        """Those splits in time whose earlier rows have something to learn from."""
        assert self.times is not None
        splits, strata = forward_splits(n_splits, self.times, self.groups, start), self.strata()
        return [split for split in splits if not strata.any() or np.ptp(strata[split[0]])]

    def inner_splits(self, seed: int) -> list[Split]:
        """A few splits to tune on, or none if no rows can be held out."""
        if self.times is not None:
            return self.forward_splits(INNER_FOLDS, start=0.5)
        try:
            splits = held_out_splits(
                INNER_FOLDS, self.strata(), self.groups, np.random.default_rng(seed)
            )
        except NothingToHoldOutError:
            return []
        return enough_of(splits)


def covariate_frame(covariates: Any, n_rows: int) -> pd.DataFrame:
    covariates = on_host(covariates)
    is_named = isinstance(covariates, pd.DataFrame | pd.Series | dict)
    cells = covariates if is_named else np.asarray(covariates)
    frame = pd.DataFrame(cells).infer_objects()
    if len(frame) != n_rows:
        raise ValueError(f"{parameter('covariates')} has {len(frame)} rows, and X has {n_rows}.")
    return frame


def cohort_names(cohort: ArrayLike, n_rows: int) -> HostArray:
    names = np.asarray(cohort, dtype=object)
    if names.shape != (n_rows,):
        raise ValueError(f"{parameter('cohort')} needs one value for each of {n_rows} rows.")
    if (missing := pd.isna(names)).any():
        raise ValueError(f"{parameter('cohort')} has no value at position {missing.argmax()}.")
    return names


def check_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> HostArray:
    sample_weight = on_host(sample_weight)
    weights = np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if weights.shape != (n_rows,):
        raise ValueError(f"{parameter('sample_weight')} needs one value for each of {n_rows} rows.")
    invalid = ~np.isfinite(weights) | (weights < 0)
    if invalid.any():
        row = invalid.argmax()
        raise ValueError(
            f"{parameter('sample_weight')} must be finite, 0 or more; row {row} has {weights[row]}."
        )
    if not weights.any():
        raise ValueError("Every sample weight is zero.")
    return weights
