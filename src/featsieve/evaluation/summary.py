"""The result of an evaluation: scores, intervals, and whether anything beats chance."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.evaluation.comparison import ALL, COMBINED, COVARIATES, Line
from featsieve.evaluation.folds import CrossValidation, Fold, FoldScore
from featsieve.evaluation.intervals import Estimate, Sampling
from featsieve.evaluation.verdict import Verdict
from featsieve.tasks.measures import TAIL, Assessment, Forecasts, Measure
from featsieve.tasks.target import Target

GIVEN_LIST = (
    "This assumes that the list was chosen without these samples. If they helped to choose it, the "
    "score flatters it, even in pure noise: evaluate the method that chose it instead."
)
SUMMARY = ["method", "k", "metric", "score", "low", "high", "chance", "beats_chance", "auto_k"]
COMPARISONS = ["method", "rival", "metric", "score", "rival_score", "difference", "low", "high"]

Scores = Sequence[tuple[Fold, FoldScore]]


class HeldOut(NamedTuple):
    """One fold of the headline procedure: its rows, its panel, and what it predicted."""

    train: HostArray
    test: HostArray
    panel: HostArray
    predictions: HostArray


class Evaluation(pd.DataFrame):
    """A data frame of held-out scores, with the columns method, k, fold, metric, score and auto_k.

    `auto_k` is true where the fold chose k. A copy keeps the attributes; a part of the frame is a
    plain data frame, since they would not describe it.

    Attributes
    ----------
    summary : DataFrame
        For each method, k and metric: the `score` of all folds together, its 95% interval from
        `low` to `high`, the score of `chance`, and `beats_chance`, which allows for the number of
        panels tried. Under `auto_k`, k is the median of the folds' sizes.
    headline : Series
        The summary's row for the first selector at its own size.
    comparisons : DataFrame
        The headline's `score` beside that of each `rival` of its size on the same samples, and
        the paired `difference`, with its 95% interval from `low` to `high`. With covariates, the
        method "combined" against them is what the panel adds.
    by_fold : DataFrame
        The `score` of those predictions in each `fold` and by each `metric`, with its own interval.
    measures : DataFrame
        Of the headline's predictions, each `measure` that suits the task, such as the sensitivity
        `of` a class, with its `value` and 95% interval.
    beats_chance : bool
        Whether any panel of yours does, by the first metric.
    verdict : str
        Whether the headline does, in words, followed by the reservations and the caveats.
    alerts : list of str
        What the verdict says first: that one feature alone settles the target.
    reservations : list of str
        What a good score could hide, such as a poor specificity.
    caveats : list of str
        What the checks did, and what the scores assume or leave out.
    held_out : list of (train, test, panel, predictions)
        The folds behind the headline.
    predictors : list
        Their fitted predictors.
    predictions : DataFrame
        What they predicted, each time that a row was held out: the `row`, the `fold`, and the
        columns of `PanelModel.predict_table`.
    methods : list of str
        The names of your methods, as opposed to the baselines.
    task : str
    classes : ndarray or None
        The class of each column of the predictions in `held_out`.
    """

    summary: pd.DataFrame
    headline: pd.Series
    comparisons: pd.DataFrame
    by_fold: pd.DataFrame
    measures: pd.DataFrame
    alerts: list[str]
    reservations: list[str]
    caveats: list[str]
    held_out: list[HeldOut]
    predictors: list[Any]
    forecasts: Forecasts
    truth: Target  # of the forecasts' rows
    predicted_by: str  # the method
    methods: list[str]
    task: str
    classes: HostArray | None

    # What pandas carries over to a pickle, and `copy` to a copy.
    _metadata: ClassVar[list[str]] = [
        *("summary", "headline", "comparisons", "measures", "alerts", "reservations", "caveats"),
        *(
            "by_fold",
            "held_out",
            "predictors",
            "forecasts",
            "truth",
            "predicted_by",
            "methods",
            "task",
            "classes",
        ),
    ]

    @property
    def predictions(self) -> pd.DataFrame:
        return self.forecasts.table

    @property
    def beats_chance(self) -> bool:
        return bool(Verdict(self).tried["beats_chance"].any())

    @property
    def verdict(self) -> str:
        return str(Verdict(self))

    def copy(self, deep: bool = True) -> Self:  # type: ignore[misc]
        copied = type(self)(super().copy(deep))
        for name in self._metadata:
            value = getattr(self, name)
            setattr(copied, name, deepcopy(value) if deep else value)
        return copied


def summarise(
    validation: CrossValidation, folds: Sequence[Fold], scores: Scores, methods: list[str]
) -> Evaluation:
    """`methods` names the user's own, as opposed to the baselines."""
    evaluation = Evaluation(
        [
            (score.panel.method, score.panel.k, fold.number, metric, sums.score, score.panel.auto_k)
            for fold, score in scores
            for metric, sums in score.metrics.items()
        ],
        columns=["method", "k", "fold", "metric", "score", "auto_k"],
    )
    target, lines = validation.cohort.target, Lines(validation, folds, scores)
    summary = lines.summary(methods)
    main = summary[summary["metric"] == summary["metric"].iloc[0]]
    method, k = validation.comparison.headline
    at_own_size = main["auto_k"] if k is None else (main["k"] == k) & ~main["auto_k"]
    classes = target.as_classes()

    evaluation.summary, evaluation.comparisons = summary, lines.comparisons()
    evaluation.by_fold = lines.by_fold()
    evaluation.headline = main[(main["method"] == method) & at_own_size].iloc[0]
    evaluation.alerts, evaluation.caveats = [], target.split_caveats(lines.tested_rows)
    if validation.comparison.fixed:
        evaluation.caveats.insert(0, GIVEN_LIST)
    evaluation.held_out = [
        HeldOut(fold.train, fold.test, score.panel.columns, score.predictions)
        for fold, score in scores
        if score.predictions is not None
    ]
    evaluation.predictors = [score.predictor for _, score in scores if score.table is not None]
    evaluation.forecasts = forecasts = _forecasts(validation, scores)
    evaluation.truth = truth = target.of_rows(forecasts.column("row").astype(int))
    assessment = truth.assessment(forecasts) if target.supervised else Assessment([], [])
    evaluation.measures = pd.DataFrame(assessment.measures, columns=list(Measure._fields))
    evaluation.reservations, evaluation.predicted_by = (
        assessment.reservations,
        validation.predicting[0],
    )
    evaluation.methods, evaluation.task = methods, target.task
    evaluation.classes = None if classes is None else classes.labels
    return evaluation


