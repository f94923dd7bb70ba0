"""From a new table to what a fitted model's predictor takes, with the checks on the way."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from featsieve.checks.shift import RECENTRING_ASSUMES, Recentring
from featsieve.data.conversion import Matrix, as_table
from featsieve.data.levels import decoded, levels_among, levels_of
from featsieve.data.lists import Catalogue
from featsieve.data.samples import Samples, cohort_names, covariate_frame
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, columns_of, dense, is_sparse, read
from featsieve.messages import parameter
from featsieve.model.covariates import Covariates
from featsieve.model.expectations import Expectations, warn_of_strange_levels
from featsieve.model.known_columns import KnownColumns
from featsieve.preprocessing.preprocessor import Preprocessor

MOST_DENSE = 1000  # columns of a sparse table that a predictor is given as an array


class PanelInputs(TransformerMixin, BaseEstimator):
    """The half of `PanelModel` that finds, preprocesses and checks the panel's columns."""

    check_scale: bool
    use_covariates: bool
    preprocessor_: Preprocessor
    _panel: HostArray
    _covariates: Covariates | None
    _expected: Expectations | None  # a fold's model has none
    _recentring: Recentring | None

    @property
    def panel_(self) -> HostArray:
        check_is_fitted(self, "task_")
        return self._panel

    @property
    def panel_names_(self) -> HostArray:
        return self._columns.titles[self._panel]

    @property
    def required_names_(self) -> HostArray:
        return self._columns.titles[np.delete(self._required, self._failed)]

    @property
    def kinds_(self) -> HostArray:
        check_is_fitted(self, "task_")
        return self.preprocessor_.kinds

    @property
    def usual_depths_(self) -> pd.Series | None:
        names = self.panel_names_
        depths = pd.Series(self.preprocessor_.usual_depths()[self._panel], names)
        return None if depths.isna().all() else depths

    @property
    def covariate_names_(self) -> list[str]:
        check_is_fitted(self, "task_")
        return self._covariates.names if self._covariates and self.use_covariates else []

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> HostArray:
        """Return the names of the columns that `transform` gives."""
        check_is_fitted(self, "task_")
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)[self._panel]

    def transform(
        self, X: Matrix, feature_names: ArrayLike | None = None, *, cohort: Any = None
    ) -> pd.DataFrame:
        """Return the panel's columns, best first, after any normalisation.

        A sample without counts to be normalised by is all NaN.
        """
        values = self._checked_values(X, feature_names, cohort)
        index = X.index if isinstance(X, pd.DataFrame) else None
        frame = pd.DataFrame(values, index, self.panel_names_)
        for j in levels_among(self.preprocessor_.levels, self._panel):
            if self._panel[j] in self._required[self._failed]:
                continue
            given = self._columns.as_given(X, feature_names, self._panel[[j]])
            codes, levels = dense(read(given))[:, 0], levels_of(given)
            frame.isetitem(j, decoded(codes, levels[0]) if levels else codes)
        return frame

    def panel_values(
        self, X: Matrix, feature_names: ArrayLike | None = None, *, cohort: Any = None
    ) -> HostArray:
        """Return the panel as `predictor_` takes it, without checking its values."""
        return dense(self._values(self._find(X, feature_names), cohort))

    def are_blank(self, values: HostArray) -> HostArray:
        """Return which rows of `panel_values` have nothing to be predicted from."""
        is_usual = self._expected is not None and self._expected.had_empty_rows
        return np.asarray(np.isnan(values).all(axis=1) & (not is_usual))

    def predictor_inputs(self, table: Table, names: HostArray | None, samples: Samples) -> Table:
        """Return all that `predictor_` takes for these samples, without checking their values."""
        values: Table = np.empty((samples.size, 0))
        if len(self._panel):
            values = self._values(self._find(table, names), samples.cohorts)
        return self._with_covariates(values, samples.covariates)

    def scale_problem(
        self,
        X: Matrix,
        feature_names: ArrayLike | None = None,
        *,
        covariates: Any = None,
        cohort: Any = None,
    ) -> str | None:
        """Return why X seems to be on another scale than the training table, if it does."""
        required = self._required_table(X, feature_names)
        problem = self._problem(required, dense(self._values(required, cohort)))
        return problem or self._covariates_problem(covariates, required.shape[0])

    def unchecked_note(self, n_samples: int) -> str | None:
        """Return a sentence if so few new samples are too few to be checked for a shift."""
        trained = self._expectations.cohort
        return None if trained is None else trained.too_few(n_samples)

    def finds_covariates(self, frame: pd.DataFrame | None) -> bool:
        """Return whether the frame has all the covariates that the model was fitted with."""
        return frame is not None and self._covariates is not None and self._covariates.are_in(frame)

    def shift_table(
        self, X: Matrix, feature_names: ArrayLike | None = None, *, cohort: Any = None
    ) -> pd.DataFrame:
        """Return each feature's mean and standard deviation in training and in X, side by side.

        `shift` is the change in the mean, in training standard deviations, and `measured` is the
        share of the rows of X that have a value. A category has only that.
        """
        table = self._expectations.shift_table(
            self.panel_values(X, feature_names, cohort=cohort), self._is_number
        )
        table.insert(0, "feature", self.panel_names_)
        return table

    def recentred(self, X: Matrix, feature_names: ArrayLike | None = None) -> Self:
        """Return a copy for a cohort, such as another site's, whose values are shifted as X's are.

        It moves each of the panel's columns from its mean in X to its training mean, and stretches
        them all by one factor. That is right only if X has about the training mix of classes.
        """
        if (trained := self._expectations.cohort) is None:
            raise ValueError("This model was saved without its training means. Fit it again.")
        model = copy(self)
        model._recentring = None
        model._recentring = trained.recentring(self._numbers(model.panel_values(X, feature_names)))
        return model

    def without(self, features: str | Sequence[str]) -> Self:
        """Return a copy that takes these features as missing, such as genes whose probes failed.

        A new table may lack them, and whatever it has for them is ignored. The copy does not say
        which samples are `unfamiliar`, since without an abundant gene many known ones seem so.
        """
        titles, expected = self._columns.titles[self._required], self._expectations
        found = Catalogue(titles, None, None).find(parameter("without"), features)
        failed = np.union1d(expected.failed, found)
        if np.isin(self._panel, self._required[failed]).all():
            raise ValueError(f"{parameter('without')} leaves nothing of the panel.")
        model = copy(self)
        model._expected = replace(expected, failed=failed, novelty=None)
        return model

    def count_training_rows(self, X: Any, feature_names: ArrayLike | None = None) -> int:
        """Return how many rows of X the model was trained on, judging by their fingerprints."""
        columns, counts = self._columns, [0]
        X = X if hasattr(X, "columns") else as_table(X, list(columns.levels))
        for prints in self._expectations.fingerprints:
            if columns.are_in(X, feature_names, prints.columns):
                counts.append(prints.count_seen(columns.find(X, feature_names, prints.columns)))
        return max(counts)

    @property
    def _columns(self) -> KnownColumns:
        check_is_fitted(self, "task_")
        names = getattr(self, "feature_names_in_", None)
        return KnownColumns(names, self.n_features_in_, self.preprocessor_.levels)

    @property
    def _required(self) -> HostArray:
        return self.preprocessor_.needed(self._panel)

    @property
    def _failed(self) -> HostArray:
        return np.arange(0) if self._expected is None else self._expected.failed

    @property
    def _expectations(self) -> Expectations:
        check_is_fitted(self, "task_")
        if self._expected is None:
            raise ValueError("A fold's model keeps no record of its training values.")
        return self._expected

    @property
    def _is_number(self) -> HostArray:
        return ~np.isin(self._panel, list(self.preprocessor_.levels))

    def _numbers(self, values: HostArray) -> HostArray:
        """The panel's values with NaN for its categories, whose codes have no scale."""
        return np.where(self._is_number, values, np.nan)

    def _find(self, X: Any, feature_names: Any) -> Table:
        return self._columns.find_without(X, feature_names, self._required, self._failed)

    def _required_table(self, X: Any, feature_names: Any) -> Table:
        table = self._find(X, feature_names)
        if self._expected is not None:
            self._expected.refuse_empty(table, self._columns.titles[self._required])
        return table

    def _values(self, required: Table, cohort: Any) -> Table:
        """The one way from measured values to those that the predictor takes."""
        needed = self._required
        steps, panel = self.preprocessor_.within(needed), needed.searchsorted(self._panel)
        cohorts = None if cohort is None else cohort_names(cohort, required.shape[0])
        values = columns_of(steps.of_panel(required, panel, cohorts), np.arange(len(panel)))
        if is_sparse(values) and len(panel) > MOST_DENSE and not self._recentring:
            return values
        values = np.where(steps.has_depth(required)[:, None], dense(values), np.nan)
        if self._recentring is None:
            return values
        return np.where(self._is_number, self._recentring.apply(values), values)

    def _with_covariates(self, values: Table, covariates: Any) -> Table:
        if not self.covariate_names_ or self._covariates is None:
            return values
        n_rows = values.shape[0]
        frame = pd.DataFrame() if covariates is None else covariate_frame(covariates, n_rows)
        return np.column_stack([dense(values), dense(read(self._covariates.values(frame)))])

    def _problem(self, required: Table, values: HostArray) -> str | None:
        if self._expected is None:
            return None
        return self._expected.problem(required, self._numbers(values), self.panel_names_)

    def _covariates_problem(self, covariates: Any, n_rows: int) -> str | None:
        if covariates is None or not self.covariate_names_ or self._covariates is None:
            return None
        frame = covariate_frame(covariates, n_rows)
        self._covariates.check(frame)
        return self._covariates.problem(frame)

    def _checked_values(self, X: Any, names: Any, cohort: Any, covariates: Any = None) -> HostArray:
        required = self._required_table(X, names)
        values = dense(self._values(required, cohort))
        of_covariates = self._covariates_problem(covariates, len(values))
        if self.check_scale and (problem := self._problem(required, values) or of_covariates):
            raise ValueError(
                f"{problem} Give values of the kind that it was trained on, or set "
                f"{parameter('check_scale', False)}. For a shift between sites or batches, "
                f"`recentred` gives a copy that {RECENTRING_ASSUMES}."
            )
        levels = levels_among(self.preprocessor_.levels, self._panel)
        warn_of_strange_levels(values, levels, self.panel_names_)
        return values
