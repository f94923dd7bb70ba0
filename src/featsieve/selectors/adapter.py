"""The one place where a selector from outside becomes one of featsieve's."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from featsieve.data.conversion import Matrix
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import read
from featsieve.preprocessing.categories import Indicators
from featsieve.preprocessing.standardiser import Standardiser
from featsieve.selectors.arguments import Seed, check_panel_size, check_table, seed_from
from featsieve.selectors.baseline_scores import imputed
from featsieve.selectors.fitting import seeded
from featsieve.selectors.metadata import fit_arguments
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.sieve import Sieve
from featsieve.tasks.splits import group_codes
from featsieve.tasks.target import Task


def as_selector(selector: Any, filter_size: int | None = None) -> RankingSelector:
    """The selector as a `RankingSelector`. None stands for a `Sieve`.

    `filter_size` replaces the size of a scikit-learn filter, such as `SelectKBest`.
    """
    if selector is None:
        return Sieve()
    if isinstance(selector, RankingSelector):
        return selector
    if not hasattr(selector, "get_support"):
        raise ValueError(f"A {type(selector).__name__} is no selector: it has no get_support.")
    return SklearnSelector(selector, filter_size)


class SklearnSelector(RankingSelector):
    """A scikit-learn selector that takes raw tables, and keeps only its ranking.

    A filter, which has a `score_func`, ranks every feature, and `n_features_to_select` overrides
    its size. Any other selector gets standardised columns, and gives one panel. A category
    counts as much as its best level.
    """

    takes_categories = True

    def __init__(
        self,
        selector: Any,
        n_features_to_select: int | None = None,
        *,
        task: Task | None = None,
        random_state: Seed = None,
    ) -> None:
        self.selector = selector
        self.n_features_to_select = n_features_to_select
        self.task = task
        self.random_state = random_state

    def fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        table = check_table(self, X, reset=True)
        indicators = Indicators.of(table, group_codes(groups, table.shape[0]))
        table = indicators.apply(table)
        selector = seeded(self.selector, seed_from(self.random_state))
        arguments = fit_arguments(selector, groups=groups, sample_weight=sample_weight)
        if self.ranks_every_feature():
            selector.fit(imputed(read(table)), y, **arguments)
            scores = np.nan_to_num(selector.scores_)
        else:
            selector.fit(Standardiser().fit_transform(table), y, **arguments)
            scores = selector.get_support().astype(float)
        best_inputs = indicators.largest(scores)
        scores, support = scores[best_inputs], selector.get_support()
        best_first = np.argsort(-scores, kind="stable")
        size = self._size(
            support if self.ranks_every_feature() else support[best_inputs], len(scores)
        )
        self._store_ranking(best_first, scores[best_first], size)
        return self

    def method_name(self) -> str:
        return type(self.selector).__name__

    def ranks_every_feature(self) -> bool:
        return hasattr(self.selector, "score_func")

    def requested_size(self) -> int | None:
        if not self.ranks_every_feature():
            return None
        size = super().requested_size() or getattr(self.selector, "k", None)
        return None if size == "all" else size

    def _size(self, support: HostArray, width: int) -> int:
        if self.ranks_every_feature() and super().requested_size():
            return check_panel_size(self.n_features_to_select, width) or 0
        if not support.any():
            raise ValueError(f"{self.method_name()} chose no feature.")
        return min(int(support.sum()), width)


class FixedPanel(RankingSelector):
    """The same columns from any rows."""

    takes_categories = True

    def __init__(self, columns: HostArray, *, task: Task | None = None) -> None:
        self.columns = columns
        self.task = task

    def fit(
        self, X: Matrix, y: Any = None, covariates: Any = None, sample_weight: Any = None
    ) -> Self:
        others = np.delete(np.arange(check_table(self, X, reset=True).shape[1]), self.columns)
        self._store_ranking(np.append(self.columns, others), np.zeros(0), len(self.columns))
        return self

    def method_name(self) -> str:
        return "panel"

    def ranks_every_feature(self) -> bool:
        return False

    def requested_size(self) -> int:
        return len(self.columns)
