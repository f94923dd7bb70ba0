"""The result of an evaluation: scores, intervals, and whether anything beats chance."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import norm, t

from featsieve.engine.arrays import HostArray
from featsieve.study.cohort import Cohort
from featsieve.study.contenders import AUTO, COVARIATES
from featsieve.study.folds import Fold, Outcome, Protocol
from featsieve.tasks.classification import Classes
from featsieve.tasks.scores import pooled

TAIL = 0.025
SHARES = ("balanced_accuracy", "accuracy", "roc_auc", "concordance", "f1", "precision", "recall")


class HeldOut(NamedTuple):
    """One fold of the headline procedure: its rows, its panel, and what it predicted."""

    train: HostArray
    test: HostArray
    panel: HostArray
    predictions: HostArray


class Evaluation(pd.DataFrame):
    """A data frame of held-out scores, with the columns method, k, fold, metric and score.

    Attributes
    ----------
    summary : DataFrame
        For each method, k and metric: the `score` of all folds together, its 95% interval from
        `low` to `high`, the score of `chance`, and `beats_chance`, which allows for the number of
        panels tried. Where each fold chose its own size, k is their median.
    headline : Series
        The summary's row for the first selector at its own size, or else at its largest.
    beats_chance : bool
        Whether any panel of yours does, by the first metric.
    verdict : str
        The same in a sentence, followed by the caveats.
    caveats : list of str
        What the scores leave out: classes that were never held out, and any covariates' part.
    held_out : list of (train, test, panel, predictions)
        The folds behind the headline.
    task : str
    """

    _metadata: ClassVar[list[str]] = [
        "summary",
        "headline",
        "beats_chance",
        "verdict",
        "caveats",
        "held_out",
        "task",
    ]
    summary: pd.DataFrame
    headline: pd.Series
    beats_chance: bool
    verdict: str
    caveats: list[str]
    held_out: list[HeldOut]
    task: str


@dataclass(frozen=True)
class Estimate:
    """A score, and what is known of its error."""

    score: float
    error: float
    n_folds: int
    n_tosses: float

    def bounds(self, tail: float) -> tuple[float, float]:
        """The wider of two intervals: by the scatter of the folds, and by the number of samples.

        The second, Wilson's, keeps a perfect score on a dozen samples from looking certain.
        """
        reach = t.isf(tail, self.n_folds - 1) * self.error
        low, high = self.score - reach, self.score + reach
        if np.isinf(self.n_tosses):
            return float(low), float(high)
        slack = norm.isf(tail) ** 2 / self.n_tosses
        middle = (self.score + slack / 2) / (1 + slack)
        reach = np.sqrt(slack * (self.score * (1 - self.score) + slack / 4)) / (1 + slack)
        return max(0, np.fmin(low, middle - reach)), min(1, np.fmax(high, middle + reach))


def summarise(
    protocol: Protocol, folds: Sequence[Fold], results: Sequence[list[Outcome]], own: Sequence[str]
) -> Evaluation:
    """`own` names the user's methods, as opposed to the baselines."""
    scores = [
        (outcome.offer.method, outcome.offer.k, fold.number, metric, tally.score)
        for fold, outcomes in zip(folds, results, strict=True)
        for outcome in outcomes
        for metric, tally in outcome.tallies.items()
    ]
    evaluation = Evaluation(scores, columns=["method", "k", "fold", "metric", "score"])
    evaluation.summary = summary = _summary(protocol, folds, results, own)
    main = summary[summary["metric"] == summary["metric"].iloc[0]]
    method, k = protocol.headline
    evaluation.headline = main[(main["method"] == method) & ((main["k"] == k) | (k is None))].iloc[
        0
    ]
    mine = main[main["method"].str.removesuffix(AUTO).isin(own)]
    evaluation.beats_chance = bool(mine["beats_chance"].any())
    evaluation.caveats = _caveats(protocol.cohort, folds, main)
    evaluation.verdict = " ".join([_verdict(mine), *evaluation.caveats])
    evaluation.task = protocol.cohort.task
    evaluation.held_out = [
        HeldOut(fold.train, fold.test, outcome.offer.panel, outcome.predictions)
        for fold, outcomes in zip(folds, results, strict=True)
        for outcome in outcomes
        if outcome.predictions is not None
    ]
    return evaluation


