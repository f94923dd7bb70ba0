"""The nonlinear screen: which curves, pairs and triples of columns does the target follow?"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.engine.groups import FIXED
from featsieve.engine.sieve.budget import Budget
from featsieve.selectors.search.problem import COVARIATE, Problem
from featsieve.selectors.search.stepwise import StepwiseModel
from featsieve.selectors.terms import Term
from featsieve.tasks.splits import stratified_sample

SPREAD_OF_SIZES = 0.6  # of the absolute values of a standardised normal column


class Place(NamedTuple):
    """Where the screen would rank a group of features."""

    rank: int
    label: int
    is_sure: bool


@dataclass(frozen=True)
class Screen:
    """What was found. Unless it is nonlinear, that changes nothing."""

    is_nonlinear: bool = False  # an interaction with a covariate counts, though it has no term
    terms: tuple[Term, ...] = ()
    sure: tuple[int, ...] = ()  # the labels of the groups that have an effect of any kind
    hidden: tuple[Place, ...] = ()  # the groups that have one, but not a linear one
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, problem: Problem, rng: np.random.Generator) -> Self:
        if not problem.target.supervised:  # its stand-ins are sums of the columns themselves
            return cls()
        design = problem.design
        budget = Budget.of(design, problem.n_outputs)
        weights = problem.weights * stratified_sample(problem.target.strata(), budget.rows, rng)
        rows = rng.permutation(np.flatnonzero(weights))
        pool = _most_promising(problem, weights)[: budget.columns]
        model = StepwiseModel(problem, rows, weights[rows], pool, budget)
        model.grow()

        labels, sources = problem.groups.of_input[pool], problem.sources[design.columns[pool]]
        found = [term for term in model.terms() if (sources[[*term.columns]] != COVARIATE).any()]
        notes = _untested(budget.paired * model.has_tested_pairs, design.width)
        # Among several outputs, a lone rising curve is usually a linear effect that was left out.
        if all(term.shape == "curved" and problem.n_outputs > 1 for term in found):
            return cls(notes=notes)
        ranked, sure, hidden = (
            [label for label in pd.unique(labels[columns]).tolist() if label != FIXED]
            for columns in (model.columns(), model.sure_columns(), model.hidden_columns())
        )
        places = sorted(Place(ranked.index(label), label, label in sure) for label in hidden)
        if not any(place.is_sure for place in places):  # no sign that a linear search is blind
            places = []
        return cls(True, _by_feature(found, sources), tuple(sure), tuple(places), notes)

    def leading(self, problem: Problem, order: HostArray) -> HostArray:
        """This order of the columns, with those that surely have an effect moved to the front."""
        return order[np.argsort(~np.isin(problem.groups.of_input[order], self.sure), kind="stable")]

    def merged_into(self, labels: HostArray, *, only_sure: bool = False) -> HostArray:
        """A search's ranking, in which no hidden group is lower than the screen would put it."""
        for rank, label, is_sure in self.hidden:
            if (is_sure or not only_sure) and label not in labels[: rank + 1]:
                labels = np.insert(labels[labels != label], min(rank, len(labels) - 1), label)
        return labels

    def reach(self, labels: HostArray) -> int:
        """How far down this ranking a panel must go to hold the hidden groups that are sure."""
        held = np.isin(labels, [place.label for place in self.hidden if place.is_sure])
        return int(np.flatnonzero(held).max(initial=-1)) + 1


def _most_promising(problem: Problem, weights: HostArray) -> HostArray:
    """The columns by how they or their sizes follow the target, or its spread."""
    rows, numbers = np.flatnonzero(weights), problem.target.as_numbers()
    shares = weights[rows] / weights.sum()
    centred = numbers[rows] - shares @ numbers[rows]
    spread = np.vecdot(centred, centred)
    contrasts = np.column_stack([centred, spread - shares @ spread]) * shares[:, None]
    contrasts /= np.linalg.norm(contrasts, axis=0) + 1e-9
    links = abs(problem.design.weighted_sums(rows, contrasts)).max(axis=0)
    sizes = abs(problem.design.weighted_sums(rows, contrasts, abs)).max(axis=0) / SPREAD_OF_SIZES
    promise = np.where(problem.groups.of_input == FIXED, np.inf, np.maximum(links, sizes))
    return np.argsort(-promise)


def _by_feature(found: list[Term], sources: HostArray) -> tuple[Term, ...]:
    """With the columns of X, of which a category is one. Covariates have no column there."""
    terms: dict[tuple[int, ...], Term] = {}
    for term in found:
        columns = tuple(np.unique(sources[[*term.columns]]).tolist())
        if COVARIATE not in columns and len(columns) == len(term.columns):
            terms.setdefault(columns, replace(term, columns=columns))
    return tuple(terms.values())


def _untested(n_paired: int, width: int) -> tuple[str, ...]:
    if n_paired == width:
        return ()
    tested = f"the pairs among the {n_paired:,} of {width:,} columns that look most promising alone"
    if not n_paired:
        tested = "pairs with one of the strongest features, which already showed many such effects"
    return (f"Not every pair of features was tested for an interaction: only {tested}.",)
