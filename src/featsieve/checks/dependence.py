"""Which samples are not independent, and so must not be split between training and testing."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from featsieve.checks.dates import as_dates
from featsieve.checks.groups import joined, pairs_within
from featsieve.checks.lookalikes import alike_rows
from featsieve.checks.series import serial_dependence
from featsieve.checks.sketch import Sketch
from featsieve.checks.subject_columns import Subjects, subjects_by_position, subjects_in
from featsieve.engine.arrays import HostArray
from featsieve.messages import counted, parameter, quoted

FEWEST_MOMENTS = 20


@dataclass(frozen=True)
class Dependence:
    """Groups to keep whole and an order to predict forwards in, with a note if any were found."""

    groups: HostArray | None
    times: HostArray | None
    notes: tuple[str, ...] = ()
    subjects: Subjects | None = None


def dependence(
    sketch: Sketch,
    facts: pd.DataFrame,
    *,
    groups: HostArray | None = None,
    times: HostArray | None = None,
    ids: Any = None,
) -> Dependence:
    """Add what the data show to the groups and times that are given.

    `facts` holds columns about the samples, such as ids and dates. `ids` names them in the notes.
    """
    alone, alike = np.arange(len(sketch)), alike_rows(sketch)
    found = Dependence(groups, times)
    if groups is None:
        found = _from_facts(sketch, facts, times, alike)
    known = alone if found.groups is None else found.groups
    if (wider := joined(known, pairs_within(alike))).max() < known.max():
        ids = alone + 1 if ids is None else np.asarray(ids)
        found = replace(found, groups=wider, notes=found.notes or (_on_alike(known, wider, ids),))
    advice = f"To split them, say {parameter('independent', True)}."
    return replace(found, notes=tuple(f"{note} {advice}" for note in found.notes))


def _from_facts(
    sketch: Sketch, facts: pd.DataFrame, times: HostArray | None, alike: HostArray
) -> Dependence:
    dates = {name: found for name in facts if (found := as_dates(facts[name])) is not None}
    orders = {
        f"in the order of {quoted(name)}": pd.factorize(cells, sort=True)[0]
        for name, cells in dates.items()
        if cells.notna().all() and cells.nunique() > FEWEST_MOMENTS
    }
    orders["in the table"] = np.arange(len(sketch))
    stretches = None
    for where, moments in orders.items() if times is None else ():
        order = np.argsort(moments, kind="stable")
        serial = serial_dependence(sketch, order, may_be_sorted=where == "in the table")
        # Replicates side by side are neighbours too, and need no more than their own sets.
        distinct = order[np.sort(np.unique(alike[order], return_index=True)[1])]
        if serial is None or (
            len(distinct) < len(order) / 2 + 1 and not serial_dependence(sketch, distinct)
        ):
            continue
        seen = f"Samples that are next to each other {where} are alike"
        if serial.confounded:
            raise ValueError(
                f"{seen}: the values drift, and the classes come one after another. Drift alone "
                "would tell them apart, so no score can be trusted. Use samples whose classes are "
                f"mixed in time, or say {parameter('independent', True)} if that is no drift."
            )
        if serial.groups is None:
            note = f"{seen}, as in a time series, so each fold is predicted from earlier ones only."
            return Dependence(None, moments, (note,))
        count = counted(serial.groups.max() + 1, "stretch", "stretches")
        note = f"{seen}, so they are taken in {count}, and each stays in one fold."
        stretches = stretches or Dependence(serial.groups, None, (note,))
    subjects = subjects_in(facts.drop(columns=list(dates)), sketch)
    if not subjects and alike.max() >= len(alike) / 2:  # or else the look-alikes are the subjects
        subjects = subjects_by_position(sketch)
    if subjects:
        groups, sources = subjects[-1].groups, " and ".join(one.source for one in subjects)
        note = (
            f"By {sources}, the samples fall into {groups.max() + 1:,} sets that may be one "
            "subject each, so each set stays in one fold."
        )
        return Dependence(groups, times, (note,), subjects[0] if subjects[0].column else None)
    return stretches or Dependence(None, times)


def _on_alike(known: HostArray, wider: HostArray, ids: HostArray) -> str:
    firsts = np.unique(known, return_index=True)[1]
    merged = np.flatnonzero(np.bincount(wider[firsts]) > 1)
    one, other = ids[firsts[wider[firsts] == merged[0]]][:2]
    return (
        f"Samples that are much alike, such as {one} and {other}, stay in one fold "
        f"({counted(len(merged), 'set')})."
    )
