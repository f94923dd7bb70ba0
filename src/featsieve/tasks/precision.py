"""Precision against recall, which tell more than the ROC curve where cases are rare."""

from typing import TYPE_CHECKING

import numpy as np
from sklearn.metrics import precision_recall_curve

from featsieve.engine.arrays import HostArray
from featsieve.tasks.measures import TAIL, Interval, wilson

if TYPE_CHECKING:
    from featsieve.tasks.diagnosis import Diagnosis

RARE = 0.25  # the share of cases


def precision_curve(test: "Diagnosis") -> tuple[HostArray, HostArray]:
    """Rising recalls, and the mean of the folds' precisions on the way up to each."""
    folds, scores, curves = test.forecasts.column("fold"), np.asarray(test.probabilities), []
    for rows in (folds == fold for fold in np.unique(folds[test.present])):
        weights = test.weights()[rows]
        curve = precision_recall_curve(test.present[rows], scores[rows], sample_weight=weights)
        curves.append((curve[1][::-1], curve[0][::-1]))
    recalls = np.unique(np.concatenate([own for own, _ in curves]))
    return recalls, np.mean([heights[own.searchsorted(recalls)] for own, heights in curves], axis=0)


def average_precision(test: "Diagnosis") -> dict[str, Interval]:
    """Nothing unless cases are rare. Its interval is that of a share of the cases."""
    if not 0 < test.weights() @ test.present < RARE:
        return {}
    recalls, precisions = precision_curve(test)
    area = float(np.diff(recalls) @ precisions[1:])
    n_cases = len(np.unique(test.forecasts.subjects[test.present]))
    return {"average precision": (area, *wilson(area, n_cases, TAIL))}
