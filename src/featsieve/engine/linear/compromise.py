"""Forward selection for several aims at once, and for features of unequal cost."""

from collections.abc import Sequence

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.engine.groups import Groups
from featsieve.engine.linear.forward import ForwardSelection
from featsieve.engine.linear.moments import Moments, NumberMoments, Regularisation
from featsieve.engine.tables import Rows

# The components are sums of the columns themselves, so there is little chance to distrust.
FOR_STRUCTURE = Regularisation(shrinkage=0, ridge=0.01, threshold=0)
LEAST_UNEXPLAINED = 0.02  # of the numbers' variance, which shrunken correlations can overshoot


class Compromise(ForwardSelection):
    """It minimises (1 - variation) log(target's objective) + variation log(unexplained structure).

    The logs put the two on one scale. Coarser levels of classes add their contrasts to the
    target's, and weigh as much in all. Each step takes the most gain for its cost.
    """

    def __init__(
        self,
        moments: Moments,
        groups: Groups,
        regularisation: Regularisation,
        *,
        levels: Sequence[Moments],
        structure: Moments | None,
        variation: float,
        costs: HostArray | float,  # for each column, that of its group
    ) -> None:
        regularisation = regularisation._replace(pruned=False)  # pruning knows only the target
        self.followers: list[ForwardSelection] = []  # they add the fixed columns for themselves
        super().__init__(moments, groups, regularisation)
        self.levels = [ForwardSelection(level, groups, regularisation) for level in levels]
        self.followers, self.structure = [*self.levels], None
        if structure is not None:
            self.structure = ForwardSelection(structure, groups, FOR_STRUCTURE)
            self.followers.append(self.structure)
        self.variation = variation
        self.costs = np.broadcast_to(costs, len(groups.of_input))
        # The allowance for a group's noise comes off the root of its gain, which cost has divided.
        self.extra_noise = self.extra_noise / np.sqrt(self.costs[[m[0] for m in groups.members]])

    def _gains(self, columns: Rows) -> HostArray:
        gains, left = super()._gains(columns), _left(self)
        for level in self.levels:
            scale = self.weights.sum() / max(level.weights.sum(), 1e-12)
            gains, left = gains + scale * level._gains(columns), left + scale * _left(level)
        if self.structure is not None:
            relative = self.structure._gains(columns) * left / _left(self.structure)
            gains = (1 - self.variation) * gains + self.variation * relative
        return gains / self.costs[columns]

    def _add(self, columns: HostArray) -> None:
        super()._add(columns)
        for follower in self.followers:
            follower._add(columns)


def _left(selection: ForwardSelection) -> float:
    """What further columns could still gain."""
    if not isinstance(selection.moments, NumberMoments):
        return float(np.sum(selection.weights / selection.one_plus_distances))
    errors = selection.moments.errors  # in proportion to the numbers' spreads
    variance = np.square(errors / (errors.max() or 1)).sum()
    explained = np.sum(selection.one_plus_distances - 1)
    return float(max(variance - explained, LEAST_UNEXPLAINED * variance, 1e-12))
