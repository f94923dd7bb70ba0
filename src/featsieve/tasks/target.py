"""What every kind of target offers."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.engine.losses import Loss
from featsieve.tasks.scores import Tally

Task = Literal["classification", "regression", "multilabel", "survival", "unsupervised"]
HALF_TRUSTED_SIZE = 20  # rows of a class


class Supervision(NamedTuple):
    """Row i should give `outputs[codes[i]]`, and counts `weights[i]`."""

    loss: Loss
    outputs: HostArray
    codes: HostArray
    weights: HostArray

    @classmethod
    def by_row(cls, loss: Loss, outputs: HostArray, weights: HostArray | None = None) -> Self:
        weights = np.ones(len(outputs)) if weights is None else weights
        return cls(loss, outputs, np.arange(len(outputs)), weights)

    def of_rows(self, rows: HostArray) -> Self:
        return self._replace(codes=self.codes[rows], weights=self.weights[rows])


class Target(ABC):
    task: ClassVar[Task]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def of_rows(self, rows: HostArray) -> Self: ...

    @abstractmethod
    def plain(self) -> HostArray:
        """The target as an estimator's `y`."""

    @abstractmethod
    def supervision(self) -> Supervision: ...

    @abstractmethod
    def decode(self, outputs: HostArray) -> HostArray:
        """A network's outputs as predictions: a column for each class, label or quantity."""

    @abstractmethod
    def tallies(self, predictions: HostArray) -> dict[str, Tally]:
        """The scores that suit this target, by name, the main one first. Higher is better."""

    @abstractmethod
    def chance(self) -> dict[str, float]:
        """Each of those scores for a guess that does not look at the features."""

    def tuning_tallies(self, outputs: HostArray) -> list[Tally]:
        """The score that compares panel sizes, for each way of reading a network's outputs."""
        return [next(iter(self.tallies(self.decode(outputs)).values()))]

    def guesser(self) -> Any:
        """A fitted estimator that does not look at the features, if scikit-learn has one."""
        return None

    def as_numbers(self) -> HostArray:
        """A stand-in for methods that can only regress: a column for each output."""
        task = self.supervision()
        return task.outputs[task.codes]

    def strata(self) -> HostArray:
        """Kinds of row, numbered from 0, that each fold should have its share of."""
        return np.zeros(len(self), dtype=int)

    def independent_rows(self, subjects: HostArray | None) -> HostArray:
        """One row a subject if the target is a trait of the subject, and otherwise every row."""
        if subjects is not None:
            _, firsts, numbers = np.unique(subjects, return_index=True, return_inverse=True)
            if np.array_equal(self.plain(), self.plain()[firsts[numbers]]):
                return firsts
        return np.arange(len(self))

    def effective_size(self) -> float:
        """How many coin tosses the main score is worth at most; infinite if it is no share."""
        return np.inf
