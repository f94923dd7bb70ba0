"""How probabilities become calls: the positive class, the thresholds and the prevalence."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from featsieve.engine.arrays import HostArray
from featsieve.messages import listed, parameter, quoted
from featsieve.tasks.positive_class import as_typed, positive_of

Prevalence: TypeAlias = float | Mapping[Any, float]


@dataclass(frozen=True)
class Calls:
    labels: HostArray
    # Of a fitted model: it calls the class whose probability is the largest multiple of this.
    thresholds: HostArray | None = field(default=None, kw_only=True)
    # Of two classes, once the user has named it or a model has been fitted.
    positive_label: Any = field(default=None, kw_only=True)
    positive_was_guessed: bool = field(default=False, kw_only=True)

    def codes_of(self, labels: ArrayLike) -> HostArray:
        """The position of each of these labels, or -1."""
        places = {label: place for place, label in enumerate(self.labels.tolist())}
        return np.array([places.get(label, -1) for label in np.ravel(labels).tolist()])

    def positive(self) -> int:
        """Of two classes, the position of the cases."""
        if self.positive_label is None:
            return positive_of(self.labels).place
        return int(self.codes_of([self.positive_label])[0])

    @property
    def positive_is_guess(self) -> bool:
        if len(self.labels) == 2 and self.positive_label is None:
            return positive_of(self.labels).is_guess
        return self.positive_was_guessed

    def positive_note(self) -> str:
        """A sentence if the positive class is a guess."""
        if not self.positive_is_guess:
            return ""
        label = self.labels[self.positive()]
        return f"That {label} is the positive class is a guess (see {parameter('positive')})."

    def with_positive(self, label: Any) -> Self:
        if len(self.labels) != 2:
            raise ValueError(f"{parameter('positive')} needs two classes; got {len(self.labels)}.")
        label = self.labels.tolist()[self._find(label, "positive")]
        return replace(self, positive_label=label, positive_was_guessed=False)

    def with_positive_of(self, other: "Calls") -> Self:
        """With the other's positive class, if both have the same two classes."""
        if len(self.labels) != 2 or set(self.labels.tolist()) != set(other.labels.tolist()):
            return self
        label = other.labels.tolist()[other.positive()]
        return replace(self, positive_label=label, positive_was_guessed=other.positive_is_guess)

    def require_cases(self, option: str) -> None:
        """Stop unless there are two classes, of which one is known to be the positive one."""
        if len(self.labels) != 2:
            raise ValueError(f"{parameter(option)} needs two classes; got {len(self.labels)}.")
        if self.positive_is_guess:
            raise ValueError(
                f"{parameter(option)} needs {parameter('positive')}, since {listed(self.labels)} "
                "are not plainly cases and controls."
            )

    def decide(self, predictions: HostArray) -> HostArray:
        relative = predictions if self.thresholds is None else predictions / self.thresholds
        return self.labels[relative.argmax(axis=1)]

    def threshold(self) -> Any:
        """For the positive of two classes; with more, each class's by its label."""
        even = np.full(len(self.labels), 1 / len(self.labels))
        thresholds = even if self.thresholds is None else self.thresholds
        if len(self.labels) == 2:
            return float(thresholds[self.positive()])
        return dict(zip(self.labels.tolist(), thresholds.tolist(), strict=True))

    def threshold_note(self, target_names: list[str]) -> str:
        if len(self.labels) == 2:
            positive, threshold = self.labels[self.positive()], self.threshold()
            return f"A sample is called {positive} if its probability is above {threshold:.3g}."
        if self.thresholds is None:
            return "A sample is called by its likeliest class."
        return (
            "A sample is called by the class whose probability is the largest multiple of its "
            "usual share, so that rare classes count as much as common ones."
        )

    def at_threshold(self, threshold: float) -> Self:
        is_positive = np.arange(2) == self.positive()
        return replace(self, thresholds=np.where(is_positive, threshold, 1 - threshold))

    def at_prevalence(self, prevalence: Prevalence) -> tuple[Self, HostArray]:
        """The same calls in a population with these shares, and what to add to the logits."""
        assert self.thresholds is not None
        wanted = self.shares_at(prevalence, self.thresholds)
        return replace(self, thresholds=wanted), np.log(wanted / self.thresholds)

    def shares_at(self, prevalence: Prevalence, usual: HostArray) -> HostArray:
        """Each class's share. Those that are not named divide the rest in their usual ratios."""
        given = self._shares_by_place(prevalence)
        places, shares = list(given), np.array([*given.values()], dtype=float)
        others, rest = np.delete(usual, places), 1 - shares.sum()
        if not shares.min() > 0 or not (rest > 0 if len(others) else np.isclose(rest, 0)):
            raise ValueError(
                f"{parameter('prevalence')} must give every class a share above 0, and these must "
                f"sum to 1; got {prevalence!r}."
            )
        wanted = usual * rest / (others.sum() or 1)
        wanted[places] = shares
        return wanted

    def _shares_by_place(self, prevalence: Prevalence) -> dict[int, float]:
        if isinstance(prevalence, Mapping):
            return {self._find(label, "prevalence"): share for label, share in prevalence.items()}
        if len(self.labels) != 2 or self.positive_is_guess:
            raise ValueError(
                f"{parameter('prevalence')} must name its class, or have {parameter('positive')}, "
                f"since {listed(self.labels)} are not plainly cases and controls."
            )
        return {self.positive(): prevalence}

    def _find(self, label: Any, option: str) -> int:
        """A class that the user named, perhaps as text or in another letter case."""
        labels = self.labels.tolist()
        if label in labels:
            return int(labels.index(label))
        alike = [j for j, known in enumerate(labels) if as_typed(known) == as_typed(label)]
        if len(alike) != 1:
            raise ValueError(
                f"{parameter(option)} names {quoted(label)}, which is not a class. There are "
                f"{listed(labels)}."
            )
        return alike[0]
