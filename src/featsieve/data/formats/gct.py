"""GenePattern's GCT, versions 1.2 and 1.3."""

import csv
import re
from dataclasses import replace

import pandas as pd

from featsieve.data.contents import Contents
from featsieve.data.files import Source
from featsieve.data.formats.delimited import grid_of_lines
from featsieve.data.names import distinguished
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
    facts = lines[HEADER_LINE : HEADER_LINE + sample_facts]
    # Empty lines stand in for the facts, so that the genes keep their line numbers.
    table = [*lines[2:HEADER_LINE], *[""] * len(facts), *lines[HEADER_LINE + len(facts) :]]
    as_tabs = replace(request, delimiter="\t", header_line=HEADER_LINE)
    grid = grid_of_lines(table, as_tabs, HEADER_LINE)
    found = len(grid), sum(map(bool, grid.names[1 + gene_facts :]))
    if found != (genes, samples):
        raise ValueError(
            f"Line 2 promises {genes} genes and {samples} samples, but the table has {found[0]} "
            f"and {found[1]}. Correct that line, unless the file was cut short."
        )
    contents = samples_in_columns(grid, request, first_sample=1 + gene_facts)
    return _with_facts(contents, facts, grid.names) if facts else contents


def _with_facts(contents: Contents, lines: list[str], header: list[str]) -> Contents:
    facts = pd.DataFrame(csv.reader(lines, delimiter="\t"), dtype=object)
    facts = facts.reindex(columns=range(len(header))).astype(object)
    facts = facts.mask(facts.isna() | (facts == GAP), "")
    # The samples are in the header's order, but some may have been left out.
    columns = iter(enumerate(header))
    kept = [next(j for j, name in columns if name == id_) for id_ in contents.sample_ids]
    names = distinguished([*contents.descriptors, *facts[0].str.strip()])
    descriptors = pd.concat([contents.descriptors, facts[kept].T.reset_index(drop=True)], axis=1)
    id_column = names[list(contents.descriptors).index(str(contents.id_column))]
    return replace(contents, descriptors=descriptors.set_axis(names, axis=1), id_column=id_column)
