"""How far a held-out score, or the difference between two, can be trusted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.stats import norm, t

from featsieve.engine.arrays import HostArray
from featsieve.tasks.measures import TAIL, inflation, wilson
from featsieve.tasks.scores import ScoreSums, jackknife_error, scores_without_each
from featsieve.tasks.splits import Split
from featsieve.tasks.target import Target

MOST_BLOCKS = 200  # more subjects than this are left out in blocks
LEAST_FREEDOM = 4  # of the folds' scatter, where the subjects guard against its being too small
# From 60% to 90% of the way from chance to perfection, the features found and their weights
# settle, and learning adds ever less variance. Chosen by simulation, like `inflation`.
SETTLING, LEAST_INFLATION = (0.6, 0.9), 1.4
SHARES = ("balanced_accuracy", "accuracy", "roc_auc", "concordance", "f1", "precision", "recall")


def _by_block(sums: ScoreSums, subjects: HostArray) -> ScoreSums:
    """With a row for each block of subjects, in place of each sample."""
    if sums.by_row is None:
        return sums
    n_rows = len(subjects)
    entries = np.ones(n_rows), subjects % MOST_BLOCKS, np.arange(n_rows + 1)
    blocks = sparse.csc_array(entries, (MOST_BLOCKS, n_rows))
    return sums._replace(by_row=(blocks @ sums.by_row[0], blocks @ sums.by_row[1]))


@dataclass(frozen=True)
class Score:
    """A held-out score with its 95% interval, and what guessing would score."""

    metric: str
    score: float
    low: float
    high: float
    chance: float

    @property
    def beats_chance(self) -> bool:
        """The one meaning of these words: the whole interval lies above chance."""
        return bool(self.low > self.chance)


def main_metric(metrics: Collection[str]) -> str:
    """Signal is a matter of discrimination, which no threshold can spoil."""
    return "roc_auc" if "roc_auc" in metrics else next(iter(metrics))


@dataclass(frozen=True)
class Estimate:
    """A score of all folds together, and what it would be without each fold and each subject."""

    score: float
    without_fold: HostArray  # empty if there is one fold
    without_subject: HostArray  # empty for a scorer that does not tell what each row adds
    learnt: bool  # from the rows that other folds are scored on
    is_share: bool  # such as an accuracy, which lies between 0 and 1
    delong: HostArray  # each row's part of the error of a fitted model's AUC; or else empty

    def __sub__(self, other: Self) -> Self:
        return type(self)(
            self.score - other.score,
            _paired(self.without_fold, other.without_fold),
            _paired(self.without_subject, other.without_subject),
            self.learnt or other.learnt,
            self.is_share,
            _paired(self.delong, other.delong),
        )


@dataclass(frozen=True)
class Sampling:
    """What the intervals need to know of the held-out samples."""

    tested: Target  # of the rows that were ever held out
    subjects: HostArray  # of all rows
    blocks: HostArray  # of the held-out subjects
    n_trials: float  # that a score is worth at most, if it is a share
    overlap: float  # of the folds' training rows, as a factor on their scatter
    inflation: float  # of the subjects' variance, likewise
    in_time: bool

    @classmethod
    def of(
        cls, target: Target, subjects: HostArray, splits: Sequence[Split], *, in_time: bool
    ) -> Self:
        held_out = np.concatenate([test for _, test in splits])
        rows = np.unique(held_out)
        tested = target.of_rows(rows)
        n_trials = tested.of_rows(tested.independent_rows(subjects[rows])).effective_size()
        # Folds share training rows, so they agree more than new studies would (Nadeau and Bengio).
        overlap = np.sqrt(1 + sum(len(test) / len(train) for train, test in splits if len(train)))
        blocks = np.unique(subjects[rows] % MOST_BLOCKS)
        factor = inflation(held_out) if len(splits) > 1 else 1
        return cls(tested, subjects, blocks, n_trials, overlap, factor, in_time)

    @property
    def rows_are_independent(self) -> bool:
        return not self.in_time and len(np.unique(self.subjects)) == len(self.subjects)

    def estimate(
        self,
        folds: Sequence[tuple[HostArray, ScoreSums]],
        metric: str,
        *,
        learnt: bool,
        is_share: bool,
    ) -> Estimate:
        """From each fold's held-out rows and their sums."""
        sums = [_by_block(each, self.subjects[rows]) for rows, each in folds]
        score, without_fold = scores_without_each(sums)
        without_subject = _without_each_block(sums)
        is_plain = not learnt and len(folds) == 1 and self.rows_are_independent
        return Estimate(
            score,
            without_fold if len(folds) > 1 else np.empty(0),
            np.empty(0) if without_subject is None else without_subject[self.blocks],
            learnt,
            is_share,
            _delong(folds[0][1]) if is_plain and metric == "roc_auc" else np.empty(0),
        )

    def score(self, estimate: Estimate, metric: str, chance: float) -> Score:
        low, high = self._bounds(estimate)
        if estimate.is_share and estimate.learnt:  # by the lower end, since a score may be lucky
            low, high = replace(self, inflation=self.inflation_at(low, chance))._bounds(estimate)
        if metric == "r2" and len(estimate.without_subject):
            if estimate.learnt and not self.in_time and estimate.score > 0:
                low = _as_a_squared_correlation(estimate.score, estimate.score - low)
            low = _allowing_for_extremes(low, estimate.score, self.tested.unseen_variation())
            high = min(high, 1)
        return Score(metric, estimate.score, float(low), float(high), float(chance))

    def inflation_at(self, share: float, chance: float) -> float:
        way = (share - chance) / (1 - chance) if chance < 1 else 0
        least = min(LEAST_INFLATION, self.inflation)
        return float(np.interp(way, SETTLING, [self.inflation, least]))

    def _bounds(self, estimate: Estimate) -> tuple[float, float]:
        """For a share, Wilson's, which keeps a perfect score on a dozen from looking certain."""
        score, margin = estimate.score, self._margin(estimate)
        if estimate.delong.any():
            return max(score - margin, 0), min(score + margin, 1)
        if np.isnan(score) or not estimate.is_share or not 0 < self.n_trials < np.inf:
            return score - margin, score + margin
        if not len(estimate.without_subject) and not estimate.learnt:
            margin = 0
        if not (margin > 0 and 0 < score < 1):
            return wilson(score, self.n_trials, TAIL)
        worth = score * (1 - score) * (norm.isf(TAIL) / margin) ** 2
        return wilson(score, min(self.n_trials, worth), TAIL)

    def paired_bounds(self, difference: Estimate) -> tuple[float, float]:
        margin = self._margin(difference)
        if difference.delong.any() or not (difference.is_share and self.n_trials):
            return difference.score - margin, difference.score + margin
        # Two that agree on a dozen samples may not on the next.
        margin = float(np.hypot(margin, norm.isf(TAIL) / self.n_trials))
        low, high = np.clip([difference.score - margin, difference.score + margin], -1, 1)
        return float(low), float(high)

    def _margin(self, estimate: Estimate) -> float:
        """From the subjects, and no less than the folds' own scatter.

        That scatter counts in full where the subjects may say too little: in a series, whose
        neighbouring samples are alike, and for a score such as R squared, which has long tails.
        """
        if estimate.delong.any():
            return float(norm.isf(TAIL) * np.linalg.norm(estimate.delong))
        folds, subjects = estimate.without_fold, estimate.without_subject
        scatter, margin, freedom = jackknife_error(folds), np.nan, len(folds) - 1
        if len(subjects) > 1:
            factor = self.inflation if estimate.learnt else 1
            error = np.fmax(np.sqrt(factor) * jackknife_error(subjects), scatter)
            margin = t.isf(TAIL, len(subjects) - 1) * error
            freedom = max(freedom, LEAST_FREEDOM)
        subjects_suffice = len(subjects) > 1 and estimate.is_share and not self.in_time
        if len(folds) and not subjects_suffice:
            overlap = self.overlap if estimate.learnt else 1
            margin = np.fmax(margin, t.isf(TAIL, freedom) * overlap * scatter)
        if len(subjects) > 1 and estimate.learnt:
            margin *= 1 if estimate.is_share else self.widening
        return float(margin)

    @property
    def widening(self) -> float:
        """Where the folds are drawn twice, R squared hangs on which features are found."""
        return 2**0.5 if self.inflation >= 3 else 1


def _as_a_squared_correlation(score: float, margin: float) -> float:
    """The lower end for the R squared of a model that was calibrated on the same population.

    That is the square of a correlation, so its error shrinks towards 0. A symmetric interval
    would need twice the evidence to tell a signal from none.
    """
    if margin > 2 * score:
        return 2 * score - margin
    return (score - margin / 2) ** 2 / score


def _allowing_for_extremes(low: float, score: float, unseen: float) -> float:
    """A sample of a long-tailed target usually lacks the extremes that a model would miss most.

    One that explains nearly everything is taken to follow the extremes too.
    """
    missed = min(1, 4 * (1 - score))
    return min(low, low / (1 + missed * unseen))


def _delong(sums: ScoreSums) -> HostArray:
    """All 0 for a perfect score, which is then no certain one; empty for a class of one."""
    if sums.by_row is None or sums.by_row[0].shape[1] > 1:
        return np.empty(0)
    right, others = (part[:, 0] for part in sums.by_row)
    own = len(others) - others
    if others.min() < 2:
        return np.empty(0)
    return (right / others - sums.score) / np.sqrt(own * (own - 1))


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