def _summary(
    protocol: Protocol, folds: Sequence[Fold], results: Sequence[list[Outcome]], own: Sequence[str]
) -> pd.DataFrame:
    lines: dict[tuple[str, int], list[Outcome]] = defaultdict(list)
    for outcome in (outcome for outcomes in results for outcome in outcomes):
        method, k, _ = outcome.offer
        lines[method, 0 if method.endswith(AUTO) else k].append(outcome)
    n_tried = sum(method.removesuffix(AUTO) in own for method, _ in lines)
    tested = protocol.cohort.of_rows(np.unique(np.concatenate([fold.test for fold in folds])))
    usual_chance = {"r2": 0.0} if tested.target is None else tested.target.chance()
    n_tosses = _independent_samples(tested)
    # Folds share training rows, so they agree more than new studies would (Nadeau and Bengio).
    overlap = np.sqrt(1 + sum(len(fold.test) / len(fold.train) for fold in folds))

    rows: list[tuple[Any, ...]] = []
    for (method, _), outcomes in lines.items():
        k = round(np.median([outcome.offer.k for outcome in outcomes]))
        for metric in outcomes[0].tallies:
            score, error = pooled([outcome.tallies[metric] for outcome in outcomes])
            tosses = n_tosses if metric.startswith(SHARES) else np.inf
            error *= overlap
            if method in protocol.models:  # it learns nothing from the folds
                error = np.nan if metric.startswith(SHARES) else error / overlap
            estimate = Estimate(score, error, len(folds), tosses)
            chance = np.mean([(o.chance or usual_chance)[metric] for o in outcomes])
            beats = estimate.bounds(2 * TAIL / max(2, n_tried))[0] > chance
            low, high = estimate.bounds(TAIL)
            high = min(high, 1) if metric == "r2" else high
            rows.append((method, k, metric, score, low, high, chance, bool(beats)))
    columns = ["method", "k", "metric", "score", "low", "high", "chance", "beats_chance"]
    summary = pd.DataFrame(rows, columns=columns).dropna(subset="score", ignore_index=True)
    if summary.empty:
        raise ValueError("The held-out folds are too small to be scored. Use fewer of them.")
    return summary


def _independent_samples(cohort: Cohort) -> float:
    if cohort.target is None:
        return np.inf
    return cohort.target.of_rows(cohort.target.independent_rows(cohort.groups)).effective_size()


def _caveats(cohort: Cohort, folds: Sequence[Fold], main: pd.DataFrame) -> list[str]:
    caveats = []
    if isinstance(classes := cohort.target, Classes):
        tested = np.concatenate([classes.codes[fold.test] for fold in folds])
        if len(untested := np.delete(classes.labels, tested)):
            caveats.append(
                f"Never held out, and so not in the scores: {', '.join(map(str, untested))}. "
                "A class needs two samples or subjects to be tested. Is the label misspelt?"
            )
    for score in main.loc[main["method"] == COVARIATES, "score"]:
        caveats.append(
            f"The covariates alone score {score:.2f}. A panel's score can come from features that "
            "follow them, so judge it against that."
        )
    return caveats


def _verdict(mine: pd.DataFrame) -> str:
    if mine["low"].isna().all() or mine["chance"].isna().all():
        return "These splits and this score cannot tell whether any panel beats chance."
    tried = f", allowing for the {len(mine)} that were tried" * (len(mine) > 1)
    if not mine["beats_chance"].any():
        return f"No panel beats chance{tried}."
    if len(mine) == 1:
        return "The panel beats chance."
    return f"Chance is beaten by {mine['beats_chance'].sum()} of the panels{tried}."
