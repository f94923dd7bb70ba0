"""Features that must be chosen, must not be, or go together, and what they cost."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from featsieve.data.columns import Columns, Features
from featsieve.engine.arrays import HostArray, distinct
from featsieve.messages import parameter
from featsieve.selectors.costs import cost_of_each_column

FeatureGroups: TypeAlias = Mapping[Any, Features] | Iterable[Features] | None


@dataclass(frozen=True)
class Constraints:
    """A column in no feature group is a group of one. A group's label is its first column."""

    groups: HostArray  # of each column
    included: HostArray  # groups, in the order given
    excluded: HostArray  # groups that no panel may hold, for whatever reason
    costs: HostArray | None = None  # of each column
    non_candidates: HostArray = field(default_factory=lambda: np.arange(0))  # some of `excluded`

    @classmethod
    def of(cls, settings: Mapping[str, Any], columns: Columns) -> Self:
        """From a selector's parameters. What is included is spared by a pattern, file or mask."""
        groups = _group_of_each_column(settings.get("feature_groups"), columns)
        included = pd.unique(groups[columns.find(parameter("include"), settings.get("include"))])
        unwanted = columns.find_present(parameter("exclude"), settings.get("exclude"))
        if len(both := np.intersect1d(included, groups[unwanted.named])):
            title = columns.title(both[0])
            raise ValueError(f"{title}, or its group, is both included and excluded.")
        removed = np.setdiff1d(groups[unwanted.columns], included)
        others = groups[_not_among(settings.get("candidates"), columns)]
        non_candidates = np.setdiff1d(others, np.append(included, removed))
        costs = cost_of_each_column(settings.get("costs"), columns)
        return cls(groups, included, np.union1d(removed, non_candidates), costs, non_candidates)

    @property
    def n_eligible(self) -> int:
        return len(distinct(self.groups)) - len(self.excluded)

    def columns_of(self, groups: HostArray) -> HostArray:
        """The columns of these groups, group by group."""
        places = pd.Index(groups).get_indexer(pd.Index(self.groups))
        return np.argsort(places, kind="stable")[np.count_nonzero(places < 0) :]

    def removed_columns(self) -> HostArray:
        """Those of `exclude`, which count for nothing. Non-candidates still count in totals."""
        return np.flatnonzero(
            np.isin(self.groups, np.setdiff1d(self.excluded, self.non_candidates))
        )

    def free_columns(self) -> HostArray:
        return np.flatnonzero(~np.isin(self.groups, np.concatenate([self.included, self.excluded])))

    def group_costs(self) -> HostArray | None:
        """By label, the sum over each group's columns. None if all cost the same by default."""
        if self.costs is None:
            return None
        return np.bincount(self.groups, self.costs, len(self.groups))[self.groups]

    def in_groups(self) -> HostArray:
        """Whether each column shares its group."""
        return np.bincount(self.groups)[self.groups] > 1

    def in_order(self, groups: HostArray) -> tuple[HostArray, HostArray]:
        """All the columns, given the order of the free groups, and where each panel ends."""
        order = pd.unique(np.concatenate([self.included, groups, self.excluded]))
        eligible = order[: len(order) - len(self.excluded)]
        return self.columns_of(order), np.cumsum(np.bincount(self.groups)[eligible])

    def of_inputs(self, sources: HostArray) -> Self:
        """For a table whose columns come from these columns. The groups keep their labels."""
        return replace(self, groups=self.groups[sources])

    def as_parameters(self) -> dict[str, Any]:
        """The same constraints, by position."""
        shared = np.flatnonzero(self.in_groups())
        groups = [list(group) for _, group in pd.Series(shared).groupby(self.groups[shared])]
        candidates = np.flatnonzero(~np.isin(self.groups, self.non_candidates))
        return {
            "include": self.included.tolist() or None,
            "exclude": np.setdiff1d(self.excluded, self.non_candidates).tolist() or None,
            "candidates": candidates.tolist() if len(self.non_candidates) else None,
            "feature_groups": groups or None,
            "costs": self.costs,
        }


def _not_among(candidates: Features, columns: Columns) -> HostArray:
    if candidates is None:
        return np.arange(0)
    found = columns.search(parameter("candidates"), candidates)
    if not len(found.columns):
        absence = columns.absence(parameter("candidates"), found.absent) if found.absent else ""
        raise ValueError(f"No feature is a candidate. {absence}".strip())
    if found.absent:  # a catalogue lists more than any one study measures
        warnings.warn(columns.absence(parameter("candidates"), found.absent), stacklevel=2)
    return np.setdiff1d(np.arange(columns.width), found.columns)


def _group_of_each_column(feature_groups: FeatureGroups, columns: Columns) -> HostArray:
    groups, taken = np.arange(columns.width), np.zeros(columns.width, dtype=bool)
    for members in _members(feature_groups, columns):
        if taken[members].any():
            title = columns.title(members[taken[members]][0])
            raise ValueError(f"{title} is in two of {parameter('feature_groups')}.")
        groups[members] = members.min(initial=columns.width)
        taken[members] = True
    return groups


def _members(feature_groups: FeatureGroups, columns: Columns) -> list[HostArray]:
    if feature_groups is None:
        return []
    if isinstance(feature_groups, Mapping):
        return [
            columns.find(parameter("feature_groups"), group) for group in feature_groups.values()
        ]
    groups = list(feature_groups)
    if not all(map(pd.api.types.is_scalar, groups)):
        return [columns.find(parameter("feature_groups"), group) for group in groups]
    if isinstance(feature_groups, pd.Series) and feature_groups.index.inferred_type == "string":
        by_label = feature_groups.groupby(feature_groups, observed=True)
        return [columns.find(parameter("feature_groups"), group.index) for _, group in by_label]
    if groups and len(groups) != columns.width:
        raise ValueError(
            f"{parameter('feature_groups')} must be lists of columns, such as [[0, 1], [2, 3]], "
            f"or one group label for each of the {columns.width} columns."
        )
    labels = pd.Series(groups, dtype=object)
    return [np.asarray(at) for at in labels.groupby(labels, sort=False).indices.values()]
