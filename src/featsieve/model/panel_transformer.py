"""From a new table to a fitted panel's values, with the checks that the table must pass."""

import warnings
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from featsieve.checks.counts import behaves_as_counts, gaps_may_come_as_zeros
from featsieve.checks.fingerprints import Fingerprints
from featsieve.checks.outcome import Outcome
from featsieve.checks.ranges import Ranges
from featsieve.checks.shift import Recentring, TrainingCohort
from featsieve.data.conversion import Matrix, as_table, feature_names_of
from featsieve.data.levels import (
    MISSING,
    OTHER,
    Levels,
    decoded,
    levels_among,
    levels_of,
    recoded,
)
from featsieve.data.matching import matched_features, require_features
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, Table, blocks, columns_of, dense, read
from featsieve.messages import listed, parameter, quoted
from featsieve.preprocessing.normalisation import (
    ByAssay,
    Normalisation,
    holds_counts,
)
from featsieve.preprocessing.panel_totals import PanelTotal
from featsieve.selectors.arguments import input_names
from featsieve.tasks.target import Target

NOT_COUNTS = (
    "The model was trained on raw counts, which it normalises and logs itself, and these values "
    "have fractions or are negative."
)
FEWEST_STRANGE = 10  # samples; fewer may well all have rare levels
FEWEST_TO_BE_EMPTY = 10  # samples; in fewer, a feature may well have gone undetected


