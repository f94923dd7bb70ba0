"""What a search works on."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from featsieve.engine.adjustment import Adjusted
from featsieve.engine.arrays import Backend, HostArray
from featsieve.engine.design import Design
from featsieve.engine.groups import FIXED, Groups
from featsieve.engine.linear.screening import marginal_orders
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Table
from featsieve.selectors.constraints import Constraints
from featsieve.selectors.preparation import Prepared
from featsieve.selectors.search.aims import Aims
from featsieve.tasks.splits import stratified_sample
from featsieve.tasks.target import Target
from featsieve.tasks.unsupervised import Structure

MOST_ROWS = 20_000  # for means, covariances and held-out scores, which more would hardly change


def prepare(
    table: Table,
    scalings: dict[str, Scaling],
    constraints: Constraints,
    covariates: HostArray,
    backend: Backend,
    rng: np.random.Generator,
) -> tuple[Prepared, dict[str, Design], Groups]:
    """The first shape's distinct columns, their design in every shape, and their groups.

    Covariates and included columns are in every panel, and the rest lose what those explain, so
    that a feature earns its place only by what it adds.
    """
    kept, width = constraints.columns_of(constraints.included), table.shape[1]
    fixed = np.concatenate([width + np.arange(covariates.shape[1]), kept])

    def adjusted(scaling: Scaling) -> tuple[Table, Scaling]:
        if not len(fixed):
            return table, scaling
        residuals = Adjusted.of(table, scaling, covariates, kept, rng)
        return residuals, residuals.unchanged()

    labels = np.pad(constraints.groups, (0, covariates.shape[1]))
    labels[fixed] = FIXED
    columns = np.concatenate([fixed, constraints.free_columns()])
    grouped = np.flatnonzero(constraints.in_groups())
    first, *others = scalings
    values, scaling = adjusted(scalings[first])
    data = Prepared.of(values, rng, backend, scaling=scaling, columns=columns, never_copies=grouped)
    distinct, designs = data.design.columns, {first: data.design}
    for name in others:
        designs[name] = Design.of(*adjusted(scalings[name]), backend, columns=distinct)
    return data, designs, Groups(labels[distinct])


@dataclass(frozen=True)
class Problem:
    design: Design
    groups: Groups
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
        target: Target,
        weights: HostArray,
        subjects: HostArray,
        rng: np.random.Generator,
    ) -> Self:
        sampled = weights * stratified_sample(target.strata(), MOST_ROWS, rng)
        return cls(design, groups, target, weights, subjects, sampled)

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
