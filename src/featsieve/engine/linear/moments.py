"""The means and covariances from which the linear search works, and the effects that they show."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from featsieve.engine.arrays import Array, Backend, HostArray, download, take

PRIOR_ROWS = 10  # with which a class's variance is drawn towards the pooled one
MOST_PAIRS = 2500  # of classes; beyond that, each class is told from its nearest only
LEAST_UNEXPLAINED = 0.05  # of a number's variance; a panel can fit few rows perfectly


class Regularisation(NamedTuple):
    """How far the search distrusts the sample."""

    shrinkage: float  # the share of a moderate correlation that is ignored
    ridge: float  # added to each standardised column's variance
    threshold: float  # standard errors by which an effect is moved towards 0
    denoised: bool = False  # whether a reference model's predictions join the target
    pruned: bool = False  # whether backward elimination orders the first picks


class Effects(NamedTuple):
    """How each column moves with each contrast: a pair of classes, or a number."""

    sizes: HostArray  # (columns, contrasts)
    errors: HostArray  # (contrasts,)
    weights: HostArray  # (contrasts,)


@dataclass(frozen=True)
class Moments(ABC):
    centre: HostArray  # (columns,)
    covariance: HostArray  # (columns, columns)

    def variances(self, regularisation: Regularisation) -> HostArray:
        return self.covariance.diagonal() + np.float32(regularisation.ridge)

    @abstractmethod
    def effects(self, regularisation: Regularisation) -> Effects: ...

    @abstractmethod
    def loadings(self) -> HostArray:
        """How each column moves with each output, of shape (columns, outputs)."""

    @abstractmethod
    def moved(self, covariances: HostArray) -> Self:
        """For a target whose covariances with the columns are greater by these."""

    def intercepts(self, whitened_loadings: HostArray) -> HostArray | float:
        return 0

    def noise_left(self, distances: HostArray) -> HostArray | float:
        """For each contrast, the share of an effect's error that remains beside such a panel."""
        return 1


