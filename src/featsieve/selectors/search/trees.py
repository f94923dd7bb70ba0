"""The tree search: fit boosted trees, and drop the features that a small copy misses least.

The copies learn the trees' fitted values, which are far less noisy than the target, so that small
differences between panels show (projection; Piironen and Vehtari, 2020).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from featsieve.data.levels import is_category
from featsieve.engine.arrays import HostArray, download
from featsieve.engine.groups import FIXED
from featsieve.engine.tables import dense, read
from featsieve.selectors.search.problem import COVARIATE, Problem
from featsieve.selectors.search.results import HeldOutScores, Ranking
from featsieve.selectors.search.screen import Screen
from featsieve.tasks.splits import Split

POOL = 150  # columns
SHORTLIST, RIVALS = 20, 6  # groups that are dropped one by one, and tried for each drop
COPY_ROWS = 5000
FULL = {"num_iterations": 100, "learning_rate": 0.06, "feature_fraction": 0.7}
FULL |= {"bagging_fraction": 0.8, "bagging_freq": 1}
SMALL = {"num_iterations": 25, "learning_rate": 0.25}
SHARED = {"num_leaves": 15, "lambda_l2": 2, "num_threads": 1, "force_col_wise": True, "verbose": -1}


class _Boosted(NamedTuple):
    boosters: list[Any]  # one for each output
    gains: pd.Series  # by the label of a free group, the largest first


@dataclass(frozen=True)
class _Pool:
    """Raw values, with missing ones and categories as they are, and the outputs to be learnt."""

    values: HostArray
    labels: HostArray  # of the columns' groups
    is_category: HostArray
    numbers: HostArray
    weights: HostArray
    are_chances: bool

    @classmethod
    def of(cls, problem: Problem, positions: HostArray, rows: HostArray) -> Self:
        sources = problem.sources[problem.design.columns]
        covariates = np.flatnonzero(sources == COVARIATE)
        positions = np.setdiff1d(positions, covariates)
        columns, firsts = np.unique(sources[positions], return_index=True)
        values = dense(read(problem.table, rows, columns))
        if len(covariates):
            values = np.hstack([values, download(problem.design.part(rows, covariates))])
        labels = problem.groups.of_input[np.append(positions[firsts], covariates)]
        categories = np.pad(is_category(problem.table)[columns], (0, len(covariates)))
        numbers, weights = problem.target.as_numbers(), problem.sampled_weights[rows]
        are_chances = bool(np.isin(numbers, (0, 1)).all())
        numbers = numbers[rows, -problem.n_outputs :]
        return cls(values.astype(float), labels, categories, numbers, weights, are_chances)

    def inputs(self, labels: Sequence[int] | pd.Index) -> HostArray:
        return np.isin(self.labels, [FIXED, *labels])

    def boost(self, inputs: HostArray, numbers: HostArray, settings: dict[str, Any]) -> _Boosted:
        """Trees for the first rows, as many as have numbers."""
        from lightgbm import Dataset, train

        values, weights = self.values[: len(numbers), inputs], self.weights[: len(numbers)]
        categories = np.flatnonzero(self.is_category[inputs]).tolist()
        settings = SHARED | settings | {"objective": "cross_entropy" if self.are_chances else "l2"}
        settings["min_data_in_leaf"] = int(np.clip(len(values) // 20, 2, 20))
        boosters = [
            train(
                settings,
                Dataset(values, y, weight=weights / weights.mean(), categorical_feature=categories),
                keep_training_booster=True,
            )
            for y in numbers.T
        ]
        gains = pd.Series(sum(each.feature_importance("gain") for each in boosters))
        gains = gains.groupby(self.labels[inputs]).sum().drop(FIXED, errors="ignore")
        return _Boosted(boosters, gains.sort_values(ascending=False, kind="stable"))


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
        pool, full, others = self._fit(np.arange(len(self.problem.target)), np.arange(0))
        fitted = _predicted(full, pool.values[:COPY_ROWS], raw=False)

        @cache
        def copy(labels: frozenset[int]) -> tuple[float, pd.Index]:
            boosters, gains = pool.boost(pool.inputs([*labels]), fitted, SMALL)
            return sum(each.eval_train()[0][2] for each in boosters), gains.index

        left, dropped = frozenset(full.gains.index[:SHORTLIST]), []
        while len(left) > 1:
            _, by_gain = copy(left)
            losses = {label: copy(left - {label})[0] for label in by_gain[::-1][:RIVALS]}
            dropped.append(min(losses, key=losses.__getitem__))
            left -= {dropped[-1]}
        labels = np.concatenate([[*left, *dropped[::-1]], full.gains.index, others])
        return Ranking(labels, full.gains[pd.unique(labels)[: len(full.gains)]].to_numpy())

    def held_out_rankings(self, size: int) -> list[tuple[Split, HostArray]]:
        return self.rankings

    def scores_by_size(self, problem: Problem, splits: list[Split]) -> HeldOutScores:
        search = self if problem is self.problem else TreeSearch("", problem, Screen(), self.rng)
        sizes = np.geomspace(1, min(len(problem.groups), POOL), 20).round().astype(int)
        return search.trial(splits, np.unique(sizes).tolist())

    def _fit(self, train: HostArray, test: HostArray) -> tuple[_Pool, _Boosted, HostArray]:
        """The pool, with the training rows first; its trees; and the labels of all the groups."""
        problem = self.problem
        order = self.screen.leading(problem, problem.marginal_orders([train])[0])
        train = self.rng.permutation(problem.sampled(train))
        n_columns = POOL + len(order) - len(problem.groups)  # a category's levels count as one
        rows = np.append(train, problem.sampled(test))
        pool = _Pool.of(problem, problem.pool(order, n_columns), rows)
        settings = FULL | {"seed": int(self.rng.integers(2**31))}
        full = pool.boost(pool.inputs(pool.labels), pool.numbers[: len(train)], settings)
        return pool, full, problem.groups.of_input[order]

    def _held_out(self, split: Split, sizes: Sequence[int]) -> tuple[HostArray, HostArray]:
        pool, full, others = self._fit(*split)
        labels = self.screen.merged_into(np.append(full.gains.index, others), only_sure=True)
        n_train, outputs = len(self.problem.sampled(split[0])), []
        for size in sizes:
            inputs = pool.inputs(labels[:size])
            small = pool.boost(inputs, pool.numbers[:n_train], SMALL)
            outputs.append(_predicted(small, pool.values[n_train:, inputs], raw=True))
        first_class = self.problem.target.as_numbers().shape[1] - self.problem.n_outputs
        return labels, np.pad(outputs, ((0, 0), (0, 0), (first_class, 0)))  # its logit is 0


def _predicted(boosted: _Boosted, values: HostArray, *, raw: bool) -> HostArray:
    outputs = [each.predict(values, raw_score=raw, num_threads=1) for each in boosted.boosters]
    return np.column_stack(outputs)
