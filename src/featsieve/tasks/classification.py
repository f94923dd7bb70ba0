"""Class labels as a target."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.utils import column_or_1d

from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.losses import CrossEntropy, softmax
from featsieve.messages import listed
from featsieve.tasks.calls import Calls
from featsieve.tasks.calls import Prevalence as Prevalence
from featsieve.tasks.diagnosis import Diagnosis
from featsieve.tasks.measures import Assessment, Forecasts, Measure
from featsieve.tasks.scores import ScoreSums, ordered_pairs, recalls
from featsieve.tasks.target import (
    CLEAR_EFFECT,
    HALF_WEIGHT_SIZE,
    Effect,
    Figure,
    Formula,
    SampleOrder,
    Supervision,
    Target,
    Words,
    probability_table,
    strongest,
)

LOGIT_SCALES = np.array([0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8], np.float32)[:, None, None]
LEAST_EFFECT = 0.5  # standard deviations within classes, for one of many to stand out
RARE = 0.5  # of an even share of the rows


@dataclass(frozen=True)
class Classes(Calls, Target):
    """Sorted labels, and each row's position among them."""

    task = "classification"
    words = Words(
        score="Balanced accuracy is the share of each class that was predicted correctly, "
        "averaged over the classes.",
        aim="to tell {n_classes} classes apart",
        high="High in",
        low="Low in",
        high_and_low="name the classes in which the feature stands out most",
        repeats="The measures and figures count each time.",
        model="logistic",
        highlights=("sensitivity", "specificity"),
    )
    figures = ("confusion", "roc", "calibration", "net-benefit")
    estimator_type = "classifier"
    has_probabilities = True
    ridge_penalty = 20
    weight_decay = 1  # separating a few classes exactly does less harm than fitting noisy numbers

    codes: HostArray

    @classmethod
    def of(cls, y: ArrayLike) -> Self:
        codes, labels = pd.factorize(_one_label_a_row(y), sort=True)
        classes = cls(labels, codes)
        classes._check()
        return classes

    @classmethod
    def for_model(cls, y: ArrayLike, model_classes: HostArray) -> Self:
        """The model's classes, whether or not a row has them, and then any new ones."""
        codes, labels = pd.factorize(_one_label_a_row(y), sort=True)
        known = model_classes.tolist()
        new = [label for label in labels.tolist() if label not in known]
        every = cls(pd.Series(known + new).to_numpy() if new else model_classes, codes)
        return replace(every, codes=every.codes_of(labels)[codes])

    def _check(self) -> None:
        if len(self.labels) < 2:
            raise ValueError(
                f"The target has only one class, '{self.labels[0]}'. It needs two or more."
            )
        if self.labels.dtype.kind == "f" and np.isinf(self.labels).any():
            row = np.flatnonzero(np.isinf(self.labels)[self.codes])[0]
            raise ValueError(f"y holds infinity at position {row}, which is not a class.")
        alone = np.count_nonzero(np.bincount(self.codes) == 1)
        if alone > len(self.codes) / 2:
            raise ValueError(
                f"Unknown label type: {alone} of the {len(self.codes)} rows have a label that no "
                "other row has. The target looks continuous, or like an id, and not like classes."
            )

    def __len__(self) -> int:
        return len(self.codes)

    def of_rows(self, rows: HostArray) -> Self:
        """The same labels, some of which may have no row left."""
        return replace(self, codes=self.codes[rows])

    def in_order_of_appearance(self) -> Self:
        """The same classes, numbered so that a result cannot depend on how they are spelled."""
        codes, order = pd.factorize(self.codes)
        return replace(self, labels=self.labels[order], codes=codes)

    def row_weights(self) -> HostArray:
        """Weights under which classes count alike, except the very small ones."""
        return 1 / (np.bincount(self.codes) + HALF_WEIGHT_SIZE)[self.codes]

    def shares_lifting_the_rare(self) -> HostArray:
        """Each row's share of a loss: even, except that a rare class is lifted until it counts."""
        sizes = np.maximum(np.bincount(self.codes), 1)
        floor = RARE * len(self.codes) / len(sizes) * sizes / (sizes + HALF_WEIGHT_SIZE)
        weights = np.maximum(1, floor / sizes)[self.codes]
        return weights / weights.sum()

    def indicators(self) -> HostArray:
        """Each class's target under cross-entropy."""
        return np.eye(len(self.labels))

    def plain(self) -> HostArray:
        return self.labels[self.codes]

    def supervision(self) -> Supervision:
        return Supervision(CrossEntropy(), self.indicators(), self.codes, self.row_weights())

    def for_selection(
        self, design: Design, candidates: HostArray, rng: np.random.Generator
    ) -> Self:
        return self.in_order_of_appearance()

    def for_prediction(self) -> Self:
        return self.in_order_of_appearance()

    def as_fitted(self, outputs: HostArray, weights: HostArray) -> Self:
        """With each class's share as its threshold, the calls weigh the classes alike."""
        shares = np.bincount(self.codes, weights, len(self.labels)) / weights.sum()
        fitted = self.with_positive_of(self).of_rows(np.arange(0))
        return replace(fitted, thresholds=np.where(shares > 0, shares, 1))

    def formula(self) -> Formula:
        if len(self.labels) > 2:
            return Formula("A class's probability is exp(its sum), over the total for all classes.")
        positive = self.labels[self.positive()]
        return Formula(f"The probability of {positive} is 1 / (1 + exp(-sum)).", "odds ratio")

    def coefficient_table(self, layer: HostArray, target_names: list[str]) -> pd.DataFrame:
        """For two classes, the log odds of the positive one; for more, each class's logit."""
        table = super().coefficient_table(layer, target_names)
        if len(self.labels) > 2:
            return table.iloc[:, np.argsort(pd.factorize(self.labels, sort=True)[0])]
        positive = self.positive()
        return table.iloc[:, [positive]] - layer[:, [1 - positive]]

    def as_classes(self) -> Self:
        return self

    def can_be_learnt(self) -> bool:
        return bool(np.ptp(self.codes))

    def decode(self, outputs: HostArray) -> HostArray:
        return softmax(outputs)

    @classmethod
    def accepts(cls, estimator: Any) -> bool:
        return is_classifier(estimator)

    def predictions_of(self, estimator: Any, X: Any) -> HostArray:
        scores, places = estimator.predict_proba(X), self.codes_of(estimator.classes_)
        full = np.zeros((len(scores), len(self.labels)))  # the training rows may lack a class
        full[:, places[places >= 0]] = scores[:, places >= 0]
        return full

    @classmethod
    def prediction_table(cls, estimator: Any, X: Any, target_names: list[str]) -> pd.DataFrame:
        table = pd.DataFrame({"prediction": estimator.predict(X)})
        return table.join(probability_table(estimator.predict_proba(X), estimator.classes_))

    def metrics(self, predictions: HostArray) -> dict[str, ScoreSums]:
        guesses, n_classes = predictions.argmax(axis=1), len(self.labels)
        scores = {"balanced_accuracy": recalls(self.codes, guesses, n_classes)}
        if n_classes == 2:
            margins = predictions[:, 1:] - predictions[:, :1]
            scores["roc_auc"] = ordered_pairs(self.codes[:, None] == 1, margins)
        return scores

    def metrics_of(self, estimator: Any, X: Any) -> dict[str, ScoreSums]:
        """The class is the one that `predict` gives, which need not be that of the top score."""
        guesses = self.codes_of(estimator.predict(X))
        scores = {"balanced_accuracy": recalls(self.codes, guesses, len(self.labels))}
        if len(self.labels) == 2:
            return super().metrics_of(estimator, X) | scores
        return scores

    def chance(self) -> dict[str, float]:
        return {"balanced_accuracy": 1 / len(np.unique(self.codes)), "roc_auc": 0.5}

    def diagnosis(self, forecasts: Forecasts) -> Diagnosis:
        """Of two classes, the forecasts as a test for the positive one."""
        if len(self.labels) != 2:
            raise ValueError(f"This needs two classes, and there are {len(self.labels)}.")
        positive, prevalence = self.positive(), forecasts.prevalence
        heading = f"P({self.labels[positive]})"
        return Diagnosis(
            str(self.labels[positive]),
            self.codes == positive,
            self.codes_of(forecasts.column("prediction")) == positive,
            forecasts.column(heading).astype(float) if heading in forecasts.table else None,
            forecasts,
            None if prevalence is None else self.shares_at(prevalence, np.ones(2))[positive],
        )

    def assessment(self, forecasts: Forecasts) -> Assessment:
        if len(self.labels) == 2:
            return self.diagnosis(forecasts).assessment()
        guesses = self.codes_of(forecasts.column("prediction"))
        right, measures = guesses == self.codes, []
        for code in np.unique(self.codes):
            name, rates = str(self.labels[code]), {"recall": self.codes, "precision": guesses}
            for rate, codes in rates.items():
                measures.append(Measure(rate, name, *forecasts.share(right, codes == code)))
        return Assessment(measures, [])

    def tuning_scores(self, outputs: HostArray, weights: HostArray) -> HostArray:
        """One less half the Brier score, which shows a lost feature sooner than accuracy does."""
        probabilities = self.decode(LOGIT_SCALES * outputs.astype(np.float32))
        own = probabilities[:, np.arange(len(self)), self.codes]
        scores = 0.5 + own - np.vecdot(probabilities, probabilities) / 2
        return scores[np.argmax(scores @ weights)].astype(float)

    def dummy(self) -> DummyClassifier:
        return DummyClassifier().fit(np.zeros((len(self), 1)), self.plain())

    def split_caveats(self, tested: HostArray) -> list[str]:
        caveats = []
        absent = np.delete(self.labels, self.codes)
        untested = self.labels[np.setdiff1d(self.codes, self.codes[tested])]
        if len(absent):
            caveats.append(f"No sample here is of these classes of the model: {listed(absent)}.")
        if len(untested):
            caveats.append(
                f"Never held out, and so not in the scores: {', '.join(map(str, untested))}. "
                "A class needs two samples or subjects to be tested. Is the label misspelt?"
            )
        return caveats

    def strata(self) -> HostArray:
        return self.codes

    def effective_size(self) -> float:
        sizes = np.unique(self.codes, return_counts=True)[1]
        return float(len(sizes) ** 2 / np.sum(1 / sizes))

    def output_names(self, target_names: list[str]) -> list[Any]:
        return self.labels.tolist()

    def composition(self, target_names: list[str]) -> dict[str, float]:
        sizes = np.bincount(self.codes, minlength=len(self.labels)).tolist()
        names = (f"class {label}" if label == "samples" else str(label) for label in self.labels)
        return {"samples": len(self), **dict(zip(names, sizes, strict=True))}

    def report_figures(self) -> tuple[Figure, ...]:
        return ("roc", "calibration", "net-benefit") if len(self.labels) == 2 else ("confusion",)

    def effect(self) -> Effect:
        compared = "the class that stands out most less the typical class"
        if len(self.labels) == 2:
            compared = f"{self.labels[self.positive()]} less {self.labels[1 - self.positive()]}"
        meaning = f"is a difference of means, {compared}, in standard deviations within classes"
        return Effect("Effect size", meaning)

    def effect_sizes(self, values: HostArray) -> HostArray:
        differences = self._standardised_differences(values)
        return differences[:, self.positive()] if len(self.labels) == 2 else strongest(differences)

    def effects(self, values: HostArray) -> HostArray:
        sizes, effects = np.bincount(self.codes), self._standardised_differences(values)
        least = np.maximum(CLEAR_EFFECT / np.sqrt(sizes), LEAST_EFFECT)
        if len(sizes) == 2:
            least = CLEAR_EFFECT * np.sqrt(np.sum(1 / sizes))
        return np.where(abs(effects) > least, effects, 0)

    def _standardised_differences(self, values: HostArray) -> HostArray:
        """From the other class or the typical one, so that a marker leaves the rest unmarked."""
        means = pd.DataFrame(values).groupby(self.codes).mean().to_numpy()
        squares = np.nansum(np.square(values - means[self.codes]), axis=0)
        within = np.sqrt(squares / np.maximum(1, (~np.isnan(values)).sum(axis=0) - len(means)))
        others = means[::-1] if len(means) == 2 else pd.DataFrame(means).median().to_numpy()
        return ((means - others) / np.maximum(within, 0.01)).T

    def sample_order(self, values: HostArray, output_names: list[Any]) -> SampleOrder:
        return SampleOrder(np.arange(len(self)), self.plain(), "samples, by class")


def _one_label_a_row(y: ArrayLike) -> HostArray:
    # As objects, or NumPy would turn a NaN among strings into the label "nan".
    missing = np.flatnonzero(pd.isna(np.asarray(y, dtype=object)))
    if len(missing):
        raise ValueError(
            f"y has no label (NaN or None) in {len(missing)} of its rows, the first at "
            f"position {missing[0]}. Leave those rows out."
        )
    return column_or_1d(np.asarray(y), warn=True)
