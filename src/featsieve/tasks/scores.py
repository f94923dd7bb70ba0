"""Held-out scores, kept as tallies so that folds of any size and make-up can be pooled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from featsieve.engine.arrays import HostArray, slices


class Tally(NamedTuple):
    """A score that is the mean of some ratios, such as one for each class."""

    hits: HostArray
    trials: HostArray

    @property
    def score(self) -> float:
        tried = self.trials > 0
        return float(np.mean(self.hits[tried] / self.trials[tried])) if tried.any() else np.nan


def pooled(tallies: Sequence[Tally] | HostArray) -> tuple[float, float]:
    """The score of all the tallies together, and its standard error by leaving each one out."""
    parts = np.array(tallies, dtype=float)
    total = parts.sum(axis=0)
    others = np.array([Tally(*(total - part)).score for part in parts])
    others = others[~np.isnan(others)]
    error = np.sqrt((len(others) - 1) * others.var()) if len(others) > 1 else np.nan
    return Tally(*total).score, float(error)


def recalls(codes: HostArray, guesses: HostArray, n_classes: int) -> Tally:
    right = np.bincount(codes, guesses == codes, n_classes)
    return Tally(right, np.bincount(codes, minlength=n_classes))


def ordered_pairs(positive: HostArray, scores: HostArray) -> Tally:
    """The area under the ROC curve of each column."""
    count = positive.sum(axis=0)
    above = (rankdata(scores, axis=0) * positive).sum(axis=0) - count * (count + 1) / 2
    return Tally(above, count * (len(positive) - count))


def explained(values: HostArray, predictions: HostArray, centre: HostArray) -> Tally:
    """R squared of each column, against `centre` as the prediction to beat."""
    total = np.square(values - centre).sum(axis=0)
    return Tally(total - np.square(values - predictions).sum(axis=0), total)


def concordant_pairs(times: HostArray, events: HostArray, risks: HostArray) -> Tally:
    """Harrell's C: of the pairs whose order is known, how often the riskier one failed first."""
    hits, trials, failed = np.zeros(1), np.zeros(1), np.flatnonzero(events)
    for first in (failed[block, None] for block in slices(len(failed), len(times))):
        outlived = (times > times[first]) | ((times == times[first]) & ~events)
        hits += np.sum((np.sign(risks[first] - risks) + 1) / 2, where=outlived)
        trials += np.count_nonzero(outlived)
    return Tally(hits, trials)
