"""A table whose columns have lost what some given quantities explain of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Lazy, Piece, Table, pieces, read

SAMPLE_ROWS = 16384
MOST_BLOCK_ROWS = 256
NOTHING_LEFT = 1e-4  # of a column's variance
# The share of a matched set's mean that its rows lose. With all of it gone, a panel leans on
# features that only cancel each other within a subject, and a model of single samples fails.
DAMPING = 0.4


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
        cls,
        table: Table,
        scaling: Scaling,
        covariates: HostArray,
        kept: HostArray,
        rng: np.random.Generator,
    ) -> Self:
        """Adjust for the covariates and for the `kept` columns, which stay as they are."""
        n_rows, n_covariates = table.shape[0], covariates.shape[1]
        covariates = Scaling.measure(covariates, rng).apply(covariates)
        known = np.vstack([block for _, block in Design.of(table, scaling, columns=kept).blocks()])
        given = np.hstack([covariates, np.ones((n_rows, 1)), _in_span(known)], dtype=np.float32)
        rows = np.sort(rng.permutation(n_rows)[:SAMPLE_ROWS])
        others = np.delete(np.arange(table.shape[1]), kept)
        design = Design.of(table, scaling, cache_bytes=0, columns=others).of_rows(rows)
        slopes = np.zeros((given.shape[1], table.shape[1]), np.float32)
        own = (scaling.spread > 0).astype(np.float32)
        # With few rows, a long list of kept columns would explain anything. A ridge stops that.
        slopes[:, others], own[others] = _regress(design, given[rows], n_covariates + 1, len(kept))
        slopes = np.hstack([slopes * own, -np.eye(len(slopes), n_covariates)], dtype=np.float32)
        return cls(table, scaling, given, slopes, np.pad(own, (0, n_covariates)))

    def unchanged(self) -> Scaling:
        """The scaling that leaves these columns as they are, and knows the constant ones.

        Measuring them anew would stretch an empty column into a copy of the covariates.
        """
        varies = (self.own > 0) | self.slopes.any(axis=0)
        return Scaling(np.zeros(len(varies)), varies.astype(float))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.given), len(self.own)

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        sources = np.minimum(columns, self.table.shape[1] - 1)
        scaling, own = self.scaling.of(sources), self.own[columns]
        raw, slopes = pieces(self.table, batches, sources), self.slopes[:, columns]
        # Many slopes take longer to read than to multiply by a few rows, so batches go together.
        lengths = np.array([len(rows) for rows in batches])
        turns = (lengths.cumsum() - lengths) // min(len(slopes), MOST_BLOCK_ROWS)
        for turn in np.unique(turns):
            together = np.flatnonzero(turns == turn)
            explained = self.given[np.concatenate([batches[i] for i in together.tolist()])] @ slopes
            for part in np.split(explained, lengths[together].cumsum()[:-1]):
                yield scaling.apply(next(raw), np.float32) * own - part


def favouring_pairs(table: Table, scaling: Scaling, sets: HostArray) -> tuple[Table, Scaling]:
    """The table with differences between matched sets damped, and what standardises it again."""
    values = scaling.apply(read(table), np.float32)
    values -= DAMPING * means_of_sets(values, sets)
    spreads = values.std(axis=0, dtype=float) * (scaling.spread > 0)
    return values, Scaling(values.mean(axis=0, dtype=float), spreads)


def means_of_sets(values: HostArray, sets: HostArray) -> HostArray:
    """For each row, the mean of its set's rows."""
    members = sparse.csr_array((np.ones(len(sets), values.dtype), (sets, np.arange(len(sets)))))
    return (members @ values / members.sum(axis=1).clip(1)[:, None])[sets]


def _in_span(columns: HostArray) -> HostArray:
    """No more columns than rows, and the same products of rows: to a ridge, the same columns."""
    if columns.shape[1] <= len(columns):
        return columns
    return np.transpose(np.linalg.qr(columns.T.astype(float), mode="r"))


def _solve(gram: HostArray, products: HostArray, n_free: int, ridge: float) -> HostArray:
    """Slopes with a ridge on all but the first quantities, which may repeat each other."""
    free, ridged = slice(n_free), slice(n_free, None)
    inverse = np.linalg.pinv(gram[free, free], rtol=1e-10)
    explained = gram[ridged, free] @ inverse
    system = gram[ridged, ridged] - explained @ gram[free, ridged]
    system[np.diag_indices_from(system)] += ridge
    # The ridge keeps the system well conditioned, so float32 will do.
    remaining = products[ridged] - explained @ products[free]
    slopes = cho_solve(cho_factor(system.astype(np.float32)), remaining.astype(np.float32))
    return np.vstack([inverse @ (products[free] - gram[free, ridged] @ slopes), slopes])


def _regress(
    design: Design, given: HostArray, n_free: int, ridge: float
) -> tuple[HostArray, HostArray]:
    """Each column's slopes, and the factor that gives its residual the column's own variance."""
    products = np.zeros((given.shape[1], design.width))
    sums, squares = np.zeros((2, design.width))
    for rows, block in design.blocks(
        max(2**18, min(given.shape[1], MOST_BLOCK_ROWS) * design.width)
    ):
        products[:n_free] += given[rows, :n_free].T.astype(float) @ block
        products[n_free:] += given[rows, n_free:].T @ block
        sums += block.sum(axis=0, dtype=float)
        squares += np.square(block, dtype=float).sum(axis=0)
    gram = (given.T @ given).astype(float)
    gram[:n_free] = given[:, :n_free].T.astype(float) @ given
    gram[:, :n_free] = gram[:n_free].T
    slopes = _solve(gram, products, n_free, ridge)
    left, whole = squares - np.vecdot(slopes.T, products.T), squares - sums**2 / len(given)
    is_left = left > NOTHING_LEFT * whole + 1e-9
    factors = np.sqrt(np.divide(whole, left, out=np.zeros_like(left), where=is_left).clip(0))
    return slopes, factors.astype(np.float32)
