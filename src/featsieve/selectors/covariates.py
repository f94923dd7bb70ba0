"""Known influences on the samples, such as batch and age, as columns of numbers."""

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.messages import parameter

MOST_LEVELS = 20  # of a covariate of numbers that could be codes, as batches 1, 2 and 3 are
ROWS_A_LEVEL = 4


class ConfoundedError(ValueError):
    pass


def encode_covariates(frame: pd.DataFrame, rng: np.random.Generator) -> HostArray:
    """An indicator for each level of a category; for a number, itself and its square."""
    if not frame.shape[1]:
        raise ValueError(f"{parameter('covariates')} has no columns.")
    encoded = np.hstack([_encode(column, rng) for _, column in frame.items()])
    if np.linalg.matrix_rank(encoded) > 0.6 * len(frame):
        raise ValueError(
            f"The covariates have {encoded.shape[1]} levels for {len(frame)} rows, which leaves "
            "nothing to learn from. Is one of them an id?"
        )
    return encoded


def check_not_determined(outputs: HostArray, covariates: HostArray) -> None:
    given = np.column_stack([covariates, np.ones(len(covariates))])
    left = outputs - given @ np.linalg.lstsq(given, outputs)[0]
    if left.var(axis=0).sum() < 1e-6 * outputs.var(axis=0).sum():
        raise ConfoundedError(
            "The covariates determine the target, so no feature's link to the target can be told "
            "from its link to them. Leave out the covariate that does so."
        )


def is_category(column: pd.Series) -> bool:
    few = column.nunique(dropna=False) <= min(MOST_LEVELS, len(column) / ROWS_A_LEVEL)
    return few or column.dtype.kind not in "iufmM"


def _encode(column: pd.Series, rng: np.random.Generator) -> HostArray:
    if is_category(column):
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        return (codes[:, None] == np.arange(len(levels))).astype(float)
    numbers = pd.to_numeric(column).where(column.notna()).to_numpy(float, na_value=np.nan)[:, None]
    if np.isinf(numbers).any():
        raise ValueError(f"Covariate {column.name!r} holds infinity.")
    scaled = Scaling.measure(numbers, rng).apply(numbers)
    return np.hstack([scaled, scaled**2])
