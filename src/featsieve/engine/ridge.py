"""A linear model under any loss, with a ridge penalty."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize

from featsieve.engine.arrays import HostArray

SummedLoss = Callable[[HostArray], tuple[float, HostArray]]  # outputs -> value, gradient
CURVATURE = 0.25  # of the logistic loss at most; it only sets the length of the first steps
LEAST_PROGRESS = 5e-5  # of the objective, in one step


class Ridge:
    """The inputs along their principal axes, where a few steps reach the optimum."""

    def __init__(self, inputs: HostArray, weights: HostArray) -> None:
        self.total, self.mean = weights.sum(), weights @ inputs / weights.sum()
        centred = inputs - self.mean
        rows = centred * np.sqrt(weights)[:, None]
        wide = len(rows) < rows.shape[1]
        squares, axes = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
        real = squares > 1e-10 * squares[-1]
        self.squares, axes = squares[real], axes[:, real]
        self.axes = rows.T @ (axes / np.sqrt(self.squares)) if wide else axes
        self.scores = np.vstack([self.axes.T @ centred.T, np.ones(len(rows))])  # a row an axis

    def fit(
        self, loss: SummedLoss, n_outputs: int, penalty: float, start: HostArray | None = None
    ) -> HostArray:
        """The coefficients, and the intercepts as a last row, for loss + penalty / 2 * squares."""
        penalties = np.append(np.full(len(self.squares), penalty), 0)[:, None]
        steps = (CURVATURE * np.append(self.squares, self.total)[:, None] + penalties) ** -0.5

        def objective(flat: HostArray) -> tuple[float, HostArray]:
            coefficients = flat.reshape(-1, n_outputs) * steps
            # Stored by columns, a few outputs are summed across many times as fast.
            value, gradient = loss((coefficients.T @ self.scores).T)
            pull = penalties * coefficients
            slopes = (self.scores @ gradient + pull) * steps
            return value + float(np.vdot(pull, coefficients)) / 2, slopes.ravel()

        first = np.zeros((len(steps), n_outputs))
        if start is not None:
            first = np.vstack([self.axes.T @ start[:-1], start[-1] + self.mean @ start[:-1]])
        found = minimum(objective, (first / steps).ravel()).reshape(-1, n_outputs) * steps
        coefficients = self.axes @ found[:-1]
        return np.vstack([coefficients, found[-1] - self.mean @ coefficients])


def minimum(
    objective: Callable[[HostArray], tuple[float, HostArray]],
    start: HostArray,
    bounds: Sequence[tuple[float | None, float | None]] | None = None,
) -> HostArray:
    """The objective gives a value and a gradient, in units in which 0.001 is negligible."""
    # The more parameters, the more of the last gains would only fit noise.
    options = {"gtol": 1e-3, "ftol": min(1e-9 * len(start) ** 2, LEAST_PROGRESS), "maxiter": 200}
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
