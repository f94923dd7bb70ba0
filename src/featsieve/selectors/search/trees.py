"""The tree search: fit boosted trees, and drop the features that a small copy misses least.

The copies learn the trees' fitted values, which are far less noisy than the target, so that small
differences between panels show (projection; Piironen and Vehtari, 2020).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from featsieve.data.levels import is_category
from featsieve.engine.arrays import HostArray, download
from featsieve.engine.groups import FIXED
from featsieve.engine.sieve.factors import Factors
from featsieve.engine.tables import dense, read
from featsieve.selectors.search.problem import COVARIATE, Problem
from featsieve.selectors.search.results import HeldOutScores, Ranking
from featsieve.selectors.search.screen import Screen
from featsieve.tasks.splits import Split

Labels: TypeAlias = Sequence[int] | HostArray

POOL, CURVED = 150, 1500  # columns, with a category as one; and how many they are chosen from
SHORTLIST = 20  # groups, which are dropped one by one
COPY_ROWS = 5000
FULL = {"num_iterations": 100, "learning_rate": 0.06, "feature_fraction": 0.7}
FULL |= {"bagging_fraction": 0.8, "bagging_freq": 1}
COPY = {"num_iterations": 25, "learning_rate": 0.25}
SHARED = {"num_leaves": 15, "lambda_l2": 2, "num_threads": 1, "force_col_wise": True, "verbose": -1}


@dataclass(frozen=True)
class _Pool:
    """Raw values, with missing ones and categories as they are, and the outputs to be learnt."""

    values: HostArray
    labels: HostArray  # of the columns' groups
    is_category: HostArray
    numbers: HostArray
    weights: HostArray
    are_chances: bool
    shift: float  # of the outputs

    @classmethod
    def of(cls, problem: Problem, order: HostArray, rows: HostArray) -> Self:
        numbers, weights = problem.target.as_numbers(), problem.sampled_weights[rows]
        are_chances = bool(np.isin(numbers, (0, 1)).all())
        numbers, shift = numbers[rows, -problem.n_outputs :], 0.0
        if problem.has_two_classes:  # their weights only move the log odds, and would add noise
            codes = numbers[:, 0].astype(int)
            usual = np.array([weights[codes == c].mean() if c in codes else 1 for c in (0, 1)])
            weights, shift = weights / usual[codes], np.log(usual[1] / usual[0])
        return cls(*_raw_values(problem, order, rows), numbers, weights, are_chances, shift)

    def smoothed(self, n_train: int, seed: int) -> tuple[Self, pd.Series]:
        """With fitted values as its numbers; and the gain of each group's splits, largest first."""
        trees = self._boost(self.labels, n_train, FULL | {"seed": seed})
        fitted = _predicted(trees, self.values[: min(n_train, COPY_ROWS)], raw=False)
        gains = pd.Series(sum(each.feature_importance("gain") for each in trees))
        gains = gains.groupby(self.labels).sum().drop(FIXED, errors="ignore")
        return replace(self, numbers=fitted), gains.sort_values(ascending=False, kind="stable")

    def loss_of_copy(self, labels: Labels) -> float:
        trees = self._boost(labels, len(self.numbers), COPY)
        return sum(each.eval_train()[0][2] for each in trees)

    def outputs_of_copy(self, labels: Labels, first_row: int) -> HostArray:
        trees = self._boost(labels, len(self.numbers), COPY)
        unseen = self.values[first_row:, self._inputs(labels)]
        return _predicted(trees, unseen, raw=True) + self.shift

    def _inputs(self, labels: Labels) -> HostArray:
        return np.isin(self.labels, [FIXED, *labels])

    def _boost(self, labels: Labels, n_rows: int, settings: dict[str, Any]) -> list[Any]:
        """Trees for each output, from these groups in the first rows."""
        from lightgbm import Dataset, train

        inputs, weights = self._inputs(labels), self.weights[:n_rows]
        values, categories = self.values[:n_rows, inputs], np.flatnonzero(self.is_category[inputs])
        settings = SHARED | settings | {"objective": "cross_entropy" if self.are_chances else "l2"}
        settings["min_data_in_leaf"] = int(np.clip(n_rows // 20, 2, 20))
        about = {"weight": weights / weights.mean(), "categorical_feature": categories.tolist()}
        return [
            train(settings, Dataset(values, y, **about), keep_training_booster=True)
            for y in self.numbers[:n_rows].T
        ]


class TreeSearch:
    name, regularisation = "trees", None

    def __init__(self, shape: str, problem: Problem, screen: Screen, rng: np.random.Generator):
        self.shape, self.problem, self.screen, self.rng = shape, problem, screen, rng
        self.rankings: list[tuple[Split, HostArray]] = []

    def trial(self, splits: list[Split], sizes: Sequence[int]) -> HeldOutScores:
        """To be quick, a fold ranks by the gain of the trees' splits alone."""
        folds = [self._held_out(split, sizes) for split in splits]
        self.rankings = [(s, labels) for s, (labels, _) in zip(splits, folds, strict=True)]
        return HeldOutScores.of(self.problem, splits, sizes, [outputs for _, outputs in folds])

    def ranking(self, max_steps: int) -> Ranking:
        pool, gains, others = self._fit(np.arange(len(self.problem.target)), np.arange(0))
        head = _by_elimination(gains.index[:SHORTLIST].tolist(), pool.loss_of_copy)
        labels = pd.unique(np.concatenate([head, gains.index, others]))
        return Ranking(labels, gains[labels[: len(gains)]].to_numpy())

    def held_out_rankings(self, size: int) -> list[tuple[Split, HostArray]]:
        return self.rankings

    def scores_by_size(self, problem: Problem, splits: list[Split]) -> HeldOutScores:
        search = self if problem is self.problem else TreeSearch("", problem, Screen(), self.rng)
        sizes = np.geomspace(1, min(len(problem.groups), POOL), 20).round().astype(int)
        return search.trial(splits, np.unique(sizes).tolist())

    def _fit(self, train: HostArray, test: HostArray) -> tuple[_Pool, pd.Series, HostArray]:
        """The pool, with the training rows first; its gains; and the labels of all the groups."""
        problem = self.problem
        train = self.rng.permutation(problem.sampled(train))
        order = self.screen.leading(problem, _by_curves(problem, train))
        pool = _Pool.of(problem, order, np.append(train, problem.sampled(test)))
        pool, gains = pool.smoothed(len(train), seed=int(self.rng.integers(2**31)))
        return pool, gains, problem.groups.of_input[order]

    def _held_out(self, split: Split, sizes: Sequence[int]) -> tuple[HostArray, HostArray]:
        pool, gains, others = self._fit(*split)
        labels = self.screen.merged_into(np.append(gains.index, others), only_sure=True)
        n_train = len(self.problem.sampled(split[0]))
        outputs = [pool.outputs_of_copy(labels[:size], n_train) for size in sizes]
        first_class = int(self.problem.has_two_classes)
        return labels, np.pad(outputs, ((0, 0), (0, 0), (first_class, 0)))  # its logit is 0


def _raw_values(
    problem: Problem, order: HostArray, rows: HostArray
) -> tuple[HostArray, HostArray, HostArray]:
    """The first columns in this order, the labels of their groups, and which are categories.

    A category that was cut to one indicator stays so, or trees would fit the noise of its levels.
    """
    sources, kinds = problem.sources[problem.design.columns], is_category(problem.table)
    pool = problem.pool(order, POOL + len(sources) - len(np.unique(sources)))
    columns, firsts, counts = np.unique(sources[pool], return_index=True, return_counts=True)
    is_raw = (columns != COVARIATE) & ((counts > 1) | ~kinds[columns])
    raw, coded = columns[is_raw], pool[~np.isin(sources[pool], columns[is_raw])]
    parts = [dense(read(problem.table, rows, raw))] if len(raw) else []
    parts += [download(problem.design.part(rows, coded))] if len(coded) else []
    labels = problem.groups.of_input[np.append(pool[firsts[is_raw]], coded)]
    return np.hstack(parts, dtype=float), labels, np.pad(kinds[raw], (0, len(coded)))


def _by_curves(problem: Problem, rows: HostArray) -> HostArray:
    """The free columns by their link to the target, which need not be monotone."""
    (order,), rows = problem.marginal_orders([rows]), rows[:COPY_ROWS]
    head, weights = order[:CURVED], problem.sampled_weights[rows]
    factors = Factors.of(download(problem.design.part(rows, head)))
    numbers = problem.target.as_numbers()[rows]
    residuals = (numbers - np.average(numbers, axis=0, weights=weights)).T * weights
    links = sum(np.square(factors.links(residual)[1:]).sum(axis=0) for residual in residuals)
    return np.append(head[np.argsort(-links)], order[CURVED:])


def _by_elimination(labels: list[int], loss: Callable[[Labels], float]) -> list[int]:
    """From the last that is left to the first that goes.

    A group is seldom missed less once others have gone, so only the cheapest are tried again.
    """
    rises, dropped, now = dict.fromkeys(labels[::-1], -np.inf), list[int](), loss(labels)
    while len(rises) > 1:
        tried = set()
        while (cheapest := min(rises, key=rises.__getitem__)) not in tried:
            rises[cheapest] = loss([label for label in rises if label != cheapest]) - now
            tried.add(cheapest)
        now += rises.pop(cheapest)
        dropped.append(cheapest)
    return [*rises, *dropped[::-1]]


def _predicted(trees: list[Any], values: HostArray, *, raw: bool) -> HostArray:
    return np.column_stack([each.predict(values, raw_score=raw, num_threads=1) for each in trees])
