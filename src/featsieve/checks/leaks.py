"""Features that only recode the target."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaln, logsumexp
from scipy.stats import rankdata

from featsieve.checks.outcome import Outcome
from featsieve.data.probes import n_levels, probed_rows, spread
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Lazy, Table, columns_of, dense, read
from featsieve.tasks.inference import is_classes

ROWS_PROBED, MORE_ROWS = 64, 1200
CLASSES_PROBED = 50
MOST_SUSPECTS = 500
MOST_EXPECTED_BY_CHANCE = 0.2
FEWEST_MARKED = 10  # rows; a true marker of fewer can be the same in them all
MOST_SINGLE = 0.1  # share of the rows whose value of a code no other row has
MANY_DISCRETE = 20
SIZEABLE, FEWEST_IN_CLASS = 40, 10  # rows
SEPARATED = 0.99


def recodings(table: Table, labels: pd.Series, *, classes: bool | None = None) -> list[int]:
    """Columns that are a coarser or finer code of the classes, or sort as an amount does."""
    codes = pd.factorize(labels, sort=True)[0]
    if classes is None:
        classes = is_classes(labels) and codes.max() < len(codes) / 2
    if codes.max() < 1 or not (classes or labels.dtype.kind in "iuf"):
        return []
    order = np.argsort(codes, kind="stable")
    rows = _probed(order, codes, classes=classes, on_disk=isinstance(table, Lazy))
    probe = read(table, rows)
    is_sparse = sparse.issparse(probe)
    used = np.unique(probe.indices) if is_sparse else np.arange(probe.shape[1])
    probe = dense(probe[:, used] if is_sparse else probe).astype(float, copy=False)
    levels = n_levels(probe)
    suspected = _follow(probe, codes[rows], classes)
    if classes:
        coarse = np.flatnonzero((levels > 1) & (levels <= min(len(codes) / 4, 0.9 * len(rows))))
        for row in spread(len(rows), 4):  # most columns fail here, and need no sorting
            other_classes = np.ix_(codes[rows] != codes[rows[row]], coarse)
            coarse = coarse[~(probe[other_classes] == probe[row, coarse]).any(axis=0)]
        suspected[coarse] |= _tell_classes(probe[:, coarse], codes[rows])
    suspects = np.flatnonzero(suspected)
    marked = np.count_nonzero(probe[:, suspects], axis=0)
    suspects = np.sort(used[suspects[np.argsort(-marked, kind="stable")[:MOST_SUSPECTS]]])
    if len(suspects) and len(codes) > MORE_ROWS:
        suspects = _still_suspected(table, suspects, codes, classes=classes)
    if not len(suspects):
        return []
    among_discrete = is_sparse or _are_discrete(probe)
    columns = columns_of(table, suspects)
    columns = columns.tocsc() if sparse.issparse(columns) else columns
    return [
        suspect
        for j, suspect in enumerate(suspects.tolist())
        if _is_recoding(
            dense(columns[:, [j]])[order, 0], codes[order], levels, classes, among_discrete
        )
    ]


def _are_discrete(values: HostArray) -> bool:
    """Among counts or genotypes, a true marker also takes a few values, each in one class."""
    n_whole = np.count_nonzero(~(np.floor(values) < values).any(axis=0))
    return bool(n_whole > max(MANY_DISCRETE, values.shape[1] / 2) or np.mean(values == 0) > 0.5)


def separators(values: HostArray, outcome: Outcome) -> list[int]:
    """Columns that alone all but settle the target of a sizeable study."""
    if len(values) < SIZEABLE:
        return []
    return [j for j, column in enumerate(values.T) if _separation(column, outcome) >= SEPARATED]


def _separation(column: HostArray, outcome: Outcome) -> float:
    """The least ROC AUC between two classes, or the best rank correlation with an amount."""
    ranks = rankdata(np.nan_to_num(column, nan=-np.inf))
    if outcome.n_classes == 1:
        varied = [target for target in outcome.ranks.T if np.ptp(target) and np.ptp(ranks)]
        return max((abs(np.corrcoef(ranks, target)[0, 1]) for target in varied), default=0)
    members = [ranks[outcome.codes == code] for code in range(outcome.n_classes)]
    members = sorted((one for one in members if len(one) >= FEWEST_IN_CLASS), key=np.median)
    areas = [
        np.mean(np.searchsorted(np.sort(lower), upper)) / len(lower)
        for lower, upper in pairwise(members)
    ]
    return min(areas, default=0)


def _still_suspected(
    table: Table, suspects: HostArray, codes: HostArray, *, classes: bool
) -> HostArray:
    """Sparse columns often pass a small probe, and a larger one saves reading all of them."""
    rows = probed_rows(table, MORE_ROWS)
    order = np.argsort(codes[rows], kind="stable")
    values, codes = dense(read(table, rows, suspects))[order].astype(float), codes[rows][order]
    flat = (values == values[0]).all(axis=0)
    return suspects[
        flat | (classes & _tell_classes(values, codes)) | _follow(values, codes, classes)
    ]


def _probed(order: HostArray, codes: HostArray, *, classes: bool, on_disk: bool) -> HostArray:
    """Rows from all over and from rare classes, sorted by target. Most columns fail on these."""
    rows = np.arange(min(len(order), ROWS_PROBED))
    if not on_disk:
        rows = np.sort(order[spread(len(order), ROWS_PROBED)])
    if classes:
        rows = np.union1d(rows, np.unique(codes, return_index=True)[1][:CLASSES_PROBED])
    return rows[np.argsort(codes[rows], kind="stable")]


def _follow(values: HostArray, codes: HostArray, classes: bool) -> HostArray:
    """For rows sorted by their target: which columns vary, and only as the target does."""
    steps = np.diff(values, axis=0)
    rises, falls = steps > 0, steps < 0
    within_ties = (rises | falls)[np.diff(codes) == 0].any(axis=0)
    varies = np.fmin.reduce(values) < np.fmax.reduce(values)
    return varies & ~within_ties & (classes | ~(rises.any(axis=0) & falls.any(axis=0)))


def _tell_classes(values: HostArray, codes: HostArray) -> HostArray:
    """For rows sorted by class: which columns never have one value in two classes."""
    order = np.argsort(values, axis=0, kind="stable")
    ties = np.diff(np.take_along_axis(values, order, axis=0), axis=0) == 0
    return ~(ties & (np.diff(codes[order], axis=0) != 0)).any(axis=0)


def _is_recoding(
    column: HostArray, codes: HostArray, levels: HostArray, classes: bool, among_discrete: bool
) -> bool:
    """Among thousands of low counts in a dozen samples, some follow the classes by chance."""
    filled = ~np.isnan(column)
    column, codes = column[filled].astype(float), codes[filled]
    if filled.mean() < 0.5:
        return False
    _, firsts, counts = np.unique(column, return_index=True, return_counts=True)
    if _follow(column[:, None], codes, classes)[0]:
        marked = len(column) - counts.max()
        whole_code = len(counts) >= len(np.unique(codes))
        enough = marked >= FEWEST_MARKED or (whole_code and marked > (3 if among_discrete else 1))
        log_chance = _log_orderings(counts)
    elif classes and _tell_classes(column[:, None], codes)[0]:
        interleaved = np.count_nonzero(np.diff(codes[firsts])) >= len(np.unique(codes))
        repeated = np.count_nonzero(counts == 1) <= MOST_SINGLE * len(column)
        enough = repeated and len(counts) <= len(column) / 4 and (interleaved or not among_discrete)
        shares = np.unique(codes, return_counts=True)[1] / len(codes)
        log_chance = logsumexp(np.outer(counts, np.log(shares)), axis=1).sum()
    else:
        return False
    rivals = np.count_nonzero((levels > 1) & (levels <= len(counts)))
    return bool(enough and np.exp(log_chance) * rivals < MOST_EXPECTED_BY_CHANCE)


def _log_orderings(counts: HostArray) -> float:
    """The chance that values with these counts fall in one given order."""
    return float(gammaln(counts + 1).sum() - gammaln(counts.sum() + 1))
