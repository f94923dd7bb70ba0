"""The linear search, with its settings chosen on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from featsieve.engine.arrays import HostArray, download
from featsieve.engine.groups import FIXED, Groups
from featsieve.engine.linear.compromise import Compromise
from featsieve.engine.linear.forward import ForwardSelection
from featsieve.engine.linear.moments import ClassMoments, Moments, NumberMoments, Regularisation
from featsieve.engine.linear.reference import Reference
from featsieve.selectors.search.aims import Aims
from featsieve.selectors.search.problem import Problem
from featsieve.selectors.search.results import HeldOutScores, Ranking
from featsieve.tasks.scores import RowScores, clear_best
from featsieve.tasks.splits import Split
from featsieve.tasks.target import Target
from featsieve.tasks.unsupervised import Structure

# "denoised" suits a small cohort with correlated columns, "strong" weak independent markers, and
# "none" spectra, whose signal lies in small differences between near copies.
REGULARISATIONS = {
    "denoised": Regularisation(shrinkage=0.2, ridge=0.3, threshold=0, denoised=True),
    "strong": Regularisation(shrinkage=0.8, ridge=0.15, threshold=1),
    "medium": Regularisation(shrinkage=0.3, ridge=0.15, threshold=0),
    "weak": Regularisation(shrinkage=0.05, ridge=0.05, threshold=0, pruned=True),
    "none": Regularisation(shrinkage=0, ridge=0.0005, threshold=0),
}
TRIED = ("denoised", "strong", "weak", "none")
WHERE_SCARCE = REGULARISATIONS["strong"]._replace(denoised=True)
SCARCE = 30  # samples for each class, or for each half of a continuous target
TUNING_SIZES = (2, 4, 8, 16, 32)  # not the size asked for, so that one ranking serves every size
MOST_STEPS = 300  # of a fold, and by default of the search itself


@dataclass(frozen=True)
class FoldMoments:
    """The moments of some training rows, on the pool of columns that those rows favour."""

    order: HostArray  # of all free columns
    groups: Groups  # of the pool
    moments: Moments
    denoised: Moments
    is_scarce: bool  # whether the evidence is
    unseen: HostArray  # the pool's values in the test rows
    aims: Aims
    levels: list[Moments]
    structure: Moments | None

    @classmethod
    def of(
        cls, problem: Problem, split: Split, order: HostArray, reference: Reference | None
    ) -> Self:
        train, test = map(problem.sampled, split)
        aims, units = problem.aims, problem.independent_units()[train]
        n_outputs = sum(each.shape[1] for each in [problem.target.as_numbers(), *aims.numbers()])
        pool = problem.pool(order, _pool_size(len(train), n_outputs))
        values = problem.design.part(np.concatenate([train, test]), pool)

        def moments(target: Target, weights: HostArray = problem.sampled_weights[train]) -> Moments:
            kind = NumberMoments if target.as_classes() is None else ClassMoments
            numbers = target.as_numbers()[train]  # for classes, their indicators
            return kind.of(values[: len(train), :], numbers, weights, units, problem.design.backend)

        # Every row has its neighbours, so here a rare class weighs no more than its rows.
        structure = None if aims.structure is None else moments(aims.structure, np.ones(len(train)))
        groups, levels = Groups(problem.groups.of_input[pool]), [*map(moments, aims.levels)]
        unseen = download(values[len(train) :, :]).copy()
        plain = denoised = moments(problem.target)
        if reference is not None:
            numbers, weights = problem.target.as_numbers()[train], problem.sampled_weights[train]
            changes = (reference.denoised(train, numbers) - numbers) * weights[:, None]
            centred = download(values[: len(train), :]) - plain.centre
            denoised = plain.moved(centred.T @ changes / weights.sum())
        is_scarce = _is_scarce(problem)
        return cls(order, groups, plain, denoised, is_scarce, unseen, aims, levels, structure)

    def selection(self, name: str) -> ForwardSelection:
        regularisation, moments = REGULARISATIONS[name], self.moments
        if regularisation.denoised:
            moments = self.denoised
            regularisation = WHERE_SCARCE if self.is_scarce else regularisation
        if not self.aims:
            return ForwardSelection(moments, self.groups, regularisation)
        return Compromise(
            moments,
            self.groups,
            regularisation,
            levels=self.levels,
            structure=self.structure,
            variation=self.aims.variation,
            costs=self.aims.costs_of(self.groups.of_input),
        )


@dataclass(frozen=True)
class _Variant:
    shape: str
    regularisation: str
    problem: Problem
    splits: list[Split]
    folds: list[FoldMoments]
    order: HostArray  # of the free columns, on all rows

    @classmethod
    def of(
        cls,
        shape: str,
        problem: Problem,
        splits: list[Split],
        regularisation: str,
        reference: Reference | None,
    ) -> Self:
        trains = [train for train, _ in [*splits, _every_row(problem)]]
        *orders, order = problem.marginal_orders(trains)
        folds = [
            FoldMoments.of(problem, *each, reference) for each in zip(splits, orders, strict=True)
        ]
        return cls(shape, regularisation, problem, splits, folds, order)

    @cached_property
    def selections(self) -> list[ForwardSelection]:
        return [fold.selection(self.regularisation) for fold in self.folds]

    @cached_property
    def scores(self) -> RowScores:
        sizes = np.unique(np.minimum(TUNING_SIZES, len(self.problem.groups))).tolist()
        return _scores(self.problem, self.splits, self.folds, self.selections, sizes).overall()


def _best(variants: list[_Variant]) -> _Variant:
    if len(variants) == 1 or not variants[0].splits:
        return variants[0]
    return variants[clear_best([each.scores for each in variants])]


class LinearSearch:
    """Held-out rows choose the shape of the values, and then the regularisation for that shape."""

    name = "linear"

    def __init__(
        self, problems: dict[str, Problem], splits: list[Split], regularisation: str
    ) -> None:
        first, reference = next(iter(problems.values())), None
        is_free = first.groups.of_input != FIXED
        if regularisation in ("auto", "denoised") and not isinstance(first.target, Structure):
            reference = Reference.of(first.design, np.flatnonzero(is_free))
        usual, *others = (
            TRIED[reference is None :] if regularisation == "auto" else [regularisation]
        )
        best = _best(
            [_Variant.of(shape, each, splits, usual, reference) for shape, each in problems.items()]
        )
        best = _best([best, *(replace(best, regularisation=name) for name in others)])
        self.shape, self.regularisation = best.shape, best.regularisation
        self.problem, self.folds, self.selections = best.problem, best.folds, best.selections
        self.splits, self.order = splits, best.order
        self._reference = reference if self.regularisation == "denoised" else None
        # It knows nothing of fixed columns, so a predictor that followed it would neglect them.
        self.reference = self._reference if is_free.all() else None

    def ranking(self, max_steps: int) -> Ranking:
        whole = FoldMoments.of(self.problem, _every_row(self.problem), self.order, self._reference)
        selection = whole.selection(self.regularisation)
        selection.grow(max_steps)
        others = self.problem.groups.of_input[self.order]
        return Ranking(np.append(selection.ranking(), others), np.array(selection.gains))

    def held_out_rankings(self, size: int) -> list[tuple[Split, HostArray]]:
        for selection in self.selections:
            selection.grow(min(size, MOST_STEPS))
        return [(s, each.ranking()) for s, each in zip(self.splits, self.selections, strict=True)]

    def scores_on_first_split(self, sizes: Sequence[int]) -> HeldOutScores:
        return _scores(self.problem, self.splits[:1], self.folds[:1], self.selections[:1], sizes)

    def scores_by_size(self, problem: Problem, splits: list[Split]) -> HeldOutScores:
        """The folds that tuned the search go on from where they stopped."""
        done = len(self.splits) if problem is self.problem else 0
        further = _folds(problem, splits[done:], self._reference)
        folds = self.folds[:done] + further
        selections = self.selections[:done] + [f.selection(self.regularisation) for f in further]
        most = min(MOST_STEPS, *(len(fold.groups) for fold in folds))
        sizes = np.unique(np.geomspace(1, most, 40).round().astype(int)).tolist()
        return _scores(problem, splits, folds, selections, [0, *sizes])


def _is_scarce(problem: Problem) -> bool:
    target, n_samples = problem.target, len(np.unique(problem.independent_units()))
    n_classes = 2 if (classes := target.as_classes()) is None else len(classes.labels)
    return target.is_noisy or n_samples < SCARCE * n_classes


def _every_row(problem: Problem) -> Split:
    return np.arange(len(problem.target)), np.arange(0)


def _pool_size(n_rows: int, n_outputs: int) -> int:
    """More classes need more candidates, and more rows can use columns that only cancel noise."""
    return max(500, min(n_rows // 2, 1000), min(30 * n_outputs, 1500))


def _folds(problem: Problem, splits: list[Split], reference: Reference | None) -> list[FoldMoments]:
    orders = problem.marginal_orders([train for train, _ in splits]) if splits else []
    return [FoldMoments.of(problem, *each, reference) for each in zip(splits, orders, strict=True)]


def _scores(
    problem: Problem,
    splits: list[Split],
    folds: list[FoldMoments],
    selections: list[ForwardSelection],
    sizes: Sequence[int],
) -> HeldOutScores:
    pairs = zip(folds, selections, strict=True)
    outputs = [selection.outputs(fold.unseen, sizes) for fold, selection in pairs]
    return HeldOutScores.of(problem, splits, sizes, outputs)
