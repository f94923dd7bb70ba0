"""A least number of positive markers for each class, whichever search made the ranking."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.messages import counted, listed, parameter
from featsieve.selectors.constraints import Constraints
from featsieve.selectors.profiles import NO_CLASS, Profiles
from featsieve.tasks.classification import Classes


@dataclass(frozen=True)
class Quota:
    """Groups go by their labels, and each counts as one marker at most."""

    least: int
    labels: HostArray  # of the classes
    marked: HostArray  # by the label of a group: the class that it marks
    included: HostArray

    @classmethod
    def of(
        cls, least: int, table: Table, classes: Classes | None, constraints: Constraints
    ) -> Self:
        if classes is None:
            raise ValueError(f"{parameter('min_markers')} needs classes.")
        marked = np.full(table.shape[1], NO_CLASS)
        np.maximum.at(marked, constraints.groups, Profiles.of(table, classes.codes).marked())
        return cls(least, classes.labels, marked, constraints.included)

    def smallest_size(self, free: HostArray) -> int:
        return len(self.included) + len(self._needed(free))

    def served(self, free: HostArray, size: int) -> HostArray:
        """The ranking of the free groups, in which needed markers displace the panel's last."""
        room = size - len(self.included)
        priority = pd.unique(np.append(self._needed(free), free))
        in_panel = np.isin(free, priority[:room])
        return np.append(free[in_panel], free[~in_panel])

    def shortfalls(self, free: HostArray, size: int) -> list[str]:
        """Sentences on the classes that the head of this ranking leaves short."""
        ranking = np.append(self.included, free)
        held, available = self._counts(ranking[:size]), self._counts(ranking)
        wanted, sentences = counted(self.least, "positive marker"), []
        if (scarce := available < self.least).any():
            pairs = zip(self.labels[scarce], available[scarce], strict=True)
            found = listed((f"{label} ({count})" for label, count in pairs), 50)
            sentences.append(
                f"No panel can have {wanted} for {found}: too few of the eligible features are "
                "clearly higher there than in every other class (for counts, twice as high)."
            )
        if (short := held < np.minimum(available, self.least)).any():
            sentences.append(
                f"A panel of {size} has no room for {wanted} for {listed(self.labels[short], 50)}. "
                f"That takes a panel of {self.smallest_size(free)}."
            )
        return sentences

    def _counts(self, groups: HostArray) -> HostArray:
        marked = self.marked[groups]
        return np.bincount(marked[marked != NO_CLASS], minlength=len(self.labels))

    def _needed(self, free: HostArray) -> HostArray:
        """The best markers that the included ones leave wanting: each class's first, and so on."""
        markers = free[self.marked[free] != NO_CLASS]
        classes = self.marked[markers]
        turn = pd.Series(classes).groupby(classes).cumcount().to_numpy()
        turn = turn + self._counts(self.included)[classes]
        in_turns = np.argsort(turn, kind="stable")
        return markers[in_turns[turn[in_turns] < self.least]]
