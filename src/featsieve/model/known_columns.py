"""Finding a training table's columns in a new one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.data.conversion import as_matrix, as_table, default_names, feature_names_of
from featsieve.data.levels import Levels, levels_among, recoded, with_levels
from featsieve.data.matching import matched_features, require_features
from featsieve.data.matrices import side_by_side
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, Table, read


@dataclass(frozen=True)
class KnownColumns:
    """They are found by name if both tables have names, and otherwise by position."""

    names: HostArray | None
    width: int
    levels: Levels

    @property
    def titles(self) -> HostArray:
        return default_names(self.width) if self.names is None else self.names

    def are_in(self, X: Any, feature_names: Any, columns: HostArray) -> bool:
        if (names := self._names_in(X, feature_names)) is None:
            return True
        return bool((matched_features(self.titles[columns].tolist(), names.tolist()) >= 0).all())

    def find(self, X: Any, feature_names: Any, columns: HostArray) -> Table:
        """The columns of X that are these training columns, with their training codes."""
        titles = columns if self.names is None else self.names[columns]
        given = self.as_given(X, feature_names, columns)
        return recoded(given, levels_among(self.levels, columns), titles)

    def find_without(
        self, X: Any, feature_names: Any, columns: HostArray, failed: HostArray
    ) -> Table:
        """As `find`, with missing values in the `failed` places, whatever X has or lacks there."""
        kept = np.delete(np.arange(len(columns)), failed)
        table = self.find(X, feature_names, columns[kept])
        if not len(failed):
            return table
        both = side_by_side([read(table), np.full((table.shape[0], len(failed)), np.nan)])
        in_order = SomeColumns(both, np.argsort(np.append(kept, failed)))
        return with_levels(in_order, levels_among(self.levels, columns))

    def as_given(self, X: Any, feature_names: Any, columns: HostArray) -> Table:
        X = X if hasattr(X, "shape") else as_matrix(X)  # which names what is wrong with it
        names, found = self._names_in(X, feature_names), columns
        if names is not None and not np.array_equal(names, self.titles):
            found = require_features(self.titles[columns].tolist(), names.tolist())
        categorical = list(levels_among(self.levels, columns))
        if names is not None and hasattr(X, "columns"):  # the other columns need not be numbers
            return as_table(X.iloc[:, found] if hasattr(X, "iloc") else X[:, found], categorical)
        table = as_table(X, np.asarray(found)[categorical].tolist())
        if names is None and table.shape[1] != self.width:
            raise ValueError(
                f"X has {table.shape[1]} features, but PanelModel is expecting {self.width} "
                "features as input, since it has no names to find them by."
            )
        return SomeColumns(table, found)

    def _names_in(self, X: Any, feature_names: Any) -> HostArray | None:
        if self.names is None or (feature_names is None and not hasattr(X, "columns")):
            return None
        return feature_names_of(X, feature_names, np.shape(X)[1])
