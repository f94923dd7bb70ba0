"""Which rows are held out when an estimator tunes itself."""

from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from featsieve.engine.arrays import HostArray

FOLDS = 5
ENOUGH_HELD_OUT = 500  # rows; once as many have been held out, further folds add little

Split = tuple[HostArray, HostArray]


def tuning_splits(
    cv: Any, table: HostArray, strata: HostArray, groups: Any, rng: np.random.Generator
) -> list[Split]:
    """The caller's splits, or else five stratified folds, or fewer of them on large data."""
    if cv is not None:
        return list(check_cv(cv, strata, classifier=True).split(table, strata, groups))
    if groups is not None:
        raise ValueError("groups needs a cv that uses them, such as StratifiedGroupKFold().")
    folds = deal_folds(strata, rng)
    wanted = -(-ENOUGH_HELD_OUT * FOLDS // len(strata))
    return [
        (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in np.unique(folds[folds >= 0])[:wanted]
    ]


def deal_folds(strata: HostArray, rng: np.random.Generator) -> HostArray:
    """Each row's fold. A row that is alone in its stratum gets -1, and is never held out."""
    order = np.lexsort((rng.random(len(strata)), strata))
    order = order[np.bincount(strata)[strata[order]] > 1]
    folds = np.full(len(strata), -1)
    folds[order] = np.arange(len(order)) % FOLDS
    return folds
