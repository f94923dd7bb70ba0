"""GenePattern's CLS: one label a sample, in the order of the data file."""

from collections.abc import Sequence

import pandas as pd

LABEL = "class"


def read_cls(lines: Sequence[str]) -> pd.DataFrame:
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
    if set(labels) <= numbered.keys():
        return numbered
    if len(labels) != len(classes):
        raise ValueError(f"The CLS file names {len(classes)} classes, but uses {len(labels)}.")
    return dict(zip(labels, classes, strict=True))
