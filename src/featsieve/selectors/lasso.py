"""The order in which columns enter the lasso's path."""

import numpy as np
from sklearn.linear_model import lasso_path
from sklearn.preprocessing import StandardScaler

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Piece, dense

STEP = 0.8  # from one penalty to the next
STEPS = 31  # down to a thousandth of the first
CANDIDATES = 60  # a step; those that correlate most with what is left to explain
LEAST_LEFT = 0.001  # share of the target's variation


def order_of_entry(X: Piece, y: HostArray, size: int) -> HostArray:
    """A score that is higher the earlier a column enters, until `size` of them have.

    The columns of X count as standardised, and those of y have a mean of 0. Several columns of y
    share their features, as in the multi-task lasso. Columns that never enter follow in the order
    of their correlations with y, with scores below 1.
    """
    scaler = StandardScaler(with_mean=False).fit(X)

    def pulls_on(left: HostArray) -> HostArray:
        products = X.T @ left.astype(X.dtype) * (scaler.var_ > 0)[:, None]
        return np.linalg.norm(products, axis=1) / scaler.scale_

    marginal = pulls_on(y)
    scores, penalty = marginal / (2 * marginal.max() or 1), marginal.max() / len(y)
    weights, pulls = np.zeros((X.shape[1], y.shape[1])), marginal
    for step in range(STEPS if penalty else 0):
        penalty *= STEP
        active = weights.any(axis=1)
        count = min(len(pulls), int(active.sum()) + CANDIDATES)
        working = np.argpartition(-np.where(active, np.inf, pulls), count - 1)[:count]
        inputs = dense(X[:, working]) / scaler.scale_[working].astype(float)
        inputs = inputs - inputs.mean(axis=0)
        weights[working] = _solved(inputs, y, penalty, weights[working])
        sizes = np.linalg.norm(weights, axis=1)
        new = (sizes > 0) & (scores < 1)
        scores[new] = STEPS - step + sizes[new] / (1 + sizes[new])
        left = y - inputs @ weights[working]
        if np.count_nonzero(scores >= 1) >= size or np.sum(left**2) < LEAST_LEFT * np.sum(y**2):
            break
        pulls = pulls_on(left)
    return scores


def _solved(inputs: HostArray, y: HostArray, penalty: float, start: HostArray) -> HostArray:
    n_rows, width = inputs.shape
    if n_rows > 2 * width:  # the same problem, with a row for each column
        squares, axes = np.linalg.eigh(inputs.T @ inputs)
        real = squares > 1e-10 * squares[-1]
        lengths, axes = np.sqrt(squares[real, None]), axes[:, real].T
        inputs, y = lengths * axes, axes @ (inputs.T @ y) / lengths
    single = y.shape[1] == 1
    _, found, _ = lasso_path(
        np.asfortranarray(inputs),
        np.asfortranarray(y[:, 0] if single else y),
        alphas=[penalty * n_rows / len(inputs)],
        coef_init=start[:, 0] if single else start.T,
        precompute=False,
        check_input=False,
        max_iter=200,
    )
    return found.reshape(-1, width).T
