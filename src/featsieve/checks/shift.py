"""Whether a new cohort lies where the training cohort did, in some mix of its classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from featsieve.data.probes import spread
from featsieve.engine.arrays import HostArray
from featsieve.messages import counted
from featsieve.tasks.target import Target

MOST_ROWS = 5000
TOLERATED = 0.7  # standard deviations within a class, as a root mean square over the panel
SURPRISE = 5  # chance alone passes the allowance once in e ** SURPRISE cohorts at most
FENCE = 5  # standard deviations; an outlier counts as if it lay here
FEWEST_TO_JUDGE, FEWEST_TO_RECENTRE = 4, 10  # samples
MOVES = 3
NAMED = 3
RECENTRING_ASSUMES = "assumes that these samples have about the training mix of classes or outcomes"


def classes_of(target: Target) -> HostArray:
    """Each row's class, or else its fifth of the first target."""
    if (classes := target.as_classes()) is not None:
        return classes.codes
    if not target.supervised:
        return np.zeros(len(target), dtype=int)
    ranks = pd.DataFrame(target.plain()).iloc[:, 0].rank(pct=True).to_numpy()
    return np.minimum(5 * ranks, 4).astype(int)


@dataclass(frozen=True)
class Recentring:
    factor: float
    offsets: HostArray

    def apply(self, values: HostArray) -> HostArray:
        return self.factor * values + self.offsets


@dataclass(frozen=True)
class TrainingCohort:
    """A summary of the panel's columns in the training rows. It holds no single sample's values.

    For a continuous target, the classes are ranges of it.
    """

    mean: HostArray
    spread: HostArray
    centres: HostArray  # of each class, in standard deviations from the mean
    within: HostArray  # the standard deviation within classes, likewise
    axes: HostArray  # the variances along the principal axes within classes, as shares
    size: int

    @classmethod
    def of(cls, values: HostArray, classes: HostArray) -> Self:
        rows = spread(len(values), max(MOST_ROWS, 200 * len(np.unique(classes))))
        values, codes = values[rows].astype(float), np.unique(classes[rows], return_inverse=True)[1]
        mean, deviation = _moments(values)
        scaled = _fenced(values, mean, deviation)
        overall = _moments(scaled)[0]
        centres = np.array([_moments(scaled[codes == c], overall)[0] for c in np.unique(codes)])
        left = scaled - centres[codes]
        # The panel was chosen for being tight within these very classes, and new ones are looser.
        within = np.sqrt(0.9 * _moments(left)[1] ** 2 + 0.1)
        axes = np.linalg.svd(np.nan_to_num(left / within), compute_uv=False) ** 2
        return cls(mean, deviation, centres, within, axes / (axes.sum() or 1), len(values))

    def problem(self, values: HostArray, names: HostArray) -> str | None:
        """A sentence on the shift, if there is one that neither chance nor the classes explain."""
        values = values[spread(len(values), MOST_ROWS)].astype(float)
        values = values[~np.isnan(values).all(axis=1)]
        counts = np.count_nonzero(~np.isnan(values), axis=0)
        used = (counts > len(values) / 2) & (self.spread > 0)
        if len(values) < FEWEST_TO_JUDGE or not used.any():
            return None
        values, names, mean, deviation = (
            values[:, used],
            names[used],
            self.mean[used],
            self.spread[used],
        )
        if len(values) >= FEWEST_TO_RECENTRE and _is_flat(values, mean, deviation):
            return "Every sample has the same values in the model's columns."
        scaled = _fenced(values, mean, deviation) / self.within[used]
        centres = self.centres[:, used] / self.within[used]
        square = max(
            np.mean(_beyond_mixes(scaled, centres) ** 2), _gain_from_moving(scaled, centres)
        )
        if square <= TOLERATED**2 + self._by_chance(len(values)):
            return None
        found = [
            f"{names[j]} is about {np.nanmean(values[:, j]):.3g}, and was {mean[j]:.3g} ± "
            f"{deviation[j]:.2g}"
            for j in np.argsort(-abs(np.nanmean(scaled, axis=0)))[:NAMED]
        ]
        return (
            "The values are shifted from those that the model was trained on, in a way that no mix "
            f"of the training samples explains: {'; '.join(found)}."
        )

    def too_few(self, size: int) -> str | None:
        """A sentence if `problem` could not see a shift that matters in so few samples."""
        if size >= FEWEST_TO_RECENTRE:
            return None
        least = np.sqrt(TOLERATED**2 + self._by_chance(max(size, 1)))
        seen = (
            f"a shift of under {least:.1f} standard deviations"
            if size >= FEWEST_TO_JUDGE
            else "a shift"
        )
        return (
            f"With only {counted(size, 'sample')}, {seen} from the training samples cannot be "
            "seen. The predictions assume that they were measured in the same way."
        )

    def recentring(self, values: HostArray) -> Recentring:
        """Each column moved to its training mean, and all stretched alike to the training spread.

        This is right only if the new cohort has about the training cohort's mix of classes.
        """
        if np.count_nonzero(~np.isnan(values).all(axis=1)) < FEWEST_TO_RECENTRE:
            raise ValueError(f"Re-centring needs a cohort of {FEWEST_TO_RECENTRE} or more samples.")
        mean, deviation = _moments(values.astype(float))
        if not (varied := (deviation > 0) & (self.spread > 0)).any():
            raise ValueError("Every sample has the same values, so they cannot be re-centred.")
        factor = float(np.median(self.spread[varied] / deviation[varied]))
        return Recentring(factor, self.mean - factor * mean)

    def _by_chance(self, size: int) -> float:
        """A bound on the mean square of the shifts (Laurent and Massart, 2000)."""
        tail = 2 * np.sqrt(SURPRISE * np.sum(self.axes**2)) + 2 * SURPRISE * self.axes.max()
        return float((1 / size + 1 / self.size) * (1 + tail))


