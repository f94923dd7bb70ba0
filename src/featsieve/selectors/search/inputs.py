"""From a table and its samples to the problem that the searches work on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featsieve.data.samples import Samples
from featsieve.engine.adjustment import Adjusted, favouring_pairs
from featsieve.engine.arrays import Backend, HostArray
from featsieve.engine.design import Design
from featsieve.engine.groups import FIXED, Groups
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Table
from featsieve.messages import parameter
from featsieve.preprocessing.categories import Indicators
from featsieve.preprocessing.shapes import TRIED_SHAPES, fit_shapes
from featsieve.selectors.constraints import Constraints
from featsieve.selectors.covariates import check_not_determined, encode_covariates
from featsieve.selectors.preparation import Prepared
from featsieve.selectors.search.aims import Aims
from featsieve.selectors.search.base_panel import with_telling_included
from featsieve.selectors.search.problem import COVARIATE, Problem
from featsieve.selectors.weights import ClassWeight, row_weights
from featsieve.tasks.centroids import Centroids
from featsieve.tasks.pairs import has_matched_sets
from featsieve.tasks.registry import target_of
from featsieve.tasks.target import Target

MOST_ROWS_FOR_SHAPES, MOST_CELLS_FOR_SHAPES, MOST_STRATA = 1000, 2**23, 5


@dataclass(frozen=True)
class Inputs:
    problems: dict[str, Problem]  # by shape, with the usual one first
    spare: HostArray  # the table's columns that are copies or constants

    @classmethod
    def of(
        cls,
        table: Table,
        samples: Samples,
        constraints: Constraints,
        aims: Aims,
        rng: np.random.Generator,
        *,
        shape: str,
        tune_shape: bool,
        class_weight: ClassWeight,
        to_centroids: bool,
        backend_for: Callable[[tuple[int, int]], Backend],
    ) -> Self:
        target, subjects = samples.target, samples.subjects()
        covariates = _covariates(samples, rng)
        indicators = Indicators.of(table, subjects, target)
        given, table = table, indicators.apply(table)
        constraints = constraints.of_inputs(indicators.sources)
        shapes = list(TRIED_SHAPES) if shape == "auto" else [shape]
        shapes = shapes if tune_shape and _shapes_are_worth_trying(table, target) else shapes[:1]
        scalings = fit_shapes(table, target, subjects, rng, shapes)
        constraints = with_telling_included(constraints, table, scalings[shapes[0]], target, rng)
        backend = backend_for(table.shape)
        sets = subjects if has_matched_sets(target, subjects) else None
        data, designs, groups = _prepare(
            table, scalings, constraints, covariates, sets, backend, rng
        )
        if not len(groups) and not len(constraints.included):
            raise ValueError("The covariates explain every feature entirely.")
        target = target.for_selection(data.design, np.flatnonzero(groups.of_input != FIXED), rng)
        target = _centroids(target, data.design) if to_centroids else target
        weights = row_weights(class_weight, target, subjects)
        weights = weights if samples.sample_weight is None else weights * samples.sample_weight
        sources = np.pad(indicators.sources, (0, covariates.shape[1]), constant_values=COVARIATE)
        problem = Problem.of(data.design, groups, given, sources, target, weights, subjects, rng)
        problems = {name: replace(problem, design=d, aims=aims) for name, d in designs.items()}
        return cls(problems, indicators.sources[data.spare[data.spare < table.shape[1]]])

    @property
    def shape(self) -> str:
        return next(iter(self.problems))

    @property
    def problem(self) -> Problem:
        return self.problems[self.shape]


def rows_with_weight(samples: Samples) -> tuple[HostArray, Samples]:
    """The rows of a weight above 0, and their samples, as if the others had never been given."""
    if samples.sample_weight is None or samples.sample_weight.all():
        return np.arange(samples.size), samples
    rows = np.flatnonzero(samples.sample_weight)
    kept = samples.of_rows(rows)
    return rows, replace(kept, target=target_of(kept.target.plain(), kept.task, kept.size))


def _covariates(samples: Samples, rng: np.random.Generator) -> HostArray:
    if samples.covariates is None:
        return np.zeros((samples.size, 0))
    covariates = encode_covariates(samples.covariates, rng)
    if samples.target.supervised:
        check_not_determined(samples.target.as_numbers(), covariates)
    return covariates


def _shapes_are_worth_trying(table: Table, target: Target) -> bool:
    """Each shape costs a search, and matters only while the choice of features is in doubt."""
    n_rows, width = table.shape
    cheap = n_rows * width <= MOST_CELLS_FOR_SHAPES and target.strata().max() < MOST_STRATA
    return cheap and n_rows <= MOST_ROWS_FOR_SHAPES and target.supervised


def _centroids(target: Target, design: Design) -> Centroids:
    if (classes := target.as_classes()) is None:
        raise ValueError(
            f"{parameter('loss', 'centroid')} needs classes; the task is {target.task}."
        )
    return Centroids.within(design, classes)


def _prepare(
    table: Table,
    scalings: dict[str, Scaling],
    constraints: Constraints,
    covariates: HostArray,
    matched_sets: HostArray | None,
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
        values = table
        if matched_sets is not None:
            values, scaling = favouring_pairs(table, scaling, matched_sets)
        if not len(fixed):
            return values, scaling
        residuals = Adjusted.of(values, scaling, covariates, kept, rng)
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
