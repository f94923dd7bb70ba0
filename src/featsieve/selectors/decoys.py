"""Decoy columns: like the real ones in their values and their correlations, and of no use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse

from featsieve.data.levels import is_category
from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Lazy, Piece, Table, columns_of, dense, pieces, read
from featsieve.selectors.constraints import Constraints

POOL = 1000  # the best-ranked columns, among which correlations are kept
POOL_ENTRIES = 2**25
NEIGHBOURS = 12


@dataclass(frozen=True)
class WithDecoys(Lazy):
    """The table's columns, and after them a decoy of each: the same column, its rows shuffled.

    A useless column that is correlated with a useful one gets picked more often than a shuffled
    column would. So where a column has clear neighbours, its decoy keeps the part that they
    predict, and only the rest is shuffled: a knockoff, in the manner of Candes et al. A category
    is always shuffled whole.
    """

    table: Table
    shuffle: HostArray
    correlated: HostArray  # columns, sorted
    their_decoys: Piece

    @classmethod
    def of(
        cls, table: Table, best_first: HostArray, subjects: HostArray, rng: np.random.Generator
    ) -> Self:
        numeric = best_first[~is_category(table)[best_first]]
        pool = np.sort(numeric[: min(POOL, POOL_ENTRIES // len(subjects))])
        if not len(pool):
            return cls(table, _shuffle(subjects, rng), pool, np.empty((len(subjects), 0)))
        raw = columns_of(table, pool)
        values = Scaling.measure(raw, rng).apply(raw, np.float32)
        clear = np.sqrt(2 * np.log(2 * table.shape[1]) / len(subjects))
        slopes = _neighbour_slopes(values, clear)
        linked = slopes.any(axis=0)
        predicted = values @ slopes[:, linked]
        noise = _knockoff_noise(
            values[:, linked] - predicted, slopes[linked][:, linked], subjects, rng
        )
        decoys = _in_order_of(predicted + noise, dense(raw[:, linked]))
        stored = sparse.csr_array(decoys) if sparse.issparse(raw) else decoys
        return cls(table, _shuffle(subjects, rng), pool[linked], stored)

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape[0], 2 * self.table.shape[1]

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        is_decoy, sources = np.divmod(columns, self.table.shape[1])
        kinds = is_decoy * (1 + np.isin(sources, self.correlated))
        real, shuffled, modelled = (sources[kinds == kind] for kind in range(3))
        parts = zip(
            pieces(self.table, batches, real),
            pieces(self.table, [self.shuffle[rows] for rows in batches], shuffled),
            pieces(self.their_decoys, batches, np.searchsorted(self.correlated, modelled)),
            strict=True,
        )
        places = np.argsort(np.argsort(kinds, kind="stable"))
        for kinds_of_piece in parts:
            if sparse.issparse(kinds_of_piece[0]):
                joined = sparse.hstack([sparse.csr_array(part) for part in kinds_of_piece], "csr")
            else:
                joined = np.hstack(kinds_of_piece)
            yield read(joined, columns=places)


def _in_order_of(models: HostArray, columns: HostArray) -> HostArray:
    """Each column's own values, placed so that they rank as its model does.

    The model of a rarely detected gene is a smooth average of other genes, and so a better marker
    than the gene itself. Its decoy must be as rarely detected.
    """
    filled = np.where(np.isnan(columns), np.nanmedian(columns, axis=0), columns)
    decoys = np.empty(models.shape)
    np.put_along_axis(decoys, np.argsort(models, axis=0), np.sort(filled, axis=0), axis=0)
    return decoys


def _shuffle(subjects: HostArray, rng: np.random.Generator) -> HostArray:
    """Subjects trade places as wholes, so that a decoy's replicates agree as real ones do."""
    moved = rng.permutation(subjects.max() + 1)[subjects]
    rows = np.empty(len(subjects), dtype=int)
    # With the row as the last part of each key, the quick unstable sort keeps a subject's order.
    rows[np.argsort(subjects, kind="stable")] = np.argsort(moved * len(rows) + np.arange(len(rows)))
    return rows


def _knockoff_noise(
    residuals: HostArray, slopes: HostArray, subjects: HostArray, rng: np.random.Generator
) -> HostArray:
    """Shuffled residuals, mixed so that decoys correlate with each other as the columns do.

    That takes the correlation 2I - P, where P is the residuals' own (Candes et al., 2018).
    """
    sizes = residuals.std(axis=0) + 1e-12
    shuffled = np.empty_like(residuals)
    for j, column in enumerate(residuals.T):
        shuffled[:, j] = column[_shuffle(subjects, rng)] / sizes[j]
    partial = slopes * sizes[:, None] / sizes
    squares, axes = linalg.eigh((partial + partial.T) / 2, driver="evd")
    mixing = axes * np.sqrt(np.maximum(1 + squares, 0)) @ axes.T
    return shuffled @ (mixing * sizes / np.linalg.norm(mixing, axis=0))


def _neighbour_slopes(values: HostArray, clear: float) -> HostArray:
    """Column j holds the slopes of a ridge fit of j on the columns most correlated with it."""
    covariance = values.T @ values / len(values)
    strengths, slopes = abs(covariance - np.diag(covariance.diagonal())), np.zeros_like(covariance)
    for j in np.flatnonzero(strengths.max(axis=0) > clear):
        near = np.flatnonzero(strengths[j] > clear)
        near = near[np.argsort(-strengths[j, near])[:NEIGHBOURS]]
        ridged = covariance[np.ix_(near, near)] + np.eye(len(near)) * len(near) / len(values)
        slopes[near, j] = np.linalg.solve(ridged, covariance[near, j])
    return slopes


def doubled(rules: Constraints) -> Constraints:
    """Decoys are grouped as their originals are, and compete only with columns that compete."""
    width, settled = len(rules.groups), np.append(rules.included, rules.excluded)
    groups = np.append(rules.groups, rules.groups + width)
    costs = None if rules.costs is None else np.tile(rules.costs, 2)
    return Constraints(groups, rules.included, np.append(rules.excluded, settled + width), costs)


def false_picks(order: HostArray, width: int, size: int) -> float:
    """An estimate of how many of the best `size` real groups are useless.

    A useless group and its decoy are equally likely to lead. So each decoy that would have made
    the panel stands for one false pick, or for two if it leads an original that made it too.
    """
    places = np.full(2 * width, np.inf)
    places[order] = np.arange(len(order))
    real, fake = places[:width], places[width:]
    last = np.sort(real)[size - 1]
    return float(np.sum((fake < last) & (real > last)) + 2 * np.sum((fake < real) & (real <= last)))