def _moments(values: HostArray, default: HostArray | float = 0) -> tuple[HostArray, HostArray]:
    """Each column's mean and standard deviation, without its missing values."""
    known = np.ma.masked_invalid(values)
    mean = np.where(known.count(axis=0), known.mean(axis=0).filled(0), default)
    return mean, known.std(axis=0).filled(0)


def _fenced(values: HostArray, mean: HostArray, deviation: HostArray) -> HostArray:
    scaled = (values - mean) / np.where(deviation > 0, deviation, np.inf)
    return scaled.clip(-FENCE, FENCE)


def _is_flat(values: HostArray, mean: HostArray, deviation: HostArray) -> bool:
    """One class may lack a marker or two, but not every column of a panel that was often high."""
    constant = np.nanmax(values, axis=0) == np.nanmin(values, axis=0)
    return bool(constant.all() and (len(mean) >= 5 or (abs(mean) > 2 * deviation).any()))


def _beyond_mixes(scaled: HostArray, centres: HostArray) -> HostArray:
    """From the nearest mix of the classes to the cohort's mean."""
    offsets = centres - np.nanmean(scaled, axis=0)
    weights = nnls(
        np.vstack([offsets.T, np.ones(len(centres))]), np.r_[np.zeros(scaled.shape[1]), 1]
    )[0]
    return -weights @ offsets / weights.sum()


def _left_by_nearest(scaled: HostArray, centres: HostArray) -> HostArray:
    distances = [np.nansum((scaled - centre) ** 2, axis=1) for centre in centres]
    return scaled - centres[np.argmin(distances, axis=0)]


def _gain_from_moving(scaled: HostArray, centres: HostArray) -> float:
    """How much nearer to their classes the samples come if all are moved alike.

    A shift that takes one class near the next leaves the cohort's mean among the classes.
    """
    moved = scaled - np.nanmean(scaled, axis=0)
    for _ in range(MOVES):
        moved = moved - np.nanmean(_left_by_nearest(moved, centres), axis=0)
    before, after = (np.nanmean(_left_by_nearest(one, centres) ** 2) for one in (scaled, moved))
    return float(before - max(after, 1))
