"""Covariates, such as age and stage, as further inputs of a predictor."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from featsieve.checks.ranges import Ranges
from featsieve.data.conversion import as_table
from featsieve.data.levels import is_category, levels_of
from featsieve.data.names import find
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, dense, read
from featsieve.messages import listed, parameter
from featsieve.model.expectations import warn_of_strange_levels
from featsieve.preprocessing.preprocessor import Preprocessor
from featsieve.selectors.covariates import encode_covariates


@dataclass(frozen=True)
class Covariates:
    """Their names, and what training taught about them. As with features, text is a category."""

    names: list[str]
    preprocessor: Preprocessor
    ranges: Ranges | None = None
    never_missing: list[str] = field(default_factory=list)

    @classmethod
    def fit(cls, frame: pd.DataFrame, subjects: HostArray) -> Self:
        table, names = _as_table(frame, []), list(map(str, frame.columns))
        kinds = np.where(is_category(table), "category", "number")
        preprocessor = Preprocessor.fit(table, None, subjects, kinds=kinds)
        complete = np.array(names)[~np.isnan(dense(read(table))).any(axis=0)].tolist()
        return cls(names, preprocessor, Ranges.of(_numbers(table)), complete)

    def are_in(self, frame: pd.DataFrame) -> bool:
        return None not in self._places(frame).values()

    def values(self, frame: pd.DataFrame) -> Table:
        """The columns of these names: numbers as they are, and categories as codes."""
        places = self._places(frame)
        if absent := [name for name, place in places.items() if place is None]:
            raise ValueError(
                f"The model also predicts from {listed(absent)}. Give them as columns of X, or as "
                f"{parameter('covariates')}."
            )
        found = frame.iloc[:, [place for place in places.values() if place is not None]]
        table = _as_table(found, list(self.preprocessor.levels))
        return self.preprocessor.coded(table, np.array(self.names, dtype=object))

    def check(self, frame: pd.DataFrame) -> None:
        """As for features: stop at one without values, and warn of one without a known level."""
        values, names = dense(read(self.values(frame))), np.array(self.names, dtype=object)
        is_empty = np.isnan(values).all(axis=0) & np.isin(names, self.never_missing)
        if is_empty.any() and len(values) > 1:
            raise ValueError(f"The model's covariates have no values in {listed(names[is_empty])}.")
        warn_of_strange_levels(values, self.preprocessor.levels, names)

    def problem(self, frame: pd.DataFrame) -> str | None:
        """Only their scale is checked. A cohort may well be older, as the model expects."""
        if self.ranges is None:
            return None
        numbers, names = _numbers(self.values(frame)), np.array(self.names, dtype=object)
        return self.ranges.problem(numbers, names)

    def _places(self, frame: pd.DataFrame) -> dict[str, int | None]:
        headings = list(map(str, frame.columns))
        return {name: find(name, headings) for name in self.names}


def check_covariates(samples: Samples, *, used: bool) -> None:
    """Stop at covariates that no predictor could take, or at none where it is to use them."""
    if samples.covariates is not None:
        encode_covariates(samples.covariates, np.random.default_rng(0))
    if used and (samples.covariates is None or not samples.target.supervised):
        raise ValueError(
            f"{parameter('use_covariates', True)} needs {parameter('covariates')} and a target."
        )


def _numbers(table: Table) -> HostArray:
    values = dense(read(table)).astype(float)
    values[:, list(levels_of(table))] = np.nan
    return values


def _as_table(frame: pd.DataFrame, categorical: list[int]) -> Table:
    frame = frame.copy()
    for j, (_, column) in enumerate(frame.items()):
        if j in categorical:
            frame.isetitem(j, pd.Categorical(column.astype(object)))
        elif column.dtype.kind in "mM":
            frame.isetitem(j, pd.to_numeric(column).where(column.notna()).to_numpy(float))
    return as_table(frame)
