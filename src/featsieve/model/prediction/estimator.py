"""A user's scikit-learn estimator, with outputs on the scale of the task's loss."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from featsieve.data.levels import Levels, decoded, is_category, levels_of, with_training_codes
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, dense, is_sparse, read
from featsieve.model.panel_inputs import MOST_DENSE
from featsieve.preprocessing.standardiser import Standardiser
from featsieve.selectors.fitting import fit_copy
from featsieve.tasks.survival import Survival
from featsieve.tasks.target import Target

DOUBT = 0.005  # added to probabilities, since a forest's can be 0
OUTPUT_GRID = np.sinh(np.linspace(-12, 12, 4001))


@dataclass(frozen=True)
class UserEstimator:
    estimator: Any
    scaler: Standardiser | None  # None if it takes raw columns
    is_sparse: bool
    levels: Levels
    names: HostArray | None
    target: Target  # without rows
    medians: HostArray | float = np.nan  # stand in where training had no missing value
    factor: HostArray | float = 1
    offsets: HostArray | float = 0

    @classmethod
    def fit(
        cls, estimator: Any, table: Table, samples: Samples, names: HostArray | None, seed: int
    ) -> Self:
        samples, target = replace(samples, covariates=None), samples.target.of_rows(np.arange(0))
        stays_sparse = is_sparse(table) and table.shape[1] > MOST_DENSE
        estimator = _scoring_each_class(estimator)
        model = cls(estimator, None, stays_sparse, levels_of(table), names, target)

        def fitted(model: Self) -> Self:
            model = replace(model, estimator=fit_copy(samples, estimator, model.given(table), seed))
            has_no_unit = isinstance(target, Survival)
            return (
                replace(model, factor=1 / (model.outputs(table).std() or 1))
                if has_no_unit
                else model
            )

        if not _prepares_its_inputs(estimator):
            return fitted(replace(model, scaler=Standardiser().fit(table)))
        medians = np.nan if stays_sparse else np.median(dense(read(table)), axis=0)
        try:
            return fitted(replace(model, medians=np.where(is_category(table), np.nan, medians)))
        except Exception:  # each library has its own for categories or names that it refuses
            if not _column_choices(estimator):  # indicators would move them
                with suppress(Exception):
                    return fitted(replace(model, scaler=Standardiser().fit(table)))
            raise

    def given(self, table: Table) -> Any:
        """The table in the form that the estimator learnt from, however it is stored."""
        table = with_training_codes(table, self.levels)
        values = (sparse.csr_array if self.is_sparse else dense)(read(table))
        if self.scaler is not None:
            return self.scaler.transform(values)
        if not self.is_sparse:
            values = np.where(np.isnan(values), self.medians, values)
        if self.is_sparse or (self.names is None and not self.levels):
            return values
        frame = pd.DataFrame(values, columns=self.names)
        for j, levels in self.levels.items():
            frame.isetitem(j, decoded(values[:, j], levels))
        as_text = list(self.levels) if _looks_for_text(self.estimator) else []
        return frame.astype(dict.fromkeys(frame.columns[as_text], object))

    def outputs(self, table: Table) -> HostArray:
        return self.factor * self._uncalibrated(self.given(table)) + self.offsets

    def rescaled(self, factor: HostArray, offsets: HostArray) -> Self:
        return replace(self, factor=factor * self.factor, offsets=factor * self.offsets + offsets)

    def _uncalibrated(self, X: Any) -> HostArray:
        target, estimator = self.target, self.estimator
        if (classes := target.as_classes()) is not None:
            scores = _class_scores(estimator, X)
            # A class that the training rows lacked is the least likely.
            logits = np.repeat(scores.min(axis=1, keepdims=True) - 1, len(classes.labels), axis=1)
            logits[:, classes.codes_of(estimator.classes_)] = scores
            return logits - logits.mean(axis=1, keepdims=True)
        if target.has_probabilities:
            has_probabilities = hasattr(estimator, "predict_proba")
            chances = (
                target.predictions_of(estimator, X) if has_probabilities else estimator.predict(X)
            )
            return np.log((chances + DOUBT) / (1 + DOUBT - chances))
        return _encoded(np.reshape(estimator.predict(X), (X.shape[0], -1)), target)


def _prepares_its_inputs(estimator: Any) -> bool:
    """A pipeline does, and so does what takes missing values. Others may need a common scale."""
    if isinstance(estimator, Pipeline) or get_tags(estimator).input_tags.allow_nan:
        return True
    inner = getattr(estimator, "estimator", None)
    return hasattr(inner, "fit") and _prepares_its_inputs(inner)


def _column_choices(estimator: Any) -> list[Any]:
    """The names, positions or selectors by which its column transformers pick their columns."""
    parts = [
        each for each in estimator.get_params().values() if isinstance(each, ColumnTransformer)
    ]
    return [choice for part in parts for *_, choice in part.transformers]


def _looks_for_text(estimator: Any) -> bool:
    """Whether it finds its categories by the type `object`, and would miss a categorical."""
    types = pd.DataFrame({"number": [0], "text": ["a"], "category": ["a"]})
    types = types.astype({"text": object, "category": "category"})
    choices = _column_choices(estimator)
    return any(
        isinstance(each, make_column_selector) and each(types) == ["text"] for each in choices
    )


def _scoring_each_class(estimator: Any) -> Any:
    """An SVC may be set to score pairs of classes instead, which changes none of its calls."""
    names = [name for name in estimator.get_params() if name.endswith("decision_function_shape")]
    return clone(estimator).set_params(**dict.fromkeys(names, "ovr"))


def _class_scores(estimator: Any, X: Any) -> HostArray:
    """A column for each of the estimator's classes, on about the scale of logits."""
    if hasattr(estimator, "predict_proba"):
        return np.log(estimator.predict_proba(X) + DOUBT)
    if not hasattr(estimator, "decision_function"):
        return (estimator.predict(X)[:, None] == estimator.classes_) / 2
    margins = estimator.decision_function(X) / 2
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


def _encoded(predictions: HostArray, target: Target) -> HostArray:
    """The outputs that the target decodes as these predictions."""
    with np.errstate(over="ignore"):
        curves = target.decode(np.repeat(OUTPUT_GRID[:, None], predictions.shape[1], axis=1))
    pairs = zip(predictions.T, curves.T, strict=True)
    return np.column_stack([np.interp(found, curve, OUTPUT_GRID) for found, curve in pairs])
