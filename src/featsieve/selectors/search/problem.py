"""What a search works on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from featsieve.engine.adjustment import Adjusted
from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.groups import FIXED, Groups
from featsieve.engine.linear.screening import marginal_orders
from featsieve.engine.tables import Table
from featsieve.selectors.search.aims import Aims
from featsieve.tasks.splits import stratified_sample
from featsieve.tasks.target import Target
from featsieve.tasks.unsupervised import Structure

MOST_ROWS = 20_000  # for means, covariances and held-out scores, which more would hardly change
COVARIATE = -1


@dataclass(frozen=True)
class Problem:
    design: Design
    groups: Groups
    table: Table  # X, as it was given
    sources: HostArray  # for each column of the design's table, that of X or COVARIATE
    target: Target
    weights: HostArray
    subjects: HostArray  # of each row, numbered from 0
    sampled_weights: HostArray  # 0 outside a sample of MOST_ROWS, and making up for that within
    aims: Aims = field(default_factory=Aims)

    @classmethod
    def of(
        cls,
        design: Design,
        groups: Groups,
        table: Table,
        sources: HostArray,
        target: Target,
        weights: HostArray,
        subjects: HostArray,
        rng: np.random.Generator,
    ) -> Self:
        sampled = weights * stratified_sample(target.strata(), MOST_ROWS, rng)
        return cls(design, groups, table, sources, target, weights, subjects, sampled)

    @property
    def has_two_classes(self) -> bool:
        classes = self.target.as_classes()
        return classes is not None and len(classes.labels) == 2

    @cached_property
    def n_outputs(self) -> int:
        """How many numbers it takes to predict a row."""
        return 1 if self.has_two_classes else self.target.as_numbers().shape[1]

    def unadjusted(self) -> Design:
        """The design in which no column has lost what the covariates explain.

        The ranks of a rare mutation's residuals would be little but those of the covariates.
        """
        if not isinstance(table := self.design.table, Adjusted):
            return self.design
        table = replace(table, slopes=table.slopes * (table.own == 0), own=np.sign(table.own))
        return replace(self.design, table=table, cache=None, cache_bytes=0)

    def sampled(self, rows: HostArray) -> HostArray:
        return rows[self.sampled_weights[rows] > 0]

    def independent_units(self) -> HostArray:
        """What counts as one piece of evidence: a subject if it has one label, or else a row."""
        n_rows = len(self.target)
        by_subject = len(self.target.independent_rows(self.subjects)) < n_rows
        return self.subjects if by_subject else np.arange(n_rows)

    def marginal_orders(self, row_sets: list[HostArray]) -> list[HostArray]:
        """For each set of training rows, the positions of the free columns, best first."""
        weightings = np.zeros((len(row_sets), len(self.target)))
        for weights, rows in zip(weightings, row_sets, strict=True):
            weights[rows] = self.sampled_weights[rows]
        numbers = np.hstack([self.target.as_numbers(), *self.aims.numbers()])
        costs = self.aims.costs_of(self.groups.of_input)
        orders = marginal_orders(self.design, numbers, weightings, costs)
        return [order[self.groups.of_input[order] != FIXED] for order in orders]

    def pool(self, order: HostArray, size: int) -> HostArray:
        """The positions of the fixed columns, of the first in this order, and of their groups."""
        labels = self.groups.of_input[order]
        wanted = order[np.isin(labels, labels[:size])][: 2 * size]
        return np.union1d(np.flatnonzero(self.groups.of_input == FIXED), wanted)

    def against_the_rest(self, rng: np.random.Generator) -> Self:
        """Without a target, half the groups must reconstruct the other half.

        If each could reconstruct itself, the largest panel would always score best.
        """
        if not isinstance(self.target, Structure) or len(self.groups) < 2:
            return self
        groups, inputs = self.groups.without(rng.permutation(self.groups.labels)[1::2])
        rest = self.design.keep(np.delete(np.arange(self.design.width), inputs))
        target = Structure.within(rest, rng)
        return replace(self, design=self.design.keep(inputs), groups=groups, target=target)

    def __sizeof__(self) -> int:
        return self.design.n_rows * self.design.width  # Dask sends only once what looks large
