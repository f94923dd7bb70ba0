"""GEO's series matrices and the Metabolomics Workbench's mwTab: samples, then their table."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from featsieve.data.contents import Contents
from featsieve.data.files import Source
from featsieve.data.formats.delimited import grid_between
from featsieve.data.request import Request
from featsieve.data.sample_sheet import joined
from featsieve.data.tables.in_columns import samples_in_columns
from featsieve.messages import parameter

BEGIN, END = "!series_matrix_table_begin", "!series_matrix_table_end"
ACCESSION = "geo_accession"
DESCRIBING = ("title", ACCESSION, "source_name_ch1", "source_name_ch2", "description")
REAL_LABELS = ["n/a"]  # submitters write it for controls, to which a treatment does not apply
MARK = re.compile(r"(MS|NMR)_(METABOLITE|BINNED)_DATA_(START|END)")
SAMPLE = "local_sample_id"


def is_geo(source: Source) -> bool:
    return source.lines[0].lstrip('"').startswith(("!Series_", "!Sample_"))


def read_geo(source: Source, request: Request) -> Contents:
    lines = source.lines
    marks = {line.strip('\t "'): n for n, line in enumerate(lines) if "!series_matrix" in line[:20]}
    if BEGIN not in marks or END not in marks:
        raise ValueError(f"The series matrix has no table from {BEGIN} to {END}: is it cut short?")
    if marks[END] - marks[BEGIN] < 3:
        raise ValueError(
            "This series matrix holds no measurements, as is usual for sequencing. Read the "
            f"series' supplementary count table, and give this file as its {parameter('labels')}."
        )
    contents = samples_in_columns(
        grid_between(lines, marks[BEGIN] + 1, marks[END], request), request
    )
    samples = _samples(lines)
    if ACCESSION in samples:
        contents = joined(contents, samples, Request(id_column=ACCESSION))
    return replace(contents, real_labels=REAL_LABELS)


def read_samples(source: Source, request: Request) -> Contents:
    """What the file says about its samples, whether or not it holds their measurements."""
    samples = _samples(source.lines)
    if samples.empty:
        raise ValueError("The series matrix describes no samples: is it cut short?")
    return Contents.about(samples, real_labels=REAL_LABELS)


def _samples(lines: Sequence[str]) -> pd.DataFrame:
    """A characteristic is found by its key, since samples need not list them in one order.

    A key that a sample repeats is numbered, and so are the rows of a field without keys.
    """
    columns: dict[str, dict[int, str]] = {}
    repeats: Counter[tuple[str, int]] = Counter()
    unkeyed_rows: Counter[str] = Counter()
    about_samples = (line for line in lines if line.startswith(("!Sample_", '"!Sample_')))
    for field, *cells in csv.reader(about_samples, delimiter="\t"):
        field = field.removeprefix("!Sample_")
        has_keys = field.startswith("characteristics")
        if not has_keys and field not in DESCRIBING:
            continue
        filled = {sample: cell.strip() for sample, cell in enumerate(cells) if cell.strip()}
        keyed = {sample for sample, cell in filled.items() if has_keys and ":" in cell}
        if len(keyed) < len(filled):
            unkeyed_rows[field] += 1
        for sample, cell in filled.items():
            name, number = field, unkeyed_rows[field]
            if sample in keyed:
                key, cell = map(str.strip, cell.split(":", 1))
                name = key + field.removeprefix("characteristics").replace("_ch1", "")
                repeats[name, sample] += 1
                number = repeats[name, sample]
            columns.setdefault(name if number == 1 else f"{name} ({number})", {})[sample] = cell
    return pd.DataFrame(columns, dtype=object).sort_index().reset_index(drop=True)


def is_mwtab(source: Source) -> bool:
    return source.lines[0].startswith("#METABOLOMICS WORKBENCH")


def read_mwtab(source: Source, request: Request) -> Contents:
    lines = ["" if line.startswith("Factors\t") else line for line in source.lines]
    marks = [n for n, line in enumerate(lines) if MARK.match(line)]
    if len(marks) < 2:
        raise ValueError(
            "This mwTab file holds no whole table of measurements. If the study has a file of "
            f"results, read that, and give this one as its {parameter('labels')}."
        )
    tabs = lines[marks[0] + 1].count("\t")  # the empty cells that end a row are often left off
    lines = [line + "\t" * (tabs - line.count("\t")) for line in lines]
    contents = samples_in_columns(grid_between(lines, marks[0] + 1, marks[1], request), request)
    samples = read_factors(source, request).descriptors
    return joined(contents, samples, Request(id_column=SAMPLE, targets=request.targets))


def read_factors(source: Source, request: Request) -> Contents:
    """Each line has a subject, a sample, `factor:level | ...` and perhaps `key=value; ...`."""
    samples = []
    for line in source.lines:
        if line.startswith("SUBJECT_SAMPLE_FACTORS"):
            _, subject, sample, factors, more, *_ = map(str.strip, f"{line}\t\t\t\t".split("\t"))
            pairs = [pair.partition(":") for pair in factors.split("|")]
            pairs += [pair.partition("=") for pair in more.split(";")]
            facts = {key.strip(): value.strip() for key, mark, value in pairs if mark}
            samples.append(
                {SAMPLE: sample} | ({"subject": subject} if subject.strip("-") else {}) | facts
            )
    if not samples:
        raise ValueError("The mwTab file describes no samples: is it cut short?")
    return Contents.about(pd.DataFrame(samples, dtype=object))
