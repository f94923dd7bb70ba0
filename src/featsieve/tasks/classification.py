"""Class labels as a target."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.dummy import DummyClassifier
from sklearn.utils import column_or_1d

from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.losses import CrossEntropy, SquaredError, softmax
from featsieve.tasks.scores import Tally, ordered_pairs, recalls
from featsieve.tasks.target import HALF_TRUSTED_SIZE, Supervision, Target

CONFIDENCES = np.array([0, 0.125, 0.25, 0.5, 1, 2, 4, 8])[:, None, None]
RARE = 0.5  # of an even share of the rows


@dataclass(frozen=True)
class Classes(Target):
    """Sorted labels, and each row's position among them."""

    task = "classification"
    labels: HostArray
    codes: HostArray

    @classmethod
    def of(cls, y: ArrayLike) -> Self:
        # As objects, or NumPy would turn a NaN among strings into the label "nan".
        missing = np.flatnonzero(pd.isna(np.asarray(y, dtype=object)))
        if len(missing):
            raise ValueError(
                f"y has no label (NaN or None) in {len(missing)} of its rows, the first at "
                f"position {missing[0]}. Leave those rows out."
            )
        codes, labels = pd.factorize(column_or_1d(np.asarray(y), warn=True), sort=True)
        classes = cls(labels, codes)
        classes._check()
        return classes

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
        """Weights under which classes count alike, but for those too small to be trusted."""
        return 1 / (np.bincount(self.codes) + HALF_TRUSTED_SIZE)[self.codes]

    def shares_lifting_the_rare(self) -> HostArray:
        """Each row's share of a loss: even, except that a rare class is lifted until it counts."""
        sizes = np.maximum(np.bincount(self.codes), 1)
        floor = RARE * len(self.codes) / len(sizes) * sizes / (sizes + HALF_TRUSTED_SIZE)
        weights = np.maximum(1, floor / sizes)[self.codes]
        return weights / weights.sum()

    def indicators(self) -> HostArray:
        """Each class's target under cross-entropy."""
        return np.eye(len(self.labels))

    def plain(self) -> HostArray:
        return self.labels[self.codes]

    def supervision(self) -> Supervision:
        return Supervision(CrossEntropy(), self.indicators(), self.codes, self.row_weights())

    def decode(self, outputs: HostArray) -> HostArray:
        return softmax(outputs)

    def tallies(self, predictions: HostArray) -> dict[str, Tally]:
        guesses, n_classes = predictions.argmax(axis=1), len(self.labels)
        scores = {"balanced_accuracy": recalls(self.codes, guesses, n_classes)}
        if n_classes == 2:
            lean = predictions[:, 1:] - predictions[:, :1]
            scores["roc_auc"] = ordered_pairs(self.codes[:, None] == 1, lean)
        return scores

    def chance(self) -> dict[str, float]:
        return {"balanced_accuracy": 1 / len(np.unique(self.codes)), "roc_auc": 0.5}

    def tuning_tallies(self, outputs: HostArray) -> list[Tally]:
        """One less half the Brier score, which shows a lost feature sooner than accuracy does.

        It is taken at several levels of confidence, so that no size wins by being calibrated.
        """
        chances, truth = self.decode(CONFIDENCES * outputs), self.indicators()[self.codes]
        hits = (1 - np.square(chances - truth).sum(axis=-1) / 2) @ truth
        return [Tally(row, truth.sum(axis=0)) for row in hits]

    def guesser(self) -> DummyClassifier:
        return DummyClassifier().fit(np.zeros((len(self), 1)), self.plain())

    def strata(self) -> HostArray:
        return self.codes

    def effective_size(self) -> float:
        sizes = np.unique(self.codes, return_counts=True)[1]
        return float(len(sizes) ** 2 / np.sum(1 / sizes))


@dataclass(frozen=True)
class Centroids(Classes):
    """Classes that a network learns as points: their centroids, in a basis of their span."""

    points: HostArray

    @classmethod
    def within(cls, design: Design, classes: Classes) -> Self:
        # The centroid of a few rows is mostly their noise, which would outweigh every marker.
        sizes = np.bincount(classes.codes)[:, None]
        centroids = design.group_means(classes.codes) * sizes / (sizes + HALF_TRUSTED_SIZE)
        axes, lengths, _ = np.linalg.svd(centroids - centroids.mean(axis=0), full_matrices=False)
        scale = np.sqrt(len(centroids)) / (np.linalg.norm(lengths) or 1)
        return cls(classes.labels, classes.codes, axes * lengths * scale)

    def supervision(self) -> Supervision:
        return Supervision(SquaredError(), self.points, self.codes, self.row_weights())

    def decode(self, outputs: HostArray) -> HostArray:
        return softmax(outputs @ self.points.T - np.vecdot(self.points, self.points) / 2)
