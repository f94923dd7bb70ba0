"""Whether a table's samples are its rows or its columns, or it is long."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy.stats import iqr

from featsieve.data.contents import Contents
from featsieve.data.ids import listed_shares
from featsieve.data.matching import loose, matched_features
from featsieve.data.request import Request
from featsieve.data.spellings import GENE_NAME, ID_NAME, NO_NUMBER
from featsieve.data.tables import kinds
from featsieve.data.tables.blocks import quantity_of
from featsieve.data.tables.grid import Grid
from featsieve.data.tables.in_columns import GENE_FACT, samples_in_columns
from featsieve.data.tables.in_rows import samples_in_rows
from featsieve.data.tables.long import long_roles, samples_in_long
from featsieve.data.tables.margins import facts_in_titles, with_titles_as_names, without_summaries
from featsieve.messages import parameter, quoted

NAME_COLUMNS = 3  # names of features are looked for this far from the left
FEWEST_ROWS, FEWEST_GENES, MANY_ROWS = 10, 30, 500
ANY_ID = re.compile(r"|(row|alignment|compound)?[\W_]*(id|index|#|no\.?)|unnamed: \d+", re.I)


def contents_of(
    grid: Grid, request: Request, sheet: pd.DataFrame | None, other_ids: Sequence[str] = ()
) -> Contents:
    """Without a sheet, the ids of another assay can show which way the table lies."""
    if not len(grid):
        raise ValueError("The table has a header and no rows.")
    if roles := long_roles(grid, request):
        return samples_in_long(grid, roles, request, sheet)
    known = pd.DataFrame({"id": other_ids}) if sheet is None and other_ids else sheet
    name_column = None if request.samples_in == "rows" else _names_down(grid, request, known)
    if name_column is None:
        return samples_in_rows(without_summaries(with_titles_as_names(grid)), request)
    _require_names(grid, name_column)
    return samples_in_columns(grid, request, name_column, sheet=sheet)


def _names_down(grid: Grid, request: Request, sheet: pd.DataFrame | None) -> int | None:
    """The column that names the features, if they are rows."""
    landmarks = request.landmarks if sheet is None else request.only or ()
    across = _found(landmarks, grid.names)
    all_across = across == len(landmarks)
    down = [0] if all_across else [_found(landmarks, text) for text in _leading(grid)]
    if request.samples_in or max(down) > across or _lies_in_columns(grid, request, sheet, across):
        return down.index(max(down)) if max(down) else _name_column(grid)
    return None


def _leading(grid: Grid) -> list[list[str]]:
    """The first column, and those near it that could hold names."""
    near = range(min(NAME_COLUMNS, len(grid.names)))
    named = [j == 0 or j in grid.with_text or GENE_NAME.fullmatch(grid.names[j]) for j in near]
    return [grid.text(j) if named[j] else [] for j in near]


def _found(wanted: Sequence[str], names: Sequence[str]) -> int:
    """How many of the wanted names are there. A name that repeats often is a class, not a name."""
    if not wanted or len(set(names)) <= len(names) / 2:
        return 0
    return int(np.count_nonzero(matched_features(wanted, names) >= 0))


def _name_column(grid: Grid) -> int:
    """The first column, if it has a name for every row; else one that is headed as genes are."""
    probed = slice(None, None, len(grid) // MANY_ROWS + 1)

    def is_varied(column: int) -> bool:
        cells = grid.text(column, probed)
        return len(set(cells)) > len(cells) / 4 and (
            not column or kinds.kind_of_text(grid, column) == kinds.TEXT
        )

    if (
        grid.with_text[:1] == [0]
        and is_varied(0)
        and NO_NUMBER.isdisjoint(map(str.lower, grid.text(0)))
    ):
        return 0
    headed = (
        j
        for j, name in enumerate(grid.names)
        if GENE_NAME.fullmatch(name) or (name and j < grid.index_columns)
    )
    return next(chain(headed, filter(is_varied, grid.with_text)), 0)


def _require_names(grid: Grid, column: int) -> None:
    """Otherwise the first sample's values would be taken for the names of the features."""
    name, numbers = grid.names[column], grid.numbers[:, column]
    if column in grid.with_text or GENE_NAME.fullmatch(name) or ID_NAME.fullmatch(name):
        return
    if len(np.unique(numbers)) < len(numbers) or not ((numbers % 1 == 0).all() or _rises(numbers)):
        raise ValueError(
            f"The samples are columns, but no column names the features: {quoted(name)} looks like "
            "a sample. Add a column of names, or head this one 'feature' if that is what it holds."
        )


