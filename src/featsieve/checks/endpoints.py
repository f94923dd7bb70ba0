"""Features that are another outcome of a survival study, known only after its follow-up."""

import re

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from featsieve.checks.association import Association
from featsieve.data.probes import n_levels, probed_rows
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, dense, is_sparse, read
from featsieve.tasks.survival import Survival
from featsieve.tasks.target import unit_columns

ENDPOINT = re.compile(
    r"(?i)(.*[\W_])?(os|[pdre]fs|dmfs|dss|[pd]fi|tt[pr]|survival|death|vital|relapse|recurrence"
    r"|progression|follow.?up)([\W_](time|months?|days?|years?|status|event|censor\w*))?"
)
MOST_COLUMNS = 2000  # of a wider table, those at either end
MOST_CAUSES = 5
BY_CHANCE, NAMED_BY_CHANCE = 1e-7, 1e-4
LEAST_CORRELATION, NEAR_BOUND = 0.5, 0.9


def other_endpoints(table: Table, names: HostArray, samples: Samples) -> list[int]:
    """Times that the target's time bounds, events that its event implies, and columns that are
    named as outcomes and go with it.
    """
    if not isinstance(samples.target, Survival) or is_sparse(table):
        return []
    columns, rows = np.arange(table.shape[1]), probed_rows(table, 1000)
    columns = np.union1d(columns[: MOST_COLUMNS // 2], columns[-MOST_COLUMNS // 2 :])
    values, samples = dense(read(table, rows, columns)).astype(float), samples.of_rows(rows)
    times, events = samples.target.times, samples.target.events  # type: ignore[attr-defined]
    filled = np.where(np.isnan(values), times[:, None], values)
    rises = unit_columns(filled).T @ unit_columns(times[:, None])[:, 0] > LEAST_CORRELATION
    is_flag = n_levels(values) <= MOST_CAUSES
    found = [j for j in np.flatnonzero(rises & ~is_flag) if _is_bounded(values[:, j], times)]
    found += [j for j in np.flatnonzero(is_flag) if _is_implied(values[:, j], events)]
    for j in np.flatnonzero([bool(ENDPOINT.fullmatch(str(name))) for name in names[columns]]):
        if rises[j] or Association.of(pd.Series(values[:, j]), samples).p < NAMED_BY_CHANCE:
            found.append(j)
    return columns[sorted(set(found))].tolist()


def _is_bounded(column: HostArray, times: HostArray) -> bool:
    """In any unit: the ratios of the two times crowd against their highest or lowest value."""
    known = (column > 0) & (times > 0)
    if known.sum() < 20 or (column < 0).any():
        return False
    low, lower, higher, high = np.quantile(column[known] / times[known], [0.02, 0.2, 0.8, 0.98])
    in_one_unit = high <= 1 and higher > NEAR_BOUND**2
    return bool(in_one_unit or max(higher / high, low / lower) > 0.98)


def _is_implied(column: HostArray, events: HostArray) -> bool:
    """Whether one value marks every event, or only events and most of them, beyond any chance."""
    column, events = column[~np.isnan(column)], events[~np.isnan(column)]
    for marked in column == np.unique(column)[:, None]:
        both = np.count_nonzero(marked & events)
        is_nested = both == events.sum() or both == marked.sum() > events.sum() / 2
        if (
            is_nested
            and hypergeom.sf(both - 1, len(events), events.sum(), marked.sum()) < BY_CHANCE
        ):
            return True
    return False
