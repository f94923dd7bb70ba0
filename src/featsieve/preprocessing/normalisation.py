"""Sequencing counts, made comparable between samples and logged."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from scipy import sparse

from featsieve.data.columns import Columns, Features
from featsieve.data.levels import is_category, levels_of, with_levels
from featsieve.data.probes import probed_rows
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import (
    Lazy,
    Piece,
    SomeColumns,
    Table,
    blocks,
    dense,
    pieces,
    read,
    stored_values,
)
from featsieve.messages import listed, parameter

Normalize: TypeAlias = Literal["library", "panel"] | Mapping[str, Features] | Features

ROWS_PROBED = 200
LEAST_MEASURED = 0.5  # share of a library that must be known for its size to be estimated


def holds_counts(table: Table) -> bool:
    """Whether every number is whole and not negative. On disk, both ends and the middle tell."""
    columns = np.arange(table.shape[1])
    if isinstance(table, Lazy):
        starts = np.linspace(0, max(table.shape[0] - ROWS_PROBED, 0), 3, dtype=int)
        parts = pieces(table, [slice(start, start + ROWS_PROBED) for start in starts], columns)
        return all(map(holds_counts, parts))
    values = stored_values(table)
    chunks = np.array_split(values, values.size // 2**18 + 1)
    return not any(((chunk < 0) | (np.floor(chunk) < chunk)).any() for chunk in chunks)


def _reference_columns(normalize: Normalize, columns: Columns) -> HostArray | None:
    """The columns that measure a sample's depth: all, the reference genes, or None."""
    if normalize is None:
        return None
    if isinstance(normalize, str):
        if normalize not in ("library", "panel"):  # a panel is chosen by the whole library
            raise ValueError(
                'normalize must be "library", "panel", reference genes, a dict of assays or None; '
                f"got {normalize!r}."
            )
        return np.arange(columns.width)
    if not len(reference := np.unique(columns.find("normalize", normalize))):
        raise ValueError("normalize lists no reference genes.")
    return reference


@dataclass(frozen=True)
class ByReference:
    """A rule that takes each sample's depth from some of the columns."""

    reference: HostArray

    def needed(self, panel: HostArray) -> HostArray:
        """The columns that it takes to normalise the panel, sorted."""
        return np.union1d(panel, self.reference)

    def within(self, columns: HostArray) -> Self:
        """For a table of only these columns, which `needed` gave."""
        return replace(self, reference=np.searchsorted(columns, self.reference))


@dataclass(frozen=True)
class Normalisation(ByReference):
    """log(1 + count * usual depth / the sample's depth), for every column of a table.

    `shares` is each reference column's part of a usual library. It lets the depth of a sample
    with gaps be estimated from the rest. Without it, such a sample has no depth.
    """

    geometric: bool  # so that one abundant gene among a few references does not decide alone
    usual_depth: float
    shares: HostArray | None = None

    @classmethod
    def fitted(cls, table: Table, reference: HostArray) -> Self:
        geometric = len(reference) < table.shape[1]
        unscaled = cls(reference, geometric, 1, None if geometric else _shares(table))
        depths = unscaled.depths(table)
        if geometric and np.isnan(depths).any():
            raise ValueError("A reference gene has a missing value. Choose another.")
        known = depths[depths > 0]
        return replace(unscaled, usual_depth=float(np.median(known))) if len(known) else unscaled

    def depths(self, table: Table) -> HostArray:
        depth = _geometric_means if self.geometric else self._library_sizes
        return np.concatenate([depth(p) for _, p in blocks(table, self.reference, entries=2**24)])

    def factors(self, table: Table) -> HostArray:
        depths = self.depths(table)
        return (self.usual_depth / np.where(depths > 0, depths, np.inf)).astype(np.float32)

    def apply(self, table: Table) -> Table:
        assay_of = np.where(is_category(table), -1, 0)
        return scaled(table, self.factors(table)[:, None], assay_of)

    def has_depth(self, table: Table) -> HostArray:
        """Which samples have counts to be normalised by."""
        without_counts = 1 if self.geometric else 0  # the geometric mean is of 1 + count
        return self.depths(table) > without_counts

    def usual_depths(self, panel: HostArray) -> HostArray:
        return np.full(len(panel), self.usual_depth)

    def _library_sizes(self, piece: Piece) -> HostArray:
        totals = piece.sum(axis=1, dtype=float)
        _counts(stored_values(piece))
        if self.shares is not None and len(rows := np.flatnonzero(np.isnan(totals))):
            known, gaps = _without_gaps(piece[rows])
            measured = 1 - gaps @ self.shares
            totals[rows] = known.sum(axis=1) / np.where(measured < LEAST_MEASURED, np.nan, measured)
        return totals


@dataclass(frozen=True)
class ByAssay:
    """Each assay of counts by its own library size. Columns of no such assay stay as they are."""

    assays: list[Normalisation]  # the reference of each is its own columns

    @classmethod
    def fitted(cls, table: Table, assays: Sequence[HostArray]) -> Self:
        if len(np.unique(np.concatenate(assays))) < sum(map(len, assays)):
            raise ValueError("normalize puts a feature in two assays.")
        alone = (Normalisation.fitted(SomeColumns(table, c), np.arange(len(c))) for c in assays)
        return cls([replace(one, reference=c) for one, c in zip(alone, assays, strict=True)])

    def apply(self, table: Table) -> Table:
        if not self.assays:
            return table
        assay_of = np.full(table.shape[1], -1)
        for number, assay in enumerate(self.assays):
            assay_of[assay.reference] = number
        return scaled(table, np.transpose([one.factors(table) for one in self.assays]), assay_of)

    def has_depth(self, table: Table) -> HostArray:
        found = np.ones(table.shape[0], dtype=bool)
        for assay in self.assays:
            found &= assay.has_depth(table)
        return found

    def usual_depths(self, panel: HostArray) -> HostArray:
        depths = np.full(len(panel), np.nan)
        for assay in self.assays:
            depths[np.isin(panel, assay.reference)] = assay.usual_depth
        return depths

    def needed(self, panel: HostArray) -> HostArray:
        used = [one.reference for one in self.assays if np.isin(panel, one.reference).any()]
        return np.unique(np.concatenate([panel, *used]))

    def within(self, columns: HostArray) -> Self:
        used = (one for one in self.assays if np.isin(one.reference, columns).all())
        return type(self)([one.within(columns) for one in used])


