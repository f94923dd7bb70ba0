"""A regression for each of many columns, on the rows in which that column was measured."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from featsieve.engine.arrays import HostArray, slices

NO_VARIATION = 1e-7  # a sum of squares, of inputs whose unit is about their spread


class Regressions(NamedTuple):
    slopes: HostArray  # (inputs, columns)
    squares: HostArray  # of each column's residuals
    freedom: HostArray


def regressions(values: HostArray, inputs: HostArray, sets: HostArray) -> Regressions:
    """With an intercept for each set. The rows come sorted by `sets`, which count from 0."""
    slopes = np.zeros((inputs.shape[1], values.shape[1]))
    squares, freedom = np.zeros((2, values.shape[1]))
    starts = np.flatnonzero(np.diff(sets, prepend=-1))
    for columns, stack in _stacks(values, inputs.size):
        measured = ~np.isnan(stack[:, :, :1])
        counts = np.add.reduceat(measured, starts, axis=1, dtype=int)
        y, x = (
            measured * (each - (np.add.reduceat(each, starts, axis=1) / counts.clip(1))[:, sets])
            for each in (np.where(measured, stack, 0), measured * inputs)
        )
        sizes, axes = np.linalg.eigh(x.mT @ x)
        real, products = sizes > NO_VARIATION, axes.mT @ (x.mT @ y)
        weights = products / np.where(real, sizes, np.inf)[:, :, None]
        slopes[:, columns] = np.hstack(axes @ weights)
        squares[columns] = (np.sum(y * y, axis=1) - np.sum(weights * products, axis=1)).ravel()
        freedom[columns] = (counts - 1).clip(0).sum(axis=(1, 2)) - real.sum(axis=1)
    return Regressions(slopes, squares.clip(0), freedom)


def _stacks(values: HostArray, size: int) -> Iterator[tuple[HostArray, HostArray]]:
    """Layers of columns that share their rows: one of all the complete, and one for each other."""
    incomplete = np.isnan(values).any(axis=0)
    complete, others = np.flatnonzero(~incomplete), np.flatnonzero(incomplete)
    if len(complete):
        yield complete, values[None, :, complete]
    for block in slices(len(others), max(size, len(values))):
        yield others[block], values[:, others[block]].T[:, :, None]
