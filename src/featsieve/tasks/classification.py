"""Class labels as a target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.losses import CrossEntropy
from featsieve.tasks.supervision import Supervision

HALF_TRUSTED_SIZE = 20
RARE = 0.5  # of an even share of the rows


@dataclass(frozen=True)
class Classes:
    """Sorted labels, and each row's position among them."""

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

    def of_rows(self, rows: HostArray) -> Self:
        """The same labels, some of which may have no row left."""
        return type(self)(self.labels, self.codes[rows])

    def in_order_of_appearance(self) -> Self:
        """The same classes, numbered so that a result cannot depend on how they are spelled."""
        codes, order = pd.factorize(self.codes)
        return type(self)(self.labels[order], codes)

    def row_weights(self) -> HostArray:
        """Weights under which classes count alike, but for those too small to be trusted."""
        return 1 / (np.bincount(self.codes) + HALF_TRUSTED_SIZE)[self.codes]

    def shares_lifting_the_rare(self) -> HostArray:
        """Each row's share of a loss: even, except that a rare class is lifted until it counts."""
        sizes = np.maximum(np.bincount(self.codes), 1)
        floor = RARE * len(self.codes) / len(sizes) * sizes / (sizes + HALF_TRUSTED_SIZE)
        weights = np.maximum(1, floor / sizes)[self.codes]
        return weights / weights.sum()

    def supervision(self) -> Supervision:
        """For a classifier, whose probabilities should follow the classes' frequencies."""
        weights = self.shares_lifting_the_rare()
        return Supervision(CrossEntropy(), self.indicators(), self.codes, weights, self.codes)

    def indicators(self) -> HostArray:
        """Each class's target under cross-entropy."""
        return np.eye(len(self.labels))

    def centroid_coordinates(self, design: Design) -> HostArray:
        """Each class's centroid in a basis of their span, scaled to a mean squared length of 1."""
        centroids = design.group_means(self.codes)
        axes, lengths, _ = np.linalg.svd(centroids - centroids.mean(axis=0), full_matrices=False)
        return axes * lengths * np.sqrt(len(centroids)) / (np.linalg.norm(lengths) or 1)
