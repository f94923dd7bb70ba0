"""How a file was understood."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import pandas as pd

from featsieve.checks.outcome import Outcome
from featsieve.checks.sketch import Sketch
from featsieve.checks.subject_columns import subjects_in
from featsieve.data.dataset import Dataset
from featsieve.data.summary import candidate_targets, class_counts, listed_counts
from featsieve.messages import listed, parameter
from featsieve.study.datasets import samples_of
from featsieve.tasks.inference import is_classes

NAMES_SHOWN = 5


class Replicates(NamedTuple):
    """As `groups` and `group_pattern`, the column and the pattern give the suspected subjects."""

    column: str
    pattern: str | None
    n_subjects: int

    @property
    def options(self) -> str:
        groups = parameter("groups", self.column)
        return f"{groups} {parameter('group_pattern', self.pattern)}" if self.pattern else groups


def _replicates(data: Dataset) -> Replicates | None:
    samples, y = samples_of(data), data.y
    outcome = Outcome.none(data.X.shape[0])
    if y is not None:
        first = pd.DataFrame(y).iloc[:, 0]
        outcome = Outcome.of(first, classes=is_classes(first))
    if samples.facts.empty or not (
        found := subjects_in(samples.facts, Sketch.of(samples.table, outcome))
    ):
        return None
    return Replicates(found[0].column, found[0].pattern, int(found[0].groups.max()) + 1)


@dataclass(frozen=True)
class Inspection:
    n_samples: int
    n_features: int
    targets: list[str]
    classes: dict[str, int]
    candidate_targets: dict[str, dict[str, int]]
    first_samples: list[str]
    first_features: list[str]
    first_aliases: list[str]
    assays: dict[str, int]
    raw_counts: bool
    replicates: Replicates | None
    left_out: dict[str, list[str]]
    notes: list[str]

    @classmethod
    def of(cls, data: Dataset) -> Self:
        y = data.y
        return cls(
            n_samples=data.X.shape[0],
            n_features=data.X.shape[1],
            targets=[] if y is None else list(pd.DataFrame(y).columns),
            classes=class_counts(y) if isinstance(y, pd.Series) and is_classes(y) else {},
            candidate_targets=candidate_targets(data) if y is None else {},
            first_samples=data.sample_ids[:NAMES_SHOWN].tolist(),
            first_features=data.feature_names[:NAMES_SHOWN].tolist(),
            first_aliases=[] if data.aliases is None else data.aliases[:NAMES_SHOWN].tolist(),
            assays={} if data.assays is None else dict(Counter(data.assays)),
            raw_counts=data.raw_counts,
            replicates=_replicates(data),
            left_out=data.left_out,
            notes=data.notes,
        )

    def as_dict(self) -> dict[str, Any]:
        """Plain values, fit for JSON."""
        return vars(self) | {"replicates": self.replicates._asdict() if self.replicates else None}

    def __str__(self) -> str:
        lines = [
            *self.notes,
            f"First samples: {listed(self.first_samples)}.",
            f"First features: {listed(self.first_features)}.",
        ]
        if any(self.first_aliases):
            lines.append(f"Their second names: {listed(self.first_aliases)}.")
        if self.raw_counts:
            lines.append("The values are raw counts.")
        if self.replicates:
            subjects = f"{self.replicates.n_subjects:,} subjects"
            lines.append(f"The samples may be replicates of {subjects}: {self.replicates.options}")
        if not self.targets:
            lines.append(
                f"No labels were read. Name their column with {parameter('target')}, or give "
                f"{parameter('labels')}."
            )
        for name, counts in self.candidate_targets.items():
            lines.append(f"  {parameter('target', name)}: {listed_counts(counts)}")
        return "\n".join(lines)
