"""Several yes-or-no labels a row as a target."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from featsieve.engine.arrays import HostArray
from featsieve.engine.losses import BinaryCrossEntropy, sigmoid
from featsieve.messages import listed
from featsieve.tasks.diagnosis import Diagnosis
from featsieve.tasks.measures import Assessment, Forecasts, Measure
from featsieve.tasks.regression import Quantities
from featsieve.tasks.scores import ScoreSums, ordered_pairs
from featsieve.tasks.target import (
    HALF_WEIGHT_SIZE,
    Formula,
    SampleOrder,
    Supervision,
    Target,
    Words,
    probability_table,
)


@dataclass(frozen=True)
class Labels(Target):
    task = "multilabel"
    words = Words(
        score="ROC AUC is how often a sample with a label is ranked above one without it, "
        "averaged over the labels; 1 is perfect.",
        coding="Each label needs a column with 1 where it applies and 0 where it does not.",
        heatmap="A sample appears under each of its labels.",
        repeats="The measures and figures count each time.",
        model="logistic",
    )
    figures = ("roc",)
    has_probabilities = True
    weight_decay = 1

    present: HostArray  # (rows, labels)
    thresholds: HostArray | None = None  # of a fitted model, for each label

    @classmethod
    def of(cls, y: ArrayLike) -> Self:
        values = Quantities.of(y).values
        if values.ndim != 2 or not np.isin(values, (0, 1)).all():
            raise ValueError("A multilabel target needs one column of 0 and 1 for each label.")
        return cls(values == 1)

    def __len__(self) -> int:
        return len(self.present)

    def of_rows(self, rows: HostArray) -> Self:
        return type(self)(self.present[rows])

    def plain(self) -> HostArray:
        return self.present.astype(int)

    def supervision(self) -> Supervision:
        counts = self.present.sum(axis=0)
        alike = np.where(self.present, counts, len(self) - counts)
        weights = np.mean(1 / (alike + HALF_WEIGHT_SIZE), axis=1)  # lifts the rare labels
        return Supervision.by_row(BinaryCrossEntropy(), self.present.astype(float), weights)

    def decode(self, outputs: HostArray) -> HostArray:
        return sigmoid(outputs)

    def decide(self, predictions: HostArray) -> HostArray:
        return (predictions > self.threshold()).astype(int)

    def as_fitted(self, outputs: HostArray, weights: HostArray) -> Self:
        """With each label's share as its threshold, its presence and absence weigh alike."""
        shares = np.average(self.present, axis=0, weights=weights)
        return type(self)(self.present[:0], np.where((shares > 0) & (shares < 1), shares, 0.5))

    def threshold(self) -> HostArray:
        return np.full(self.present.shape[1], 0.5) if self.thresholds is None else self.thresholds

    def threshold_note(self, target_names: list[str]) -> str:
        pairs = zip(target_names, self.threshold(), strict=True)
        limits = listed(f"{threshold:.3g} for {name}" for name, threshold in pairs)
        return f"A label is called if its probability is above {limits}."

    @classmethod
    def accepts(cls, estimator: Any) -> bool:
        return is_classifier(estimator)

    def predictions_of(self, estimator: Any, X: Any) -> HostArray:
        probabilities = estimator.predict_proba(X)
        if isinstance(probabilities, list):  # an array for each label
            return np.column_stack([label[:, -1] for label in probabilities])
        return probabilities

    @classmethod
    def prediction_table(cls, estimator: Any, X: Any, target_names: list[str]) -> pd.DataFrame:
        table = super().prediction_table(estimator, X, target_names)
        return table.join(probability_table(estimator.predict_proba(X), target_names))

    def metrics(self, predictions: HostArray) -> dict[str, ScoreSums]:
        return {"roc_auc": ordered_pairs(self.present, predictions)}

    def assessment(self, forecasts: Forecasts) -> Assessment:
        measures = []
        for name, present in zip(forecasts.target_names, self.present.T, strict=True):
            called = forecasts.column(f"predicted {name}") == 1
            rates = Diagnosis(name, present, called, None, forecasts).rates()
            measures += [Measure(rate, name, *interval) for rate, interval in rates.items()]
        return Assessment(measures, [])

    def composition(self, target_names: list[str]) -> dict[str, float]:
        counts = zip(target_names, self.present.sum(axis=0).tolist(), strict=True)
        return {"samples": len(self), **{f"with {name}": count for name, count in counts}}

    def formula(self) -> Formula:
        return Formula("The probability of a label is 1 / (1 + exp(-its sum)).", "odds ratio")

    def chance(self) -> dict[str, float]:
        return {"roc_auc": 0.5}

    def effective_size(self) -> float:
        return len(self)

    def sample_order(self, values: HostArray, output_names: list[Any]) -> SampleOrder:
        labels, rows = np.nonzero(self.present[:, : len(output_names)].T)
        blocks = np.array(output_names, dtype=object)[labels]
        return SampleOrder(rows, blocks, "samples that have each label")