@dataclass(frozen=True)
class Lines:
    """The folds' scores, pooled for each method and size."""

    validation: CrossValidation
    folds: Sequence[Fold]
    scores: Scores

    def summary(self, methods: list[str]) -> pd.DataFrame:
        n_tried = sum(method in methods for method, _ in self._by_line)
        tested = self.validation.cohort.target.of_rows(self.tested_rows)
        usual_chance, unseen = tested.chance(), tested.unseen_variation()
        rows: list[tuple[Any, ...]] = []
        for (method, size), line in self._by_line.items():
            k = round(np.median([fold.panel.k for fold in line]))
            for metric, estimate in self._estimates[method, size].items():
                score = estimate.score
                chance = np.mean([(fold.chance or usual_chance)[metric] for fold in line])
                least, _ = self._sampling.bounds(estimate, metric, 2 * TAIL / max(2, n_tried))
                low, high = self._sampling.bounds(estimate, metric, TAIL)
                if metric == "r2":
                    low, high = _allowing_for_extremes(low, score, unseen), min(high, 1)
                beats = bool(least > chance)
                rows.append((method, k, metric, score, low, high, chance, beats, size is None))
        summary = pd.DataFrame(rows, columns=SUMMARY).dropna(subset="score", ignore_index=True)
        if summary.empty:
            raise ValueError("The held-out folds are too small to be scored. Use fewer of them.")
        return summary

    def comparisons(self) -> pd.DataFrame:
        headline, estimates = self.validation.comparison.headline, self._estimates
        method, size = headline
        pairs = [
            (headline, (rival, k))
            for rival, k in estimates
            if rival not in (method, COMBINED) and (k == size or rival in (ALL, COVARIATES))
        ]
        if (COMBINED, size) in estimates:
            pairs.append(((COMBINED, size), (COVARIATES, 0)))
        rows = []
        for own, rival in pairs:
            for metric, ours in estimates[own].items():
                theirs = estimates[rival][metric]
                low, high = self._sampling.paired_bounds(ours - theirs, metric, TAIL)
                scores = ours.score, theirs.score, ours.score - theirs.score
                rows.append((own[0], rival[0], metric, *scores, low, high))
        return pd.DataFrame(rows, columns=COMPARISONS).dropna(
            subset="difference", ignore_index=True
        )

    def by_fold(self) -> pd.DataFrame:
        rows = []
        for fold, score in self.scores:
            if score.panel.line == self.validation.predicting:
                sampling = self._sampling_of(fold.test)
                for metric, sums in score.metrics.items():
                    estimate = Estimate.of([sums], sampling.blocks, learnt=False)
                    low, high = sampling.bounds(estimate, metric, TAIL)
                    rows.append((fold.number, metric, estimate.score, low, high))
        return pd.DataFrame(rows, columns=["fold", "metric", "score", "low", "high"])

    @cached_property
    def tested_rows(self) -> HostArray:
        return np.unique(np.concatenate([fold.test for fold, _ in self.scores]))

    @cached_property
    def _by_line(self) -> dict[Line, list[FoldScore]]:
        lines = defaultdict(list)
        for _, score in self.scores:
            lines[score.panel.line].append(score)
        return lines

    @cached_property
    def _estimates(self) -> dict[Line, dict[str, Estimate]]:
        blocks, models = self._sampling.blocks, self.validation.comparison.models
        return {
            line: {
                metric: Estimate.of(
                    [fold.metrics[metric] for fold in folds], blocks, learnt=line[0] not in models
                )
                for metric in folds[0].metrics
            }
            for line, folds in self._by_line.items()
        }

    @cached_property
    def _sampling(self) -> Sampling:
        return self._sampling_of(self.tested_rows)

    def _sampling_of(self, rows: HostArray) -> Sampling:
        tested = self.validation.cohort.of_rows(rows)
        independent = tested.target.of_rows(tested.target.independent_rows(tested.groups))
        return Sampling.of(
            [(fold.train, fold.test) for fold in self.folds],
            self.validation.subjects[rows],
            independent.effective_size(),
            in_time=tested.times is not None,
        )


def _allowing_for_extremes(low: float, score: float, unseen: float) -> float:
    """A sample of a long-tailed target usually lacks the extremes that a model would miss most.

    One that explains nearly everything is taken to follow the extremes too.
    """
    missed = min(1, 4 * (1 - score))
    return min(low, low / (1 + missed * unseen))


def _forecasts(validation: CrossValidation, scores: Scores) -> Forecasts:
    kept = [(fold, score) for fold, score in scores if score.table is not None]
    tables = [
        pd.concat([pd.DataFrame({"row": fold.test, "fold": fold.number}), score.table], axis=1)
        for fold, score in kept
    ]
    table = pd.concat(tables or [pd.DataFrame(columns=["row", "fold"])], ignore_index=True)
    frozen = validation.comparison.models.get(validation.predicting[0])
    return Forecasts(
        table,
        validation.subjects[table["row"].to_numpy(int)],
        {fold.number: score.threshold for fold, score in kept},
        validation.target_names,
        frozen is None and len(kept) > 1,
        validation.decision.prevalence,
    )
