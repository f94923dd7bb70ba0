"""The screen's model, which grows by each product of factors that passes a score test.

It is fitted under the task's own loss, and holds the linear effects too, lest those be mistaken for
curves or interactions. Columns are numbered within the pool.
"""

from math import factorial, prod, sqrt
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import ndtri

from featsieve.engine.arrays import HostArray, download
from featsieve.engine.groups import FIXED
from featsieve.engine.losses import SquaredError
from featsieve.engine.ridge import Ridge
from featsieve.engine.sieve.budget import Budget
from featsieve.engine.sieve.factors import (
    Factors,
    largest_of_each_row,
    strongest_pairs,
    strongest_triples,
)
from featsieve.selectors.search.problem import Problem
from featsieve.selectors.terms import Shape, Term

Product: TypeAlias = tuple[tuple[int, int], ...]  # of factors, each a column and a degree
Candidates: TypeAlias = dict[Product, float]  # with rough z-scores

SURE = 0.01  # the chance of a false alarm, for each kind of product
ON_TRIAL = 0.2  # the same for a place in the model, where one weak effect may uncover the next
LEAST_SHARE = 0.004  # of the variance; less, among known columns, may come of clipping or the link
MOST_FIXED, MOST_LINEAR, MOST_NONLINEAR = 50, 20, 16  # products
MOST_SCANS, STEPS_A_SCAN = 3, 6
SHORTLIST = 40  # candidates of each kind
PENALTY = 0.3  # just enough to keep the coefficients finite where classes are separable
HUBER = 2  # standard deviations of a continuous residual; products give it heavy tails
CLEAR_MOVE = 0.15  # of a curve's range


class _Accepted(NamedTuple):
    z: float
    output: int
    is_sure: bool


