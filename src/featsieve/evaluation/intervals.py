"""How far a held-out score, or the difference between two, can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.stats import norm, t

from featsieve.engine.arrays import HostArray
from featsieve.tasks.measures import inflation, wilson
from featsieve.tasks.scores import ScoreSums, jackknife_error, scores_without_each

MOST_BLOCKS = 200  # more subjects than this are left out in blocks
LEAST_FREEDOM = 4  # of the folds' scatter, where the subjects guard against its being too small
SHARES = ("balanced_accuracy", "accuracy", "roc_auc", "concordance", "f1", "precision", "recall")


def by_block(sums: ScoreSums, subjects: HostArray) -> ScoreSums:
    """With a row for each block of subjects, in place of each sample."""
    if sums.by_row is None:
        return sums
    n_rows = len(subjects)
    entries = np.ones(n_rows), subjects % MOST_BLOCKS, np.arange(n_rows + 1)
    blocks = sparse.csc_array(entries, (MOST_BLOCKS, n_rows))
    return sums._replace(by_row=(blocks @ sums.by_row[0], blocks @ sums.by_row[1]))


@dataclass(frozen=True)
class Estimate:
    """A score of all folds together, and what it would be without each fold and each subject."""

    score: float
    without_fold: HostArray  # empty if there is one fold
    without_subject: HostArray  # empty for a scorer that does not tell what each row adds
    learnt: bool  # from the rows that other folds are scored on

    @classmethod
    def of(cls, folds: Sequence[ScoreSums], blocks: HostArray, *, learnt: bool) -> Self:
        """`folds` are from `by_block`, and `blocks` are those that were ever held out."""
        score, without_fold = scores_without_each(folds)
        without_subject = _without_each_block(folds)
        return cls(
            score,
            without_fold if len(folds) > 1 else np.empty(0),
            np.empty(0) if without_subject is None else without_subject[blocks],
            learnt,
        )

    def __sub__(self, other: Self) -> Self:
        return type(self)(
            self.score - other.score,
            _paired(self.without_fold, other.without_fold),
            _paired(self.without_subject, other.without_subject),
            self.learnt or other.learnt,
        )


@dataclass(frozen=True)
class Sampling:
    """What the intervals need to know of the held-out samples."""

    blocks: HostArray  # of subjects
    n_trials: float  # that a score is worth at most, if it is a share
    overlap: float  # of the folds' training rows, as a factor on their scatter
    inflation: float  # of the subjects' variance, likewise
    in_time: bool

    @classmethod
    def of(
        cls,
        splits: Sequence[tuple[HostArray, HostArray]],
        subjects: HostArray,
        n_trials: float,
        *,
        in_time: bool,
    ) -> Self:
        # Folds share training rows, so they agree more than new studies would (Nadeau and Bengio).
        overlap = np.sqrt(1 + sum(len(test) / len(train) for train, test in splits))
        factor = inflation(np.concatenate([test for _, test in splits])) if splits else 1
        return cls(np.unique(subjects % MOST_BLOCKS), n_trials, overlap, factor, in_time)

    def bounds(self, estimate: Estimate, metric: str, tail: float) -> tuple[float, float]:
        """For a share, Wilson's, which keeps a perfect score on a dozen from looking certain."""
        score, margin = estimate.score, self._margin(estimate, metric, tail)
        if np.isnan(score) or not metric.startswith(SHARES) or not 0 < self.n_trials < np.inf:
            return score - margin, score + margin
        if not len(estimate.without_subject) and not estimate.learnt:
            margin = 0
        if not (margin > 0 and 0 < score < 1):
            return wilson(score, self.n_trials, tail)
        worth = score * (1 - score) * (norm.isf(tail) / margin) ** 2
        return wilson(score, min(self.n_trials, worth), tail)

    def paired_bounds(self, difference: Estimate, metric: str, tail: float) -> tuple[float, float]:
        margin = self._margin(difference, metric, tail)
        if not (metric.startswith(SHARES) and self.n_trials):
            return difference.score - margin, difference.score + margin
        # Two that agree on a dozen samples may not on the next.
        margin = float(np.hypot(margin, norm.isf(tail) / self.n_trials))
        low, high = np.clip([difference.score - margin, difference.score + margin], -1, 1)
        return float(low), float(high)

    def _margin(self, estimate: Estimate, metric: str, tail: float) -> float:
        """From the subjects, and no less than the folds' own scatter.

        That scatter counts in full where the subjects may say too little: in a series, whose
        neighbouring samples are alike, and for a score such as R squared, which has long tails.
        """
        folds, subjects = estimate.without_fold, estimate.without_subject
        scatter, margin, freedom = jackknife_error(folds), np.nan, len(folds) - 1
        if len(subjects) > 1:
            factor = self.inflation if estimate.learnt and len(folds) else 1
            error = np.fmax(np.sqrt(factor) * jackknife_error(subjects), scatter)
            margin = t.isf(tail, len(subjects) - 1) * error
            freedom = max(freedom, LEAST_FREEDOM)
        subjects_suffice = len(subjects) > 1 and metric.startswith(SHARES) and not self.in_time
        if len(folds) and not subjects_suffice:
            overlap = self.overlap if estimate.learnt else 1
            margin = np.fmax(margin, t.isf(tail, freedom) * overlap * scatter)
        if len(subjects) > 1 and estimate.learnt:
            margin *= widening(metric, self.inflation)
        return float(margin)


def widening(metric: str, inflation: float) -> float:
    """In a cohort so small that it is dealt twice, R squared hangs on which features were found."""
    return 1 if metric.startswith(SHARES) else max(1, inflation - 1) ** 0.5


def _without_each_block(folds: Sequence[ScoreSums]) -> HostArray | None:
    if any(fold.by_row is None for fold in folds):
        return None
    totals = np.sum([fold[:2] for fold in folds], axis=0)
    defined = totals[1] > 0
    if not defined.any():
        return None
    totals, parts = totals[:, defined], np.sum([fold.by_row for fold in folds], axis=0)  # type: ignore[arg-type]
    numerators, denominators = totals[:, None] - parts[:, :, defined]
    ratios = np.tile(totals[0] / totals[1], (MOST_BLOCKS, 1))  # a class may have one subject
    np.divide(numerators, denominators, out=ratios, where=denominators > 1e-9 * totals[1])
    return ratios.mean(axis=1)


def _paired(first: HostArray, second: HostArray) -> HostArray:
    return first - second if len(first) == len(second) else np.empty(0)
