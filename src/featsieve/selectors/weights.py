"""How much each row counts."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.messages import parameter
from featsieve.selectors.arguments import check_strength
from featsieve.tasks.target import Target

ClassWeight: TypeAlias = Literal["auto", "balanced"] | Mapping[Any, float] | None


def row_weights(class_weight: ClassWeight, target: Target, subjects: HostArray) -> HostArray:
    """Each row's weight under this rule. The rows of a subject with one label share its weight."""
    firsts = target.independent_rows(subjects)
    if len(firsts) == len(target):
        return _class_weights(class_weight, target)
    return (_class_weights(class_weight, target.of_rows(firsts)) / np.bincount(subjects))[subjects]


def _class_weights(class_weight: ClassWeight, target: Target) -> HostArray:
    """Each row's weight under this rule."""
    if class_weight is None:
        return np.ones(len(target))
    if class_weight == "auto":
        return target.supervision().weights
    if (classes := target.as_classes()) is None:
        raise ValueError(
            f"{parameter('class_weight', class_weight)} needs classes; this is {target.task}."
        )
    if class_weight == "balanced":
        return 1 / np.bincount(classes.codes)[classes.codes]
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            f"{parameter('class_weight')} must be 'auto', 'balanced', a dict or None; got "
            f"{class_weight!r}."
        )
    # A class may be absent from one fold, so only a misspelling is refused.
    labels = classes.labels.tolist()
    if (unknown := set(class_weight) - set(labels)) and set(labels) - set(class_weight):
        raise ValueError(
            f"{parameter('class_weight')} names {unknown.pop()!r}, which is not a class of y."
        )
    weights = np.array([check_strength("class_weight", class_weight.get(c, 1)) for c in labels])
    if np.count_nonzero(weights) < 2:
        raise ValueError(
            f"{parameter('class_weight')} must leave two or more classes a weight above 0."
        )
    return weights[classes.codes]