class StepwiseModel:
    def __init__(
        self, problem: Problem, rows: HostArray, weights: HostArray, pool: HostArray, budget: Budget
    ) -> None:
        design, target = problem.unadjusted(), problem.target.of_rows(rows)
        self.budget, self.width, self.upload = budget, design.width, design.backend.upload
        self.factors = Factors.of(download(design.part(rows, pool)))
        self.on_device = self.upload(self.factors.up_to(max(budget.degrees, 2)))
        self.weights = weights / weights.mean()
        self.loss = target.summed_loss(self.weights)
        self.is_continuous = isinstance(target.supervision().loss, SquaredError)
        self.subjects = problem.subjects[rows]
        self.counts_subjects = len(np.unique(problem.independent_units()[rows])) < len(rows)
        self.has_tested_pairs = False
        self.accepted: dict[Product, _Accepted] = {}
        self.inputs: dict[Product, HostArray] = {(): np.ones(len(rows))}
        fixed = np.flatnonzero(problem.groups.of_input[pool] == FIXED)[
            : min(len(rows) // 4, MOST_FIXED)
        ]
        self.inputs |= {((j, 0),): self.factors(j, 0) for j in fixed.tolist()}

        numbers, classes = target.as_numbers(), target.as_classes()
        self.n_outputs = numbers.shape[1]
        self.outputs = np.argsort(-numbers.var(axis=0), kind="stable")[: budget.outputs]
        if classes is not None and problem.has_two_classes and self.n_outputs == 2:
            self.outputs = np.argsort(classes.labels)[1:]
        self.layer = np.zeros((1, self.n_outputs))  # a row for each input, then the intercepts
        self._refit()
        self.variances = np.square(self.residuals) @ (1 / self.weights)
        self.marginal_scores = abs(self._unit_residuals() @ self.factors.values.T).max(axis=0)

    def grow(self) -> None:
        """Scanning every pair is costly, so it waits until the rest has been explained."""
        for scans in range(MOST_SCANS):
            for _ in range(STEPS_A_SCAN):
                if self._is_full(linear=False) or not self._step(self._scan_near_the_model()):
                    break
            is_done = self._is_full(linear=False) or (scans and not self.terms())
            if is_done or not self._step(self._scan_all_products()):
                return

    def columns(self) -> list[int]:
        """Those of the accepted products, by the sum of their squared z-scores."""
        strengths = np.zeros(self.budget.columns)
        for product, accepted in self.accepted.items():
            strengths[_columns(product)] += accepted.z**2
        return np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)].tolist()

    def sure_columns(self) -> list[int]:
        return [j for product, each in self.accepted.items() if each.is_sure for j, _ in product]

    def hidden_columns(self) -> list[int]:
        """Those of nonlinear products that have no sure linear effect, alone or in the model."""
        plain = {p[0][0] for p, each in self.accepted.items() if each.is_sure and _is_linear(p)}
        plain |= set(np.flatnonzero(self.marginal_scores > -ndtri(SURE / self.width / 2)).tolist())
        return [j for p in self.accepted if not _is_linear(p) for j, _ in p if j not in plain]

    def terms(self) -> list[Term]:
        """The nonlinear products that are sure, the strongest first."""
        return [
            Term(tuple(_columns(product)), self._shape(product, each.output), each.z)
            for product, each in sorted(self.accepted.items(), key=lambda item: -item[1].z)
            if each.is_sure and not _is_linear(product)
        ]

    def _is_full(self, *, linear: bool) -> bool:
        alike = sum(_is_linear(product) == linear for product in self.accepted)
        return alike >= (MOST_LINEAR if linear else MOST_NONLINEAR)

    def _refit(self) -> None:
        inputs = np.column_stack(list(self.inputs.values()))
        start = np.insert(self.layer, [-1] * (len(self.inputs) + 1 - len(self.layer)), 0, axis=0)
        self.layer = Ridge(inputs, self.weights).fit(self.loss, self.n_outputs, PENALTY, start)
        self.residuals = -self.loss(inputs @ self.layer[:-1] + self.layer[-1])[1].T[self.outputs]
        self.basis = np.linalg.qr(inputs * np.sqrt(self.weights)[:, None]).Q.T
        if self.is_continuous:
            limits = HUBER * self.weights * np.std(self.residuals / self.weights, axis=1)[:, None]
            self.residuals = self._unexplained(self.residuals.clip(-limits, limits))

    def _unexplained(self, residuals: HostArray) -> HostArray:
        root = np.sqrt(self.weights)
        return residuals - (residuals / root) @ self.basis.T @ self.basis * root

    def _unit_residuals(self, n_rows: int | None = None) -> HostArray:
        """Their products with a factor are rough z-scores."""
        residuals = self.residuals[:, :n_rows]
        return (residuals / (np.linalg.norm(residuals, axis=1)[:, None] + 1e-30)).astype(np.float32)

    def _scan_near_the_model(self) -> Candidates:
        """Every factor alone, and times each column and pair that is in the model."""
        residuals, count = self._unit_residuals(), self.budget.columns
        links = np.max([abs(self.factors.links(each)) for each in residuals], axis=0).ravel()
        found: Candidates = {((i % count, i // count),): links[i] for i in _largest(links)}
        parents: list[Product] = [((j, degree),) for j in self.columns() for degree in (1, 2)]
        parents += [product for product in self.accepted if len(product) == 2]
        if parents:
            weighted = np.vstack([self._values(parent) * residuals for parent in parents])
            best, sizes = largest_of_each_row(self.on_device @ self.upload(weighted).T)
            for i in _largest(sizes):
                parent = parents[best[i] // len(residuals)]
                found[tuple(sorted(parent + self._product([i])))] = sizes[i]
        return found

    def _scan_all_products(self) -> Candidates:
        budget, products, self.has_tested_pairs = self.budget, list[Product](), True
        paired = self.on_device[: budget.paired * budget.degrees, :]
        tripled = self.on_device[: budget.tripled, : budget.rows_for_triples]
        for scan, factors in ((strongest_pairs, paired), (strongest_triples, tripled)):
            residuals = self._unit_residuals(factors.shape[1])
            if tiles := [tile for each in residuals for tile in scan(factors, self.upload(each))]:
                members, sizes = map(np.concatenate, zip(*tiles, strict=True))
                products += map(self._product, members[_largest(sizes)].tolist())
        residuals = self._unit_residuals()
        return {product: abs(residuals @ self._values(product)).max() for product in products}

    def _step(self, candidates: Candidates) -> bool:
        """Accept the strongest candidates, and say whether there were any.

        A much weaker one waits for the refit, which may explain it, and so does a product whose
        linear part has only just been accepted.
        """
        bars = {p: self._threshold(p, ON_TRIAL) for p in candidates if len(_columns(p)) == len(p)}
        strongest, before = 0.0, set(self.accepted)
        for product in sorted(bars, key=lambda p: bars[p] ** 2 - candidates[p] ** 2):
            if candidates[product] > 0.8 * max(bars[product], strongest / sqrt(2)):
                for linear in _linear_parts(product):
                    strongest = max(strongest, self._try(linear, self._threshold(linear, SURE)))
                if (self.accepted.keys() - before).isdisjoint(_linear_parts(product)):
                    least = max(self._threshold(product, ON_TRIAL), strongest / sqrt(2))
                    strongest = max(strongest, self._try(product, least))
        if strongest:
            self._refit()
        return strongest > 0

    def _threshold(self, product: Product, false_alarm: float) -> float:
        """Bonferroni's. Higher degrees get less of the allowance, and the model's columns more."""
        known = {j for each in self.accepted for j, _ in each}
        new = sum(j not in known for j, _ in product)
        among = self.width if len(product) == 1 else self.budget.columns
        tests = among**new / factorial(new) * (4 * len(known)) ** (len(product) - new)
        tests *= len(self.outputs) * prod(max(degree, 1) ** 1.5 for _, degree in product)
        return -ndtri(false_alarm / tests / 2)

    def _try(self, product: Product, least: float) -> float:
        """Accept it if its z-score, given the model and its linear parts, is at least so high."""
        if product in self.accepted or self._is_full(linear=_is_linear(product)):
            return 0
        needed = [p for p in [*_linear_parts(product), product] if p not in self.inputs]
        inputs, basis, root = {p: self._values(p) for p in needed}, self.basis, self.weights**0.5
        for values in inputs.values():
            new = root * values - (basis @ (root * values)) @ basis
            new /= np.linalg.norm(new) if new @ new > 1e-4 * len(new) else np.inf
            basis = np.vstack([basis, new])
        if not inputs:
            return 0
        links = self.residuals @ (new / root)
        scores = abs(links) / [self._error(each, new / root) for each in self.residuals]
        z, best = float(scores.max()), scores.argmax()
        is_large = links[best] ** 2 > LEAST_SHARE * self.variances[best]
        if z < least or not (is_large or set(_columns(product)) - set(self.sure_columns())):
            return 0
        looks = 1 + sum(each.is_sure and not _is_linear(p) for p, each in self.accepted.items())
        is_sure = z > self._threshold(product, SURE / looks)  # each finding gives a new residual
        self.accepted[product] = _Accepted(z, self.outputs[best], is_sure)
        self.inputs |= inputs
        self.basis = basis
        self.residuals = self._unexplained(self.residuals)
        return z

    def _error(self, residual: HostArray, values: HostArray) -> float:
        """That of their product: the larger of what shuffling and the subjects' scatter give.

        Either alone is far too small for some rare classes and mostly-zero columns.
        """
        pulls = residual * values
        by_subject = np.bincount(
            self.subjects, pulls - (0 if self.counts_subjects else pulls.mean())
        )
        shuffled = (residual @ residual) * (values @ values) / len(values)
        return sqrt(max(shuffled, by_subject @ by_subject, 1e-12))

    def _product(self, rows_on_device: list[int]) -> Product:
        count = self.budget.columns
        return tuple(sorted((i % count, i // count + 1) for i in rows_on_device))

    def _values(self, product: Product) -> HostArray:
        return np.prod([self.factors(column, degree) for column, degree in product], axis=0)

    def _shape(self, product: Product, output: int) -> Shape:
        if len(product) > 1:
            return "interaction"
        parts = zip(self.inputs.items(), self.layer[:-1, output], strict=True)
        curve = sum(b * values for (p, values), b in parts if _columns(p) == _columns(product))
        profile = pd.Series(curve).groupby(self.factors.eighths(product[0][0])).mean().to_numpy()
        moves = np.diff(profile)
        signs = np.sign(moves[abs(moves) > CLEAR_MOVE * np.ptp(profile)])
        turns = np.count_nonzero(np.diff(signs))
        if turns == 1:
            return "U-shaped" if signs[0] < 0 else "peaked"
        return "wavy" if turns else "curved"


def _columns(product: Product) -> list[int]:
    return sorted({column for column, _ in product})


def _is_linear(product: Product) -> bool:
    return product[0][1] == 0


def _linear_parts(product: Product) -> list[Product]:
    return [((column, 0),) for column, _ in product]


def _largest(sizes: HostArray) -> list[int]:
    count = min(SHORTLIST, len(sizes))
    return np.argpartition(-sizes, count - 1)[:count].tolist()
