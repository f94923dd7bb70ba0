"""A panel's genes in each type."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.selectors.profiles import ABOVE_THE_NEXT, NO_CLASS, Profiles
from featsieve.tasks.classification import Classes

MOST_SEPARATING = 4


@dataclass(frozen=True)
class Expression:
    """Frames with a row for each type, and a column for each gene of the panel, best first."""

    means: pd.DataFrame  # of the normalised values
    detection: pd.DataFrame
    effects: pd.DataFrame
    shares: pd.DataFrame | None  # of the type's counts; None if the values can be negative
    types: pd.DataFrame  # a row for each, with its markers, the most specific first
    genes: pd.DataFrame  # a row for each, about the type where it is highest

    @classmethod
    def of(cls, table: Table, classes: Classes, panel: HostArray, names: HostArray) -> Self:
        def framed(values: HostArray) -> pd.DataFrame:
            return pd.DataFrame(values, pd.Index(classes.labels, name="type"), names[panel])

        every = Profiles.of(table, classes.codes)
        own, shares = every.of_columns(panel), every.shares()[:, panel]
        types = pd.DataFrame(
            _about_type(own, code, classes, names[panel]) for code in range(len(classes.labels))
        )
        genes = pd.DataFrame(
            {
                "best_type": classes.labels[own.means.argmax(axis=0)],
                "is_marker": own.marked() != NO_CLASS,
                "fold_over_next": own.fold_over_next(),
                "mean_expression": own.means.max(axis=0),
                "detection_rate": own.detection.max(axis=0),
            }
        )
        if not (is_signed := own.least < 0):
            types["share_of_counts"] = shares.sum(axis=1)
            genes["share_of_counts"] = shares.max(axis=0)
        frames = framed(own.means), framed(own.detection), framed(own.effects())
        return cls(*frames, None if is_signed else framed(shares), types, genes)

    def log_fold_changes(self) -> HostArray:
        """Of each type against all other cells, to base 2, from mean logs as scanpy takes them."""
        means, sizes = self.means.to_numpy(), self.types[["size"]].to_numpy()
        others = ((sizes * means).sum(axis=0) - sizes * means) / (sizes.sum() - sizes)
        with np.errstate(invalid="ignore", over="ignore"):
            return np.log2((np.expm1(means) + 1e-9) / (np.expm1(others) + 1e-9))


def _about_type(own: Profiles, code: int, classes: Classes, genes: HostArray) -> dict[str, Any]:
    order = np.lexsort((-own.effects()[code], -np.nan_to_num(own.fold_over_next())))
    others = [other for other in range(len(classes.labels)) if other != code]
    nearest = min(others, key=lambda other: np.square(own.effects_between(code, other)).sum())
    effects = own.effects_between(code, nearest, *ABOVE_THE_NEXT)
    telling = np.argsort(-abs(effects))[:MOST_SEPARATING]
    return {
        "type": classes.labels[code],
        "size": np.count_nonzero(classes.codes == code),
        "markers": genes[order[own.marked()[order] == code]].tolist(),
        "nearest_type": classes.labels[nearest],
        "higher_than_nearest": genes[telling[effects[telling] > 0]].tolist(),
        "lower_than_nearest": genes[telling[effects[telling] < 0]].tolist(),
    }
