"""Weka's ARFF."""

from collections.abc import Sequence
from dataclasses import replace
from io import StringIO

import pandas as pd
from scipy.io import arff

from featsieve.io.contents import Contents
from featsieve.io.files import reading_as
from featsieve.io.request import Request
from featsieve.io.tables.frames import grid_of
from featsieve.io.tables.in_rows import samples_in_rows


def is_arff(lines: Sequence[str]) -> bool:
    first = next((line for line in map(str.strip, lines) if line and line[0] != "%"), "")
    return first.lower().startswith("@relation")


def read_arff(lines: Sequence[str], request: Request) -> Contents:
    """The last nominal attribute is the label, unless another is asked for."""
    if any(line.startswith("{") for line in lines):
        raise ValueError("Sparse ARFF cannot be read. Save the data from Weka as libsvm.")
    with reading_as("ARFF", "the file"):
        records, about = arff.loadarff(StringIO("\n".join(lines)))
    if not len(records):
        raise ValueError("The table has a header and no rows.")
    nominal = [name for name in about.names() if about[name][0] == "nominal"]
    request = replace(request, targets=request.targets or nominal[-1:])
    contents = samples_in_rows(grid_of(pd.DataFrame(records), request), request)
    return replace(contents, own_targets=request.targets)
