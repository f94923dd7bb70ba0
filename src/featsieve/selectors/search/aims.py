"""What a panel is wanted for besides its target, and what its features cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from featsieve.data.levels import is_category
from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Table
from featsieve.messages import parameter
from featsieve.selectors.constraints import Constraints
from featsieve.tasks.classification import Classes
from featsieve.tasks.hierarchy import Hierarchy, coarser_levels
from featsieve.tasks.target import Target
from featsieve.tasks.unsupervised import Structure


@dataclass(frozen=True)
class Aims:
    """Only the linear search can pursue these."""

    levels: Sequence[Classes] = ()
    structure: Structure | None = None
    variation: float = 0
    costs: HostArray | None = None  # by the label of a group

    @classmethod
    def of(
        cls,
        table: Table,
        target: Target,
        constraints: Constraints,
        hierarchy: Hierarchy,
        variation: float,
        rng: np.random.Generator,
    ) -> Self:
        if not isinstance(variation, Real) or not 0 <= variation <= 1:
            raise ValueError(f"{parameter('variation')} must be from 0 to 1; got {variation!r}.")
        levels = coarser_levels(hierarchy, target.as_classes()).values()
        return cls(
            [level for level in levels if level.can_be_learnt()],
            _structure(table, constraints, rng) if variation else None,
            variation,
            constraints.group_costs(),
        )

    def __bool__(self) -> bool:
        return bool(self.levels) or self.structure is not None or self.costs is not None

    def numbers(self) -> list[HostArray]:
        """The further outputs, each of which has a say in the pool of candidates."""
        further = [*self.levels, *([] if self.structure is None else [self.structure])]
        return [target.as_numbers() for target in further]

    def costs_of(self, labels: HostArray) -> HostArray | float:
        return 1.0 if self.costs is None else self.costs[labels]


def _structure(table: Table, constraints: Constraints, rng: np.random.Generator) -> Structure:
    """The principal components, with the columns in their own units, which say what is near.

    Standardised, every rarely detected gene would count as much as one that shapes the cells.
    """
    columns = np.setdiff1d(np.flatnonzero(~is_category(table)), constraints.removed_columns())
    own = Scaling.measure(table, rng)
    unit = np.sqrt(np.square(own.spread[columns]).mean())
    shared = Scaling(own.centre, np.full(table.shape[1], unit), limit=np.inf)
    return Structure.within(Design.of(table, shared, cache_bytes=0, columns=columns), rng)
