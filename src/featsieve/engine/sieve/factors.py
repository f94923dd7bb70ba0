"""Polynomials in the ranks of columns, and how well their products follow a residual.

Every pair is tested by one matrix product, F diag(r) F' (principal Hessian directions; Li, 1992).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.engine.arrays import Array, HostArray, download, namespace, slices

LEVELS, STEPS_A_DEVIATION = 256, 32  # of the grid on which standardised values are counted
BINS, DEGREES = 32, 8
SCORES = np.linspace(-1.7, 1.7, BINS, dtype=np.float32)  # of the bins, with a variance of about 1
LEAST_SPREAD = 0.5  # of a factor; less is not scaled up, or a few rows would decide its products
TILE = 2**20  # products


@dataclass(frozen=True)
class Factors:
    """Factor (j, 0) is column j itself, and (j, k) a polynomial of degree k in its ranks.

    A column's polynomials are uncorrelated whatever its ties, so a genotype has two, and the
    others are 0.
    """

    values: HostArray  # (columns, rows)
    cells: HostArray  # (columns, rows): the bin of each value, numbered through all columns
    polynomials: HostArray  # (degrees, columns, bins)

    @classmethod
    def of(cls, rows: HostArray) -> Self:
        values = np.ascontiguousarray(rows.T, dtype=np.float32)
        parts = slices(len(values), max(len(rows), LEVELS))
        cells = np.vstack([_bins(values[part]) for part in parts])
        cells += BINS * np.arange(len(values), dtype=np.int32)[:, None]
        shares = _sums_by_bin(cells, np.full(len(rows), 1 / len(rows)))
        return cls(values, cells, _orthonormal_polynomials(shares))

    def __call__(self, column: int, degree: int) -> HostArray:
        if not degree:
            return self.values[column]
        return self.polynomials[degree - 1].take(self.cells[column])

    def up_to(self, degree: int) -> HostArray:
        """A row for each factor of degree 1, then for each of degree 2, and so on."""
        factors = np.empty((degree, *self.cells.shape), np.float32)
        for part in slices(*self.cells.shape):
            factors[:, part] = (
                self.polynomials[:degree].reshape(degree, -1).take(self.cells[part], 1)
            )
        return factors.reshape(-1, self.cells.shape[1])

    def eighths(self, column: int) -> HostArray:
        """In which eighth of this column each row lies."""
        return self.cells[column] % BINS * 8 // BINS

    def links(self, residual: HostArray) -> HostArray:
        """Each factor's product with the residual, of shape (1 + degrees, columns)."""
        curved = np.vecdot(self.polynomials, _sums_by_bin(self.cells, residual))
        return np.vstack([self.values @ residual, curved])


def strongest_pairs(factors: Array, residual: Array) -> Iterator[tuple[HostArray, HostArray]]:
    """Tile by tile: each factor with its best partner, and the size of their link."""
    xp, count = namespace(factors), factors.shape[0]
    for tile in slices(count, max(count, TILE // 256), TILE if xp is np else 64 * TILE):
        links = (factors[tile, :] * residual) @ factors[: tile.stop, :].T
        links[:, tile] = xp.tril(links[:, tile], k=-1)
        partners, sizes = largest_of_each_row(links)
        yield np.column_stack([np.arange(count)[tile], partners]), sizes


def strongest_triples(factors: Array, residual: Array) -> Iterator[tuple[HostArray, HostArray]]:
    """Likewise, with each factor in turn as the middle one of three."""
    for middle in range(1, factors.shape[0] - 1):
        before = factors[:middle, :] * (factors[middle, :] * residual)
        partners, sizes = largest_of_each_row(before @ factors[middle + 1 :, :].T)
        first = sizes.argmax()
        yield np.array([[first, middle, middle + 1 + partners[first]]]), sizes[[first]]


def largest_of_each_row(links: Array) -> tuple[HostArray, HostArray]:
    xp, sizes = namespace(links), abs(links)
    places = xp.argmax(sizes, axis=1)
    return download(places), download(xp.take_along_axis(sizes, places[:, None], axis=1))[:, 0]


def _bins(values: HostArray) -> HostArray:
    """The quantile of each value's mid-rank. Counting on a grid is much faster than sorting."""
    levels = (values * STEPS_A_DEVIATION + LEVELS / 2).clip(0, LEVELS - 1).astype(np.intp)
    levels += LEVELS * np.arange(len(values))[:, None]
    counts = np.bincount(levels.ravel(), minlength=LEVELS * len(values)).reshape(-1, LEVELS)
    ranks = (counts.cumsum(axis=1) - counts / 2) * (BINS / values.shape[1])
    return ranks.astype(np.int32).take(levels)


def _sums_by_bin(cells: HostArray, weights: HostArray) -> HostArray:
    sums = np.empty((len(cells), BINS), np.float32)
    for part in slices(len(cells), len(weights), entries=2**16):
        block = cells[part] - BINS * part.start
        repeated = np.tile(weights.astype(float), len(block))
        sums[part] = np.bincount(block.ravel(), repeated, BINS * len(block)).reshape(-1, BINS)
    return sums


def _orthonormal_polynomials(shares: HostArray) -> HostArray:
    """By Stieltjes's recurrence, for the share of each column's rows that lies in each bin."""
    polynomials = np.zeros((DEGREES, *shares.shape), np.float32)
    before, last = np.zeros_like(shares), np.ones_like(shares)
    for polynomial in polynomials:
        raised = SCORES * last
        for lower in (before, last):
            raised -= np.vecdot(shares * raised, lower)[:, None] * lower
        spread = np.sqrt(np.vecdot(shares * raised, raised))[:, None]
        before, last = last, raised * ((spread > 1e-3) / (spread + 1e-9)) * (shares > 0)
        polynomial[...] = last * np.minimum(spread / LEAST_SPREAD, 1)
    return polynomials
