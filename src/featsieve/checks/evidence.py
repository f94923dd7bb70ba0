"""What a score may rest on other than the features' values, in sentences for the verdict."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from featsieve.checks.association import Association
from featsieve.checks.dates import as_dates
from featsieve.checks.subject_columns import CELL_TYPES
from featsieve.data.probes import probed_rows, spread
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, dense, read
from featsieve.messages import listed, parameter, quoted
from featsieve.preprocessing.assay import FEWEST_FEATURES
from featsieve.tasks.target import Target, unit_columns

HANDLING = re.compile(  # how, where or when a sample was collected or measured
    r"(?i)(.{0,20}[\W_])?(batch|plate|site|cent(er|re)|hospital|clinic|institut\w*|cohort|study"
    r"|lab|laboratory|run|lane|flow.?cell|slide|chip|array|sentrix|scanner|instrument|machine"
    r"|platform|operator|technician|kit|lot|box|freezer|rack|pool|plex|protocol|date|order|rin"
    r"|sequencer|biobank|storage|extraction)"
    r"(id|no|num|number|name|date|order|\d+)?([\W_].{0,12})?"
)
# Shares of the target's variance. Of two even classes, these are ROC AUCs near 0.66 and 0.82.
NOTABLE, STRONG = 0.1, 0.4
RESTATED = 0.99
BY_CHANCE = 1e-3
LEAST_AGREEING = 0.75  # share of the features that rise with the totals
NARROW, FEWEST_IN_TOTAL = 50, 4  # features
MOST_ROWS, MOST_ENTRIES = 2000, 2**22
SIZEABLE, FEWEST_IN_CLASS = 40, 10  # rows
SEPARATED = 0.99
NAMED = 3


def is_handling(cells: pd.Series) -> bool:
    name = re.sub("(?<=[a-z])(?=[A-Z])", " ", str(cells.name))
    return bool(HANDLING.fullmatch(name)) or as_dates(cells) is not None


def on_descriptors(descriptors: pd.DataFrame, samples: Samples) -> list[str]:
    """A column on the samples' handling should not follow the target at all. Many clinical ones do,
    and count only if they follow it closely without being the target under another name.
    """
    found = []
    for name, cells in descriptors.items():
        dates = as_dates(cells)
        link = Association.of(cells if dates is None else dates, samples)
        if is_handling(cells):
            is_evident = link.strength > NOTABLE
        else:
            is_outcome = samples.task == "survival" or CELL_TYPES.search(str(name))
            is_evident = STRONG < link.strength < RESTATED and not is_outcome
        if is_evident and link.p < BY_CHANCE:
            found.append((link, f"{quoted(name)} ({link.score})"))
    if not found:
        return []
    shown = listed((text for _, text in sorted(found, key=lambda pair: pair[0].p)), NAMED)
    subject = f"The column {shown} follows" if len(found) == 1 else f"The columns {shown} follow"
    return [
        f"{subject} the target. If samples that differ in that were collected or measured "
        "differently, the panel may detect this and not the target."
    ]


def on_totals(table: Table, samples: Samples, *, are_counts: bool, assay: str = "") -> list[str]:
    """Whether one assay's totals follow the target, through most features and not a few."""
    if table.shape[1] < FEWEST_FEATURES:
        return []
    rows = probed_rows(table, MOST_ROWS if table.shape[1] <= MOST_ROWS else MOST_ROWS // 4)
    columns = spread(table.shape[1], MOST_ENTRIES // len(rows))
    values = _filled(dense(read(table, rows, columns)).astype(float))
    totals, samples = values.sum(axis=1), samples.of_rows(rows)
    if not totals.std() > 1e-3 * abs(totals.mean()):
        return []
    sizes = abs(values).mean(axis=0)
    is_narrow = len(sizes) <= NARROW and not are_counts and np.mean(values % 1 == 0) < 0.9
    if is_narrow and sizes.sum() ** 2 < FEWEST_IN_TOTAL * (sizes @ sizes):
        return []  # a table of mixed units, whose total is only its largest columns
    link = Association.of(pd.Series(totals), samples)
    if link.strength < NOTABLE or link.p > BY_CHANCE:
        return []
    numbers = unit_columns(rankdata(samples.target.as_numbers(), axis=0))
    expected = numbers @ (numbers.T @ rankdata(totals))
    if np.mean(expected @ values[:, np.ptp(values, axis=0) > 0] > 0) < LEAST_AGREEING:
        return []
    of_assay = f" of {assay}" if assay else ""
    if are_counts:
        return [
            f"The samples' depth{of_assay} follows the target: the totals alone have {link.score}. "
            "Normalising evens out the counts, but a rare feature is still detected more often in "
            "a deep sample."
        ]
    return [
        f"The samples' totals{of_assay} follow the target, through most features at once, and "
        f"alone have {link.score}. If that comes from how they were measured, so may the score. "
        f"For counts or Ct values, see {parameter('normalize')}."
    ]


def on_missing_values(values: pd.DataFrame, samples: Samples, n_candidates: int) -> list[str]:
    """The panel was chosen from many columns, so chance gets as many tries."""
    absent = values.isna().loc[:, lambda frame: frame.any()]
    links = {name: Association.of(cells, samples) for name, cells in absent.items()}
    found = [
        name
        for name, link in sorted(links.items(), key=lambda pair: pair[1].p)
        if link.strength > NOTABLE / 2 and link.p < min(BY_CHANCE, 0.05 / n_candidates)
    ]
    if not found:
        return []
    flags, numbers = unit_columns(absent[found].to_numpy(float)), samples.target.as_numbers()
    pattern = flags @ np.linalg.svd(flags.T @ unit_columns(numbers), full_matrices=False).U[:, 0]
    if (link := Association.of(pd.Series(pattern.round(9)), samples)).strength < NOTABLE:
        return []
    return [
        f"The pattern of missing values in {listed(map(quoted, found), NAMED)} follows the target, "
        f"and alone has {link.score}. Make sure that they will be missing for the same reasons in "
        "new samples."
    ]


def on_separators(values: pd.DataFrame, target: Target) -> list[str]:
    """Columns that alone all but settle the target of a sizeable study."""
    if len(values) < SIZEABLE:
        return []
    found = [name for name, cells in values.items() if _separation(cells, target) >= SEPARATED]
    if not found:
        return []
    subject = (
        quoted(found[0]) if len(found) == 1 else f"Each of {listed(map(quoted, found), NAMED)}"
    )
    return [
        f"{subject} alone all but settles the target. Make sure that it was measured without "
        "knowing the target, and is no consequence of it."
    ]


def _separation(cells: pd.Series, target: Target) -> float:
    """The least ROC AUC between two classes, or the best rank correlation with a number."""
    ranks = cells.rank(na_option="top").to_numpy()
    if (classes := target.as_classes()) is None:
        numbers = rankdata(pd.DataFrame(target.plain()).to_numpy(float), axis=0)
        return float(abs(unit_columns(ranks[:, None]).T @ unit_columns(numbers)).max())
    members = [ranks[classes.codes == code] for code in range(len(classes.labels))]
    members = sorted((one for one in members if len(one) >= FEWEST_IN_CLASS), key=np.median)
    areas = [
        np.mean(np.searchsorted(np.sort(lower), upper)) / len(lower)
        for lower, upper in pairwise(members)
    ]
    return min(areas, default=0)


def _filled(values: HostArray) -> HostArray:
    known = np.count_nonzero(~np.isnan(values), axis=0)
    return np.where(np.isnan(values), np.nansum(values, axis=0) / np.maximum(known, 1), values)
