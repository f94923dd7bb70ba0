"""Held-out scores, kept as sums, so that folds of any size and make-up can be pooled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from featsieve.engine.arrays import HostArray, slices

METRIC_NAMES = {"balanced_accuracy": "balanced accuracy", "roc_auc": "ROC AUC", "r2": "R²"}
PERCENTAGES = (
    *("balanced_accuracy", "accuracy", "recall", "precision"),
    *("sensitivity", "specificity", "PPV", "NPV", "mean excess probability"),
    *("event-free share", "cumulative incidence", "pairs in the right order"),
)
MINUS = "\N{MINUS SIGN}"

CLEAR_GAIN = 1.5  # standard errors; on a small cohort, following smaller gains does harm


class ScoreSums(NamedTuple):
    """A score that is the mean of some ratios, such as one for each class."""

    numerators: HostArray
    denominators: HostArray
    # What each row would take with it from the numerators, and from the denominators.
    by_row: tuple[HostArray, HostArray] | None = None

    @property
    def score(self) -> float:
        defined = self.denominators > 0
        if not defined.any():
            return np.nan
        return float(np.mean(self.numerators[defined] / self.denominators[defined]))

    def as_one_ratio(self) -> "ScoreSums":
        """So that each of the ratios counts by its denominator."""
        assert self.by_row is not None
        numerators, denominators = (part.sum(axis=1, keepdims=True) for part in self.by_row)
        return summed(numerators, denominators)


def pooled(sums: Sequence[ScoreSums]) -> tuple[float, float]:
    """The score of all the parts together, and its jackknife standard error."""
    score, without = scores_without_each(sums)
    return score, jackknife_error(without)


def scores_without_each(sums: Sequence[ScoreSums]) -> tuple[float, HostArray]:
    """The score of all the parts together, and of all but each one."""
    parts = np.array([(each.numerators, each.denominators) for each in sums], dtype=float)
    total = parts.sum(axis=0)
    return ScoreSums(*total).score, np.array([ScoreSums(*(total - part)).score for part in parts])


def jackknife_error(without: HostArray) -> float:
    """From an estimate's values without each part of the data."""
    known = without[~np.isnan(without)]
    return float(np.sqrt((len(known) - 1) * known.var())) if len(known) > 1 else np.nan


def format_score(score: float, metric: str) -> str:
    if np.isnan(score):
        return "unknown"
    if metric in PERCENTAGES:
        text = f"{score:z.1%}"
    elif "error" in metric:  # in the units of the target
        text = format_number(score)
    else:
        text = f"{score:z.2f}"
    return text.replace("-", MINUS)


def format_difference(difference: float, metric: str) -> str:
    """Signed, and in points if the metric is a percentage."""
    text = f"{100 * difference:+z.1f}" if metric in PERCENTAGES else f"{difference:+z.3f}"
    return text.replace("-", MINUS)


def format_number(number: float) -> str:
    """Three digits, or all of a count's."""
    return f"{number:,.0f}" if 100 <= abs(number) < 1e9 else f"{number:z.3g}"


class RowScores(NamedTuple):
    """A score for each held-out row, where higher is better."""

    values: HostArray
    weights: HostArray
    subjects: HostArray

    def mean_and_error(self) -> tuple[float, float]:
        """The standard error counts subjects, and is infinite for one alone."""
        shares = self.weights / self.weights.sum()
        mean, n_subjects = float(shares @ self.values), len(np.unique(self.subjects))
        if n_subjects < 2:
            return mean, np.inf
        pulls = np.bincount(self.subjects, shares * (self.values - mean))
        return mean, float(np.sqrt(pulls @ pulls * n_subjects / (n_subjects - 1)))

    def gain_over(self, other: "RowScores") -> tuple[float, float]:
        """The mean difference on the same rows, and its standard error."""
        return self._replace(values=self.values - other.values).mean_and_error()


def clear_best(candidates: Sequence[RowScores]) -> int:
    """Which one most clearly beats the first on the same rows; 0 if none does."""
    first, *others = candidates
    gains = [each.gain_over(first) for each in others]
    return int(np.argmax([0, *(gain - CLEAR_GAIN * error for gain, error in gains)]))


def recalls(codes: HostArray, guesses: HostArray, n_classes: int) -> ScoreSums:
    own = codes[:, None] == np.arange(n_classes)
    return summed(own & (guesses == codes)[:, None], own)


def ordered_pairs(positive: HostArray, scores: HostArray) -> ScoreSums:
    """The area under the ROC curve of each column."""
    right, pairs = np.zeros((2, *scores.shape))
    for j, (flags, values) in enumerate(zip(positive.T, scores.T, strict=True)):
        right[flags, j] = _count_below(values[flags], values[~flags])
        right[~flags, j] = _count_below(-values[~flags], -values[flags])
        pairs[:, j] = np.where(flags, np.count_nonzero(~flags), np.count_nonzero(flags))
    return _of_pairs(right, pairs)


def explained(values: HostArray, predictions: HostArray, centre: HostArray) -> ScoreSums:
    """R squared of each column, against `centre` as the prediction to beat."""
    total = np.square(values - centre)
    return summed(total - np.square(values - predictions), total)


def concordant_pairs(times: HostArray, events: HostArray, risks: HostArray) -> ScoreSums:
    """Harrell's C: of the pairs whose order is known, how often the riskier one failed first."""
    concordant, comparable = np.zeros((2, len(times)))
    failed = np.flatnonzero(events)
    for first in (failed[block] for block in slices(len(failed), len(times))):
        outlived = (times > times[first, None]) | ((times == times[first, None]) & ~events)
        right = outlived * (np.sign(risks[first, None] - risks) + 1) / 2
        for sums, pairs in ((concordant, right), (comparable, outlived)):
            sums += pairs.sum(axis=0)
            sums[first] += pairs.sum(axis=1)
    return _of_pairs(concordant[:, None], comparable[:, None])


def _count_below(values: HostArray, others: HostArray) -> HostArray:
    """How many of the others lie below each value. A tie counts half."""
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def summed(numerators: HostArray, denominators: HostArray) -> ScoreSums:
    return ScoreSums(numerators.sum(axis=0), denominators.sum(axis=0), (numerators, denominators))


def _of_pairs(right: HostArray, pairs: HostArray) -> ScoreSums:
    """Each pair stands with both of its rows."""
    return ScoreSums(right.sum(axis=0) / 2, pairs.sum(axis=0) / 2, (right, pairs))
