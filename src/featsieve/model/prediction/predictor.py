"""The fitted predictor that a saved model carries."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags, Tags

from featsieve.data.conversion import Matrix, as_table
from featsieve.engine.arrays import HostArray
from featsieve.engine.predictor import Predictor
from featsieve.preprocessing.categories import Indicators, inputs_for
from featsieve.tasks.classification import Classes, Prevalence
from featsieve.tasks.registry import task_class
from featsieve.tasks.target import Target, Task


class PanelPredictor(BaseEstimator):
    """A ridge model or one hidden layer, on a panel's raw values. `Training` fits it."""

    indicators: Indicators | None = None  # if the panel has categories
    model: Predictor
    decoder: Target  # without rows: all that is left is how to read the model's outputs
    class_order: HostArray  # the place of each of `classes_` among the outputs
    calibration_factor: float | None
    beats_chance: bool | None

    def __init__(self, task: Task = Classes.task, *, random_state: int | None = None) -> None:
        self.task = task
        self.random_state = random_state

    @classmethod
    def of(
        cls,
        model: Predictor,
        decoder: Target,
        calibration_factor: float,
        beats_chance: bool | None,
        seed: int,
    ) -> Self:
        self = cls(decoder.task, random_state=seed)
        self.model, self.decoder, self.n_features_in_ = model, decoder, len(model.columns)
        self.calibration_factor, self.beats_chance = calibration_factor, beats_chance
        if (classes := decoder.as_classes()) is not None:
            self.class_order = np.argsort(pd.factorize(classes.labels, sort=True)[0])
            self.classes_ = classes.labels[self.class_order]
        return self

    @property
    def is_linear(self) -> bool:
        return not self.model.network.activations

    def outputs(self, X: Matrix) -> HostArray:
        return self.model.outputs(inputs_for(self.indicators, as_table(X)))

    def predict_proba(self, X: Matrix) -> HostArray:
        decoded = self.decoder.decode(self.outputs(X))
        return decoded if self.decoder.as_classes() is None else decoded[:, self.class_order]

    def predict(self, X: Matrix) -> HostArray:
        """Classes, labels as 0 and 1, values, or log hazards."""
        return self.decoder.decide(self.decoder.decode(self.outputs(X)))

    def at_prevalence(self, prevalence: Prevalence) -> tuple[Self, HostArray]:
        """A copy for a population with these classes, and what it adds to the outputs."""
        shifted = copy(self)
        shifted.decoder, offsets = self._classes().at_prevalence(prevalence)
        shifted.model = replace(self.model, network=self.model.network.rescaled(1, offsets))
        return shifted, offsets

    def at_threshold(self, threshold: float) -> Self:
        """A copy that calls the positive of two classes above this probability."""
        moved = copy(self)
        moved.decoder = self._classes().at_threshold(threshold)
        return moved

    def _classes(self) -> Classes:
        classes = self.decoder.as_classes()
        assert classes is not None
        return classes

    def input_names(self, panel_names: HostArray) -> list[str]:
        """A category has an input for each level, such as "Contract = Two year"."""
        return list(panel_names) if self.indicators is None else self.indicators.names(panel_names)

    def coefficients(self, target_names: list[str]) -> pd.DataFrame:
        """Of a linear model: a row for each standardised input, and the intercept as a last row."""
        (weights,), (biases,) = self.model.network.weights, self.model.network.biases
        return self.decoder.coefficient_table(np.vstack([weights, biases]), target_names)

    def standardisation(self) -> pd.DataFrame:
        """For each input, how a raw value becomes the standardised one."""
        scaling = self.model.scaling
        columns: dict[str, Any] = {
            "log_floor": np.nan if scaling.floor is None else scaling.floor,
            "centre": scaling.centre,
            "spread": scaling.spread,
            "limit": scaling.limit,
            "gap_value": 0.0 if scaling.fill is None else scaling.fill,
        }
        return pd.DataFrame(columns)

    def __sklearn_tags__(self) -> Tags:
        return tagged_for(task_class(self.task), super().__sklearn_tags__())


def tagged_for(kind: type[Target], tags: Tags) -> Tags:
    """The tags, as those of a predictor for this task."""
    tags.estimator_type, tags.target_tags.required = kind.estimator_type, kind.supervised
    if kind.estimator_type == "classifier":
        tags.classifier_tags = ClassifierTags()
    if kind.estimator_type == "regressor":
        tags.regressor_tags, tags.target_tags.multi_output = RegressorTags(), True
    return tags
