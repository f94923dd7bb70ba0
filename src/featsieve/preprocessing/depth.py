"""How much material a sample had, and the rules that make its values comparable."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from featsieve.data.columns import Features
from featsieve.data.probes import probed_rows
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import (
    Piece,
    SomeColumns,
    Table,
    columns_of,
    dense,
    read,
    stored_blocks,
    stored_values,
)
from featsieve.messages import listed, parameter

Normalize: TypeAlias = Literal["auto", "library", "panel"] | Mapping[str, Features] | Features

LEAST_MEASURED = 0.5  # share of a library that must be known for its size to be estimated


@dataclass(frozen=True)
class LibrarySize:
    """A sample's depth is its total count.

    `shares` is each column's part of a usual library. It lets the depth of a sample with missing
    counts be estimated from the rest. Without it, such a sample has no depth.
    """

    reference: HostArray
    usual_depth: float
    shares: HostArray | None = None

    @classmethod
    def fit(cls, table: Table, reference: HostArray) -> Self:
        rule = cls(reference, 1, _shares(SomeColumns(table, reference)))
        return replace(rule, usual_depth=_usual(rule.depths(table)))

    def depths(self, table: Table) -> HostArray:
        """NaN for a sample that has none."""
        parts = stored_blocks(table, self.reference)
        totals = np.concatenate([self._totals(piece) for _, piece in parts])
        return np.where(totals > 0, totals, np.nan)

    def _totals(self, piece: Piece) -> HostArray:
        totals = piece.sum(axis=1, dtype=float)
        if self.shares is not None and len(rows := np.flatnonzero(np.isnan(totals))):
            known, missing = _known_and_missing(piece[rows])
            measured = 1 - missing @ self.shares
            totals[rows] = known.sum(axis=1) / np.where(measured < LEAST_MEASURED, np.nan, measured)
        return totals


@dataclass(frozen=True)
class ReferenceGenes:
    """The depth is their geometric mean, so that one abundant gene does not decide alone."""

    reference: HostArray
    usual_depth: float

    @classmethod
    def fit(cls, table: Table, reference: HostArray) -> Self:
        if np.isnan(stored_values(columns_of(table, reference))).any():
            raise ValueError("A reference gene has a missing value. Choose another.")
        return cls(reference, _usual(cls(reference, 1).depths(table)))

    def depths(self, table: Table) -> HostArray:
        counts = checked_counts(dense(columns_of(table, self.reference)))
        means = np.exp(np.log1p(counts, dtype=float).mean(axis=1))
        return np.where(means > 1, means, np.nan)


@dataclass(frozen=True)
class PanelTotal:
    """The depth is the panel's own total, as a targeted assay gives it, plus one usual gene.

    That gene hardly matters to a large panel. It keeps a small one from being only ratios, which
    for one gene are all 1, and gives a cell without counts its zeros.
    """

    reference: HostArray
    usual_total: float

    @classmethod
    def fit(cls, table: Table, reference: HostArray) -> Self:
        totals = cls(reference, 0).depths(table)
        return cls(reference, _usual(totals[totals > 0]))

    @property
    def usual_depth(self) -> float:
        return self.usual_total + self._gene

    def depths(self, table: Table) -> HostArray:
        parts = stored_blocks(table, self.reference)
        totals = [_known_and_missing(piece)[0].sum(axis=1) for _, piece in parts]
        return np.concatenate(totals) + self._gene

    @property
    def _gene(self) -> float:
        return self.usual_total / max(len(self.reference), 1)


@dataclass(frozen=True)
class DeltaCt:
    """Ct values are logs already, so the reference genes' mean is subtracted."""

    reference: HostArray
    usual_depth: float = np.nan

    def depths(self, table: Table) -> HostArray:
        return dense(columns_of(table, self.reference)).mean(axis=1, dtype=float)


Depth: TypeAlias = LibrarySize | ReferenceGenes | PanelTotal | DeltaCt


def checked_counts(values: HostArray) -> HostArray:
    if (values < 0).any():
        raise ValueError("The table has negative values, so it cannot be normalised as counts.")
    return values


def is_mode(normalize: Any, *modes: str) -> bool:
    """`normalize` may also be an array of reference genes, which cannot be compared with text."""
    return isinstance(normalize, str) and normalize in modes


def check_normalize(normalize: Normalize) -> None:
    if isinstance(normalize, str) and normalize not in ("auto", "library", "panel"):
        raise ValueError(
            f'{parameter("normalize")} must be "auto", "library", "panel", reference genes, a dict '
            f"of assays or None; got {normalize!r}."
        )


def normalisation_note(normalize: Any, kinds: HostArray) -> str:
    """What is done to the columns of these kinds, without a full stop. Empty if nothing is."""
    if normalize is None or not np.isin(kinds, ["count", "ct"]).any():
        return ""
    if isinstance(normalize, Mapping):
        return (
            f"The counts of {listed(normalize)} are normalised, each by its own total, and logged"
        )
    if is_mode(normalize, "panel"):
        return "Counts are scaled by the panel's own total and logged"
    by = "library size" if isinstance(normalize, str) else listed(np.ravel(normalize))
    if (kinds == "ct").any() and not isinstance(normalize, str):
        return f"The values are taken as logs, such as Ct, and are lessened by the mean of {by}"
    return f"Counts are normalised by {by} and logged"


def _usual(depths: HostArray) -> float:
    known = depths[~np.isnan(depths)]
    return float(np.median(known)) if len(known) else 1.0


def _shares(table: Table) -> HostArray:
    """Each column's count for a unit of depth, in some rows. A missing one is left out of both."""
    known, missing = _known_and_missing(read(table, probed_rows(table)))
    depths = known.sum(axis=1)
    exposure = depths.sum() - missing.T @ depths
    rates = known.sum(axis=0) / np.where(exposure > 1e-9 * depths.sum(), exposure, np.inf)
    return (rates / (rates.sum() or 1)).astype(np.float32)


def _known_and_missing(piece: Piece) -> tuple[Piece, Piece]:
    """The values with 0 for a missing one, and a table with 1 for a missing one."""
    known, missing = piece.astype(float), piece.astype(np.float32)
    stored_values(missing)[...] = np.isnan(stored_values(known))
    np.nan_to_num(stored_values(known), copy=False)
    return known, missing
