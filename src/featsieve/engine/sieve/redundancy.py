"""Dropping inputs that the others can stand in for (Optimal Brain Surgeon, applied to rows)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.blas import dger

from featsieve.engine.arrays import HostArray

Members = Sequence[HostArray]  # for each group, the positions of its inputs


@dataclass(frozen=True)
class Removal:
    """Groups in order of leaving, what each cost, and the weights once they are gone."""

    groups: HostArray
    costs: HostArray
    weights: HostArray


class Redundancy:
    """How well the inputs predict each other: the inverse Q of their ridged covariance."""

    def __init__(self, precision: HostArray) -> None:
        self.precision = precision

    @classmethod
    def among(cls, rows: HostArray, ridge: float) -> Self:
        centred = rows - rows.mean(axis=0)
        covariance = centred.T @ centred / len(rows)
        return cls(np.linalg.inv(covariance + ridge * np.eye(len(covariance))))

    def residual_map(self, groups: Members) -> HostArray:
        """The matrix that takes rows to the part of each input that other groups do not predict."""
        residuals = self.precision / self.precision.diagonal()
        for group in (members for members in groups if len(members) > 1):
            block = self.precision[np.ix_(group, group)]
            residuals[:, group] = np.linalg.solve(block, self.precision[group]).T
        return residuals

    def costs(self, weights: HostArray, groups: Members) -> HostArray:
        """The variance that the layer's sums lose if a group is replaced by its prediction."""
        costs = (np.vecdot(weights, weights) / self.precision.diagonal())[[g[0] for g in groups]]
        for number, group in enumerate(groups):
            if len(group) > 1:
                block = self.precision[np.ix_(group, group)]
                costs[number] = np.vdot(weights[group], np.linalg.solve(block, weights[group]))
        return costs

    def remove(
        self, weights: HostArray, groups: Members, count: int, emphasis: HostArray
    ) -> Removal:
        """Remove the group of least cost times emphasis, `count` times over.

        Each hands its weights to the inputs that predict it, so of two twins only one is cheap.
        """
        order, costs = list[int](), []
        for _ in range(count):
            now = self.costs(weights, groups)
            now[order] = np.inf
            order.append(int(np.argmin(emphasis * now)))
            costs.append(now[order[-1]])
            for j in groups[order[-1]]:
                links = self.precision[j].copy()
                weights = dger(-1 / links[j], links, weights[j], a=weights)
                self.precision = dger(-1 / links[j], links, links, a=self.precision, overwrite_a=1)
                self.precision[j, j] = 1  # in place of 0, which `costs` would divide by
        kept = np.delete(np.arange(len(weights)), np.concatenate([groups[n] for n in order]))
        self.precision = self.precision[np.ix_(kept, kept)]
        return Removal(np.array(order), np.array(costs), weights)
