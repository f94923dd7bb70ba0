"""Numbers as a target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from featsieve.engine.arrays import HostArray
from featsieve.engine.losses import SquaredError
from featsieve.tasks.supervision import Supervision


@dataclass(frozen=True)
class Quantities:
    """One value a row, or several."""

    values: HostArray

    @classmethod
    def of(cls, y: ArrayLike) -> Self:
        cells = np.asarray(y)
        known = np.where(pd.isna(cells), np.nan, cells) if cells.dtype == object else cells
        values = check_array(
            known, ensure_2d=False, dtype=np.float64, ensure_all_finite=False, input_name="y"
        )
        for place in np.argwhere(~np.isfinite(values))[:1]:
            raise ValueError(
                f"y holds NaN or infinity at position {place[0]}. Leave such rows out."
            )
        if not np.ptp(values, axis=0).any():
            raise ValueError(f"The target has the same value in all {len(values)} sample(s).")
        return cls(values)

    @property
    def centre(self) -> HostArray:
        return self.values.mean(axis=0)

    @property
    def spread(self) -> HostArray:
        return self.values.std(axis=0)

    def supervision(self) -> Supervision:
        n_rows = len(self.values)
        scaled = (self.values - self.centre) / np.where(self.spread > 0, self.spread, 1)
        rows, alike = np.arange(n_rows), np.zeros(n_rows, dtype=int)
        return Supervision(SquaredError(), scaled.reshape(n_rows, -1), rows, np.ones(n_rows), alike)
