"""A model that is fitted on the rows that chose its panel is overconfident. This tones it down."""

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.engine.ridge import Ridge, SummedLoss, minimum

LEAST_FACTOR = 0.02  # above 0, so that a useless model still puts the samples in an order
FACTOR_PRIOR = 1.0  # standard deviation around 1, or separable classes would have no best factor
BEATS_CHANCE = 2.0  # standard errors; folds share rows, so this errs about one time in twenty


def calibration(held_out: HostArray, loss: SummedLoss, *, shared: bool) -> HostArray:
    """The factors on centred out-of-fold outputs that fit their targets best, and the offsets.

    The logits of classes mean something only together, so they have a `shared` factor.
    """
    held_out, n_outputs = np.asfortranarray(held_out), held_out.shape[1]
    n_factors = 1 if shared else n_outputs

    def objective(parameters: HostArray) -> tuple[float, HostArray]:
        factors, offsets = np.split(parameters, [n_factors])
        value, gradient = loss(factors * held_out + offsets)
        surprises = (factors - 1) / FACTOR_PRIOR
        slopes = np.sum(gradient * held_out, axis=None if shared else 0) + surprises / FACTOR_PRIOR
        return value + surprises @ surprises / 2, np.append(slopes, gradient.sum(axis=0))

    bounds = [(LEAST_FACTOR, None)] * n_factors + [(None, None)] * n_outputs
    found = minimum(objective, np.append(np.ones(n_factors), np.zeros(n_outputs)), bounds)
    return np.array(np.broadcast_arrays(*np.split(found, [n_factors])))


def best_offsets(outputs: HostArray, loss: SummedLoss, weights: HostArray) -> HostArray:
    """What to add to these outputs so that their predictions are right on average."""
    outputs = np.asfortranarray(outputs)
    intercepts_only = Ridge(np.zeros((len(outputs), 1)), weights)
    return intercepts_only.fit(lambda offsets: loss(outputs + offsets), outputs.shape[1], 0)[-1]


def beats_chance(
    held_out: HostArray, loss: SummedLoss, weights: HostArray, subjects: HostArray
) -> bool:
    """A score test: whether these outputs point the way in which a constant guess errs.

    The error is that of outputs dealt at random, to rows or to whole subjects.
    """
    nothing = np.zeros_like(held_out)
    _, gradient = loss(nothing + best_offsets(nothing, loss, weights))
    centred = held_out - np.average(held_out, axis=0, weights=weights)
    covariance = centred.T @ (centred * weights[:, None]) / weights.sum()
    by_subject = pd.DataFrame(gradient).groupby(subjects).sum().to_numpy()
    variance = max(np.vdot(errors @ covariance, errors) for errors in (gradient, by_subject))
    return bool(-np.vdot(gradient, centred) > BEATS_CHANCE * np.sqrt(variance) + 1e-9)
