"""The step between a checked table and the engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.engine.arrays import NUMPY, Backend, HostArray, reuse_freed_memory
from featsieve.engine.design import Design
from featsieve.engine.scaling import Scaling
from featsieve.engine.screening import screen
from featsieve.engine.tables import Table


@dataclass(frozen=True)
class Prepared:
    """The design of a table's distinct columns, and the spare ones: copies, then constants."""

    design: Design
    spare: HostArray

    @classmethod
    def of(
        cls,
        table: Table,
        rng: np.random.Generator,
        backend: Backend = NUMPY,
        *,
        scaling: Scaling | None = None,
        columns: HostArray | None = None,
        never_copies: Sequence[int] | HostArray = (),
    ) -> Self:
        reuse_freed_memory()
        design = Design.of(table, scaling or Scaling.measure(table, rng), backend, columns=columns)
        distinct, spare = screen(design)
        wanted = np.isin(design.columns[spare], never_copies) & (design.scaling.spread[spare] > 0)
        distinct, spare = np.sort(np.append(distinct, spare[wanted])), spare[~wanted]
        if not len(distinct):
            raise ValueError(
                f"Every column is constant or empty in the {table.shape[0]} training sample(s)."
            )
        return cls(design.keep(distinct) if len(spare) else design, design.columns[spare])

    def best_first(self, distinct: HostArray) -> HostArray:
        """All the table's columns, given the order of the distinct ones."""
        return np.concatenate([distinct, self.spare])
