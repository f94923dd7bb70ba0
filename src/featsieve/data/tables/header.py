"""Telling the header from the titles above it and the data below it."""

import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile, pairwise
from statistics import median_high

import numpy as np

from featsieve.data.names import plain
from featsieve.data.request import Request
from featsieve.data.spellings import GENE_NAME, ID_NAME
from featsieve.messages import counted, parameter, quoted

HEAD = 100  # rows that are not empty
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
CELLS_PROBED = 200
SHORTEST_SPECTRUM = 10

Row = Sequence[str]


def find_header(head: Mapping[int, Row], request: Request) -> int:
    """The header's line, given a table's first rows by line number. 0 if it has none."""
    if request.header_line is not None:
        if request.header_line and request.header_line not in head:
            asked = parameter("header_line", request.header_line)
            raise ValueError(f"{asked} is empty or too far down.")
        return request.header_line
    lines = _wide_lines(head, fewest=1 if len(request.only or ()) == 1 else 2)
    landmarks = set(map(plain, request.landmarks))
    lines = _below_comments(head, lines, landmarks)
    header = lines[0]
    for line, below in pairwise(lines[1:]):
        if _numbers(head[line]):
            break
        if _numbers(head[below]) and _merit(head[line], landmarks) > _merit(
            head[header], landmarks
        ):
            header = line
    rows_below = [head[line] for line in lines if line > header]
    if _is_data(head[header]) or _names_a_class(head[header], rows_below, request.targets):
        raise ValueError(
            f"Line {header} looks like data, not like a header. Add one; or give "
            f"{parameter('header_line', 0)} to call the columns 'column 1' and so on, or "
            f"{parameter('header_line', header)} if it is one."
        )
    return header


def is_remark(row: Row) -> bool:
    """A line of prose under a table, such as its source."""
    return not any(row[1:]) and not NUMBER.fullmatch(row[0])


def skipped(rows: Mapping[int, Row], where: str) -> list[str]:
    if not rows:
        return []
    first = next(filter(None, rows[min(rows)]), "")
    return [
        f"Skipped {counted(len(rows), 'line')} {where}, from line {min(rows)}: {quoted(first)}."
    ]


def _wide_lines(head: Mapping[int, Row], fewest: int) -> list[int]:
    filled = {line: sum(map(bool, row)) for line, row in head.items()}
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
