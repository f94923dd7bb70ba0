"""The selector protocol: all that a study may ask of a selector."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from featsieve.data.columns import Columns
from featsieve.data.conversion import is_out_of_core
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import columns_of
from featsieve.engine.tensors import on_host
from featsieve.messages import listed
from featsieve.selectors.arguments import check_count, check_panel_size, check_table, input_names
from featsieve.selectors.constraints import Constraints
from featsieve.tasks.classification import Classes
from featsieve.tasks.registry import needs_target
from featsieve.tasks.target import Task


class FoldRanking(NamedTuple):
    """The head of the ranking that some of the rows gave."""

    train: HostArray
    test: HostArray
    best_first: HostArray
    widths: HostArray  # of the panel of each size

    def panel(self, k: int) -> HostArray:
        return self.best_first[: self.widths[:k][-1]]


class RankingSelector(SelectorMixin, BaseEstimator):
    """A scikit-learn selector that keeps the head of a complete ranking.

    A subclass takes `n_features_to_select` and `random_state`, and ends its `fit` with
    `_store_ranking`. It overrides the other methods only if it has tasks or constraints.
    """

    takes_categories = False
    n_features_to_select: Any = None
    ranking_: HostArray
    scores_: HostArray
    n_features_to_select_: int
    _ends: HostArray  # the panel widths, where they are not 1, 2, 3 and so on up to every column
    _fold_rankings: Sequence[FoldRanking] = ()

    def panel(self, k: int | None = None) -> HostArray:
        """Return the column indices of the best `k` features, best first.

        Panels are nested. `k` may be any size up to the number of features, and defaults to
        the number selected.
        """
        check_is_fitted(self, "ranking_")
        widths = self.panel_widths()
        size = check_panel_size(k, len(widths), "k") or self.n_features_to_select_
        return np.argsort(self.ranking_)[: widths[size - 1]]

    def panel_names(self, k: int | None = None) -> HostArray:
        """Return the names of the best `k` features, best first; "x0", "x1", ... if unnamed."""
        columns = self.panel(k)
        return input_names(self)[columns]

    def transform(self, X: Any) -> Any:
        """Return the chosen columns of X, in the order that the fit had them in.

        If the fit had names, a data frame needs only these columns, in any order.
        """
        X = on_host(X)
        if hasattr(X, "collect") or is_out_of_core(X):  # a lazy frame is refused there
            return columns_of(check_table(self, X, reset=False), self.get_support(indices=True))
        given = {name for name in getattr(X, "columns", ()) if isinstance(name, str)}
        if not given or not hasattr(self, "feature_names_in_"):
            return super().transform(X)
        names = self.get_feature_names_out().tolist()
        if absent := [name for name in names if name not in given]:
            raise ValueError(f"X lacks these columns of the panel: {listed(absent)}.")
        own = getattr(self, "_sklearn_output_config", {})
        output = own.get("transform", get_config()["transform_output"])
        if output == "pandas" and not isinstance(X, pd.DataFrame):  # each column keeps its type
            return pd.DataFrame({name: X[name].to_numpy() for name in names})
        return np.array(X[names]) if output == "default" else X[names]

    def panel_widths(self) -> HostArray:
        """Return how many columns the panel of each size has: more, with feature groups."""
        return getattr(self, "_ends", np.arange(1, len(self.ranking_) + 1))

    def panel_ranks(self) -> HostArray:
        """Return the size of the smallest panel that holds each column."""
        return np.searchsorted(self.panel_widths(), self.ranking_) + 1

    def fold_rankings(self) -> Sequence[FoldRanking]:
        """Return the rankings that the fit made without some of its rows, if it made any.

        They let a model be calibrated without repeating the selection, and are not saved.
        """
        return self._fold_rankings

    def method_name(self) -> str:
        """Return what an evaluation calls this selector."""
        return type(self).__name__

    def requested_size(self) -> int | None:
        """Return the size that was asked for, or None if the fit chooses one."""
        if self.n_features_to_select in ("auto", None):
            return None
        return check_count("n_features_to_select", self.n_features_to_select)

    def ranks_every_feature(self) -> bool:
        """Return whether panels of other sizes than the selected one mean anything."""
        return True

    def declared_task(self) -> Task | None:
        """Return the task that the selector is set to or built for; None if y decides."""
        return self.get_params(deep=False).get("task", Classes.task)

    def for_task(self, task: Task) -> Self:
        """Return an unfitted copy, set to this task if it can do several."""
        return self._with_settings(task=task)

    def settled(self) -> Self:
        """Return an unfitted copy that keeps the size and settings which this fit chose."""
        return self._with_settings(n_features_to_select=self.n_features_to_select_)

    def for_panels_up_to(self, size: int) -> Self:
        """Return an unfitted copy with the same panels up to this size. It may skip the rest."""
        return clone(self)

    def quiet(self) -> Self:
        """Return an unfitted copy that shows no progress."""
        return self._with_settings(verbose=False)

    def constraints(self, names: HostArray | None, width: int) -> Constraints:
        """Return what the selector includes, excludes and groups in a table of these columns."""
        return Constraints.of(self.get_params(deep=False), Columns(names, width))

    def with_constraints(self, constraints: Constraints) -> Self:
        """Return an unfitted copy with these constraints, by position, as far as it takes any."""
        return self._with_settings(**constraints.as_parameters())

    def _with_settings(self, **settings: Any) -> Self:
        """An unfitted copy with those of the settings that are among its parameters."""
        known = settings.keys() & self.get_params(deep=False)
        return clone(self).set_params(**{name: settings[name] for name in known})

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
        tags.target_tags.required = needs_target(self.declared_task())
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
