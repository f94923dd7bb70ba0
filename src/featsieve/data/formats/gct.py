"""GenePattern's GCT, versions 1.2 and 1.3."""

import csv
import re
from dataclasses import replace

from featsieve.data.contents import Contents
from featsieve.data.files import Source
from featsieve.data.formats.delimited import grid_between
from featsieve.data.request import Request
from featsieve.data.tables.in_columns import samples_in_columns

GAP = "-666"  # in version 1.3
HEADER_LINE = 3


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
        request = replace(request, missing=[*request.missing, GAP])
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
    rows = [["" if cell == GAP else cell.strip() for cell in row] for row in facts if row]
    return samples_in_columns(grid, request, first_sample=1 + gene_facts, facts=rows)
