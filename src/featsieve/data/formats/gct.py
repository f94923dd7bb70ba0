"""GenePattern's GCT, versions 1.2 and 1.3, and its CLS, which has a label for each sample."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from featsieve.data.contents import Contents
from featsieve.data.files import Source
from featsieve.data.formats.delimited import grid_between
from featsieve.data.request import Request
from featsieve.data.tables.in_columns import samples_in_columns
from featsieve.messages import quoted

NO_VALUE = "-666"  # in version 1.3
HEADER_LINE = 3
LABEL = "class"


def is_gct(source: Source) -> bool:
    return re.fullmatch(r"#1\.[23]\s*", source.lines[0]) is not None


def read_gct(source: Source, request: Request) -> Contents:
    """The sizes on line 2 say which rows are genes, and which columns are samples."""
    lines = source.lines
    sizes = [int(size) for size in re.findall(r"\d+", "".join(lines[1:2]))]
    if len(sizes) not in (2, 4):
        raise ValueError("Line 2 of a GCT file must give the numbers of genes and of samples.")
    genes, samples, gene_facts, sample_facts = (*sizes, 1, 0)[:4]
    if len(sizes) == 4:
        request = replace(request, missing=[*request.missing, NO_VALUE])
    facts = [*csv.reader(lines[HEADER_LINE : HEADER_LINE + sample_facts], delimiter="\t")]
    # Empty lines stand in for the facts, so that the genes keep their line numbers.
    table = [*lines[:HEADER_LINE], *[""] * len(facts), *lines[HEADER_LINE + len(facts) :]]
    grid = grid_between(table, HEADER_LINE - 1, len(table), request)
    found = len(grid), sum(map(bool, grid.names[1 + gene_facts :]))
    if found != (genes, samples):
        raise ValueError(
            f"Line 2 promises {genes} genes and {samples} samples, but the table has {found[0]} "
            f"and {found[1]}. Correct that line, unless the file was cut short."
        )
    rows = [["" if cell == NO_VALUE else cell.strip() for cell in row] for row in facts if row]
    return samples_in_columns(grid, request, first_sample=1 + gene_facts, facts=rows)


def read_cls(path: Path, request: Request) -> tuple[pd.DataFrame, list[str]]:
    """The labels, and notes."""
    source = Source(path, request.encoding)
    return _labels(source.lines), source.notes


def _labels(lines: list[str]) -> pd.DataFrame:
    rows = [line.replace("#", "# ", 1).split() for line in lines if line.strip()]
    if len(rows) < 3 or rows[1][0] != "#":
        raise ValueError("A CLS file has three lines: the counts, # and the classes, the labels.")
    if rows[0] == ["#", "numeric"]:
        pairs = zip(rows[1::2], rows[2::2], strict=False)
        return pd.DataFrame({" ".join(name[1:]): values for name, values in pairs}, dtype=object)
    classes, labels = rows[1][1:], [label for row in rows[2:] for label in row]
    if rows[0][0] != str(len(labels)):
        raise ValueError(f"The CLS file promises {rows[0][0]} labels, but has {len(labels)}.")
    names = _names(classes, list(dict.fromkeys(labels)))
    return pd.DataFrame({LABEL: [names[label] for label in labels]}, dtype=object)


def _names(classes: list[str], labels: list[str]) -> dict[str, str]:
    """Labels are the classes' names, or their numbers from 0, or stand for them in order."""
    if set(labels) <= set(classes):
        return dict(zip(classes, classes, strict=True))
    numbered = {str(number): name for number, name in enumerate(classes)}
    if labels == list(numbered)[: len(labels)]:
        return numbered
    if len(labels) != len(classes):
        raise ValueError(f"The CLS file names {len(classes)} classes, but uses {len(labels)}.")
    if all(map(str.isdecimal, labels)) and labels != sorted(labels, key=int):
        by_number = dict(zip(sorted(labels, key=int), classes, strict=True))
        label, by_order = next(
            pair for pair in zip(labels, classes, strict=True) if by_number[pair[0]] != pair[1]
        )
        raise ValueError(
            f"The label {label} of the CLS file is {quoted(by_number[label])} to GenePattern, "
            f"which goes by its number, but {quoted(by_order)} to GSEA, which goes by the order "
            "in which labels appear. Write the classes' names in place of their numbers."
        )
    return dict(zip(labels, classes, strict=True))
