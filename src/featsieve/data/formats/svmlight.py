"""svmlight and libsvm."""

import re
from io import BytesIO

import pandas as pd
from scipy import sparse

from featsieve.data.contents import Contents
from featsieve.data.files import Source, reading_as, suffix_of
from featsieve.data.request import Request

SUFFIXES = (".svm", ".svmlight", ".libsvm")
FIRST_ROW = re.compile(r"[-+\d.,eE]+\s+(qid:\d+\s+)?\d+:[-+\d.eE]+(\s|$)")


def is_svmlight(source: Source) -> bool:
    first = next((line for line in source.lines if line.strip() and line[0] != "#"), "")
    return suffix_of(source.path) in SUFFIXES or FIRST_ROW.match(first) is not None


def read_svmlight(source: Source, request: Request) -> Contents:
    """Feature 7 of the file is called x7, whether the file counts from 0 or from 1."""
    from sklearn.datasets import load_svmlight_file

    lines = source.lines
    several = any("," in line[: line.find(" ")] for line in lines if line[:1] != "#")
    with reading_as("svmlight", source.path):
        stream = BytesIO("\n".join(lines).encode())
        values, y = load_svmlight_file(stream, zero_based=True, multilabel=several)
    values = sparse.csr_array(values)
    # A feature that is zero throughout a new file is not mentioned in it.
    wanted = [int(name[1:]) for name in request.only or () if re.fullmatch(r"x\d+", name)]
    values.resize(values.shape[0], max([values.shape[1] - 1, *wanted]) + 1)
    first = 0 if 0 in wanted or (values.indices == 0).any() else 1
    labels = _indicators(y) if several else pd.DataFrame({"label": y})
    return Contents(
        values=values[:, first:],
        feature_names=[f"x{number}" for number in range(first, values.shape[1])],
        descriptors=labels,
        own_targets=list(labels.columns),
    )


def _indicators(sets: list[tuple[float, ...]]) -> pd.DataFrame:
    labels = sorted({label for row in sets for label in row})
    return pd.DataFrame({f"label {one:g}": [int(one in row) for row in sets] for one in labels})
