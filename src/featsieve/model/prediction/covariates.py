"""Covariates, such as age and stage, as further inputs of a predictor."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from featsieve.data.conversion import as_table
from featsieve.data.levels import Levels, levels_among, levels_of, recoded, with_levels
from featsieve.data.names import find
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, columns_of, dense, read
from featsieve.messages import listed, parameter
from featsieve.model.prediction.fitting import Selection
from featsieve.preprocessing.categories import common_levels
from featsieve.selectors.covariates import encode_covariates, is_category


@dataclass(frozen=True)
class Covariates:
    """Their names, and the levels of those that are categories, as a predictor learnt them."""

    names: list[str]
    levels: Levels

    @classmethod
    def of(cls, frame: pd.DataFrame, subjects: HostArray) -> Self:
        categorical = [j for j, (_, column) in enumerate(frame.items()) if is_category(column)]
        table = _as_table(frame, categorical)
        return cls(list(map(str, frame.columns)), common_levels(table, subjects))

    @property
    def count(self) -> int:
        return len(self.names)

    def values(self, frame: pd.DataFrame) -> HostArray:
        """The columns of these names: amounts as they are, and categories as codes."""
        headings = list(map(str, frame.columns))
        places = {name: find(name, headings) for name in self.names}
        if absent := [name for name, place in places.items() if place is None]:
            raise ValueError(
                f"The model also predicts from {listed(absent)}. Give them as columns of X, or as "
                f"{parameter('covariates')}."
            )
        found = frame.iloc[:, [place for place in places.values() if place is not None]]
        return dense(read(recoded(_as_table(found, list(self.levels)), self.levels, self.names)))

    def beside(
        self, table: Table, selection: Selection, values: HostArray
    ) -> tuple[Table, Selection]:
        """A table of the selection's columns and then these, and the selection with them."""
        used = np.unique(np.concatenate([selection.columns, *(f.columns for f in selection.folds)]))
        levels = {len(used) + j: own for j, own in self.levels.items()}
        both = np.column_stack([dense(columns_of(table, used)), values])

        def joined(columns: HostArray) -> HostArray:
            return np.append(np.searchsorted(used, columns), len(used) + np.arange(self.count))

        folds = [fold._replace(columns=joined(fold.columns)) for fold in selection.folds]
        coded = with_levels(both, {**levels_among(levels_of(table), used), **levels})
        return coded, Selection(joined(selection.columns), folds)


def check_covariates(samples: Samples, *, used: bool) -> None:
    """Stop at covariates that no predictor could take, or at none where it is to use them."""
    if samples.covariates is not None:
        encode_covariates(samples.covariates, np.random.default_rng(0))
    if used and (samples.covariates is None or not samples.target.supervised):
        raise ValueError(
            f"{parameter('use_covariates', True)} needs {parameter('covariates')} and a target."
        )


def _as_table(frame: pd.DataFrame, categorical: list[int]) -> Table:
    frame = frame.copy()
    for j, (_, column) in enumerate(frame.items()):
        if j in categorical:
            frame.isetitem(j, pd.Categorical(column.astype(object)))
        elif column.dtype.kind in "mM":
            frame.isetitem(j, pd.to_numeric(column).where(column.notna()).to_numpy(float))
    return as_table(frame)