def fit_normalisation(
    normalize: Normalize, table: Table, names: HostArray | None
) -> Normalisation | ByAssay | None:
    columns, categories = Columns(names, table.shape[1]), list(levels_of(table))
    if categories and reads_own_assay(normalize):
        raise ValueError(f"{parameter('normalize', 'panel')} needs a table of counts alone.")
    if categories and isinstance(normalize, str):
        normalize = {normalize: _reference_columns(normalize, columns)}
    if isinstance(normalize, Mapping):
        found = (columns.find("normalize", features) for features in normalize.values())
        assays = [np.setdiff1d(assay, categories) for assay in found]
        if not assays or not all(map(len, assays)):
            raise ValueError("normalize needs one or more assays, each with its features.")
        return ByAssay.fitted(table, assays)
    reference = _reference_columns(normalize, columns)
    if reference is not None and np.isin(reference, categories).any():
        raise ValueError("A reference gene is a column of categories. Choose another.")
    return None if reference is None else Normalisation.fitted(table, reference)


def normalised(table: Table, normalize: Normalize, names: HostArray | None) -> Table:
    normalisation = fit_normalisation(normalize, table, names)
    return normalisation.apply(table) if normalisation else table


def reads_own_assay(normalize: Any) -> bool:
    """Whether the predictor is to take the counts of its panel alone."""
    return isinstance(normalize, str) and normalize == "panel"


def normalisation_note(normalize: Any) -> str:
    if isinstance(normalize, Mapping):
        return (
            f"The counts of {listed(normalize)} are normalised, each by its own total, and logged"
        )
    if reads_own_assay(normalize):
        return "Counts are scaled by the panel's own total and logged"
    by = "library size" if isinstance(normalize, str) else listed(np.ravel(normalize))
    return f"Counts are normalised by {by} and logged"


def _shares(table: Table) -> HostArray:
    """Each column's count for a unit of depth, in some rows. A gap is left out of both."""
    known, gaps = _without_gaps(read(table, probed_rows(table)))
    depths = known.sum(axis=1)
    exposure = depths.sum() - gaps.T @ depths
    rates = known.sum(axis=0) / np.where(exposure > 1e-9 * depths.sum(), exposure, np.inf)
    return (rates / (rates.sum() or 1)).astype(np.float32)


def _without_gaps(piece: Piece) -> tuple[Piece, Piece]:
    """The values with 0 for a gap, and a table with 1 for a gap."""
    known, gaps = piece.astype(float), piece.astype(np.float32)
    stored_values(gaps)[...] = np.isnan(stored_values(known))
    np.nan_to_num(stored_values(known), copy=False)
    return known, gaps


def _geometric_means(piece: Piece) -> HostArray:
    return np.exp(np.log1p(_counts(dense(piece)), dtype=float).mean(axis=1))


def _counts(values: HostArray) -> HostArray:
    if (values < 0).any():
        raise ValueError("The table has negative values, so it cannot be normalised as counts.")
    return values


def scaled(table: Table, factors: HostArray, assay_of: HostArray) -> Table:
    """`factors` has a column for each assay. `assay_of` numbers each feature's, or is -1."""
    if isinstance(table, Lazy):
        return with_levels(_Logged(table, factors, assay_of), levels_of(table))
    return _logged(table, factors, assay_of)


def _logged(piece: Piece, factors: HostArray, assay_of: HostArray) -> Piece:
    if not sparse.issparse(piece):
        if assay_of.any():
            return _logged_by_assay(piece, factors[:, assay_of], assay_of >= 0)
        return np.log1p(_counts(piece) * factors[:, :1], dtype=np.float32)
    if not piece.has_canonical_format:  # the logs of a cell's parts would not add up
        piece = piece.copy()
        piece.sum_duplicates()
    if assay_of.any():
        rows, assays = piece.tocoo().row, assay_of[piece.indices]
        values = _logged_by_assay(piece.data, factors[rows, assays], assays >= 0)
    else:
        values = np.repeat(factors[:, 0], np.diff(piece.indptr))
        np.multiply(values, _counts(piece.data), out=values, casting="unsafe")
        np.log1p(values, out=values)
    return sparse.csr_array((values, piece.indices, piece.indptr), piece.shape)


def _logged_by_assay(values: HostArray, factors: HostArray, counted: HostArray) -> HostArray:
    logs = np.log1p(_counts(values * counted) * factors, dtype=np.float32)
    return np.where(counted, logs, values)


@dataclass(frozen=True)
class _Logged(Lazy):
    table: Lazy
    factors: HostArray
    assay_of: HostArray

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        for rows, piece in zip(batches, pieces(self.table, batches, columns), strict=True):
            yield _logged(piece, self.factors[rows], self.assay_of[columns])
