"""Which samples come from the same subject."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from featsieve.io.dataset import Dataset, listed


class Replicates(NamedTuple):
    """`groups_from(annotations[column], pattern)` gives the `n_subjects` suspected subjects."""

    column: str
    pattern: str | None
    n_subjects: int


def groups_from(values: Iterable[object], pattern: str | None = None) -> np.ndarray:
    """Each value's group: the value, or the part of it that `pattern` captures."""
    ids = [str(value) for value in values]
    if pattern is not None:
        found = [re.search(pattern, id_) for id_ in ids]
        if missed := [id_ for id_, match in zip(ids, found, strict=True) if not match]:
            raise ValueError(f"--group-pattern does not match {listed(missed)}.")
        ids = [match[min(1, match.re.groups)] for match in found if match]
    if len(set(ids)) == len(ids):
        raise ValueError("Every sample is in a group of its own.")
    return np.array(ids, dtype=object)


def suspected_replicates(dataset: Dataset) -> Replicates | None:
    """The sign, if there is one, that the samples are repeated measures of fewer subjects."""
    return None
