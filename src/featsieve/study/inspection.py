"""How a file was understood."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from featsieve.checks.audit import Audit
from featsieve.data.aliases import named
from featsieve.data.conversion import as_table
from featsieve.data.dataset import Dataset
from featsieve.data.levels import is_category
from featsieve.data.samples import Samples
from featsieve.data.summary import candidate_targets, class_counts, listed_counts
from featsieve.evaluation.roles import unused_descriptors
from featsieve.messages import listed, parameter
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


def _audit(data: Dataset, kinds: Any) -> tuple[Audit, list[str]]:
    """As a study would make it, with any first target. What would stop a study is only said."""
    y = None if data.y is None else pd.DataFrame(data.y).iloc[:, 0]
    table, task = as_table(data.X), "unsupervised"
    if y is not None:
        task = "classification" if is_classes(y) else "regression"
    try:
        samples = Samples.of(table.shape[0], y, task)
    except ValueError:  # a study will say what is wrong with the target
        samples = Samples.of(table.shape[0], None, "unsupervised")
    audit = partial(
        Audit.of,
        table,
        samples,
        names=data.feature_names,
        ids=data.places,
        descriptors=unused_descriptors(data),
        assays=data.assays,
        kinds=kinds,
    )
    kept = np.ravel(data.options.get("keep", [])).tolist()
    aliases = [] if data.aliases is None else list(data.aliases)
    try:
        return audit(keep=sorted(named(kept, list(data.feature_names), aliases))), []
    except ValueError as stop:
        numbers = np.flatnonzero(~is_category(table))
        return audit(keep=numbers, independent=True), [f"A study would stop: {stop}"]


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
    kinds: dict[str, list[str]]  # the features of each
    replicates: Replicates | None
    left_out: dict[str, list[str]]
    notes: list[str]

    @classmethod
    def of(cls, data: Dataset, kinds: Any = None) -> Self:
        y, (audit, stops) = data.y, _audit(data, kinds)
        names, found = data.feature_names, audit.subjects
        replicates = found and Replicates(found.column, found.pattern, int(found.groups.max()) + 1)
        return cls(
            n_samples=data.X.shape[0],
            n_features=int(np.count_nonzero(audit.kinds != "unused")),
            targets=[] if y is None else list(pd.DataFrame(y).columns),
            classes=class_counts(y) if isinstance(y, pd.Series) and is_classes(y) else {},
            candidate_targets=candidate_targets(data) if y is None else {},
            first_samples=data.sample_ids[:NAMES_SHOWN].tolist(),
            first_features=data.feature_names[:NAMES_SHOWN].tolist(),
            first_aliases=[] if data.aliases is None else data.aliases[:NAMES_SHOWN].tolist(),
            assays={} if data.assays is None else dict(Counter(data.assays)),
            raw_counts=bool((audit.kinds == "count").any()),
            kinds={kind: names[audit.kinds == kind].tolist() for kind in pd.unique(audit.kinds)},
            replicates=replicates,
            left_out=data.left_out
            | {why: names[at].tolist() for why, at in audit.left_out.items()},
            notes=[*data.notes, *audit.notes, *audit.reservations, *stops],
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
        lines.append(f"The kinds of the columns (see {parameter('kinds')}):")
        lines += [f"  {kind} ({len(own):,}): {listed(own, 4)}" for kind, own in self.kinds.items()]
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
