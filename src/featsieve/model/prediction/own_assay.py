"""Predictors that read their panel's counts alone, as a targeted assay gives them."""

from collections.abc import Sequence

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table
from featsieve.model.prediction.fitting import Selection
from featsieve.preprocessing.panel_totals import side_by_side


def as_own_assays(
    selections: Sequence[Selection], train: Table, *others: Table
) -> tuple[list[Selection], list[Table]]:
    """From raw counts: tables in which each panel, the folds' too, has columns of its own."""
    panels: list[HostArray] = []

    def placed(panel: HostArray) -> HostArray:
        start = sum(map(len, panels))
        panels.append(panel)
        return start + np.arange(len(panel))

    moved = []
    for selection in selections:
        folds = [fold._replace(columns=placed(fold.columns)) for fold in selection.folds]
        moved.append(selection._replace(columns=placed(selection.columns), folds=folds))
    return moved, side_by_side(panels, train, *others)
