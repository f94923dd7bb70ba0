"""Choosing a point on the path by held-out rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featsieve.engine.arrays import HostArray, download, namespace, slices
from featsieve.engine.sparse_network.shrinking import PATH_ALPHAS, Shrinking
from featsieve.engine.sparse_network.training import Training

TOLERANCE = 1.5  # standard errors


@dataclass(frozen=True)
class HeldOutPath:
    """For each strength: the features left, and each held-out row's squared error."""

    widths: HostArray  # (strengths, splits)
    errors: HostArray  # (strengths, 2, rows): as penalised, then after the refit
    weights: HostArray  # (rows,)

    @classmethod
    def walk(cls, start: Shrinking, train: HostArray, test: HostArray) -> Self:
        sampler = start.training.sampler
        weights = np.zeros_like(sampler.weights)
        weights[train] = sampler.weights[train]  # a row of weight 0 is never drawn
        blind = replace(start.training, sampler=replace(sampler, weights=weights))
        widths, errors = [], []
        for state in replace(start, training=blind).warmed_up().path():
            widths.append([state.width])
            errors.append([_errors(s.training, test) for s in (state, state.refitted())])
        return cls(np.array(widths), np.array(errors), sampler.weights[test])

    @classmethod
    def pool(cls, paths: Iterable[Self]) -> Self:
        """Paths that reach one feature early stay there."""
        paths = list(paths)
        stages = np.arange(max(len(path.widths) for path in paths))
        return cls(
            np.concatenate([p.widths.take(stages, axis=0, mode="clip") for p in paths], axis=-1),
            np.concatenate([p.errors.take(stages, axis=0, mode="clip") for p in paths], axis=-1),
            np.concatenate([p.weights for p in paths]),
        )

    @property
    def alphas(self) -> tuple[float, ...]:
        return PATH_ALPHAS[: len(self.widths)]

    def mean_errors(self) -> HostArray:
        return np.average(self.errors, axis=-1, weights=self.weights)

    def choice(self) -> tuple[int, bool]:
        """The last stage that is about as good as the best, and whether its refit is better."""
        means, shares = self.mean_errors(), self.weights / self.weights.sum()
        best = np.unravel_index(means.argmin(), means.shape)
        standard_error = np.sqrt((self.errors[best] - means[best]) ** 2 @ shares**2)
        stage = int(
            np.flatnonzero(means.min(axis=1) <= means[best] + TOLERANCE * standard_error)[-1]
        )
        return stage, bool(means[stage].argmin())


def _errors(training: Training, rows: HostArray) -> HostArray:
    """Squared residuals: for class probabilities, the Brier score."""
    parts = []
    for block in slices(len(rows), training.design.width):
        outputs = training.network.forward(training.design.rows(rows[block]))[-1]
        residuals = training.objective.loss.gradient(outputs, training.targets.rows(rows[block]))
        parts.append(download(namespace(residuals).vecdot(residuals, residuals)))
    return np.concatenate(parts)
