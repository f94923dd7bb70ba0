"""What every selector offers once it has ranked the features."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import columns_of
from featsieve.methods.constraints import Constraints
from featsieve.methods.validation import check_panel_size, check_table, input_names, is_out_of_core


class RankingSelector(SelectorMixin, BaseEstimator):
    """A scikit-learn selector that keeps the head of a complete ranking."""

    ranking_: HostArray
    scores_: HostArray
    n_features_to_select_: int

    def panel(self, k: int | None = None) -> HostArray:
        """Return the column indices of the best `k` features, best first.

        Panels are nested. `k` may be any size up to the number of features, and defaults to
        the number selected.
        """
        check_is_fitted(self, "ranking_")
        ends = self._panel_ends()
        size = check_panel_size(k, len(ends), "k") or self.n_features_to_select_
        return np.argsort(self.ranking_)[: ends[size - 1]]

    def panel_names(self, k: int | None = None) -> HostArray:
        """Return the names of the best `k` features, best first; "x0", "x1", ... if unnamed."""
        columns = self.panel(k)
        return input_names(self)[columns]

    def transform(self, X: Any) -> Any:
        """Return the chosen columns of X, in input order."""
        if not is_out_of_core(X):
            return super().transform(X)
        return columns_of(check_table(self, X, reset=False), self.get_support(indices=True))

    def _panel_ends(self) -> HostArray:
        """How many columns the panel of each size has."""
        return np.arange(1, len(self.ranking_) + 1)

    def _panel_ranks(self) -> HostArray:
        """The size of the smallest panel that holds each column."""
        return np.searchsorted(self._panel_ends(), self.ranking_) + 1

    def _constraints(self, names: HostArray | None, width: int) -> Constraints:
        return Constraints.of(None, None, None, names, width)

    def _under(self, constraints: Constraints) -> Self:
        """An unfitted copy whose constraints, if it can have any, are these, by position."""
        return clone(self)

    def _store_ranking(self, best_first: HostArray, scores: HostArray, n_selected: int) -> None:
        """Record all the columns and the scores of the first ones. The rest score 0."""
        self.ranking_ = np.argsort(best_first) + 1
        self.scores_ = np.zeros(len(best_first))
        self.scores_[best_first[: len(scores)]] = scores
        self.n_features_to_select_ = n_selected

    def _get_support_mask(self) -> HostArray:
        size = len(self.panel())
        return self.ranking_ <= size

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
