"""Standardisation that resists outliers and suits columns that are mostly zero."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.engine.arrays import HostArray, slices

LIMIT = 5.0  # standard deviations; without it, a rarely non-zero column drowns the others
SAMPLE_ROWS = 4096
USUAL_SHARE = 0.9
FENCE = 4.0  # times the deviation that USUAL_SHARE stay within: 6.6 SD for a Gaussian


@dataclass(frozen=True)
class Scaling:
    """Each column's mean and standard deviation, its outliers left out. Constants have 0."""

    centre: HostArray
    spread: HostArray

    @classmethod
    def measure(cls, X: HostArray, rng: np.random.Generator) -> Self:
        sampled = len(X) > SAMPLE_ROWS
        sample = X[np.sort(rng.choice(len(X), SAMPLE_ROWS, replace=False))] if sampled else X
        centre, spread = _measure_columns(sample, np.arange(X.shape[1]))
        if sampled:  # what looks constant in a sample may vary in a few other rows
            flat = np.flatnonzero(spread == 0)
            centre[flat], spread[flat] = _measure_columns(X, flat)
        return cls(centre, spread)

    def of(self, columns: HostArray) -> Self:
        return type(self)(self.centre[columns], self.spread[columns])

    def apply(self, rows: HostArray) -> HostArray:
        """Standardise in float64, clip at LIMIT, and fill gaps with the mean."""
        with np.errstate(over="ignore"):
            scaled = np.subtract(rows, self.centre, dtype=np.float64, order="C")
            scaled /= np.where(self.spread > 0, self.spread, np.inf)
        np.clip(scaled, -LIMIT, LIMIT, out=scaled)
        scaled[np.isnan(scaled)] = 0
        return scaled


def _measure_columns(X: HostArray, columns: HostArray) -> HostArray:
    moments = np.empty((2, len(columns)))
    for block in slices(len(columns), len(X)):
        moments[:, block] = _inlier_moments(X.T[columns[block]].astype(np.float64))
    return moments


def _inlier_moments(values: HostArray) -> tuple[HostArray, HostArray]:
    """Mean and standard deviation of each row of `values`, within its fence."""
    known = np.count_nonzero(~np.isnan(values), axis=1)
    median = np.nan_to_num(_order_statistic(values, (known - 1) // 2))
    with np.errstate(over="ignore"):
        deviations = values - median[:, None]
        sizes = np.abs(deviations)
        # Ties with the median do not count, or every value of a sparse column would be an outlier.
        moved = np.count_nonzero(sizes > 0, axis=1)
        usual = _order_statistic(sizes, known - moved + (USUAL_SHARE * (moved - 1)).astype(int))
        unit = np.where(moved > 0, usual, 1)
        deviations /= unit[:, None]  # so that squares neither overflow nor vanish
    inside = np.abs(deviations) <= FENCE
    deviations[~inside] = 0
    count = np.maximum(np.count_nonzero(inside, axis=1), 1)
    mean = deviations.sum(axis=1) / count
    variance = np.vecdot(deviations, deviations) / count - mean**2
    return median + unit * mean, unit * np.sqrt(variance)


def _order_statistic(values: HostArray, places: HostArray) -> HostArray:
    places = np.clip(places, 0, values.shape[1] - 1)
    return np.sort(values, axis=1)[np.arange(len(values)), places]
