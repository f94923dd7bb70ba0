"""A model that is fitted on the rows that chose its panel is overconfident. This tones it down."""

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.engine.ridge import Ridge, SummedLoss, minimum

LEAST_FACTOR = 0.02  # above 0, so that a useless model still puts the samples in an order
FACTOR_PRIOR = 1.0  # standard deviation around 1, or separable classes would have no best factor
BEATS_CHANCE = 2.0  # standard errors; folds share rows, so this errs about one time in twenty


def calibration_factor(held_out: HostArray, loss: SummedLoss) -> float:
    """The factor on centred out-of-fold outputs that fits their targets best."""
    held_out = np.asfortranarray(held_out)

    def objective(parameters: HostArray) -> tuple[float, HostArray]:
        value, gradient = loss(parameters[0] * held_out + parameters[1:])
        surprise = (parameters[0] - 1) / FACTOR_PRIOR
        slope = np.sum(gradient * held_out) + surprise / FACTOR_PRIOR
        return value + surprise**2 / 2, np.append(slope, gradient.sum(axis=0))

    n_outputs = held_out.shape[1]
    bounds = [(LEAST_FACTOR, None), *[(None, None)] * n_outputs]
    return float(minimum(objective, np.append(1, np.zeros(n_outputs)), bounds)[0])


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
