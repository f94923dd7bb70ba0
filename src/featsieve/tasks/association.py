"""What a score adds to other columns, if it was fixed before these samples were seen."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.optimize import approx_fprime, minimize
from scipy.stats import t

from featsieve.engine.arrays import HostArray
from featsieve.engine.losses import SquaredError
from featsieve.engine.ridge import SummedLoss
from featsieve.tasks.measures import TAIL
from featsieve.tasks.target import Target, in_units_of_effect


class AdjustedEffect(NamedTuple):
    name: str  # "odds ratio", "hazard ratio" or "slope"
    value: float  # NaN, like its interval, if no finite one fits best
    low: float
    high: float
    p: float  # of the likelihood-ratio test
    adds: bool  # whether that passes, with the score in the right direction


def adjusted_effect(
    target: Target,
    score: HostArray,
    given: HostArray | None = None,
    subjects: HostArray | None = None,
) -> AdjustedEffect:
    """What a score adds to the `given` columns, in the regression that suits the target.

    The effect is for one standard deviation, or for the higher of only two values against the
    lower. Of two classes it is on the positive one. With more outputs than one, the score has a
    column for each, and they share a slope. A subject's rows count as one sample between them.
    """
    target = target.of_interest()
    supervision, classes = target.supervision(), target.as_classes()
    scores = in_units_of_effect(np.reshape(score, (len(target), -1)))
    if classes is not None and len(classes.labels) == 2:
        scores = scores * np.eye(2)[classes.positive()]
    weights = np.ones(len(target)) if subjects is None else 1 / np.bincount(subjects)[subjects]
    loss, inputs = target.summed_loss(weights), _basis(given, len(target))
    *_, without = _likeliest(loss, inputs, np.zeros_like(scores))
    slope, variance, least = _likeliest(loss, inputs, scores)
    dispersion, freedom, unit = 1.0, np.inf, 1.0
    if isinstance(supervision.loss, SquaredError):  # its likelihood has a variance to estimate
        freedom = (weights.sum() - inputs.shape[1]) * scores.shape[1] - 1
        dispersion = 2 * least / freedom
        unit = np.mean(target.decode(np.ones(1)) - target.decode(np.zeros(1)))
    p = 2 * t.sf(np.sqrt(max(2 * (without - least), 0) / dispersion), freedom)
    margin = t.isf(TAIL, freedom) * np.sqrt(dispersion * variance)
    is_new = not np.allclose(inputs @ (inputs.T @ scores) / len(target), scores)
    interval = (unit if is_new else np.nan) * (slope + margin * np.array([0, -1, 1]))
    passes = p < 2 * TAIL and slope > 0
    ratio = target.formula().ratio
    value, low, high = (np.exp(interval) if ratio else interval).tolist()
    return AdjustedEffect(ratio or "slope", value, low, high, float(p), bool(passes))


def _basis(columns: HostArray | None, n_rows: int) -> HostArray:
    """Uncorrelated columns of mean square 1 that span these and a constant."""
    given = np.empty((n_rows, 0)) if columns is None else np.reshape(columns, (n_rows, -1))
    spanned = np.column_stack([np.ones(n_rows), in_units_of_effect(given)])
    return orth(np.nan_to_num(spanned), rcond=1e-7) * np.sqrt(n_rows)


def _likeliest(
    loss: SummedLoss, inputs: HostArray, scores: HostArray
) -> tuple[float, float, float]:
    """With the inputs' weights at their best: the scores' slope, its variance, and the loss."""

    def objective(parameters: HostArray) -> tuple[float, HostArray]:
        weights = parameters[1:].reshape(inputs.shape[1], -1)
        value, gradient = loss(parameters[0] * scores + inputs @ weights)
        return value, np.append(np.vdot(scores, gradient), inputs.T @ gradient)

    fit = minimize(objective, np.zeros(1 + inputs.shape[1] * scores.shape[1]), jac=True)
    information = approx_fprime(fit.x, lambda at: objective(at)[1], 1e-6)
    variance = np.linalg.pinv(information + information.T, 1e-6, hermitian=True)[0, 0] * 2
    # Between separated classes the slope runs away, and the data no longer bound it.
    return fit.x[0], variance if 0 < variance < 1e3 else np.nan, fit.fun
