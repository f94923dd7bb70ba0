"""The step between a checked table and the engine."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.engine.arrays import HostArray, reuse_freed_memory
from featsieve.engine.design import Design
from featsieve.engine.scaling import Scaling
from featsieve.engine.screening import screen


@dataclass(frozen=True)
class Prepared:
    """The design of a table's distinct columns, and the spare ones: copies, then constants."""

    design: Design
    spare: HostArray
    scaling: Scaling  # of all the columns

    @classmethod
    def of(cls, table: HostArray, rng: np.random.Generator) -> Self:
        reuse_freed_memory()
        scaling = Scaling.measure(table, rng)
        design = Design.of(table, scaling)
        distinct, spare = screen(design)
        if not len(distinct):
            raise ValueError(
                "Every column is constant or empty, so there is nothing to learn from."
            )
        return cls(design.keep(distinct) if len(spare) else design, spare, scaling)

    def best_first(self, distinct: HostArray) -> HostArray:
        """All the table's columns, given the order of the distinct ones."""
        return np.concatenate([distinct, self.spare])

    def at_full_width(self, values: HostArray) -> HostArray:
        """Spread the last axis over the table's columns, with 0 for the spare ones."""
        full = np.zeros((*values.shape[:-1], len(self.scaling.centre)))
        full[..., self.design.columns] = values
        return full

    def in_original_units(self, means: HostArray, groups: HostArray) -> HostArray:
        """The design's means of these groups of rows, for all the table's columns."""
        full = self.at_full_width(means)
        uncached = Design.of(self.design.table, self.scaling, cache_bytes=0)
        full[:, self.spare] = uncached.keep(self.spare).group_means(groups)
        return self.scaling.centre + self.scaling.spread * full