class PanelTransformer(BaseEstimator):
    """The part of `PanelModel` that finds, normalises and checks the panel's columns."""

    check_scale: bool
    _panel: HostArray
    _levels: Levels
    _normalisation: Normalisation | ByAssay | PanelTotal | None

    @property
    def panel_names_(self) -> HostArray:
        return self._names[self._panel]

    @property
    def required_names_(self) -> HostArray:
        return self._names[self._required]

    @property
    def usual_depths_(self) -> pd.Series | None:
        names, normalisation = self.panel_names_, self._normalisation
        return (
            None
            if normalisation is None
            else pd.Series(normalisation.usual_depths(self._panel), names)
        )

    def transform(self, X: Matrix, feature_names: ArrayLike | None = None) -> pd.DataFrame:
        """Return the panel's columns, best first, after any normalisation.

        A sample without counts to be normalised by is all NaN.
        """
        values = self._checked_values(X, feature_names)
        index = X.index if isinstance(X, pd.DataFrame) else None
        frame = pd.DataFrame(values, index, self.panel_names_)
        for j in levels_among(self._levels, self._panel):
            given = self._as_given(X, feature_names, self._panel[[j]])
            codes, levels = dense(read(given))[:, 0], levels_of(given)
            frame.isetitem(j, decoded(codes, levels[0]) if levels else codes)
        return frame

    def scale_problem(self, X: Matrix, feature_names: ArrayLike | None = None) -> str | None:
        """Return why X seems to be on another scale than the training table, if it does."""
        table = self._required_columns(X, feature_names)
        return self._problem(table, self._values(table))

    def shift_table(self, X: Matrix, feature_names: ArrayLike | None = None) -> pd.DataFrame:
        """Return each feature's mean and standard deviation in training and in X, side by side.

        `shift` is the change in the mean, in training standard deviations, and `measured` is the
        share of the rows of X that have a value. A category has only that.
        """
        values, trained = self._values(self._required_columns(X, feature_names)), self._cohort
        amounts, unknown = pd.DataFrame(self._amounts(values)), np.full(len(self._panel), np.nan)
        moments = (unknown, unknown) if trained is None else (trained.mean, trained.spread)
        mean, spread = self._amounts(np.array(moments))
        return pd.DataFrame(
            {
                "feature": self.panel_names_,
                "training_mean": mean,
                "training_sd": spread,
                "mean": amounts.mean(),
                "sd": amounts.std(ddof=0),
                "shift": (amounts.mean() - mean) / np.where(spread > 0, spread, np.nan),
                "measured": 1 - np.isnan(values).mean(axis=0),
            }
        )

    def recentred(self, X: Matrix, feature_names: ArrayLike | None = None) -> Self:
        """Return a copy for a cohort, such as another site's, whose values are shifted as X's are.

        It moves each of the panel's columns from its mean in X to its training mean, and stretches
        them all by one factor. That is right only if X has about the training mix of classes.
        """
        table, model = self._required_columns(X, feature_names), copy(self)
        if self._cohort is None:
            raise ValueError("This model was saved without its training means. Fit it again.")
        model._recentring = None
        model._recentring = self._cohort.recentring(self._amounts(model._values(table)))
        return model

    def count_training_rows(self, X: Any, feature_names: ArrayLike | None = None) -> int:
        """Return how many rows of X the model was trained on, judging by their fingerprints."""
        check_is_fitted(self, "task_")
        X = X if hasattr(X, "columns") else as_table(X, list(self._levels))
        names, counts = self._names_in(X, feature_names), [0]
        for prints in self._fingerprints:
            wanted = self._names[prints.columns].tolist()
            if names is None or (matched_features(wanted, names.tolist()) >= 0).all():
                counts.append(prints.count_seen(self._find(X, names, prints.columns)))
        return max(counts)

    @property
    def _names(self) -> HostArray:
        check_is_fitted(self, "task_")
        return input_names(self)

    def _remember(self, raw: Table, inputs: Table, target: Target) -> None:
        """What a new table is checked against."""
        normalisation, panel = self._normalisation, self._panel
        self._required = normalisation.needed(panel) if normalisation else np.sort(panel)
        required = SomeColumns(raw, self._required)
        self._needs_counts = normalisation is not None and holds_counts(required)
        amounts = self._amounts(dense(inputs))
        self._empty, self._ranges = _empty_columns(required), Ranges.of(amounts)
        self._fingerprints = Fingerprints.of(raw, panel)
        kinds = Outcome.of_target(target).kinds()
        self._cohort: TrainingCohort | None = TrainingCohort.of(amounts, kinds)
        self._zeros_are_gaps = normalisation is None and gaps_may_come_as_zeros(raw)
        self._recentring: Recentring | None = None

    def _checked_values(self, X: Any, feature_names: Any) -> HostArray:
        table = self._required_columns(X, feature_names)
        values = self._values(table)
        if self.check_scale and (problem := self._problem(table, values)):
            raise ValueError(
                f"{problem} Give values of the kind that it was trained on, use the copy that "
                f"`recentred` gives, or set {parameter('check_scale', False)}."
            )
        self._warn_of_strange_levels(values)
        return values

    def _warn_of_strange_levels(self, values: HostArray) -> None:
        for j, levels in levels_among(self._levels, self._panel).items():
            codes = values[~np.isnan(values[:, j]), j]
            blank = [OTHER, *(code for code, level in enumerate(levels) if level == MISSING)]
            if levels and len(codes) >= FEWEST_STRANGE and np.isin(codes, blank).all():
                name = quoted(self.panel_names_[j])
                message = f"{name} has none of the levels that the model knows: {listed(levels)}."
                warnings.warn(message, stacklevel=4)

    def _amounts(self, values: HostArray) -> HostArray:
        """The panel's values with gaps for its categories, whose codes have no scale."""
        return np.where(self._is_amount, values, np.nan) if self._levels else values

    @property
    def _is_amount(self) -> HostArray:
        return ~np.isin(self._panel, list(self._levels))

    def _problem(self, required: Table, values: HostArray) -> str | None:
        if self._needs_counts and not (holds_counts(required) or behaves_as_counts(required)):
            return NOT_COUNTS
        values = self._amounts(values)
        problem = self._ranges.problem(values, self.panel_names_)
        if problem is None and self._cohort is not None:
            return self._cohort.problem(values, self.panel_names_)
        return problem

    def _required_columns(self, X: Any, feature_names: Any) -> Table:
        names = self.required_names_
        table = self._find(X, feature_names, self._required)
        empty = names[np.setdiff1d(_empty_columns(table), self._empty)].tolist()
        if empty and table.shape[0] < FEWEST_TO_BE_EMPTY:
            telling = self._with_telling_gaps()
            empty = [name for name in empty if name not in telling]
        if empty:
            raise ValueError(
                f"The table has no values in {len(empty)} of the model's columns: {listed(empty)}."
            )
        return table

    def _values(self, required: Table) -> HostArray:
        values = self._normalised(required)
        if self._zeros_are_gaps:
            values = np.where((values == 0) & self._is_amount, np.nan, values)
        if self._recentring is None:
            return values
        return np.where(self._is_amount, self._recentring.apply(values), values)

    def _normalised(self, required: Table) -> HostArray:
        panel = np.searchsorted(self._required, self._panel)
        if self._normalisation is None:
            return dense(columns_of(required, panel))
        normalisation = self._normalisation.within(self._required)
        values = dense(columns_of(normalisation.apply(required), panel))
        return np.where(normalisation.has_depth(required)[:, None], values, np.nan)

    def _names_in(self, X: Any, feature_names: Any) -> HostArray | None:
        """None if the columns of X go by position."""
        has_names = feature_names is not None or hasattr(X, "columns")
        if not has_names or not hasattr(self, "feature_names_in_"):
            return None
        return feature_names_of(X, feature_names, np.shape(X)[1])

    def _find(self, X: Any, feature_names: Any, columns: HostArray) -> Table:
        """The columns of X that are these columns of the training table, with its codes."""
        levels = levels_among(self._levels, columns)
        return recoded(self._as_given(X, feature_names, columns), levels, self._names[columns])

    def _as_given(self, X: Any, feature_names: Any, columns: HostArray) -> Table:
        names = self._names_in(X, feature_names)
        if names is not None and not np.array_equal(names, self._names):
            found = require_features(self._names[columns].tolist(), names.tolist())
        else:
            found = columns
        categorical = list(levels_among(self._levels, columns))
        if names is not None and hasattr(X, "columns"):  # the other columns need not be numbers
            return as_table(X.iloc[:, found] if hasattr(X, "iloc") else X[:, found], categorical)
        table = as_table(X, np.asarray(found)[categorical].tolist())
        if names is None and table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but PanelModel is expecting "
                f"{self.n_features_in_} features as input, since it has no names to find them by."
            )
        return SomeColumns(table, found)

    def _with_telling_gaps(self) -> list[str]:
        """The features whose gaps say something."""
        return []


def _empty_columns(table: Table) -> HostArray:
    empty = np.arange(table.shape[1])
    for _, piece in blocks(table, empty):
        empty = empty[np.isnan(dense(piece[:, empty])).all(axis=0)]
        if not len(empty):
            break
    return empty
