"""Finding a table among the titles, remarks and other sections of its file."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import dropwhile, islice, pairwise
from statistics import median_high
from typing import NamedTuple

import numpy as np

from featsieve.data.names import plain
from featsieve.data.request import Request
from featsieve.data.spellings import GENE_NAME, ID_NAME
from featsieve.messages import counted, parameter, quoted

HEAD, CELLS_IN_HEAD = 100, 200_000  # the rows in which the header is looked for
FEWEST_IN_HEAD = 8
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
CELLS_PROBED = 200
SHORTEST_SPECTRUM = 10

Row = Sequence[str]


class Section(NamedTuple):
    header: Row | None
    titles: list[Row]  # the rows above the header
    lines: list[int]  # of the rows under it
    notes: list[str]


def find_table(
    widths: Mapping[int, int], row_at: Callable[[int], Row], request: Request
) -> Section:
    """`widths` has each line that is not empty, and the place of its last cell that is not."""
    header = request.header_line
    if header is None:
        n_rows = min(HEAD, max(FEWEST_IN_HEAD, CELLS_IN_HEAD // max(widths.values(), default=1)))
        header = _header_line({line: row_at(line) for line in islice(widths, n_rows)}, request)
    elif header and header not in widths:
        raise ValueError(f"{parameter('header_line', header)} is empty, or is past the end.")
    above = [line for line in widths if line < header]
    below = [line for line in widths if line > header]
    if not below:
        raise ValueError("The table has a header and no rows.")
    end = _end(below, widths, row_at, is_one_of_several=bool(request.header_line))
    notes = [
        f"Skipped {counted(len(lines), 'line')} {where}, from line {lines[0]}: "
        f"{quoted(next(filter(None, row_at(lines[0])), ''))}."
        for where, lines in (("above the header", above), ("under the table", below[end:]))
        if lines
    ]
    if request.header_line:  # what stands apart from the header may be another table
        above = [line for steps, line in enumerate(above[::-1], 1) if line + steps == header][::-1]
    titles = [*map(row_at, above[-HEAD:])]
    return Section(row_at(header) if header else None, titles, below[:end], notes)


def _end(
    lines: list[int],
    widths: Mapping[int, int],
    row_at: Callable[[int], Row],
    *,
    is_one_of_several: bool,
) -> int:
    """A table ends at an empty line or a lone word, if only remarks or another header follow."""
    remark = min(2, (median_high(widths[line] for line in lines[:HEAD]) + 1) // 3)  # cells at most
    may_have_sequel = is_one_of_several and bool(_numbers(row_at(lines[0])))
    resumed = 0
    for end, (previous, line) in enumerate(pairwise(lines), 1):
        is_word = widths[line] == 1 and not NUMBER.fullmatch(row_at(line)[0])
        if end > resumed and (is_word or line > previous + 1):
            resumed = next((k for k in range(end, len(lines)) if widths[lines[k]] > remark), 0)
            if not resumed or (may_have_sequel and not _numbers(row_at(lines[resumed]))):
                return end
    return len(lines)


def _header_line(head: Mapping[int, Row], request: Request) -> int:
    landmarks = set(map(plain, request.landmarks))
    lines = _wide_lines(head, landmarks, fewest=1 if len(request.only or ()) == 1 else 2)
    lines = _below_comments(head, lines, landmarks)
    header = lines[0]
    for line, below in pairwise(lines[1:]):
        if _numbers(head[line]) and any(head[line][:2]):  # facts about samples may be indented
            break
        could_head = _numbers(head[below]) or set(request.targets) & set(head[line][1:])
        if could_head and _merit(head[line], landmarks) > _merit(head[header], landmarks):
            header = line
    rows_below = [head[line] for line in lines if line > header]
    if _is_data(head[header]) or _names_a_class(head[header], rows_below, request.targets):
        raise ValueError(
            f"Line {header} looks like data, not like a header. Add one; or give "
            f"{parameter('header_line', 0)} to call the columns 'column 1' and so on, or "
            f"{parameter('header_line', header)} if it is one."
        )
    return header


def _wide_lines(head: Mapping[int, Row], landmarks: set[str], fewest: int) -> list[int]:
    def lacks_only_corner(row: Row) -> bool:
        """R and pandas write no heading above the row names."""
        return (not row[0] and any(row[1:2])) or (plain(row[0]) in landmarks and not any(row[1:]))

    filled = {line: sum(map(bool, row)) + lacks_only_corner(row) for line, row in head.items()}
    several = [count for count in filled.values() if count >= fewest]
    if not several:
        raise ValueError(
            "Found no header over two or more columns. If the file has them, give "
            f"{parameter('delimiter')}."
        )
    usual = median_high(several)
    return [line for line, count in filled.items() if count >= fewest and count > usual / 2]


def _below_comments(head: Mapping[int, Row], lines: list[int], landmarks: set[str]) -> list[int]:
    """A line that begins with # is the header only if the first line without one is not."""
    rest = list(dropwhile(lambda line: head[line][0].startswith("#"), lines))
    if not rest or _numbers(first := head[rest[0]]):
        return lines
    has_landmark = not landmarks.isdisjoint(map(plain, first))
    has_heading = first[0] and (ID_NAME.fullmatch(first[0]) or GENE_NAME.fullmatch(first[0]))
    return rest if has_landmark or has_heading else lines


def _merit(row: Row, landmarks: set[str]) -> tuple[bool, bool, int]:
    names = [plain(name) for name in row if name]
    distinct = len(set(names)) > 0.9 * len(names)
    return distinct, not landmarks.isdisjoint(names), sum(map(bool, row[1:]))


def _numbers(row: Row) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in row[:CELLS_PROBED] if NUMBER.fullmatch(cell)]


def _is_data(row: Row) -> bool:
    """Numbers can be names too: distinct whole ids, or wavelengths in order."""
    numbers = np.array(_numbers(row))
    if len(numbers) <= len(row[:CELLS_PROBED]) / 2:
        return False
    steps = np.diff(numbers)
    spectrum = len(numbers) >= SHORTEST_SPECTRUM and ((steps > 0).all() or (steps < 0).all())
    ids = (numbers % 1 == 0).all() and len(set(numbers)) > 0.95 * len(numbers)
    return not (spectrum or ids)


def _names_a_class(row: Row, rows_below: list[Row], targets: Sequence[str]) -> bool:
    cells = [(j, cell) for j, cell in enumerate(row) if cell in targets]
    repeated = any(below[j : j + 1] == [cell] for j, cell in cells for below in rows_below)
    return repeated and bool(_numbers(row))
