"""GenePattern's GCT, versions 1.2 and 1.3."""

import re
from collections.abc import Sequence
from dataclasses import replace

from featsieve.io.contents import Contents
from featsieve.io.formats.delimited import read_delimited
from featsieve.io.request import Request
from featsieve.io.tables.in_columns import samples_in_columns


def is_gct(lines: Sequence[str]) -> bool:
    return re.fullmatch(r"#1\.[23]\s*", lines[0]) is not None


def read_gct(lines: Sequence[str], request: Request) -> Contents:
    sizes = [int(size) for size in re.findall(r"\d+", "".join(lines[1:2]))]
    if len(sizes) not in (2, 4):
        raise ValueError("Line 2 of a GCT file must give the numbers of genes and of samples.")
    genes, samples, gene_facts, sample_facts = (*sizes, 1, 0)[:4]
    grid = read_delimited(lines[2:], replace(request, delimiter="\t", header_line=3), 3)
    found = len(grid) - sample_facts, sum(map(bool, grid.names[1 + gene_facts :]))
    if found != (genes, samples):
        raise ValueError(
            f"Line 2 promises {genes} genes and {samples} samples, but the table has {found[0]} "
            f"and {found[1]}. Correct that line, unless the file was cut short."
        )
    request = replace(request, annotations=[*request.annotations, *grid.text(0)[:sample_facts]])
    return samples_in_columns(grid, request, first_sample=1 + gene_facts)
