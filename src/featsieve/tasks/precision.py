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
    """Rising recalls, and the precision on the way up to each.

    The folds are pooled: with a few cases in each, the mean of their own areas is far too high.
    """
    curve = precision_recall_curve(test.present, test.probabilities, sample_weight=test.weights())
    return curve[1][::-1], curve[0][::-1]


def average_precision(test: "Diagnosis") -> dict[str, Interval]:
    """Nothing unless cases are rare. Its interval is that of a share of the cases."""
    if not 0 < test.weights() @ test.present < RARE:
        return {}
    recalls, precisions = precision_curve(test)
    area = float(np.diff(recalls) @ precisions[1:])
    n_cases = len(np.unique(test.forecasts.subjects[test.present]))
    return {"average precision": (area, *wilson(area, n_cases, TAIL))}
