"""Classes within classes: several columns of labels as one, and what lies above each class."""

from collections.abc import Mapping
from difflib import get_close_matches
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from featsieve.messages import listed, parameter
from featsieve.tasks.classification import Classes
from featsieve.tasks.inference import is_classes
from featsieve.tasks.target import Task

Hierarchy: TypeAlias = Mapping[Any, Any] | None
JOINT = " > "


def check_hierarchy(hierarchy: object) -> None:
    if hierarchy is not None and not isinstance(hierarchy, Mapping):
        raise ValueError(
            f"{parameter('hierarchy')} takes a dict of each class's parent, and not a "
            f"{type(hierarchy).__name__}."
        )


def has_levels(y: Any, task: Task | None) -> bool:
    """Whether y is a frame of several columns of classes. Without a task, one must be of words."""
    if not isinstance(y, pd.DataFrame) or y.shape[1] < 2:
        return False
    if task is not None:
        return task == Classes.task
    has_words = not all(map(pd.api.types.is_numeric_dtype, y.infer_objects().dtypes))
    return has_words and all(is_classes(column) for _, column in y.items())


def with_undivided_classes(y: pd.DataFrame) -> pd.DataFrame:
    """A class in which no row has a subtype is its own subtype. Other missing labels stay."""
    words = y.select_dtypes(exclude=["number", "bool"]).astype(object)
    filled = y.copy()
    finest_first = words.nunique().sort_values(ascending=False, kind="stable").index
    for coarse, fine in product(finest_first, words.columns[words.isna().any()]):
        if coarse == fine:
            continue
        pairs = words[[coarse, fine]].dropna().drop_duplicates()
        is_nested = pairs[fine].is_unique and not pairs[coarse].is_unique
        undivided = filled[fine].isna() & ~words[coarse].isin(pairs[coarse])
        if is_nested and undivided.any():
            filled[fine] = filled[fine].astype(object).mask(undivided, words[coarse])
    return filled


def finest_level(y: pd.DataFrame) -> tuple[pd.Series, Hierarchy]:
    """One label for each combination, and the hierarchy above those labels.

    The labels are those of the finest column if it determines the others, and else are joined.
    """
    y = with_undivided_classes(y)
    y = y[y.nunique().sort_values(kind="stable").index].astype(object)
    labels, coarser = y.iloc[:, -1].infer_objects(), y.iloc[:, :-1]
    known = y.dropna()
    if len(known.drop_duplicates()) > known.iloc[:, -1].nunique():
        joined = y.map(str).agg(JOINT.join, axis=1)
        labels, coarser = joined.rename(JOINT.join(map(str, y.columns))), y
    labels = labels.where(y.notna().all(axis=1))
    firsts = (~labels.duplicated() & labels.notna()).to_numpy()
    return labels, coarser[firsts].set_axis(labels[firsts].tolist()).rename(columns=str).to_dict()


def coarser_levels(hierarchy: Hierarchy, classes: Classes | None) -> dict[str, Classes]:
    """The rows' classes at each level. A class that a level leaves out stands by itself."""
    if not hierarchy:
        return {}
    if classes is None:
        raise ValueError(f"{parameter('hierarchy')} needs a target of classes.")
    several = all(isinstance(level, Mapping) for level in hierarchy.values())
    levels, labels = {}, classes.labels.tolist()
    for name, parents in (hierarchy if several else {"parent": hierarchy}).items():
        if not parents.keys() & set(labels):
            raise ValueError(
                f"{parameter('hierarchy')} names none of the classes: {listed(labels)}."
            )
        _refuse_misspelt(parents, labels)
        above = np.array([str(parents.get(label, label)) for label in labels], dtype=object)
        codes, names = pd.factorize(above)
        levels[str(name)] = Classes(names, codes[classes.codes])
    return levels


def _refuse_misspelt(parents: Mapping[Any, Any], labels: list[Any]) -> None:
    """A hierarchy may know more classes than the data has, but not nearly spell one of them."""
    unplaced = {str(label).casefold(): label for label in labels if label not in parents}
    for key in (key for key in parents if key not in labels):
        for close in get_close_matches(str(key).casefold(), unplaced, n=1, cutoff=0.75):
            raise ValueError(
                f"{parameter('hierarchy')} has the key {key!r}, which is no class, and lacks the "
                f"class {unplaced[close]!r}. Correct the key, or give that class a parent too."
            )
