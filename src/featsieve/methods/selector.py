"""What every selector offers once it has ranked the features."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from featsieve.engine.arrays import HostArray
from featsieve.methods.preparation import Prepared
from featsieve.methods.validation import check_panel_size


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
        size = check_panel_size(k, len(self.ranking_), "k") or self.n_features_to_select_
        return np.argsort(self.ranking_)[:size]

    def panel_names(self, k: int | None = None) -> HostArray:
        """Return the names of the best `k` features, best first; "x0", "x1", ... if unnamed."""
        columns = self.panel(k)
        if hasattr(self, "feature_names_in_"):
            return self.feature_names_in_[columns]
        return np.array([f"x{column}" for column in columns], dtype=object)

    def _store_ranking(
        self, data: Prepared, order: HostArray, scores: HostArray, n_selected: int
    ) -> None:
        """Record the distinct columns and their scores, best first. Spare columns score 0."""
        best_first = data.best_first(order)
        self.ranking_ = np.argsort(best_first) + 1
        self.scores_ = np.zeros(len(best_first))
        self.scores_[best_first[: len(scores)]] = scores
        self.n_features_to_select_ = n_selected

    def _get_support_mask(self) -> HostArray:
        check_is_fitted(self, "ranking_")
        return self.ranking_ <= self.n_features_to_select_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
