"""The held-out predictions, scored and pooled for each method and size."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.evaluation.predictions import ALL, COMBINED, COVARIATES, Fold, Line, Predictions
from featsieve.evaluation.scorers import Scored, scores
from featsieve.tasks.intervals import Estimate, Sampling, Score, main_metric

SUMMARY = ["method", "k", "metric", "score", "low", "high", "chance", "beats_chance", "auto_k"]
COMPARISONS = ["method", "rival", "metric", "score", "rival_score", "difference", "low", "high"]


@dataclass(frozen=True)
class Scoreboard:
    predictions: Sequence[Predictions]
    folds: Sequence[Fold]
    samples: Samples
    frozen: Collection[str]  # the methods that learnt nothing from these rows
    scorers: dict[str, Any]
    own_scores_too: bool

    @cached_property
    def by_line(self) -> dict[Line, list[Predictions]]:
        lines = defaultdict(list)
        for each in self.predictions:
            lines[each.line].append(each)
        return dict(lines)

    @cached_property
    def tested_rows(self) -> HostArray:
        return np.unique(np.concatenate([each.fold.test for each in self.predictions]))

    @cached_property
    def sampling(self) -> Sampling:
        return self._sampling_of(self.folds)

    @cached_property
    def main_metric(self) -> str:
        """The first of the user's; or else that of discrimination, if these rows can give it."""
        if self.scorers:
            return next(iter(self.scorers))
        estimates = next(iter(self._estimates.values()))
        return main_metric(
            [name for name in estimates if not np.isnan(estimates[name].score)] or estimates
        )

    def score(self, line: Line, metric: str | None = None) -> Score:
        metric = metric or self.main_metric
        chances = [fold[metric].chance for fold in self._scored[line]]
        chance = (
            self._usual_chance(metric) if None in chances else float(np.mean(np.array(chances)))
        )
        return self.sampling.score(self._estimates[line][metric], metric, chance)

    def fold_scores(self) -> pd.DataFrame:
        rows = [
            (line.method, each.k, each.fold.number, metric, scored.sums.score, line.k is None)
            for line, folds in self.by_line.items()
            for each, metrics in zip(folds, self._scored[line], strict=True)
            for metric, scored in metrics.items()
        ]
        table = pd.DataFrame(rows, columns=["method", "k", "fold", "metric", "score", "auto_k"])
        return table.sort_values("fold", kind="stable", ignore_index=True)

    def summary(self) -> pd.DataFrame:
        rows = []
        for line, folds in self.by_line.items():
            k = round(np.median([each.k for each in folds]))
            for score in (self.score(line, metric) for metric in self._estimates[line]):
                rows.append((line.method, k, *astuple(score), score.beats_chance, line.k is None))
        summary = pd.DataFrame(rows, columns=SUMMARY).dropna(subset="score", ignore_index=True)
        if summary.empty:
            raise ValueError("The held-out folds are too small to be scored. Use fewer of them.")
        return summary

    def row_of(self, summary: pd.DataFrame, line: Line) -> pd.Series:
        rows = summary[(summary["method"] == line.method) & (summary["metric"] == self.main_metric)]
        rows = rows[rows["auto_k"] if line.k is None else (rows["k"] == line.k) & ~rows["auto_k"]]
        if rows.empty:
            raise ValueError("The held-out folds are too small to be scored. Use fewer of them.")
        return rows.iloc[0]

    def comparisons(self, headline: Line) -> pd.DataFrame:
        estimates = self._estimates
        pairs = [
            (headline, rival)
            for rival in estimates
            if rival.method not in (headline.method, COMBINED)
            and (rival.k == headline.k or rival.method in (ALL, COVARIATES))
        ]
        if (combined := Line(COMBINED, headline.k)) in estimates:
            pairs.append((combined, Line(COVARIATES, 0)))
        rows = []
        for own, rival in pairs:
            for metric, ours in estimates[own].items():
                theirs = estimates[rival][metric]
                values = ours.score, theirs.score, ours.score - theirs.score
                bounds = self.sampling.paired_bounds(ours - theirs)
                rows.append((own.method, rival.method, metric, *values, *bounds))
        table = pd.DataFrame(rows, columns=COMPARISONS)
        return table.dropna(subset="difference", ignore_index=True)

    def by_fold(self, line: Line) -> pd.DataFrame:
        rows = []
        for each, metrics in zip(self.by_line[line], self._scored[line], strict=True):
            sampling = self._sampling_of([each.fold])
            for metric, (sums, _, is_share) in metrics.items():
                estimate = sampling.estimate(
                    [(each.fold.test, sums)], metric, learnt=False, is_share=is_share
                )
                rows.append(
                    (each.fold.number, *astuple(sampling.score(estimate, metric, np.nan))[:4])
                )
        return pd.DataFrame(rows, columns=["fold", "metric", "score", "low", "high"])

    @cached_property
    def _scored(self) -> dict[Line, list[dict[str, Scored]]]:
        return {
            line: [scores(each, self.scorers, own_too=self.own_scores_too) for each in folds]
            for line, folds in self.by_line.items()
        }

    @cached_property
    def _estimates(self) -> dict[Line, dict[str, Estimate]]:
        found: dict[Line, dict[str, Estimate]] = defaultdict(dict)
        for line, scored in self._scored.items():
            tests = [each.fold.test for each in self.by_line[line]]
            for metric, first in scored[0].items():
                sums = list(zip(tests, (fold[metric].sums for fold in scored), strict=True))
                found[line][metric] = self.sampling.estimate(
                    sums, metric, learnt=line.method not in self.frozen, is_share=first.is_share
                )
        return dict(found)

    def _usual_chance(self, metric: str) -> float:
        """The user may have given one of the task's own scores another name."""
        return self.sampling.tested.chance()[self.scorers.get(metric, metric)]

    def _sampling_of(self, folds: Sequence[Fold]) -> Sampling:
        samples, splits = self.samples, [(fold.train, fold.test) for fold in folds]
        in_time = samples.times is not None and samples.cohorts is None
        return Sampling.of(samples.target, samples.subjects(), splits, in_time=in_time)
