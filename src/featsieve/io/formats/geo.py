"""GEO series matrices."""

import csv
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from featsieve.io.contents import Contents
from featsieve.io.formats.delimited import read_delimited
from featsieve.io.request import Request
from featsieve.io.sample_sheet import joined
from featsieve.io.tables.in_columns import samples_in_columns

BEGIN, END = "!series_matrix_table_begin", "!series_matrix_table_end"
ACCESSION = "geo_accession"
DESCRIBING = ("title", ACCESSION, "source_name_ch1", "source_name_ch2", "description")


def is_geo(lines: Sequence[str]) -> bool:
    return lines[0].lstrip('"').startswith(("!Series_", "!Sample_"))


def read_geo(lines: Sequence[str], request: Request) -> Contents:
    marks = {line.strip('\t "'): n for n, line in enumerate(lines) if "!series_matrix" in line[:20]}
    if BEGIN not in marks or END not in marks:
        raise ValueError(f"The series matrix has no table from {BEGIN} to {END}: is it cut short?")
    table = lines[marks[BEGIN] + 1 : marks[END]]
    if len(table) < 2:
        raise ValueError(
            "This series matrix holds no measurements, as is usual for sequencing. Read the "
            "series' supplementary count table, and give its sample sheet with --labels."
        )
    grid = read_delimited(table, replace(request, delimiter="\t"), marks[BEGIN] + 2)
    contents = samples_in_columns(grid, request)
    samples = _samples(lines[: marks[BEGIN]])
    if ACCESSION in samples:
        contents = joined(contents, samples, ACCESSION)
    # Submitters write n/a for controls, to which a treatment does not apply.
    return replace(contents, real_labels=["n/a"])


def _samples(lines: Sequence[str]) -> pd.DataFrame:
    """A characteristic is found by its key, since samples need not list them in one order."""
    columns: dict[str, dict[int, str]] = {}
    for field, *cells in filter(None, csv.reader(lines, delimiter="\t")):
        field = field.removeprefix("!Sample_")
        for sample, cell in enumerate(cells):
            if field in DESCRIBING:
                columns.setdefault(field, {}).setdefault(sample, cell)
            elif field.startswith("characteristics") and cell:
                key, colon, value = cell.partition(":")
                name = key.strip() + field.removeprefix("characteristics").replace("_ch1", "")
                columns.setdefault(name if colon else field, {})[sample] = value if colon else cell
    return pd.DataFrame(columns, dtype=object)
