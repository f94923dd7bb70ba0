"""Several yes-or-no labels a row as a target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from featsieve.engine.arrays import HostArray
from featsieve.engine.losses import BinaryCrossEntropy, sigmoid
from featsieve.tasks.regression import Quantities
from featsieve.tasks.scores import Tally, ordered_pairs
from featsieve.tasks.target import HALF_TRUSTED_SIZE, Supervision, Target


@dataclass(frozen=True)
class Labels(Target):
    task = "multilabel"
    present: HostArray  # (rows, labels)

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
        weights = np.mean(1 / (alike + HALF_TRUSTED_SIZE), axis=1)  # lifts the rare labels
        return Supervision.by_row(BinaryCrossEntropy(), self.present * 1.0, weights)

    def decode(self, outputs: HostArray) -> HostArray:
        return sigmoid(outputs)

    def tallies(self, predictions: HostArray) -> dict[str, Tally]:
        return {"roc_auc": ordered_pairs(self.present, predictions)}

    def chance(self) -> dict[str, float]:
        return {"roc_auc": 0.5}

    def effective_size(self) -> float:
        return len(self)
