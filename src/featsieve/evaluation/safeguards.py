"""The checks that stand between a table and a score, for `evaluate` and every whole study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from featsieve.checks.cells import behave_as_cells
from featsieve.checks.dependence import dependence
from featsieve.checks.depth import are_logged_counts, depth_follows_target, normalisation_for
from featsieve.checks.leaks import recodings, separators
from featsieve.checks.outcome import Outcome
from featsieve.checks.sketch import Sketch
from featsieve.checks.subject_columns import possible_ids
from featsieve.data.probes import probed_rows
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, SomeRows, Table, columns_of, dense
from featsieve.messages import listed, parameter, quoted
from featsieve.preprocessing.normalisation import Normalize, normalisation_note, normalised

FEWEST_FOR_TOTALS = 50  # features; fewer may well all be markers
MOST_INSPECTED, MOST_ROWS = 100, 6000  # features of a panel, and samples


@dataclass(frozen=True)
class Sheet:
    """A table, with all else that may show how its rows are related."""

    table: Table
    names: HostArray | None
    facts: pd.DataFrame  # columns that are no features, such as ids and dates
    ids: Any = None
    assays: HostArray | None = None

    @classmethod
    def of(cls, X: Any, table: Table, names: HostArray | None) -> Self:
        """A data frame's index is searched too, unless it only counts rows."""
        index = X.index if isinstance(X, pd.DataFrame) else None
        if index is None or (index.name is None and index.dtype.kind in "iu" and index.is_unique):
            return cls(table, names, pd.DataFrame(), np.arange(table.shape[0]))
        levels = enumerate(index.names)
        facts = pd.DataFrame(
            {name or f"index {j}": index.get_level_values(j) for j, name in levels}
        )
        return cls(table, names, facts, index.to_flat_index())

    def name(self, column: int) -> str:
        return f"x{column}" if self.names is None else str(self.names[column])


def chosen_normalisation(
    samples: Sheet, cohort: Samples, normalize: Normalize | Literal["auto"]
) -> tuple[Normalize, list[str]]:
    """What "auto" comes to, and a note if that is anything."""
    if not (isinstance(normalize, str) and normalize == "auto"):
        return normalize, []
    table, outcome = samples.table, Outcome.of_target(cohort.target)
    if (found := normalisation_for(table, outcome, samples.assays)) is not None:
        if found == "library" and cohort.target.supervised and behave_as_cells(table):
            found = "panel"
        if isinstance(found, Mapping) and samples.names is not None:  # a new file has its own order
            found = {assay: samples.names[np.array(own)].tolist() for assay, own in found.items()}
        return found, [f"{normalisation_note(found)} (see {parameter('normalize')})."]
    if depth_follows_target(table, outcome) and are_logged_counts(table):
        raise ValueError(
            "The values are logs of raw counts, and the samples' depth follows the target, so "
            "every feature would seem to predict it. Give the counts themselves, which are then "
            f"normalised, or turn {parameter('normalize')} off."
        )
    return None, []


def kept_together(
    samples: Sheet, cohort: Samples, normalize: Normalize
) -> tuple[Samples, list[str]]:
    """The cohort with the groups and the order in time that the data show, and notes on them."""
    table = samples.table
    if normalize is not None:  # lazily, since only some columns are read
        table = normalised(SomeColumns(table, np.arange(table.shape[1])), normalize, samples.names)
    sketch = Sketch.of(table, Outcome.of_target(cohort.target))
    facts = samples.facts
    if cohort.groups is None:
        numbers = {samples.name(j): ids for j, ids in possible_ids(samples.table).items()}
        facts = pd.DataFrame(numbers | dict(facts.items()))
    found = dependence(
        samples.table, sketch, facts, groups=cohort.groups, times=cohort.times, ids=samples.ids
    )
    return replace(cohort, groups=found.groups, times=found.times), found.notes


def refuse_leaks(samples: Sheet, cohort: Samples, allowed: HostArray) -> None:
    """Stop at a feature that only recodes the target, unless its column is allowed."""
    if not cohort.target.supervised:
        return
    classes = cohort.target.as_classes() is not None
    for _, labels in pd.DataFrame(cohort.target.plain()).items():
        found = recodings(samples.table, labels, classes=classes or labels.nunique() == 2)
        if leaks := [samples.name(j) for j in np.setdiff1d(found, allowed).astype(int)]:
            verb = "recodes" if len(leaks) == 1 else "recode"
            raise ValueError(
                f"{listed(map(quoted, leaks))} only {verb} the target, and may be a leak or a "
                f"true marker. Leave it out, or give {parameter('keep', leaks[0])} to use it."
            )


def depth_caveats(samples: Sheet, cohort: Samples, normalize: Normalize) -> list[str]:
    if normalize is None and samples.table.shape[1] < FEWEST_FOR_TOTALS:
        return []
    if not depth_follows_target(samples.table, Outcome.of_target(cohort.target)):
        return []
    if normalize is None:
        return [
            "The samples' totals follow the target, through most features at once. If that comes "
            "from how they were measured, the score does too."
        ]
    return [
        "The samples' depth follows the target. Normalising evens out the counts, but a rare "
        "feature is still detected more often in a deep sample."
    ]


def separation_alerts(
    samples: Sheet, cohort: Samples, normalize: Normalize, panels: list[HostArray]
) -> list[str]:
    """On the features, of those that the folds chose, that settle the target alone."""
    columns = np.unique(np.concatenate([panel[:MOST_INSPECTED] for panel in panels]))
    if not len(columns) or not cohort.target.supervised:
        return []
    rows, outcome = probed_rows(samples.table, MOST_ROWS), Outcome.of_target(cohort.target)
    table = normalised(SomeRows(samples.table, rows), normalize, samples.names)
    values = dense(columns_of(table, columns))
    if not (found := [samples.name(j) for j in columns[separators(values, outcome.of_rows(rows))]]):
        return []
    subject = quoted(found[0]) if len(found) == 1 else f"Each of {listed(map(quoted, found), 3)}"
    return [
        f"{subject} alone all but settles the target. Make sure that it was measured without "
        "knowing the target, and is no consequence of it."
    ]
