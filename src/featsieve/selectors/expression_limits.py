"""Which genes a targeted assay could measure."""

from numbers import Real
from typing import Literal

import numpy as np
from sklearn.base import BaseEstimator

from featsieve.checks.cells import are_logs
from featsieve.data.probes import probed_rows
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, read, stored_values
from featsieve.messages import parameter
from featsieve.preprocessing.profiles import NO_CLASS, Profiles, class_sums
from featsieve.tasks.target import Target

USUAL_DETECTION = 0.25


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
        if (stored_values(read(table, probed_rows(table))) < 0).any():
            raise ValueError(
                f"{parameter('min_detection')} and {parameter('max_share')} need counts, and "
                f"these values are centred or scaled. Choose another {parameter('layer')}."
            )
        classes = target.as_classes()
        codes = np.zeros(len(target), dtype=int) if classes is None else classes.codes
        excess = np.zeros(table.shape[1])  # above 1 is outside
        if self.min_detection:
            excess = self._faintness(Profiles.of(table, codes))
        if self.max_share is not None:
            cap = _checked_share("max_share", self.max_share)
            excess = np.maximum(excess, count_shares(table, codes).max(axis=0) / cap)
        return np.argsort(excess, kind="stable")[np.count_nonzero(excess <= 1) :]

    def _faintness(self, profiles: Profiles) -> HostArray:
        best = np.maximum(profiles.detection.max(axis=0), 1e-12)
        if self.min_detection != "auto":
            return _checked_share("min_detection", self.min_detection) / best
        marked = profiles.marked()
        served = np.append(marked[best >= USUAL_DETECTION], NO_CLASS)
        return np.where(np.isin(marked, served), USUAL_DETECTION / best, 0)


def count_shares(table: Table, codes: HostArray) -> HostArray:
    """The share of each type's counts that each gene takes: (types, genes)."""
    logged = are_logs(table)

    def counts(values: HostArray) -> HostArray:
        return np.nan_to_num(np.expm1(values) if logged else values)

    _, (sums,) = class_sums(table, codes, [counts])
    return sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-12)


def _checked_share(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise ValueError(f"{parameter(name)} takes a share up to 1, such as 0.1; got {value!r}.")
    return float(value)
