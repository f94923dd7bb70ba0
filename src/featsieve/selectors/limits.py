"""Rules, applied to the training rows, that say which features an assay could measure."""

from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.messages import parameter
from featsieve.selectors.constraints import Constraints
from featsieve.tasks.target import Target


class Limits(Protocol):
    def outside(self, table: Table, target: Target) -> HostArray:
        """The columns that break the limits, the nearest miss first."""


def within_limits(
    limits: Limits | None, table: Table, target: Target, constraints: Constraints
) -> tuple[Constraints, HostArray]:
    """The constraints for the search, and the free groups that it is not to consider."""
    if limits is None:
        return constraints, np.arange(0)
    if not hasattr(limits, "outside"):
        raise ValueError(f"{parameter('limits')} takes an ExpressionLimits; got {limits!r}.")
    groups = pd.unique(constraints.groups[limits.outside(table, target)])
    groups = groups[~np.isin(groups, np.append(constraints.included, constraints.excluded))]
    if len(groups) == constraints.n_eligible:
        raise ValueError(f"No feature is within {limits}. Loosen the limits.")
    return replace(constraints, excluded=np.union1d(constraints.excluded, groups)), groups
