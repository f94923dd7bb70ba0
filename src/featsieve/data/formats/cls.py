"""GenePattern's CLS: one label a sample, in the order of the data file."""

from pathlib import Path

import pandas as pd

from featsieve.data.files import Source
from featsieve.data.request import Request
from featsieve.messages import quoted

LABEL = "class"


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