@dataclass(frozen=True)
class ClassMoments(Moments):
    """The covariance is that within classes."""

    means: HostArray  # (columns, classes), less the centre
    class_variances: HostArray  # (columns, classes)
    sizes: HostArray  # (classes,), in independent samples
    shares: HostArray  # (classes,), of the weight

    @classmethod
    def of(
        cls,
        values: Array,
        indicators: HostArray,
        weights: HostArray,
        subjects: HostArray,
        backend: Backend,
    ) -> Self:
        members = indicators.T * weights / weights.sum()
        shares = members.sum(axis=1)
        sizes = np.array([independent_samples(row, subjects) for row in members])
        averaging = backend.upload(members / np.where(shares > 0, shares, 1)[:, None])
        means = averaging @ values
        residuals = values - take(means, indicators.argmax(axis=1))
        variances = download(averaging @ (residuals * residuals))
        unbiased = sizes.sum() / max(sizes.sum() - np.count_nonzero(sizes), 1)
        covariance = _mean_products(residuals, weights, backend) * np.float32(unbiased)
        centre = shares @ download(means)
        return cls(centre, covariance, (download(means) - centre).T, variances.T, sizes, shares)

    def effects(self, regularisation: Regularisation) -> Effects:
        """Half of each pair's difference, in that pair's own standard deviations.

        The pooled variance would flatter a gene that is silent in most classes and noisy in one.
        """
        pooled = self.covariance.diagonal()[:, None]
        squares = self.sizes * self.class_variances + PRIOR_ROWS * pooled
        variances = squares / (self.sizes - 1 + PRIOR_ROWS) + regularisation.ridge
        if len(self.sizes) == 2:  # a marker that is high in only some of a few cases should count
            variances[:] = np.average(variances, axis=1, weights=self.sizes, keepdims=True)
        means, variances = self.means.astype(np.float32), variances.astype(np.float32)
        first, second = self._pairs()
        differences = means[:, first] - means[:, second]
        differences /= np.sqrt(2 * (variances[:, first] + variances[:, second]))
        errors = np.sqrt(1 / self.sizes[first] + 1 / self.sizes[second]) / 2
        return Effects(differences, errors, self.shares[first] + self.shares[second])

    def loadings(self) -> HostArray:
        return self.means

    def moved(self, covariances: HostArray) -> Self:
        return replace(self, means=self.means + covariances / np.where(self.shares, self.shares, 1))

    def intercepts(self, whitened_loadings: HostArray) -> HostArray:
        """Those of linear discriminant analysis, with the classes equally likely."""
        return -np.square(whitened_loadings).sum(axis=0) / 2

    def _pairs(self) -> tuple[HostArray, HostArray]:
        present = np.flatnonzero(self.sizes)
        products = self.means[:, present].T @ self.means[:, present]
        nearest = np.argsort(products.diagonal() - 2 * products, axis=1)
        near = np.zeros(products.shape, dtype=bool)
        np.put_along_axis(near, nearest[:, : 2 + 2 * MOST_PAIRS // len(present)], True, axis=1)
        first, second = np.nonzero(np.triu(near | near.T, 1))
        return present[first], present[second]


@dataclass(frozen=True)
class NumberMoments(Moments):
    """The covariance is the total one, which makes the search forward ridge regression."""

    links: HostArray  # (columns, outputs): covariances, with the widest output as the unit
    errors: HostArray  # (outputs,): of a correlation, in the same unit
    unit: float

    @classmethod
    def of(
        cls,
        values: Array,
        numbers: HostArray,
        weights: HostArray,
        subjects: HostArray,
        backend: Backend,
    ) -> Self:
        shares = weights / weights.sum()
        centre = backend.upload(shares) @ values
        centred, numbers = values - centre, numbers - shares @ numbers
        spreads = np.sqrt(shares @ numbers**2)
        unit = spreads.max() or 1
        links = download(centred.T @ backend.upload(numbers * shares[:, None] / unit))
        errors = spreads / unit / np.sqrt(independent_samples(weights, subjects))
        covariance = _mean_products(centred, weights, backend)
        return cls(download(centre), covariance, links, errors, unit)

    def effects(self, regularisation: Regularisation) -> Effects:
        sizes = self.links / np.sqrt(self.variances(regularisation))[:, None]
        return Effects(sizes, self.errors, np.ones(len(self.errors)))

    def loadings(self) -> HostArray:
        return self.links

    def moved(self, covariances: HostArray) -> Self:
        return replace(self, links=self.links + covariances / self.unit)

    def noise_left(self, distances: HostArray) -> HostArray:
        variances = np.square(self.errors / (self.errors.max() or 1))
        return np.sqrt(np.clip(1 - distances / (variances + 1e-12), LEAST_UNEXPLAINED, 1))


class Correlations:
    """The regularised correlation matrix, computed a few rows at a time.

    Each correlation r moves towards its ninth power, so a moderate one, which may be chance, fades
    and that of near copies stays. Products of correlation matrices are such matrices too.
    """

    def __init__(self, moments: Moments, regularisation: Regularisation) -> None:
        self.covariance, self.shrinkage = moments.covariance, regularisation.shrinkage
        self.spread = np.sqrt(moments.covariance.diagonal() + np.float32(1e-12))
        self.left_by_ridge = self.spread / np.sqrt(moments.variances(regularisation))

    def rows(self, rows: HostArray) -> HostArray:
        plain = self.covariance[rows] / (self.spread[rows, None] * self.spread)
        cube = plain * plain * plain
        shrunk = plain + self.shrinkage * (cube * cube * cube - plain)
        shrunk *= self.left_by_ridge[rows, None] * self.left_by_ridge
        shrunk[np.arange(len(rows)), rows] = 1
        return shrunk


def independent_samples(weights: HostArray, subjects: HostArray) -> float:
    """Kish's effective sample size, with the rows of a subject as one."""
    totals = np.bincount(subjects, weights)
    return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0


def _mean_products(centred: Array, weights: HostArray, backend: Backend) -> HostArray:
    centred *= backend.upload(np.sqrt(weights / weights.sum()))[:, None]
    return download(centred.T @ centred)
