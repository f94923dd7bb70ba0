"""Choosing a point on the path by held-out rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featsieve.engine.arrays import HostArray, download, namespace, slices
from featsieve.engine.sparse_network.shrinking import PATH_ALPHAS, Shrinking
from featsieve.engine.sparse_network.training import Training

# Shares of the targets' variance. With hardly any error there is hardly any standard error, and one
# lucky stage would set a bar that no other could meet. With few rows, even a poor stage would.
NEGLIGIBLE = 0.003
WIDEST_MARGIN = 0.05


@dataclass(frozen=True)
class HeldOutPath:
    """For each strength: the features left, and each held-out row's squared error."""

    widths: HostArray  # (strengths, splits)
    errors: HostArray  # (strengths, 2, rows): as penalised, then after the refit
    weights: HostArray  # (rows,)
    variance: float  # of the targets: the error of a model that knows nothing

    @classmethod
    def walk(cls, start: Shrinking, train: HostArray, test: HostArray) -> Self:
        sampler = start.training.sampler
        weights = np.zeros_like(sampler.weights)
        weights[train] = sampler.weights[train]  # a row of weight 0 is never drawn
        blind = replace(start.training, sampler=replace(sampler, weights=weights))
        state, widths, errors = replace(start, training=blind).warmed_up(), [], []
        for alpha in PATH_ALPHAS:
            state = state.trained(alpha)
            widths.append([state.width])
            errors.append([_errors(s.training, test) for s in (state, state.refitted())])
            if state.width == 1:
                break
        return cls(np.array(widths), np.array(errors), sampler.weights[test], _variance(blind))

    @classmethod
    def pool(cls, paths: Iterable[Self]) -> Self:
        """Paths that reach one feature early stay there."""
        paths = list(paths)
        stages = np.arange(max(len(path.widths) for path in paths))
        return cls(
            np.concatenate([p.widths.take(stages, axis=0, mode="clip") for p in paths], axis=-1),
            np.concatenate([p.errors.take(stages, axis=0, mode="clip") for p in paths], axis=-1),
            np.concatenate([p.weights for p in paths]),
            float(np.mean([p.variance for p in paths])),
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
        margin = min(standard_error + NEGLIGIBLE * self.variance, WIDEST_MARGIN * self.variance)
        stage = int(np.flatnonzero(means.min(axis=1) <= means[best] + margin)[-1])
        return stage, bool(means[stage].argmin())


def _variance(training: Training) -> float:
    values = download(training.targets.table)
    shares = np.bincount(training.targets.codes, training.sampler.weights, len(values))
    deviations = values - np.average(values, axis=0, weights=shares)
    return float(np.average(np.sum(deviations**2, axis=1), weights=shares))


def _errors(training: Training, rows: HostArray) -> HostArray:
    """Squared residuals: for class probabilities, the Brier score."""
    parts = []
    for block in slices(len(rows), training.design.width):
        outputs = training.network.forward(training.design.rows(rows[block]))[-1]
        residuals = training.objective.loss.gradient(outputs, training.targets.rows(rows[block]))
        parts.append(download(namespace(residuals).vecdot(residuals, residuals)))
    return np.concatenate(parts)
