"""The columns of some panels of one table, in the form that each kind of predictor reads."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from featsieve.data.levels import levels_among, levels_of, recoded, with_levels
from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import SomeColumns, SomeRows, Table, narrowed
from featsieve.preprocessing.categories import Indicators
from featsieve.preprocessing.shapes import fit_shapes
from featsieve.tasks.target import Target

WITNESSES = 500  # further columns, which help to tell what a panel's missing values stand for


@dataclass(frozen=True)
class PanelColumns:
    table: Table
    columns: HostArray  # sorted; those that any of the panels has
    target: Target
    subjects: HostArray
    counted: HostArray  # the rows whose weight is not 0
    seed: int
    _scalings: dict[str, Scaling] = field(default_factory=dict)

    def raw(self, panel: HostArray, rows: HostArray) -> Table:
        """A level that is too rare for an indicator may be an id, so it loses its name and code."""
        table, own = self._part(panel, rows), self.indicators_of(panel)
        return table if own is None else recoded(table, own.levels(), panel)

    def numbers(self, panel: HostArray, rows: HostArray) -> Table:
        """With indicators for the categories."""
        table, own = self._part(panel, rows), self.indicators_of(panel)
        return table if own is None else own.apply(table)

    def scaling(self, panel: HostArray, shape: str) -> Scaling:
        """Of those numbers."""
        if shape not in self._scalings:
            rows, rng = self.counted, np.random.default_rng(self.seed)
            seen = SomeRows(SomeColumns(self.indicators.apply(self.table), self._witnessed), rows)
            target = self.target.of_rows(rows)
            self._scalings.update(fit_shapes(seen, target, self.subjects[rows], rng, [shape]))
        inputs = self.indicators.inputs_of(panel)
        return self._scalings[shape].of(np.searchsorted(self._witnessed, inputs))

    @cached_property
    def indicators(self) -> Indicators:
        return Indicators.of(self.table, self.subjects)

    def indicators_of(self, panel: HostArray) -> Indicators | None:
        own = self.indicators.within(panel)
        return own if own.has_categories else None

    def _part(self, panel: HostArray, rows: HostArray) -> Table:
        return SomeRows(SomeColumns(self._values, np.searchsorted(self.columns, panel)), rows)

    @cached_property
    def _values(self) -> Table:
        levels = levels_among(levels_of(self.table), self.columns)
        return with_levels(narrowed(self.table, self.columns), levels)

    @cached_property
    def _witnessed(self) -> HostArray:
        others = np.linspace(0, self.table.shape[1] - 1, WITNESSES).astype(int)
        return self.indicators.inputs_of(np.union1d(self.columns, others))
