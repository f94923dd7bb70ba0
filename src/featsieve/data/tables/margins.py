"""What instruments write above a table's header and under its samples."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featsieve.data.aliases import by_merit, second_names
from featsieve.data.names import plain
from featsieve.data.request import Request
from featsieve.data.tables.grid import Grid
from featsieve.messages import counted, listed

SUMMARY = re.compile(
    r"(plate |max )?(lod|lloq|uloq|loq)|missing data.*|normali[sz]ation|assay warning"
    r"|lowest quantifiable level|(grand )?totals?|sum|mean|average|median|sd|std\.? ?dev\.?",
    re.I,
)
CLASS = re.compile(r"label|class|condition|status|phenotype|diagnosis", re.I)
MOST_SUMMARIES = 12


def with_titles_as_names(grid: Grid) -> Grid:
    """Rows above the header may give the features second names, and name further columns."""
    rows = padded(grid.titles, grid)
    naming = [rows[k] for k in by_merit([row[0] for row in rows])]
    if not naming:
        return grid
    names = [name or title for name, title in zip(grid.names, naming[0], strict=True)]
    return replace(grid, names=names, aliases=second_names(names, naming))


def facts_in_titles(grid: Grid, request: Request) -> list[list[str]]:
    """The rows above the header that give each column's class, or a fact that was asked for."""
    asked = set(map(plain, [*request.descriptors, *(c.column for c in request.conditions)]))
    asked -= set(map(plain, grid.names))
    rows = padded(grid.titles, grid)
    filled = [row for row in rows if sum(map(bool, row)) > len(row) / 2 and row.count(row[0]) == 1]
    return [row for row in filled if plain(row[0]) in asked or CLASS.fullmatch(row[0])]


def padded(rows: Sequence[Sequence[str]], grid: Grid) -> list[list[str]]:
    return [[*row, *[""] * len(grid.names)][: len(grid.names)] for row in rows]


def without_summaries(grid: Grid) -> Grid:
    """Rows at the foot that have `LOD` or `Mean` for an id are no samples."""
    rows = np.arange(max(len(grid) - MOST_SUMMARIES, 1), len(grid))
    cells = grid.text(0, rows)
    summaries: list[str] = []
    while cells and SUMMARY.fullmatch(cells[-1]):
        summaries.insert(0, cells.pop())
    if not summaries:
        return grid
    samples = np.arange(len(grid) - len(summaries))
    if len(set(summaries)) < len(summaries) or set(summaries) & set(grid.text(0, samples)):
        return grid  # a class, then, such as "average" between "poor" and "good"
    note = (
        f"Skipped {counted(len(summaries), 'row')} of summaries at the foot: {listed(summaries)}."
    )
    return replace(grid.with_rows(samples), notes=[*grid.notes, note])
