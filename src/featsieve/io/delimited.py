"""CSV and TSV files with one sample a row."""

import csv
import io
import re
from difflib import get_close_matches
from itertools import chain, islice
from pathlib import Path

import pandas as pd
from charset_normalizer import from_bytes

from featsieve.io.dataset import NO_LABEL, Dataset, assemble, listed

HEADER_WITHIN = 50  # lines
# A comma between digits that cannot be a thousands separator.
DECIMAL_COMMA = re.compile(r"\d,(\d{1,2}|\d{4,})(?!\d)|(?<!\d)0,\d")


def read_delimited(path: Path, target: str) -> Dataset:
    """Read the table whose header is the first line that names the `target` column."""
    decoded = from_bytes(path.read_bytes()).best()
    if decoded is None:
        raise ValueError(f"{path} is not a text file. Save the table as CSV or TSV.")
    stream = io.StringIO(str(decoded), newline=None)
    delimiter, names, header_end = _read_header(stream, target)
    body = stream.read()
    rows = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True)
    first = next(filter(any, rows), None)
    if first is None:
        raise ValueError(f"{path} has a header and no rows.")
    if len(first) == len(names) + 1:  # R writes no name above its row names
        names = ["", *names] if first[-1] else [*names, ""]
    position = _target_position(names, target)
    decimal = "," if delimiter != "," and _has_decimal_commas(body, delimiter) else "."
    cells = _read_cells(body, delimiter, decimal, len(names), position, header_end)
    padding = [j for j, name in enumerate(names) if not name and cells[j].isna().all()]
    return assemble(cells.drop(columns=padding), names, position, decimal)


def _read_header(stream: io.StringIO, target: str) -> tuple[str, list[str], int]:
    """The delimiter, the column names and the header's last line. Leaves `stream` after it."""
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ","]  # a comma is the likeliest to be part of a name
    seen: list[str] = []
    for number, line in enumerate(islice(stream, HEADER_WITHIN), 1):
        if not any(mark in line for mark in sniffer.preferred):
            continue
        delimiter = sniffer.sniff(
            line[:4096].replace("'", ""), "".join(sniffer.preferred)
        ).delimiter
        reader = csv.reader(chain([line], stream), delimiter=delimiter, skipinitialspace=True)
        names = [name.strip() for name in next(reader)]
        named = [name for name in names if name]
        if len(named) > 1 and target.strip().casefold() in map(str.casefold, named):
            return delimiter, names, number + reader.line_num - 1
        seen = seen if len(seen) > 1 else named
    if not seen:
        raise ValueError("Found no header with columns divided by commas, semicolons or tabs.")
    close = get_close_matches(target, seen, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listed(seen)}."
    raise ValueError(f"There is no column named {target!r}. {hint}")


def _target_position(names: list[str], target: str) -> int:
    wanted = target.strip()
    exact = [j for j, name in enumerate(names) if name == wanted]
    matches = exact or [j for j, name in enumerate(names) if name.casefold() == wanted.casefold()]
    if len(matches) > 1:
        numbers = listed(str(j + 1) for j in matches)
        raise ValueError(f"Several columns ({numbers}) are named {target!r}. Rename all but one.")
    return matches[0]


def _has_decimal_commas(body: str, delimiter: str) -> bool:
    number = r"(?:^|[;\t])[ \"]*[-+]?\d+{}\d+(?:[eE][-+]?\d+)?[ \"]*(?=$|[;\t])"
    commas, points = (
        re.findall(number.format(mark), body[:200_000], re.M) for mark in (",", r"\.")
    )
    return len(commas) > len(points) and (
        delimiter == ";" or any(map(DECIMAL_COMMA.search, commas))
    )


def _read_cells(
    body: str, delimiter: str, decimal: str, width: int, target: int, header_end: int
) -> pd.DataFrame:
    cells = pd.read_csv(
        io.StringIO("\n" * header_end + body),  # so that line numbers are those of the file
        sep=delimiter,
        decimal=decimal,
        names=range(width),
        converters={target: str},
        na_values=NO_LABEL,
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    cells.index += 1
    return cells.dropna(how="all")
