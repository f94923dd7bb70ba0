"""The fitted predictor that a saved model carries."""

from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags, Tags

from featsieve.data.conversion import Matrix, as_table
from featsieve.engine.arrays import HostArray
from featsieve.engine.predictor import Predictor
from featsieve.model.prediction.estimator import UserEstimator
from featsieve.model.prediction.settings import Settings
from featsieve.model.prediction.trees import Trees
from featsieve.preprocessing.categories import Indicators, inputs_for
from featsieve.tasks.classification import Classes
from featsieve.tasks.registry import task_class
from featsieve.tasks.target import Target, Task

TIMES = "\N{MULTIPLICATION SIGN}"
Model: TypeAlias = Predictor | Trees | UserEstimator


class PanelPredictor(BaseEstimator):
    """A calibrated model on a panel's raw values. `Trainer` fits it."""

    model: Model
    decoder: Target  # without rows: all that is left is how to read the model's outputs
    class_order: HostArray  # the place of each of `classes_` among the outputs
    indicators: Indicators | None = None  # if a ridge model or a network reads categories
    settings: Settings | None = None  # older files lack them
    calibration_factor: float | None = None  # of the first output
    held_out: Sequence[tuple[HostArray, HostArray]] = ()  # inner folds' rows and predictions
    estimator_decides: bool = False  # a user's estimator makes the calls until a threshold is set

    def __init__(self, task: Task = Classes.task, *, random_state: int | None = None) -> None:
        self.task = task
        self.random_state = random_state

    @classmethod
    def of(cls, model: Model, decoder: Target, settings: Settings, width: int, seed: int) -> Self:
        self = cls(decoder.task, random_state=seed)
        self.model, self.decoder, self.settings = model, decoder, settings
        self.n_features_in_ = width
        if isinstance(model, UserEstimator):
            self.estimator_decides = decoder.has_probabilities
        if (classes := decoder.as_classes()) is not None:
            self.class_order = np.argsort(pd.factorize(classes.labels, sort=True)[0])
            self.classes_ = classes.labels[self.class_order]
        return self

    @property
    def is_linear(self) -> bool:
        """Whether it has `coefficients`."""
        return isinstance(self.model, Predictor) and not self.model.network.activations

    @property
    def description(self) -> str:
        """For the Methods, to follow "The predictor was"."""
        model, settings = self.model, self.settings or Settings("linear")
        if isinstance(model, Trees):
            text = f"{model.rounds} rounds of boosted trees (LightGBM) on the raw values"
        elif isinstance(model, UserEstimator):
            values = "raw" if model.scaler is None else "standardised"
            text = f"a {type(model.estimator).__name__} on the {values} values"
        else:
            ridge = f"a ridge-penalised {self.decoder.words.model} regression"
            ridge += f" (penalty {settings.penalty:.3g})" if settings.penalty else ""
            floors, limit = model.scaling.floor, model.scaling.limit
            logs = "" if floors is None else f" ({np.count_nonzero(floors > 0):,} on a log scale)"
            text = ridge if self.is_linear else "a network with one hidden layer"
            text += f", on standardised values{logs} clipped at {limit:g} standard deviations"
            text += (
                "" if model.products is None else f" and {len(model.products)} of their products"
            )
        if settings.projected:
            text += (
                ". It learnt from a mixture of the target and the leave-one-out predictions of a "
                "kernel ridge regression on all the features"
            )
        if settings.clips_target:
            text += ". Extreme values of the target were clipped for training"
        return text + "."

    def outputs(self, X: Matrix) -> HostArray:
        return self.model.outputs(inputs_for(self.indicators, as_table(X)))

    def predict_proba(self, X: Matrix) -> HostArray:
        predictions = self.decoder.decode(self.outputs(X))
        return predictions[:, self.class_order] if hasattr(self, "classes_") else predictions

    def predict(self, X: Matrix) -> HostArray:
        """Classes, labels as 0 and 1, values, or log hazards."""
        if self.estimator_decides and isinstance(self.model, UserEstimator):
            return self.model.estimator.predict(self.model.given(as_table(X)))
        return self.decoder.decide(self.decoder.decode(self.outputs(X)))

    def threshold(self) -> Any:
        return None if self.estimator_decides else self.decoder.threshold()

    def input_names(self, panel_names: HostArray) -> list[str]:
        """A category has an input for each level, such as "Contract = Two year"."""
        names = list(panel_names) if self.indicators is None else self.indicators.names(panel_names)
        if (pairs := getattr(self.model, "products", None)) is not None:
            names += [
                f"{names[a]}²" if a == b else f"{names[a]} {TIMES} {names[b]}" for a, b in pairs
            ]
        return names

    def coefficients(self, target_names: list[str]) -> pd.DataFrame:
        """Of a linear model: a row for each standardised input, and the intercept as a last row."""
        assert isinstance(self.model, Predictor)
        (weights,), (biases,) = self.model.network.weights, self.model.network.biases
        return self.decoder.coefficient_table(np.vstack([weights, biases]), target_names)

    def standardisation(self) -> pd.DataFrame:
        """For each input, how a raw value becomes the standardised one. Products are unchanged."""
        assert isinstance(self.model, Predictor)
        unchanged = {"centre": 0.0, "spread": 1.0, "limit": np.inf, "gap_value": 0.0}
        scaling = self.model.scaling
        columns: dict[str, Any] = {
            "log_floor": np.nan if scaling.floor is None else scaling.floor,
            "centre": scaling.centre,
            "spread": scaling.spread,
            "limit": scaling.limit,
            "gap_value": 0.0 if scaling.fill is None else scaling.fill,
        }
        inputs = range(self.model.network.widths[0])
        return pd.DataFrame(columns).reindex(inputs).fillna(unchanged)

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
