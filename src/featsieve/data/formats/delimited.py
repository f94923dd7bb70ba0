"""CSV, TSV and other delimited text."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import zip_longest
from statistics import median_high, mode

import pandas as pd

from featsieve.data import memory
from featsieve.data.files import Source
from featsieve.data.names import plain
from featsieve.data.request import Request
from featsieve.data.spellings import EITHER_MARK, ID_NAME, NO_LABEL, Notation
from featsieve.data.tables.grid import BYTES_A_CELL, Grid
from featsieve.data.tables.header import HEAD, find_table
from featsieve.messages import counted, parameter

DELIMITERS = "\t;,| "  # the later ones are the likelier to be part of a cell
FRACTION = re.compile(r"-?\d*[.,]\d+")
PROBED = 2000  # characters of a line
PARSER_BYTES_A_CELL = 30
CELLS_A_BLOCK = 2**19
FEWEST_ROWS_A_BLOCK = 1000

LONGEST_CELL = 2**31 - 1  # MaxQuant's lists of ids pass the csv module's default
# pandas' fast parser of numbers crashes on such an exponent, which a hash can begin with.
# Looking for each letter alone is several times as fast.
HUGE_EXPONENTS = [re.compile(letter + r"[-+]?\d{9}") for letter in "eE"]

Records = dict[int, str]  # the text of each row, by the number of its first line
Widths = dict[int, int]


def read_delimited(source: Source, request: Request) -> Grid:
    return grid_of_lines(source.lines, request)


def grid_of_lines(lines: Sequence[str], request: Request, first_line: int = 1) -> Grid:
    csv.field_size_limit(LONGEST_CELL)
    start = max((request.header_line or 0) - first_line, 0)
    delimiter = request.delimiter or _delimiter(lines[start : start + HEAD])
    records, widths = _records(lines, delimiter, first_line)
    filled = {
        line: widths[line] - text.count(delimiter, len(text.rstrip(f'{delimiter}" ')))
        for line, text in records.items()
    }
    section = find_table(filled, lambda line: _cells(records[line], delimiter), request)
    comments = {line for line in section.lines if widths[line] == 1 and records[line][0] == "#"}
    records = {line: records[line] for line in section.lines if line not in comments}
    if not records:
        raise ValueError("The table has a header and no rows.")
    widths = {line: widths[line] for line in records}
    names = _names(list(section.header or ()), records, widths, delimiter)
    parsed_at_once = min(len(records), _rows_a_block(names))
    size = (BYTES_A_CELL * len(records) + PARSER_BYTES_A_CELL * parsed_at_once) * len(names)
    memory.require(size, f"a table of {len(records)} by {len(names)} cells")

    def parsed(notation: Notation) -> Grid:
        blocks = _blocks(records, widths, names, delimiter, notation, request)
        return Grid.of(names, blocks, list(records), notation, request.missing)

    notation = _notation(records, delimiter, request.decimal)
    grid = parsed(notation)
    if not notation.decimal:  # the rows that were probed did not show it, but others may
        marked = [word for word in grid.words if not word[:1].isalpha()]
        notation = Notation.of(marked, None, point_is_usual=False)
        grid = parsed(notation) if notation.decimal else grid
    notes = [f"Skipped {counted(len(comments), 'comment')} among the rows."] if comments else []
    return replace(grid, notes=[*section.notes, *notes], titles=section.titles)


def grid_between(lines: Sequence[str], start: int, end: int, request: Request) -> Grid:
    """The table of a format that marks it, and divides its cells by tabs."""
    as_tabs = replace(request, delimiter="\t", header_line=start + 1)
    return grid_of_lines(lines[start:end], as_tabs, start + 1)


def _delimiter(lines: Sequence[str]) -> str:
    """The mark that all lines have equally often. Otherwise each has a vote, titles included."""
    probed = [re.sub(r"\"[^\"]*(\"|$)|'", "x", line[:PROBED]) for line in lines]
    counts = {mark: "".join(probed).count(mark) for mark in DELIMITERS}
    common = [mark for mark in DELIMITERS if 4 * counts[mark] >= counts[","] or mark == " "]
    for mark in common[:-1]:
        each_line = {line.count(mark) for line in probed if line.strip()}
        if len(each_line) == 1 and 0 not in each_line:
            return mark
    voters = [line for line in probed if any(mark in line.strip() for mark in common)]
    return mode([next(mark for mark in common if mark in line) for line in voters[::-1]] or ",")


def _records(lines: Sequence[str], delimiter: str, first_line: int) -> tuple[Records, Widths]:
    """The rows that are not empty, and the number of cells in each."""
    records = {number: line.strip(" ") for number, line in enumerate(lines, first_line)}
    widths = {}
    for line, text, width in _quoted_records(list(records.values()), delimiter, first_line):
        records[line], widths[line] = text, width
        for continued in range(text.count("\n")):
            del records[line + 1 + continued]
    filled = re.compile(rf'[^\s"{re.escape(delimiter)}]').search
    records = {line: text for line, text in records.items() if filled(text)}
    return records, {
        line: widths.get(line) or text.count(delimiter) + 1 for line, text in records.items()
    }


def _quoted_records(
    lines: list[str], delimiter: str, first_line: int
) -> Iterator[tuple[int, str, int]]:
    """The line, text and width of each row in which a delimiter or a line break may divide nothing.

    The csv module finds them. It is shown a line only up to its last quotation mark, since making
    a string of every number would take longer than all the rest.
    """
    ends = {row: line.rfind('"') + 1 for row, line in enumerate(lines) if '"' in line}
    if delimiter == " ":  # several spaces count as one
        ends = dict(enumerate(map(len, lines)))
    # Only a quotation that is never closed runs on into the empty line that is added.
    rows = [*ends, len(lines) + HEAD]
    shown = [*(lines[row][:end] for row, end in ends.items()), ""]
    reader = csv.reader(shown, delimiter=delimiter, skipinitialspace=True)
    while reader.line_num < len(ends):
        first, cells = rows[reader.line_num], next(reader)
        last = rows[reader.line_num - 1]
        if last - first > HEAD:
            raise ValueError(
                f"The quotation mark opened on line {first_line + first} is not closed."
            )
        width = len(cells) + lines[last].count(delimiter, ends[last])
        yield first_line + first, "\n".join(lines[first : last + 1]), width


def _cells(text: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _first_cell(text: str, delimiter: str) -> str:
    end = max(text.rfind('"'), text.find(delimiter)) + 1
    return _cells(text[:end] or text, delimiter)[0]


def _names(header: list[str], records: Records, widths: Widths, delimiter: str) -> list[str]:
    """A name for each cell of a row. Stops at a row with too many cells or too few."""
    usual = median_high(widths.values())
    names = header or [f"column {number + 1}" for number in range(usual)]
    if usual == len(names) + 1:
        if all(text.endswith(delimiter) for text in records.values()):
            names = [*names, ""]
        elif _has_row_names(records, delimiter):
            names = ["", *names]
    fewest = max(j for j, name in enumerate(names, 1) if name)
    for line, width in widths.items():
        if not fewest <= width <= len(names):
            raise ValueError(
                f"The row on line {line} has {counted(width, 'cell')}, where the header has "
                f"{len(names):,}. Look for a lost or unquoted {delimiter!r}, or for a file that "
                f"was cut short. {parameter('delimiter')} corrects a wrong guess at that, and "
                f"{parameter('header_line')} chooses one of several tables."
            )
    return names[: max(widths.values())]


def _has_row_names(records: Records, delimiter: str) -> bool:
    """R writes no name above its row names. They never repeat, and are no measurements."""
    firsts = {_first_cell(text, delimiter) for text in records.values()}
    fractions = sum(FRACTION.fullmatch(first) is not None for first in firsts)
    return len(firsts) == len(records) and fractions <= len(firsts) / 2


def _notation(records: Records, delimiter: str, decimal: str | None) -> Notation:
    probed = []
    for mark in (".", ",", ""):
        marked = [text for text in records.values() if mark in text]
        probed += marked[:: len(marked) // 25 + 1]
    # The last cell of a line that is cut short may be cut too.
    rows = [_cells(text[:PROBED], delimiter)[: -1 if text[PROBED:] else None] for text in probed]
    point_is_usual = delimiter == "," or (delimiter != ";" and _has_three_decimals(rows))
    return Notation.of(
        [cell for row in rows for cell in row if not cell.isdigit()], decimal, point_is_usual
    )


def _has_three_decimals(rows: list[list[str]]) -> bool:
    """Whether 1.700 is 1.7 here. Among whole numbers, it may well be seventeen hundred."""
    columns = [set(cells) for cells in zip_longest(*rows, fillvalue="")]
    pointed = [cells for cells in columns if any(map(EITHER_MARK.fullmatch, cells))]
    if not pointed or any(cell.isdigit() for cells in pointed for cell in cells - {"0"}):
        return False
    hundreds = sum(len(cell) == 3 and cell.isdigit() for row in rows for cell in row)
    return hundreds <= sum(map(len, rows)) / 10


def _rows_a_block(names: list[str]) -> int:
    return max(CELLS_A_BLOCK // len(names), FEWEST_ROWS_A_BLOCK)


def _blocks(
    records: Records,
    widths: Widths,
    names: list[str],
    delimiter: str,
    notation: Notation,
    request: Request,
) -> Iterator[pd.DataFrame]:
    """In blocks, the parser needs little memory, and a row of text slows only its own block."""
    lines, rows = list(records), list(records.values())
    asked = set(map(plain, request.descriptors))
    as_written = [
        j for j, name in enumerate(names) if plain(name) in asked or ID_NAME.fullmatch(name)
    ]
    if not FRACTION.fullmatch(_first_cell(rows[0], delimiter)):
        as_written.append(0)
    step = _rows_a_block(names)
    for start in range(0, len(rows), step):
        padded = rows[start] + delimiter * (len(names) - widths[lines[start]])
        block = [padded, *rows[start + 1 : start + step]]
        hashes = [
            j
            for huge in HUGE_EXPONENTS
            for text in filter(huge.search, block)
            for j, cell in enumerate(_cells(text, delimiter))
            if huge.search(cell)
        ]
        yield pd.read_csv(
            BytesIO("\n".join(block).encode()),
            sep=delimiter,
            decimal=notation.decimal or "\a",
            header=None,
            converters=dict.fromkeys(as_written + hashes, " {}".format),  # "NA" stays an id
            na_values=list(NO_LABEL),
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
        )
