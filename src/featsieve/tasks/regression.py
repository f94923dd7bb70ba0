"""Numbers as a target."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.dummy import DummyRegressor
from sklearn.utils import check_array

from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.losses import SquaredError
from featsieve.engine.scaling import Scaling
from featsieve.messages import parameter, shortened
from featsieve.tasks.measures import Assessment, Forecasts, Measure
from featsieve.tasks.scores import ScoreSums, explained, format_number
from featsieve.tasks.target import (
    EstimatorType,
    Figure,
    Formula,
    SampleOrder,
    Supervision,
    Target,
    Words,
)

TOLERATED_BIAS = 0.2  # standard deviations of the target
MOST_RESERVATIONS = 3
EXTREMES = 5
USUAL_EXTREME = 4  # standard deviations; the folds' scatter allows for values up to here
MARGIN = 1.5  # found by simulating log-normal targets

MOST_WILD = 0.1  # of the rows
USUAL_SHARE = 0.95
WILD = 6  # times the deviation that USUAL_SHARE stay within; a log-normal tail seldom gets so far


@dataclass(frozen=True)
class Quantities(Target):
    """One value a row, or several. A subset of the rows keeps the centre and spread of them all."""

    task = "regression"
    words = Words(
        score="R² is the share of the target's variation that the panel predicts; 1 is perfect, "
        "and below 0 is worse than guessing the mean.",
        coding=f"Regression needs numbers; for classes, set {parameter('task', 'classification')}.",
        highlights=("mean absolute error", "error of guessing the mean"),
    )
    figures: ClassVar[tuple[Figure, ...]] = ("scatter",)
    estimator_type: ClassVar[EstimatorType] = "regressor"
    scores_need_calibration = True

    values: HostArray
    centre: HostArray
    spread: HostArray

    @classmethod
    def of(cls, y: ArrayLike) -> Self:
        values = finite_numbers(y)
        if not np.ptp(values, axis=0).any():
            raise ValueError(f"The target has the same value in all {len(values)} sample(s).")
        return cls(values, values.mean(axis=0), values.std(axis=0))

    def __len__(self) -> int:
        return len(self.values)

    def of_rows(self, rows: HostArray) -> Self:
        return replace(self, values=self.values[rows])

    def for_selection(
        self, design: Design, candidates: HostArray, rng: np.random.Generator
    ) -> Target:
        """Standardised and clipped like a feature, so that one wild value cannot rank them all."""
        return self.of(Scaling.measure(self._columns, rng).apply(self._columns))

    def for_prediction(self) -> Self:
        """A wild value, such as 9999 for "unknown", counts as the nearest of the others."""
        columns = np.column_stack([_without_wild_values(column) for column in self._columns.T])
        values = columns.reshape(self.values.shape)
        return replace(self, values=values, centre=values.mean(axis=0), spread=values.std(axis=0))

    def coefficient_table(self, layer: HostArray, target_names: list[str]) -> pd.DataFrame:
        """In the units of the target."""
        in_units = np.vstack([layer[:-1] * self.spread, self.decode(layer[-1])])
        return super().coefficient_table(in_units, target_names)

    def plain(self) -> HostArray:
        return self.values

    def supervision(self) -> Supervision:
        scaled = (self._columns - self.centre) / np.where(self.spread > 0, self.spread, 1)
        return Supervision.by_row(SquaredError(), scaled)

    def decode(self, outputs: HostArray) -> HostArray:
        return self.centre + self.spread * outputs

    def metrics(self, predictions: HostArray) -> dict[str, ScoreSums]:
        return {"r2": explained(self._columns, predictions, self.centre)}

    def assessment(self, forecasts: Forecasts) -> Assessment:
        measures, said = [], []
        for name, values in zip(forecasts.target_names, self._columns.T, strict=True):
            errors = forecasts.column(f"predicted {name}") - values
            found = {
                "mean absolute error": forecasts.mean_size(abs(errors)),
                "root mean squared error": np.sqrt(forecasts.mean_size(errors**2)).tolist(),
                "mean error": forecasts.mean(errors),
                "error of guessing the mean": forecasts.mean_size(abs(values - values.mean())),
            }
            measures += [Measure(kind, name, *interval) for kind, interval in found.items()]
            bias, low, high = found["mean error"]
            if low * high > 0 and abs(bias) > TOLERATED_BIAS * values.std():
                said.append(
                    f"Its predictions of {shortened(name)} are too {'high' if bias > 0 else 'low'} "
                    f"for these samples, by {format_number(abs(bias))} on average."
                )
        return Assessment(measures, said[:MOST_RESERVATIONS])

    def composition(self, target_names: list[str]) -> dict[str, float]:
        figures: dict[str, float] = {"samples": len(self)}
        for name, values in zip(target_names, self._columns.T, strict=True):
            figures |= {f"mean {name}": float(values.mean()), f"SD of {name}": float(values.std())}
        return figures

    def formula(self) -> Formula:
        return Formula("The sum is the prediction, in the units of the target.")

    def as_later_stretch(self) -> Self:
        """Against their own mean: the mean of all times is beaten by anything that drifts."""
        return replace(self, centre=self.values.mean(axis=0))

    def unseen_variation(self) -> float:
        """The next extreme is put as far above the greatest as that is above the fifth greatest."""
        if len(self) < 2 * EXTREMES:
            return 0.0
        squares = np.sort((self._columns - self._columns.mean(axis=0)) ** 2, axis=0)
        squares = squares[:, squares[-EXTREMES] > 0]
        excess = squares[-1] ** 2 / squares[-EXTREMES] - USUAL_EXTREME**2 * squares.mean(axis=0)
        shares = MARGIN * np.maximum(excess, 0) / squares.sum(axis=0)
        return float(shares.sum() / max(1, self._columns.shape[1]))

    def chance(self) -> dict[str, float]:
        return {"r2": 0}

    def dummy(self) -> DummyRegressor:
        return DummyRegressor().fit(np.zeros((len(self), 1)), self.values)

    def sample_order(self, values: HostArray, output_names: list[Any]) -> SampleOrder:
        title = f"samples, from the lowest {shortened(output_names[0])} to the highest"
        return SampleOrder(np.argsort(self._columns[:, 0]), None, title)

    @property
    def _columns(self) -> HostArray:
        return self.values.reshape(len(self), np.size(self.centre))


def _without_wild_values(values: HostArray) -> HostArray:
    """Each distinct value counts once, since a code for "unknown" can be common."""
    deviations = abs(values - np.median(values))
    distinct = np.unique(deviations[deviations > 0])
    if len(distinct) < 2:
        return values
    others = values[deviations <= WILD * np.quantile(distinct, USUAL_SHARE, method="lower")]
    if len(others) < (1 - MOST_WILD) * len(values):
        return values
    return values.clip(others.min(), others.max())


def finite_numbers(y: ArrayLike) -> HostArray:
    cells = np.asarray(y)
    known = np.where(pd.isna(cells), np.nan, cells) if cells.dtype == object else cells
    values = check_array(
        known, ensure_2d=False, dtype=np.float64, ensure_all_finite=False, input_name="y"
    )
    if not np.isfinite(values).all():
        row = np.argwhere(~np.isfinite(values))[0, 0]
        raise ValueError(f"y holds NaN or infinity at position {row}. Leave such rows out.")
    return values
