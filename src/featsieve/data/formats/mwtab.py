"""The Metabolomics Workbench's mwTab."""

import re

import pandas as pd

from featsieve.data.contents import Contents
from featsieve.data.files import Source
from featsieve.data.formats.delimited import grid_between
from featsieve.data.request import Request
from featsieve.data.sample_sheet import joined
from featsieve.data.tables.in_columns import samples_in_columns
from featsieve.messages import parameter

MARK = re.compile(r"(MS|NMR)_(METABOLITE|BINNED)_DATA_(START|END)")
SAMPLE = "local_sample_id"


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
    contents = samples_in_columns(grid_between(lines, marks[0] + 1, marks[1], request), request)
    samples = read_samples(source, request).descriptors
    return joined(contents, samples, Request(id_column=SAMPLE, targets=request.targets))


def read_samples(source: Source, request: Request) -> Contents:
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