def _rises(numbers: np.ndarray) -> bool:
    return bool((np.diff(numbers) > 0).all())


def _lies_in_columns(grid: Grid, request: Request, sheet: pd.DataFrame | None, across: int) -> bool:
    if across:
        return False
    if _header_is_classes(grid, request) or facts_in_titles(grid, request):
        return True
    if sheet is not None:
        in_header, *in_columns = listed_shares(sheet, [grid.names[1:], *_leading(grid)])
        if in_header:
            return in_header > max(in_columns)
        if max(in_columns) > 0.5:
            return False
    name = grid.names[_name_column(grid)]
    if GENE_NAME.fullmatch(name) and _names_rows(grid):
        return True
    if not request.landmarks and sheet is None and _could_be_genes(grid, name):
        raise ValueError(
            f"Cannot tell whether the {len(grid):,} rows, such as {quoted(grid.text(0)[0])}, are "
            f"samples or features. Give {parameter('samples_in', 'rows')} or "
            f"{parameter('samples_in', 'columns')}."
        )
    return False


def _header_is_classes(grid: Grid, request: Request) -> bool:
    """As in `class, ALL, ALL, AML, AML` above one gene a row."""
    return list(map(loose, request.targets)) == [loose(grid.names[0])] and _names_rows(grid)


def _names_rows(grid: Grid) -> bool:
    """Whether the leading column holds names, as it would not if it were a measured `protein`."""
    column = _name_column(grid)
    is_numbers = column not in grid.with_text
    is_short = len(grid) < MANY_ROWS and not ID_NAME.fullmatch(grid.names[column])
    if is_numbers and (is_short or (grid.numbers[:, column] % 1).any()):
        return False
    return len(set(grid.text(column))) > len(grid) / 2


def _could_be_genes(grid: Grid, name: str) -> bool:
    """Names beside a run of numbers, which is headed as samples are or lies on one scale."""
    says_samples = ID_NAME.fullmatch(name) and not ANY_ID.fullmatch(name)
    if says_samples or not _names_rows(grid):
        return False
    text = [j for j in grid.with_text if kinds.kind_of_text(grid, j)]
    facts = [j for j, heading in enumerate(grid.names) if GENE_FACT.fullmatch(heading)]
    has_genes = any(GENE_NAME.fullmatch(grid.names[j]) for j in text)
    run = np.delete(np.arange(len(grid.names)), [_name_column(grid), *text, *facts])
    if len(run) < 2:
        return False
    if has_genes or 2 * sum(bool(quantity_of(grid.names[j])) for j in run) > len(run):
        return True
    is_tall = len(grid) >= max(FEWEST_GENES, 2 * len(run))
    if text == [0] and len(grid) >= max(MANY_ROWS, 5 * len(grid.names)):
        return True
    numbers = np.nan_to_num(grid.numbers[:MANY_ROWS, run], posinf=0, neginf=0)
    between_columns, between_rows = (iqr(np.median(numbers, axis=axis)) for axis in (0, 1))
    has_classes = any(len(set(grid.text(j))) <= kinds.FEW_LEVELS for j in text)
    is_likely = is_tall and bool(text) and not has_classes
    within_rows = 0 if is_likely else np.median(iqr(numbers, axis=1))
    is_annotated = len(grid) >= FEWEST_ROWS and len({*text, *facts}) > 1
    return (is_tall or is_annotated) and bool(between_rows > max(between_columns, within_rows))
