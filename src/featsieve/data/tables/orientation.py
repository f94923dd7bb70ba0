"""Whether a table's samples are its rows or its columns, or it is long."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import iqr

from featsieve.data.contents import Contents
from featsieve.data.ids import listed_shares
from featsieve.data.matching import loose
from featsieve.data.names import plain
from featsieve.data.request import Request
from featsieve.data.spellings import GENE_NAME, ID_NAME
from featsieve.data.tables import kinds
from featsieve.data.tables.grid import Grid
from featsieve.data.tables.in_columns import samples_in_columns
from featsieve.data.tables.in_rows import samples_in_rows
from featsieve.data.tables.long import long_layout, samples_in_long
from featsieve.data.tables.margins import facts_in_titles, with_titles_as_names, without_summaries
from featsieve.messages import parameter, quoted

NAME_COLUMNS = 3  # names of features are looked for this far from the left
FEWEST_GENES, MANY_ROWS = 30, 500


def contents_of(
    grid: Grid, request: Request, sheet: pd.DataFrame | None, other_ids: Sequence[str] = ()
) -> Contents:
    """Without a sheet, the ids of another assay can show which way the table lies."""
    if not len(grid):
        raise ValueError("The table has a header and no rows.")
    if layout := long_layout(grid, request):
        return samples_in_long(grid, layout, request, sheet)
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
    present = set(map(str.casefold, names))
    if len(present) <= len(names) / 2:
        return 0
    return sum(plain(name) in present for name in wanted)


def _name_column(grid: Grid) -> int:
    """The first column that is headed as genes are or holds varied text, or else the first."""
    text, probed = set(grid.with_text), slice(None, None, len(grid) // MANY_ROWS + 1)
    for column, name in enumerate(grid.names):
        if GENE_NAME.fullmatch(name) or (name and column < grid.index_columns):
            return column
        if column in text and _is_names(grid, column):
            cells = grid.text(column, probed)
            if len(set(cells)) > len(cells) / 4:
                return column
    return 0


def _is_names(grid: Grid, column: int) -> bool:
    return column == 0 or kinds.kind_of_text(grid, column) == kinds.TEXT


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
    """A tall block of numbers beside names, unless its columns differ as measurements do."""
    n_text = len(grid.with_text)
    says_samples = name and name.lower() != "id" and ID_NAME.fullmatch(name)
    if says_samples or not n_text or not _names_rows(grid):
        return False
    numbers = np.nan_to_num(np.delete(grid.numbers[:MANY_ROWS], grid.with_text, axis=1))
    if numbers.shape[1] < 2 or len(grid) < max(FEWEST_GENES, 2 * numbers.shape[1]):
        return False
    if grid.with_text == [0] and len(grid) >= max(MANY_ROWS, 5 * len(grid.names)):
        return True
    between_columns, between_rows = (iqr(np.median(numbers, axis=axis)) for axis in (0, 1))
    has_classes = any(len(set(grid.text(j))) <= kinds.FEW_LEVELS for j in grid.with_text)
    within_rows = np.median(iqr(numbers, axis=1)) if has_classes else 0
    return bool(between_rows > max(between_columns, within_rows))
