"""Dropping inputs that the others can stand in for (Optimal Brain Surgeon, applied to rows)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.engine.arrays import HostArray


@dataclass(frozen=True)
class Removal:
    """Inputs in order of leaving, what each cost, and the weights once they are gone."""

    positions: HostArray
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

    def residual_map(self) -> HostArray:
        """The matrix that takes rows to the part of each input that the others do not predict."""
        return self.precision / self.precision.diagonal()

    def costs(self, weights: HostArray) -> HostArray:
        """The variance that the layer's sums lose if an input is replaced by its prediction."""
        return np.vecdot(weights, weights) / self.precision.diagonal()

    def remove(self, weights: HostArray, count: int, emphasis: HostArray) -> Removal:
        """Remove the input of least cost times emphasis, `count` times over.

        Each hands its weights to the inputs that predict it, so of two twins only one is cheap.
        Every removal is a rank-one change to Q and to the weights. Their factors are collected
        and applied once, and only the two diagonals that give the costs are kept up to date.
        """
        width, diagonal = len(weights), self.precision.diagonal().copy()
        squares, gone = np.vecdot(weights, weights), np.zeros(width, dtype=bool)
        shares, moved = np.zeros((count, width)), np.zeros((count, weights.shape[1]))
        positions, costs = np.zeros(count, dtype=int), np.zeros(count)
        for step in range(count):
            j = positions[step] = np.where(gone, np.inf, emphasis * squares / diagonal).argmin()
            costs[step], scale = squares[j] / diagonal[j], np.sqrt(diagonal[j])
            share = (self.precision[j] - shares[:step, j] @ shares[:step]) / scale
            row = (weights[j] - shares[:step, j] @ moved[:step]) / scale
            overlaps = weights @ row - (moved[:step] @ row) @ shares[:step]
            squares += share * (share * (row @ row) - 2 * overlaps)
            diagonal -= share * share
            shares[step], moved[step], gone[j] = share, row, True
            diagonal[gone] = 1
        kept = shares[:, ~gone]
        self.precision = self.precision[np.ix_(~gone, ~gone)] - kept.T @ kept
        return Removal(positions, costs, weights - shares.T @ moved)
