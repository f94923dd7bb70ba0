"""A table whose columns have lost what some given quantities explain of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Lazy, Piece, Table, pieces

SAMPLE_ROWS = 16384
NOTHING_LEFT = 1e-4  # of a column's variance


@dataclass(frozen=True)
class Adjusted(Lazy):
    """The table's columns as residuals of a linear fit, followed by the covariates.

    Every column is `own` times a standardised column of the table, less `given @ slopes`.
    """

    table: Table
    scaling: Scaling
    given: HostArray  # (rows, quantities)
    slopes: HostArray  # (quantities, columns)
    own: HostArray  # (columns,); 0 for a covariate, and for a column that is wholly explained

    @classmethod
    def of(
        cls, table: Table, covariates: HostArray, kept: HostArray, rng: np.random.Generator
    ) -> Self:
        """Adjust for the covariates and for the `kept` columns, which stay as they are."""
        n_rows, n_covariates = table.shape[0], covariates.shape[1]
        scaling = Scaling.measure(table, rng)
        known = [block for _, block in Design.of(table, scaling, columns=kept).blocks()]
        given = np.hstack([covariates, np.ones((n_rows, 1)), np.vstack(known)], dtype=np.float32)
        # With few rows, a long list of kept columns would explain anything. A ridge stops that.
        ridge = np.repeat([0, len(kept)], [n_covariates + 1, len(kept)])
        rows = np.sort(rng.permutation(n_rows)[:SAMPLE_ROWS])
        design = Design.of(table, scaling, cache_bytes=0).of_rows(rows)
        slopes, own = _regress(design, given[rows].astype(float), ridge)
        slopes[:, kept], own[kept] = 0, 1
        slopes = np.hstack([slopes * own, -np.eye(len(slopes), n_covariates)], dtype=np.float32)
        return cls(table, scaling, given, slopes, np.pad(own, (0, n_covariates)))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.given), len(self.own)

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        sources = np.minimum(columns, self.table.shape[1] - 1)
        scaling, slopes, own = self.scaling.of(sources), self.slopes[:, columns], self.own[columns]
        for rows, piece in zip(batches, pieces(self.table, batches, sources), strict=True):
            yield scaling.apply(piece, np.float32) * own - self.given[rows] @ slopes


def _regress(design: Design, given: HostArray, ridge: HostArray) -> tuple[HostArray, HostArray]:
    """Each column's slopes, and whether they leave any of it."""
    products, squares = np.zeros((given.shape[1], design.width)), np.zeros(design.width)
    for rows, block in design.blocks():
        products += given[rows].T @ block
        squares += np.square(block, dtype=float).sum(axis=0)
    slopes = np.linalg.pinv(given.T @ given + np.diag(ridge), rtol=1e-10) @ products
    left = squares - np.vecdot(slopes.T, products.T)
    return slopes, (left >= NOTHING_LEFT * squares).astype(np.float32)
