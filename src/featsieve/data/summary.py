"""Describing what was read."""

import pandas as pd

from featsieve.data.dataset import Dataset
from featsieve.data.labels import narrowed, tidied
from featsieve.data.probes import n_levels
from featsieve.data.spellings import NO_LABEL
from featsieve.messages import counted, listed, quoted, shortened
from featsieve.tasks.inference import is_classes

MOST_CLASSES = 100
MOST_CODED_FEATURES = 10  # any more are genotypes or low counts
ROWS_PROBED = 200


def summary(shape: tuple[int, int], n_missing: int, targets: pd.DataFrame) -> str:
    size = f"Read {counted(shape[0], 'sample')}, {counted(shape[1], 'feature')}"
    size += f", {counted(n_missing, 'missing value')}." if n_missing else "."
    if targets.shape[1] > 1:
        return f"{size} {targets.shape[1]} targets: {listed(targets.columns)}."
    return " ".join([size, *(describe(labels) for _, labels in targets.items())])


def describe(labels: pd.Series) -> str:
    if not is_classes(labels):
        return f"The target {quoted(labels.name)} runs from {labels.min():g} to {labels.max():g}."
    counts = class_counts(labels)
    return f"{counted(len(counts), 'class', 'classes')}: {listed_counts(counts)}."


def class_counts(labels: pd.Series) -> dict[str, int]:
    counts = labels.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    return {str(label): int(count) for label, count in counts.items()}


def listed_counts(counts: dict[str, int]) -> str:
    return listed((f"{shortened(label)[:45]} ({count:,})" for label, count in counts.items()), 12)


def candidate_targets(dataset: Dataset) -> dict[str, dict[str, int]]:
    """The columns that could hold classes, with their counts."""
    columns = dict(dataset.descriptors.items()) | _coded_features(dataset.X)
    candidates = {}
    for name, column in columns.items():
        labels = narrowed(tidied(column, NO_LABEL).dropna())
        if 2 <= labels.nunique() <= min(MOST_CLASSES, len(column) / 2) and is_classes(labels):
            candidates[str(name)] = class_counts(labels)
    return candidates


def _coded_features(X: object) -> dict[str, pd.Series]:
    if not isinstance(X, pd.DataFrame):
        return {}
    X = X.select_dtypes("number")
    probe = X.iloc[:: len(X) // ROWS_PROBED + 1].to_numpy(float)
    coded = X.columns[(n_levels(probe) <= len(probe) / 2) & ~(probe % 1 > 0).any(axis=0)]
    return {name: X[name] for name in coded} if len(coded) <= MOST_CODED_FEATURES else {}
