"""Whether a table's samples are its rows or its columns, or it is long."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd
from scipy.stats import iqr

from featsieve.data.aliases import by_merit, second_names
from featsieve.data.contents import Contents
from featsieve.data.ids import listed_share
from featsieve.data.matching import loose, matched_features
from featsieve.data.request import Request
from featsieve.data.spellings import GENE_NAME, ID_NAME, NO_NUMBER
from featsieve.data.tables import kinds
from featsieve.data.tables.blocks import quantity_of
from featsieve.data.tables.grid import Grid
from featsieve.data.tables.in_columns import GENE_FACT, facts_in_titles, samples_in_columns
from featsieve.data.tables.in_rows import samples_in_rows
from featsieve.data.tables.long import long_roles, samples_in_long
from featsieve.messages import listed, parameter, quoted

NAME_COLUMNS = 3  # names of features are looked for this far from the left
FEWEST_GENES, MANY_ROWS = 30, 500
FEWEST_ALIKE = 4  # columns that are on one scale by more than chance
ANY_ID = re.compile(r"|(row|alignment|compound)?[\W_]*(id|index|#|no\.?)|unnamed: \d+", re.I)
SUMMARY = re.compile(
    r"(plate |max )?(lod|lloq|uloq|loq)|missing data.*|normali[sz]ation|assay warning"
    r"|lowest quantifiable level|(grand )?totals?|sum|mean|average|median|sd|std\.? ?dev\.?",
    re.I,
)


def contents_of(
    grid: Grid, request: Request, sheet: pd.DataFrame | None, other_ids: Sequence[str] = ()
) -> Contents:
    """Without a sheet, the ids of another assay can show which way the table lies."""
    if not len(grid):
        raise ValueError("The table has a header and no rows.")
    if roles := long_roles(grid, request):
        return samples_in_long(grid, roles, request, sheet)
    known = pd.DataFrame({"id": other_ids}) if sheet is None and other_ids else sheet
    column = None if request.samples_in == "rows" else _names_down(grid, request, known)
    if column is None:
        return samples_in_rows(_without_summaries(_with_titles_as_names(grid)), request)
    if column not in (*grid.with_text, *grid.headed(GENE_NAME, ID_NAME)):
        numbers = pd.Index(grid.numbers[:, column])
        if numbers.has_duplicates or ((numbers % 1).any() and not numbers.is_monotonic_increasing):
            raise ValueError(
                "The samples are columns, but no column names the features: "
                f"{quoted(grid.names[column])} looks like a sample. Add a column of names, or head "
                "this one 'feature' if that is what it holds."
            )
    return samples_in_columns(grid, request, column, sheet=sheet)


def _names_down(grid: Grid, request: Request, sheet: pd.DataFrame | None) -> int | None:
    """The column that names the features, if they are rows."""
    landmarks = request.landmarks if sheet is None else request.only or ()
    across = _found(landmarks, grid.names)
    if 0 < across == len(landmarks) and not request.samples_in:
        return None
    could_name = {0, *grid.with_text, *grid.headed(GENE_NAME)}
    leading = [grid.text(j) if j in could_name else [] for j in range(NAME_COLUMNS)]
    down = [_found(landmarks, cells) for cells in leading]
    if max(down) > across or (max(down) and request.samples_in):
        return down.index(max(down))
    column = _name_column(grid)
    if request.samples_in or (not across and facts_in_titles(grid, request)):
        return column
    if across:
        return None
    if sheet is not None:
        in_header, *in_columns = (listed_share(sheet, ids) for ids in (grid.names[1:], *leading))
        if in_header or max(in_columns) > 0.5:
            return column if in_header > max(in_columns) else None
    if not _holds_names(grid, column) and not GENE_FACT.fullmatch(grid.names[column]):
        return None
    is_classes = list(map(loose, request.targets)) == [loose(grid.names[0])]
    if is_classes or GENE_NAME.fullmatch(grid.names[column]):
        return column
    if not request.landmarks and sheet is None and _could_be_genes(grid, column):
        raise ValueError(
            f"Cannot tell whether the {len(grid):,} rows, such as {quoted(grid.text(0)[0])}, are "
            f"samples or features. Give {parameter('samples_in', 'rows')} or "
            f"{parameter('samples_in', 'columns')}."
        )
    return None


def _found(wanted: Sequence[str], names: Sequence[str]) -> int:
    """How many of the wanted names are there. A name that repeats often is a class, not a name."""
    if not wanted or len(set(names)) <= len(names) / 2:
        return 0
    return int(np.count_nonzero(matched_features(wanted, names) >= 0))


def _name_column(grid: Grid) -> int:
    """The first column, if it has a name for every row; else one that is headed as genes are."""
    text = [j for j, kind in kinds.of_text(grid).items() if kind == kinds.TEXT]
    probed = {j: grid.text(j, slice(MANY_ROWS)) for j in (*{0} & {*grid.with_text}, *text)}
    varied = [j for j, cells in probed.items() if len(set(cells)) > len(cells) / 4]
    if 0 in varied and NO_NUMBER.isdisjoint(map(str.lower, grid.text(0))):
        return 0
    index = [j for j in range(grid.index_columns) if grid.names[j]]
    return [*index, *grid.headed(GENE_NAME), *varied, 0][0]


def _holds_names(grid: Grid, column: int) -> bool:
    """As it would not if it were a measured `protein`."""
    is_short = len(grid) < MANY_ROWS and not ID_NAME.fullmatch(grid.names[column])
    if column not in grid.with_text and (is_short or (grid.numbers[:, column] % 1).any()):
        return False
    return len(set(grid.text(column))) > len(grid) / 2


def _could_be_genes(grid: Grid, column: int) -> bool:
    """Names beside a run of numbers, which is headed as samples are or lies on one scale."""
    text = list(kinds.of_text(grid))
    annotations = {column, *text, *grid.headed(GENE_FACT)}
    run = np.delete(np.arange(len(grid.names)), list(annotations))
    heading = grid.names[column]
    if len(run) < 2 or (ID_NAME.fullmatch(heading) and not ANY_ID.fullmatch(heading)):
        return False
    are_quantities = 2 * sum(bool(quantity_of(grid.names[j])) for j in run) > len(run)
    is_very_tall = text == [0] and len(grid) >= max(MANY_ROWS, 5 * len(grid.names))
    if are_quantities or is_very_tall or {*text} & {*grid.headed(GENE_NAME)}:
        return True
    is_tall = len(grid) >= max(FEWEST_GENES, 2 * len(run))
    is_annotated = min(len(grid), len(run)) >= FEWEST_ALIKE and len(annotations) > 1
    numbers = np.nan_to_num(grid.numbers[:MANY_ROWS, run], posinf=0, neginf=0)
    between_columns, between_rows = (iqr(np.median(numbers, axis=axis)) for axis in (0, 1))
    has_classes = any(len(set(grid.text(j))) <= kinds.FEW_LEVELS for j in text)
    within_rows = 0 if is_tall and text and not has_classes else np.median(iqr(numbers, axis=1))
    return (is_tall or is_annotated) and bool(between_rows > max(between_columns, within_rows))


def _with_titles_as_names(grid: Grid) -> Grid:
    """Rows above the header may give the features second names, and name further columns."""
    rows = grid.padded(grid.titles)
    if not (naming := [rows[k] for k in by_merit([row[0] for row in rows])]):
        return grid
    names = [name or title for name, title in zip(grid.names, naming[0], strict=True)]
    return replace(grid, names=names, aliases=second_names(names, naming))


def _without_summaries(grid: Grid) -> Grid:
    """Rows at the foot that have `LOD` or `Mean` for an id are no samples."""
    ids = grid.text(0)
    summaries = [*takewhile(SUMMARY.fullmatch, ids[:0:-1])][::-1]
    if not summaries or any(ids.count(name) > 1 for name in summaries):  # then a class: "average"
        return grid
    note = f"Skipped the summaries at the foot: {listed(summaries)}."
    return replace(grid.with_rows(np.arange(len(ids) - len(summaries))), notes=[*grid.notes, note])
