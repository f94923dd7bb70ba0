"""Weka's ARFF."""

from dataclasses import replace
from io import StringIO

import pandas as pd
from scipy.io import arff

from featsieve.data.contents import Contents
from featsieve.data.files import Source, reading_as
from featsieve.data.request import Request
from featsieve.data.tables.grid import grid_of
from featsieve.data.tables.in_rows import samples_in_rows
from featsieve.messages import parameter, quoted


def is_arff(source: Source) -> bool:
    first = next((line for line in map(str.strip, source.lines) if line and line[0] != "%"), "")
    return first.lower().startswith("@relation")


def read_arff(source: Source, request: Request) -> Contents:
    """The last attribute is the target, as in Weka, unless another is asked for."""
    if any(line.startswith("{") for line in source.lines):
        raise ValueError("Sparse ARFF cannot be read. Save the data from Weka as libsvm.")
    with reading_as("ARFF", source.path):
        records, about = arff.loadarff(StringIO("\n".join(source.lines)))
    if not len(records):
        raise ValueError("The table has a header and no rows.")
    last, notes = about.names()[-1], []
    if not request.targets and last not in (*request.descriptors, *(request.only or ())):
        request = replace(request, targets=[last])
        if request.with_labels:
            notes = [
                f"The target is the last attribute, {quoted(last)}; {parameter('target')} can "
                "name another."
            ]
    contents = samples_in_rows(grid_of(pd.DataFrame(records), request), request)
    return replace(contents, own_targets=request.targets, notes=[*notes, *contents.notes])
