"""A panel's genes in each type."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.selectors.profiles import ABOVE_THE_NEXT, Profiles
from featsieve.tasks.classification import Classes

MOST_SEPARATING = 3


@dataclass(frozen=True)
class Expression:
    """Frames with a row for each type, and a column for each gene of the panel, best first."""

    means: pd.DataFrame  # of the normalised values
    detection: pd.DataFrame
    effects: pd.DataFrame
    shares: pd.DataFrame | None  # of the type's counts; None if the values can be negative
    fold_over_next: HostArray  # of each gene
    markers: dict[Any, list[str]]  # the most specific first
    nearest: pd.DataFrame  # each type's nearest, and the genes that separate the two
    sizes: pd.Series

    @classmethod
    def of(cls, table: Table, classes: Classes, panel: HostArray, names: HostArray) -> Self:
        def framed(values: HostArray) -> pd.DataFrame:
            return pd.DataFrame(values, pd.Index(classes.labels, name="type"), names[panel])

        every = Profiles.of(table, classes.codes)
        profiles, labels, genes = every.of_columns(panel), classes.labels.tolist(), names[panel]
        folds, marked = profiles.fold_over_next(), profiles.marked()
        order = np.lexsort((-profiles.effects().max(axis=0), -np.nan_to_num(folds)))
        return cls(
            framed(profiles.means),
            framed(profiles.detection),
            framed(profiles.effects()),
            None if profiles.least < 0 else framed(every.shares()[:, panel]),
            folds,
            {
                label: genes[order[marked[order] == code]].tolist()
                for code, label in enumerate(labels)
            },
            pd.DataFrame([_nearest(profiles, code, labels, genes) for code in range(len(labels))]),
            pd.Series(np.bincount(classes.codes), labels),
        )

    def by_gene(self) -> pd.DataFrame:
        """Each gene in the type where it is highest. Its share is the largest in any type."""
        best = self.means.to_numpy().argmax(axis=0), np.arange(self.means.shape[1])
        marker_of = {gene: label for label, genes in self.markers.items() for gene in genes}
        genes = pd.DataFrame(
            {
                "best_type": self.means.index[best[0]],
                "is_marker": self.means.columns.isin(marker_of),
                "fold_over_next": self.fold_over_next,
                "mean_expression": self.means.to_numpy()[best],
                "detection_rate": self.detection.max().to_numpy(),
            }
        )
        if self.shares is None:
            return genes
        return genes.assign(share_of_counts=self.shares.max().to_numpy())

    def log_fold_changes(self) -> HostArray:
        """Of each type against all other cells, to base 2, from mean logs as scanpy takes them."""
        means, sizes = self.means.to_numpy(), self.sizes.to_numpy()[:, None]
        others = ((sizes * means).sum(axis=0) - sizes * means) / (sizes.sum() - sizes)
        with np.errstate(invalid="ignore", over="ignore"):
            return np.log2((np.expm1(means) + 1e-9) / (np.expm1(others) + 1e-9))

    def by_type(self) -> pd.DataFrame:
        types = pd.DataFrame(
            {
                "type": self.means.index,
                "size": self.sizes.to_numpy(),
                "markers": self.markers.values(),
            }
        ).join(self.nearest)
        if self.shares is None:
            return types
        return types.assign(share_of_counts=self.shares.sum(axis=1).to_numpy())


def _nearest(profiles: Profiles, code: int, labels: list[Any], genes: HostArray) -> dict[str, Any]:
    others = (other for other in range(len(labels)) if other != code)
    nearest = min(others, key=lambda other: np.square(profiles.effects_between(code, other)).sum())
    effects = profiles.effects_between(code, nearest, *ABOVE_THE_NEXT)
    best = np.argsort(-abs(effects))[: min(MOST_SEPARATING, np.count_nonzero(effects))]
    return {
        "nearest_type": labels[nearest],
        "separated_by": [f"{genes[j]} ({'higher' if effects[j] > 0 else 'lower'})" for j in best],
    }
