"""From the values as they were measured to those that selectors and predictors take."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from featsieve.data.columns import Columns
from featsieve.data.levels import Levels, levels_among, levels_of, recoded, with_levels
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import (
    Lazy,
    Piece,
    SomeColumns,
    Table,
    dense,
    is_worth_a_copy,
    narrowed,
    pieces,
    read,
)
from featsieve.messages import parameter
from featsieve.preprocessing.categories import common_levels
from featsieve.preprocessing.cohorts import harmonized
from featsieve.preprocessing.depth import (
    DeltaCt,
    Depth,
    LibrarySize,
    Normalize,
    PanelTotal,
    ReferenceGenes,
    check_normalize,
    checked_counts,
    is_mode,
)
from featsieve.preprocessing.kinds import Kinds, column_kinds

NO_DEPTH = -1


@dataclass(frozen=True)
class Preprocessor:
    """What the training rows taught about each column. It judges no new sample again.

    Categories get the training codes, zeros among intensities become missing values, unused columns
    become 0, and counts become log(1 + count * usual depth / the sample's depth).
    """

    kinds: HostArray
    levels: Levels
    depths: tuple[Depth, ...]
    depth_of: HostArray  # each column's place among `depths`, or NO_DEPTH
    harmonize: bool = False

    @classmethod
    def fit(
        cls,
        table: Table,
        names: HostArray | None,
        subjects: HostArray | None = None,
        *,
        kinds: Kinds = None,
        normalize: Normalize = None,
        unused: Sequence[int] | HostArray = (),
        harmonize: bool = False,
    ) -> Self:
        check_normalize(normalize)
        found = column_kinds(table, names, kinds, normalize=normalize, unused=unused)
        levels = _levels(table, np.flatnonzero(found == "category"), subjects)
        depth_of, depths = np.full(len(found), NO_DEPTH), list[Depth]()
        for columns, depth in _depths(normalize, table, Columns(names, len(found)), found):
            if (depth_of[columns] != NO_DEPTH).any():
                raise ValueError(f"{parameter('normalize')} puts a feature in two assays.")
            depth_of[columns] = len(depths)
            depths.append(depth)
        return cls(found, levels, tuple(depths), depth_of, harmonize)

    def apply(self, table: Table, cohorts: HostArray | None = None) -> Table:
        """Stored as the table is, as far as its kinds allow. `cohorts` serve `harmonize`."""
        table = self.coded(table)
        if self.depths or (self.kinds == "intensity").any() or (self.kinds == "unused").any():
            depths = np.transpose([depth.depths(table) for depth in self.depths])
            depths = depths.reshape(table.shape[0], len(self.depths))
            if is_worth_a_copy(table):
                table = self.changed(table, depths, np.arange(table.shape[1]))
            else:
                table = with_levels(_Changed(table, self, depths), self.levels)
        return harmonized(table, cohorts) if self.harmonize else table

    def of_panel(self, table: Table, panel: HostArray, cohorts: HostArray | None = None) -> Table:
        """The panel's columns of `apply`, from no more columns than that takes."""
        needed = self.needed(panel)
        part = with_levels(narrowed(table, needed), levels_among(levels_of(table), needed))
        return SomeColumns(self.within(needed).apply(part, cohorts), needed.searchsorted(panel))

    def coded(self, table: Table, names: HostArray | None = None) -> Table:
        """The table with the training codes in its categories, and nothing else changed."""
        own = levels_of(table)
        if own == self.levels:
            return table
        used = {j: levels for j, levels in own.items() if self.kinds[j] != "unused"}
        names = np.arange(table.shape[1]) if names is None else names
        return recoded(with_levels(dense(read(table)), used), self.levels, names)

    def changed(self, piece: Piece, depths: HostArray, columns: HostArray) -> Piece:
        """A piece of these columns, whose rows have these depths."""
        kinds, depth_of = self.kinds[columns], self.depth_of[columns]
        intensities, is_ct = kinds == "intensity", (kinds == "ct") & (depth_of != NO_DEPTH)
        if intensities.any() or is_ct.any():
            piece = dense(piece).astype(np.result_type(piece.dtype, np.float32))
            piece[(piece == 0) & intensities] = np.nan
            piece[:, is_ct] -= depths[:, depth_of[is_ct]]
        elif sparse.issparse(piece) and not piece.has_canonical_format:
            piece = read(piece)  # the logs of a cell's parts would not add up
        with np.errstate(divide="ignore"):
            factors = np.nan_to_num([depth.usual_depth for depth in self.depths] / depths)
        count_of = np.where(is_ct, NO_DEPTH, depth_of)
        return _logged(piece, factors.astype(np.float32), count_of, kinds == "unused")

    def has_depth(self, table: Table) -> HostArray:
        """Which samples have something to be normalised by."""
        found = np.ones(table.shape[0], dtype=bool)
        for depth in self.depths:
            found &= ~np.isnan(depth.depths(table))
        return found

    def usual_depths(self) -> HostArray:
        """Of each column; NaN where it has none."""
        return np.array([*(depth.usual_depth for depth in self.depths), np.nan])[self.depth_of]

    def needed(self, panel: HostArray) -> HostArray:
        """The columns that it takes to preprocess the panel, sorted."""
        references = [self.depths[number].reference for number in self._depths_among(panel)]
        return np.unique(np.concatenate([panel, *references]))

    def within(self, columns: HostArray) -> Self:
        """For a table of only these columns, which `needed` gave."""
        kept = [
            number
            for number in self._depths_among(columns)
            if np.isin(self.depths[number].reference, columns).all()
        ]
        numbers = np.full(len(self.depths) + 1, NO_DEPTH)
        numbers[kept] = np.arange(len(kept))
        depths = (self.depths[number] for number in kept)
        return type(self)(
            self.kinds[columns],
            levels_among(self.levels, columns),
            tuple(replace(one, reference=columns.searchsorted(one.reference)) for one in depths),
            numbers[self.depth_of[columns]],
            self.harmonize,
        )

    def by_panel_total(self, table: Table, panel: HostArray) -> Self:
        """A copy that scales the panel's counts by their own total, and needs no other column."""
        counts = np.sort(panel[self.depth_of[panel] != NO_DEPTH])
        depth_of = np.full(len(self.kinds), NO_DEPTH)
        depth_of[counts] = 0
        depths = (PanelTotal.fit(table, counts),) if len(counts) else ()
        return replace(self, depths=depths, depth_of=depth_of)

    def _depths_among(self, columns: HostArray) -> list[int]:
        return np.setdiff1d(self.depth_of[columns], NO_DEPTH).tolist()


@dataclass(frozen=True)
class _Changed(Lazy):
    table: Table
    preprocessor: Preprocessor
    depths: HostArray  # of shape (rows, rules)

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape[0], self.table.shape[1]

    def pieces(self, batches: Sequence[HostArray], columns: HostArray) -> Iterator[Piece]:
        for rows, piece in zip(batches, pieces(self.table, batches, columns), strict=True):
            yield self.preprocessor.changed(piece, self.depths[rows], columns)


def _logged(piece: Piece, factors: HostArray, count_of: HostArray, unused: HostArray) -> Piece:
    """`count_of` numbers each column's factor, or is NO_DEPTH."""
    is_sparse = sparse.issparse(piece)
    values, columns = (piece.data, piece.indices) if is_sparse else (piece, slice(None))
    if unused.any():
        values = np.where(unused[columns], 0, values)
    if (count_of != NO_DEPTH).any():
        if factors.shape[1] == 1:  # the usual case, without an index for every value
            factors = np.repeat(factors[:, 0], np.diff(piece.indptr)) if is_sparse else factors
        else:
            factors = factors[piece.tocoo().row if is_sparse else slice(None), count_of[columns]]
        if ((count_of != NO_DEPTH) | unused).all():
            values = np.multiply(checked_counts(values), factors, dtype=np.float32)
            np.log1p(values, out=values)
        else:
            counted = (count_of != NO_DEPTH)[columns]
            logs = np.log1p(checked_counts(values * counted) * factors, dtype=np.float32)
            values = np.where(counted, logs, values)
    if is_sparse:
        return sparse.csr_array((values, piece.indices, piece.indptr), piece.shape)
    return values


def _levels(table: Table, categories: HostArray, subjects: HostArray | None) -> Levels:
    """Numbers that the user calls a category are its levels."""
    if not len(categories):
        return {}
    part, own = SomeColumns(table, categories), levels_among(levels_of(table), categories)
    numbers = dense(read(part))
    every = {
        j: own[j] if j in own else np.unique(column[~np.isnan(column)]).tolist()
        for j, column in enumerate(numbers.T.astype(float))
    }
    common = common_levels(recoded(part, every, categories), subjects)
    return {int(categories[j]): levels for j, levels in common.items()}


def _depths(
    normalize: Normalize, table: Table, columns: Columns, kinds: HostArray
) -> Iterator[tuple[HostArray, Depth]]:
    """Each rule, with the columns that it normalises."""
    counts, cts = np.flatnonzero(kinds == "count"), np.flatnonzero(kinds == "ct")
    if normalize is None:
        return
    if not len(counts) and not len(cts) and not is_mode(normalize, "auto"):
        raise ValueError(
            f"{parameter('normalize')} needs counts, and every column has negative values or is of "
            f"another kind (see {parameter('kinds')})."
        )
    if isinstance(normalize, str):  # a panel is chosen by the whole library
        if len(counts) == 1:
            raise ValueError(
                f"{columns.title(counts[0])} is the only count, so divided by the total it would "
                f"be constant. In {parameter('kinds')}, a tally such as of visits is a number."
            )
        if not len(counts) and normalize != "auto":
            raise ValueError(f"For Ct values, {parameter('normalize')} takes reference genes.")
        if len(counts):
            yield counts, LibrarySize.fit(table, counts)
    elif isinstance(normalize, Mapping):
        assays = [columns.find(parameter("normalize"), own) for own in normalize.values()]
        assays = [np.intersect1d(assay, counts) for assay in assays]
        if not assays or not all(map(len, assays)):
            raise ValueError(f"{parameter('normalize')} needs assays, each with its counts.")
        yield from ((assay, LibrarySize.fit(table, assay)) for assay in assays)
    else:
        reference = np.unique(columns.find(parameter("normalize"), normalize))
        if not len(reference):
            raise ValueError(f"{parameter('normalize')} lists no reference genes.")
        if (kinds[reference] == "category").any():
            raise ValueError("A reference gene is a column of categories. Choose another.")
        yield (
            (cts, DeltaCt(reference))
            if len(cts)
            else (counts, ReferenceGenes.fit(table, reference))
        )
