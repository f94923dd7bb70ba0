"""Rows that are like their neighbours in the file or in time."""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from featsieve.checks.sketch import MOST_PAIRS, Sketch
from featsieve.data.probes import spread
from featsieve.engine.arrays import HostArray

FEWEST_ROWS = 30
FAR_SHARE, LEAST_FAR = 20, 8  # the far lag is a twentieth of the rows: a batch is longer
CLOSE = 0.6  # a column's squared step from row to row, over that at the far lag
LEAST_EVIDENCE = 4.5  # standard errors
SHARE_OF_COLUMNS, FEW_COLUMNS = 0.03, 10
LEAST_SHARING = 0.3
STRETCHES_IN_CLASS = 5
DRIFT, FEWEST_DRIFTING = 4, 4  # the usual squared step at the far lag over the next; columns
JUMP, FEWEST_JUMPS = 0.7, 4  # a step, over the distance between any two rows


class Neighbours(NamedTuple):
    """A series runs on smoothly. Otherwise the rows come in stretches, numbered in `groups`."""

    groups: HostArray | None
    confounded: bool = False  # the values drift, and the classes come one after another


def serial_dependence(
    sketch: Sketch, order: HostArray, *, may_be_sorted: bool = False
) -> Neighbours | None:
    """Whether, in this order, both the target and some features stay near their last values."""
    far = max(LEAST_FAR, len(order) // FAR_SHARE)
    if len(order) < FEWEST_ROWS or sketch.sharing(order[:-1], order[1:]) < LEAST_SHARING:
        return None
    if not (slow := _slow_columns(sketch.residuals, sketch.ranks, order, far)).any():
        return None
    # Sorting the rows, by age say, makes the values slow in one direction and no other.
    if may_be_sorted:
        trend = randomized_svd(sketch.residuals[:, slow], 1, random_state=0)[0]
        left = sketch.residuals - trend @ (trend.T @ sketch.residuals)
        if not _slow_columns(left * (left.std(axis=0) > 1e-3), sketch.ranks, order, far).any():
            return None
    values = sketch.values[:, slow][order]
    steps = (np.diff(values, axis=0) ** 2).sum(axis=1)
    jumps = np.count_nonzero(steps > JUMP * 2 * values.var(axis=0).sum())
    if jumps < max(FEWEST_JUMPS, len(order) / 500):
        classes = sketch.classes[order]
        if np.isin(classes, classes[: len(order) // 3]).all():
            return Neighbours(None)
        if _drifts(values, far):
            return Neighbours(None, confounded=True)
    length = min(2 * far, len(order) // (STRETCHES_IN_CLASS * (sketch.classes.max() + 1)))
    groups = np.zeros(len(sketch), dtype=int)
    groups[order] = _stretches(steps, max(length, 2))
    return Neighbours(groups)


def _slow_columns(values: HostArray, ranks: HostArray, order: HostArray, far: int) -> HostArray:
    """Those that change far less from row to row than over many, if they are enough to matter."""
    near, distant = _steps(values, order, 1), _steps(values, order, far)
    gain = distant - near
    evident = gain.mean(axis=0) * len(gain) ** 0.5 > LEAST_EVIDENCE * gain.std(axis=0)
    close = near.mean(axis=0) < CLOSE * distant.mean(axis=0)
    very_close = near.mean(axis=0) < CLOSE / 2 * distant.mean(axis=0)
    slow = (close & evident) | (very_close & (np.count_nonzero(near, axis=0) > len(near) / 2))
    fewest = 1 if len(slow) <= FEW_COLUMNS else 2
    if slow.sum() >= max(SHARE_OF_COLUMNS * len(slow), fewest):
        return slow
    # A few beyond doubt are enough for a target that wanders, as opposed to one that is sorted.
    moves = np.diff(ranks[order], axis=0)
    wanders = moves.size > 0 and min(np.mean(moves > 0), np.mean(moves < 0)) > 0.1
    return very_close & evident & wanders


def _drifts(values: HostArray, far: int) -> bool:
    """Whether most columns move further the longer one waits, and not by a step or two."""
    order = np.arange(len(values))
    near, distant = (np.median(_steps(values, order, lag), axis=0) for lag in (1, far))
    drifting = distant > DRIFT * near
    return bool(drifting.sum() >= FEWEST_DRIFTING and drifting.mean() > 0.5)


def _steps(values: HostArray, order: HostArray, lag: int) -> HostArray:
    starts = spread(len(order) - max(LEAST_FAR, len(order) // FAR_SHARE), MOST_PAIRS)
    return (values[order[starts + lag]] - values[order[starts]]) ** 2


def _stretches(steps: HostArray, length: int) -> HostArray:
    """Stretches of about this length, each ending where the values jump most."""
    starts, start = np.zeros(len(steps) + 1, dtype=int), 0
    while len(window := steps[start + length // 2 : start + length * 3 // 2]) >= length:
        start += length // 2 + int(window.argmax()) + 1
        starts[start] = 1
    return np.cumsum(starts)
