"""The one entry to every format."""

import sys
from collections.abc import Sequence
from io import BytesIO
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from featsieve.io.dataset import Dataset


def read_dataset(
    path: str | PathLike[str],
    *,
    target: str | Sequence[str] | None = None,
    annotations: Sequence[str] = (),
    exclude: Sequence[str] = (),
    only: Sequence[str] | None = None,
    **options: Any,
) -> Dataset:
    """Read a clean CSV file with one sample a row."""
    table = pd.read_csv(BytesIO(sys.stdin.buffer.read()) if str(path) == "-" else path)
    targets = [target] if isinstance(target, str) else list(target or ())
    for name in {*targets, *annotations, *exclude, *(only or ())} - set(table.columns):
        raise ValueError(f"There is no column named {name!r}.")
    X = table.drop(columns=[*targets, *annotations, *exclude]).select_dtypes("number")
    X = (X if only is None else X[list(only)]).astype(float)
    y = table[targets[0]] if len(targets) == 1 else table[targets] if targets else None
    ids = np.arange(1, len(X) + 1).astype(str).astype(object)
    notes = [f"Read {len(X)} samples, {X.shape[1]} features."]
    names = X.columns.to_numpy(object)
    return Dataset(X, names, ids, y, table[list(annotations)], False, notes, {})
