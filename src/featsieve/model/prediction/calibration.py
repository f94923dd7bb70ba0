"""A model that is fitted on the rows that chose its panel is overconfident. This tones it down."""

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.engine.ridge import Ridge, SummedLoss, minimum

LEAST_FACTOR = 0.02  # above 0, so that a useless model still puts the samples in an order
FACTOR_PRIOR = 1.0  # standard deviation around 1, or separable classes would have no best factor
AMPLE_GAIN = 50  # in log likelihood, for each coefficient; luck gives the best of many about 10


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


def cannot_overfit(outputs: HostArray, loss: SummedLoss, width: int) -> bool:
    """Whether a linear model gains far more on its own rows than luck could give it."""
    constant = np.broadcast_to(outputs.mean(axis=0), outputs.shape)
    return bool(loss(constant)[0] - loss(outputs)[0] > AMPLE_GAIN * width * outputs.shape[1])


def best_offsets(outputs: HostArray, loss: SummedLoss, weights: HostArray) -> HostArray:
    """What to add to these outputs so that their predictions are right on average."""
    outputs = np.asfortranarray(outputs)
    intercepts_only = Ridge(np.zeros((len(outputs), 1)), weights)
    return intercepts_only.fit(lambda offsets: loss(outputs + offsets), outputs.shape[1], 0)[-1]
