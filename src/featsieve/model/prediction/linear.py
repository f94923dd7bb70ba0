"""The ridge model of a panel, with any products of its inputs that it needs."""

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.engine.predictor import with_products
from featsieve.engine.ridge import Ridge, SummedLoss

MOST_FACTORS, MOST_PRODUCTS = 50, 10
CLEAR_PRODUCT = 3.5  # standard errors


def ridge_layer(
    values: HostArray,
    loss: SummedLoss,
    weights: HostArray,
    penalty: float,
    start: HostArray,
    products: HostArray | None,
    *,
    ranked: bool,
) -> HostArray:
    """The coefficients of the values and their products, and the intercepts as a last row."""
    inputs, width = with_products(values, products), values.shape[1]
    scales = np.ones((inputs.shape[1] + 1, 1))
    if ranked:  # the penalty grows with the root of the rank, as later features are more often luck
        squares = np.arange(1, width + 1) ** -0.5
        scales[:width, 0] = np.sqrt(squares / squares.mean())
    start = np.insert(start, np.full(inputs.shape[1] - width, width), 0, axis=0) / scales
    return scales * Ridge(inputs * scales[:-1].T, weights).fit(loss, start.shape[1], penalty, start)


def telling_products(values: HostArray, slopes: HostArray) -> HostArray | None:
    """The pairs of columns whose products clearly follow a loss's slopes by the outputs."""
    values, slopes = values[:, :MOST_FACTORS].astype(np.float32), slopes - slopes.mean(axis=0)
    slopes = (slopes / (np.linalg.norm(slopes, axis=0) + 1e-30)).astype(np.float32)
    squares, means = np.square(values), values.T @ values / len(values)
    spreads = np.sqrt(abs(squares.T @ squares / len(values) - means**2)) + 1e-3
    scores = np.triu(np.max([abs(values.T * each @ values) for each in slopes.T], axis=0) / spreads)
    best = np.argsort(-scores, axis=None, kind="stable")[:MOST_PRODUCTS]
    best = best[scores.flat[best] > CLEAR_PRODUCT]
    return np.column_stack(np.unravel_index(best, scores.shape)) if len(best) else None


def without(noise: HostArray, loss: SummedLoss) -> SummedLoss:
    """The loss of a target less this noise. Under a canonical link, the two differ linearly."""

    def denoised(outputs: HostArray) -> tuple[float, HostArray]:
        value, gradient = loss(outputs)
        return value + float(np.sum(noise * outputs)), gradient + noise

    return denoised
