"""What predictions are worth in a user's own terms, beyond the score that compares panels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.stats import norm, t

from featsieve.engine.arrays import HostArray

TAIL = 0.025
UNKNOWN = (np.nan, np.nan, np.nan)

Interval = tuple[float, float, float]  # a value, and the ends of its 95% interval


class Measure(NamedTuple):
    measure: str
    of: str  # a class, label or quantity
    value: float
    low: float
    high: float


class Assessment(NamedTuple):
    measures: list[Measure]
    reservations: list[str]  # what a good main score could hide


@dataclass(frozen=True)
class Forecasts:
    """What was predicted for samples that the predictor had not seen, each time that it was."""

    table: pd.DataFrame  # the row, the fold, and the columns of `Target.prediction_table`
    subjects: HostArray
    thresholds: dict[int, Any]  # by fold; None where the predictor states none
    target_names: list[str]
    crossed: bool  # whether the folds' predictors learnt from each other's rows
    prevalence: Any = None  # that the probabilities are for, if not the samples' own

    def of_rows(self, rows: HostArray) -> Self:
        return replace(self, table=self.table.iloc[rows], subjects=self.subjects[rows])

    def column(self, heading: str) -> HostArray:
        return self.table[heading].to_numpy()

    def first_times(self) -> HostArray:
        """The places at which each sample is held out for the first time."""
        return np.flatnonzero(~self.table["row"].duplicated())

    @cached_property
    def inflation(self) -> float:
        return inflation(self.column("row")) if self.crossed else 1

    def error(self, influences: HostArray) -> float:
        """An estimate's standard error, from how far each row pulls it. Subjects pull as one."""
        return float(np.sqrt(self.inflation * np.sum(np.bincount(self.subjects, influences) ** 2)))

    def around(self, value: float, influences: HostArray) -> Interval:
        freedom = np.count_nonzero(np.bincount(self.subjects)) - 1
        margin = t.isf(TAIL, freedom) * self.error(influences)
        return value, value - margin, value + margin

    def mean(self, values: HostArray, weights: HostArray | None = None) -> Interval:
        shares = (
            np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
        )
        mean = float(shares @ values)
        return self.around(mean, shares * (values - mean))

    def mean_size(self, sizes: HostArray, weights: HostArray | None = None) -> Interval:
        """Of values that are never negative, such as errors. The interval is on the log scale."""
        mean, _, high = self.mean(sizes, weights)
        factor = np.exp((high - mean) / mean) if mean > 0 else 1
        return mean, mean / factor, mean * factor

    def share(self, hits: HostArray, among: HostArray) -> Interval:
        """Wilson's interval, on as many trials as these rows are worth (Korn and Graubard)."""
        if not (count := np.count_nonzero(among)):
            return UNKNOWN
        share = np.count_nonzero(hits & among) / count
        error = self.error(among * (hits - share) / count)
        if not 0 < share < 1 or error == 0:
            return share, *wilson(share, len(np.unique(self.subjects[among])), TAIL)
        n_samples = len(np.unique(self.column("row")[among]))
        return share, *wilson(share, min(n_samples, share * (1 - share) / error**2), TAIL)


def inflation(held_out: HostArray) -> float:
    """The factor on the variance of a cross-validated score, from the rows that were held out.

    A sample sways the score twice: when it is scored, and when it is learnt from. In noise the two
    parts are about equal, and where the features found vary the second is the larger. Drawing the
    folds again shrinks only the first, which is the one that a jackknife sees.
    """
    return 2 + min(2, len(held_out) / len(np.unique(held_out))) / 2


def wilson(share: float, n_trials: float, tail: float) -> tuple[float, float]:
    slack = norm.isf(tail) ** 2 / n_trials
    middle = (share + slack / 2) / (1 + slack)
    margin = np.sqrt(slack * (share * (1 - share) + slack / 4)) / (1 + slack)
    return max(0.0, float(middle - margin)), min(1.0, float(middle + margin))
