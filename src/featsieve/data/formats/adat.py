"""SomaScan's .adat."""

import csv
from dataclasses import replace

from featsieve.data.contents import Contents
from featsieve.data.files import Source
from featsieve.data.formats.delimited import grid_between
from featsieve.data.request import Request
from featsieve.data.tables import kinds
from featsieve.data.tables.in_rows import samples_in_rows

BEGIN = "^TABLE_BEGIN"


def is_adat(source: Source) -> bool:
    return any(line.startswith("^HEADER") for line in source.lines[:3])  # a checksum may be first


def read_adat(source: Source, request: Request) -> Contents:
    """Indented rows describe the aptamers. The header under them names the samples' columns."""
    lines = source.lines
    begin = next((n for n, line in enumerate(lines) if line.startswith(BEGIN)), len(lines))
    header = next((n for n in range(begin + 1, len(lines)) if lines[n][:1].strip()), begin)
    rows = [*csv.reader(lines[begin + 1 : header], delimiter="\t", quoting=csv.QUOTE_NONE)]
    first = next((row.index("SeqId") + 1 for row in rows if "SeqId" in row), 0)
    if not first:
        raise ValueError(f"The .adat file has no row of SeqId and no samples after {BEGIN}.")
    about = {row[first - 1]: row[first:] for row in rows if row[first:]}
    names = [*lines[header].split("\t"), ""][:first] + about["SeqId"]
    table = [*lines[:header], "\t".join(names), *lines[header + 1 :]]
    grid = grid_between(table, header, len(table), request)
    aliases = [*[""] * first, *about.get("Target", ()), *[""] * len(names)][: len(grid.names)]
    request = replace(request, id_column=request.id_column or "SampleId")
    known = dict.fromkeys(range(first - 1), kinds.ABOUT_SAMPLES)
    return samples_in_rows(replace(grid, aliases=aliases), request, known=known)
