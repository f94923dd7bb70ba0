"""Excel and OpenDocument workbooks."""

from dataclasses import replace
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from featsieve.data import memory
from featsieve.data.files import Source, reading_as
from featsieve.data.names import locate, plain
from featsieve.data.request import Request
from featsieve.data.spellings import Notation, as_text
from featsieve.data.tables.grid import Grid
from featsieve.data.tables.header import HEAD, find_table
from featsieve.messages import counted, listed, parameter, quoted

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
GROWTH = 10  # from the file's size to its cells as Python objects
NAME_COLUMNS = 3  # genes are named this far from the left

Rows = dict[int, list[Any]]  # by their number in the sheet; an empty cell is None


def is_workbook(source: Source) -> bool:
    """Instruments and sequencing services often give tab-separated text the suffix .xls."""
    if source.path.suffix.lower() not in SUFFIXES:
        return False
    with source.path.open("rb") as file:
        return file.read(2) in (b"PK", b"\xd0\xcf")


def read_excel(source: Source, request: Request) -> Grid:
    rows, notes = _chosen_sheet(source.path, request)
    widths = {
        line: next(j for j in range(len(row), 0, -1) if _is_filled(row[j - 1]))
        for line, row in rows.items()
    }
    section = find_table(widths, lambda line: [*map(_text, rows[line])], request)
    cells = pd.DataFrame([rows[line] for line in section.lines])
    names = list(section.header or (f"column {j + 1}" for j in range(cells.shape[1])))
    words = set()
    for column in np.flatnonzero(cells.dtypes == "object"):
        mixed = [cell.value if type(cell) is CellError else cell for cell in cells[column].tolist()]
        words |= {cell for cell in mixed if isinstance(cell, str)}
        cells[column] = np.array(mixed, dtype=object)
    notation = Notation.of(words, request.decimal, point_is_usual=True)
    leading = [cells[column].tolist() for column in cells.columns[:NAME_COLUMNS]]
    header = max((line for line in rows if line < section.lines[0]), default=0)
    notes += _dates_among_names([rows.get(header, []), *leading])
    grid = Grid.of(names, [cells], section.lines, notation, request.missing, "row")
    return replace(grid, notes=[*notes, *section.notes], titles=section.titles)


def _chosen_sheet(path: Path, request: Request) -> tuple[Rows, list[str]]:
    memory.require(GROWTH * path.stat().st_size, path)
    with reading_as("a workbook", path):
        book = CalamineWorkbook.from_path(path)
    with book:
        if (asked := request.among("sheet", book.sheet_names)) is None:
            about = book.sheets_metadata
            names = [sheet.name for sheet in about if sheet.visible == SheetVisibleEnum.Visible]
        else:
            names = [book.sheet_names[locate(asked, book.sheet_names, "sheet")]]
        with reading_as("a workbook", path):
            has_merges = _may_have_merged_cells(path)
            sheets = {name: rows for name in names if (rows := _rows(book, name, has_merges))}
    if not sheets:
        raise ValueError(f"There are no cells to read in {path}.")
    if len(sheets) == 1:
        return sheets.popitem()[1], []
    fitting = [name for name, rows in sheets.items() if _mentions(rows, request.landmarks)]
    if len(fitting) != 1:
        raise ValueError(
            f"{path} has several sheets: {listed(sheets)}. Choose one with {parameter('sheet')}."
        )
    return sheets[fitting[0]], [f"Read the sheet {quoted(fitting[0])}, one of {len(sheets)}."]


def _may_have_merged_cells(path: Path) -> bool:
    """The library parses a sheet twice to find them, and cannot find them in OpenDocument."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not is_zipfile(path):
        return path.suffix.lower() != ".ods"
    with ZipFile(path) as archive:
        return any(b"mergeCell" in archive.read(member) for member in archive.namelist())


def _rows(book: CalamineWorkbook, name: str, has_merges: bool) -> Rows:
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    filled = {line: row for line, row in enumerate(rows, 1) if any(map(_is_filled, row))}
    if has_merges:
        _fill_merged(filled, sheet.merged_cell_ranges)
    starts = (next(j for j, cell in enumerate(row) if _is_filled(cell)) for row in filled.values())
    margin = min(starts, default=0)
    return {line: row[margin:] for line, row in filled.items()} if margin else filled


def _fill_merged(rows: Rows, ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A merged cell stands for all that it covers, but a title or a remark stays one cell."""
    if not ranges:
        return
    columns = zip(*rows.values(), strict=True)
    used = {j for j, column in enumerate(columns) if any(map(_is_filled, column))}
    for (top, left), (bottom, right) in ranges:
        first = rows.get(top + 1, [])
        if len(first) - first.count(None) < 2:
            continue
        for row in filter(None, map(rows.get, range(top + 1, bottom + 2))):
            for column in used.intersection(range(left, right + 1)):
                row[column] = first[left] if left < len(first) else None


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _text(cell: object) -> str:
    if cell is None:
        return ""
    return cell.value if isinstance(cell, CellError) else as_text(cell)


def _dates_among_names(lists_of_names: list[list[Any]]) -> list[str]:
    found = []
    for cells in lists_of_names:
        dates = [cell for cell in cells if isinstance(cell, date)]
        if dates and len(dates) < len({cell for cell in cells if isinstance(cell, str)}):
            found += dates
    if not found:
        return []
    return [
        f"Found {counted(len(found), 'date')} among the names: {listed(found, 3)}. Excel turns "
        "genes such as SEPT2 and MARCH1 into dates; if it did, correct them in the workbook."
    ]


def _mentions(rows: Rows, names: list[str]) -> bool:
    cells = [row[0] for row in rows.values()]
    cells += [cell for row in islice(rows.values(), HEAD) for cell in row if isinstance(cell, str)]
    return bool(names) and set(map(plain, names)) <= {plain(_text(cell)) for cell in cells}
