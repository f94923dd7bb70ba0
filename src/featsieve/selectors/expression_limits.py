"""Which genes a targeted assay could measure."""

from dataclasses import replace
from numbers import Real
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.messages import parameter
from featsieve.selectors.constraints import Constraints
from featsieve.selectors.profiles import MOST_ROWS, NO_CLASS, Profiles
from featsieve.tasks.target import Target

USUAL_DETECTION = 0.25
ENOUGH_A_TYPE = 500  # cells, to know a detection rate near the usual limit to within 0.02


class ExpressionLimits(BaseEstimator):
    """For `Sieve(limits=...)`: keeps genes that are too faint or too abundant out of a panel.

    They are measured on the training cells, in each type, or in all cells if there are no types.
    The values may be counts, or counts that were normalised and perhaps logged by `log1p`.

    Parameters
    ----------
    min_detection : float, "auto" or None, default="auto"
        The least share of cells in which a gene is detected, in its best type. "auto" is 0.25,
        except for the markers of a type that would otherwise have none.
    max_share : float, optional
        The largest share of any type's counts that one gene may take, against optical crowding.
    """

    def __init__(
        self, min_detection: float | Literal["auto"] | None = "auto", max_share: float | None = None
    ) -> None:
        self.min_detection = min_detection
        self.max_share = max_share

    def outside(self, table: Table, target: Target) -> HostArray:
        """Return the columns that break the limits, the nearest miss first."""
        classes = target.as_classes()
        codes = np.zeros(len(target), dtype=int) if classes is None else classes.codes
        is_rough = self.min_detection == "auto" and self.max_share is None
        n_rows = min(ENOUGH_A_TYPE * (codes.max() + 1), MOST_ROWS) if is_rough else MOST_ROWS
        profiles = Profiles.of(table, codes, n_rows)
        if profiles.least < 0:
            raise ValueError(
                f"{parameter('min_detection')} and {parameter('max_share')} need counts, and "
                f"these values are centred or scaled. Choose another {parameter('layer')}."
            )
        excess = np.zeros(table.shape[1])  # above 1 is outside
        if self.min_detection:
            excess = self._faintness(profiles)
        if self.max_share is not None:
            cap = _checked_share("max_share", self.max_share)
            excess = np.maximum(excess, profiles.shares().max(axis=0) / cap)
        return np.argsort(excess, kind="stable")[np.count_nonzero(excess <= 1) :]

    def _faintness(self, profiles: Profiles) -> HostArray:
        best = np.maximum(profiles.detection.max(axis=0), 1e-12)
        if self.min_detection != "auto":
            return _checked_share("min_detection", self.min_detection) / best
        marked = profiles.marked()
        served = np.append(marked[best >= USUAL_DETECTION], NO_CLASS)
        return np.where(np.isin(marked, served), USUAL_DETECTION / best, 0)


def within_limits(
    limits: ExpressionLimits | None, table: Table, target: Target, constraints: Constraints
) -> tuple[Constraints, HostArray]:
    """The constraints for the search, and the free groups that it is not to consider."""
    if limits is None:
        return constraints, np.arange(0)
    if not isinstance(limits, ExpressionLimits):
        raise ValueError(f"{parameter('limits')} takes an ExpressionLimits; got {limits!r}.")
    groups = pd.unique(constraints.groups[limits.outside(table, target)])
    groups = groups[~np.isin(groups, np.append(constraints.included, constraints.excluded))]
    if len(groups) == constraints.n_eligible:
        raise ValueError(f"No feature is within {limits}. Loosen the limits.")
    return replace(constraints, excluded=np.union1d(constraints.excluded, groups)), groups


def _checked_share(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise ValueError(f"{parameter(name)} takes a share up to 1, such as 0.1; got {value!r}.")
    return float(value)
