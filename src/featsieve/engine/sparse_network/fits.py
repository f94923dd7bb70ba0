"""Whole fits: through a list of strengths, and to an exact number of features."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from featsieve.engine.sparse_network.shrinking import Shrinking


class Fit(NamedTuple):
    state: Shrinking
    alpha: float
    values: list[float]  # of the objective on all rows, after each stage and last iteration
    refitted: bool


def fit_through(start: Shrinking, alphas: Iterable[float], size: int | None, *, refit: bool) -> Fit:
    """Train a stage at each strength. With a `size`, end with exactly that many features."""
    state = roomy = start.warmed_up()
    values = []
    for alpha in alphas:
        state = state.trained(alpha)
        values.append(state.under(alpha).value())
        if size is not None:
            roomy = state if state.width >= size else roomy
            if state.width <= size:
                break
    if size is not None:
        return Fit(_cut(roomy, state, size).refitted().refitted(), alpha, values, refitted=True)
    if refit:
        return Fit(state.refitted(), alpha, values, refitted=True)
    state, last_values = state.finished(alpha)
    return Fit(state, alpha, values + last_values, refitted=False)


def _cut(roomy: Shrinking, later: Shrinking, size: int) -> Shrinking:
    """The earlier state, with only the features that the later one ranks best."""
    worst_first = later.best_first()[size : roomy.width][::-1]
    return roomy.without(np.searchsorted(roomy.training.design.columns, worst_first))
