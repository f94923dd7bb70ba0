"""Features that give the target away."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaln, logsumexp

from featsieve.checks.endpoints import other_endpoints
from featsieve.data.probes import n_levels, probed_rows
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, columns_of, dense, is_sparse, read

ROWS_PROBED, MORE_ROWS = 64, 1200
CLASSES_PROBED = 50
MOST_SUSPECTS = 500
MOST_EXPECTED_BY_CHANCE = 0.2
FEWEST_MARKED = 10  # rows; a true marker of fewer can be the same in them all
MOST_SINGLE = 0.1  # share of the rows whose value of a code no other row has
MANY_DISCRETE = 20


def leaks(table: Table, names: HostArray, samples: Samples) -> list[int]:
    """The columns that recode the target, or are another outcome of a survival study."""
    if not samples.target.supervised or not table.shape[1]:
        return []
    has_classes, found = (
        samples.target.as_classes() is not None,
        other_endpoints(table, names, samples),
    )
    for _, labels in pd.DataFrame(samples.target.plain()).items():
        codes = pd.factorize(labels, sort=True)[0]
        found += _recodings(table, codes, classes=has_classes or codes.max() == 1)
    return sorted(set(found))


def _recodings(table: Table, codes: HostArray, *, classes: bool) -> list[int]:
    """Columns that are a coarser or finer code of the classes, or sort as the target does."""
    if codes.max() < 1:
        return []
    # Most columns fail on a few rows, and a sparse one that passes by chance fails on some more.
    rows = probed_rows(table, ROWS_PROBED)
    if classes:
        rows = np.union1d(rows, np.unique(codes, return_index=True)[1][:CLASSES_PROBED])
    probe = read(table, rows)
    used = np.unique(probe.indices) if is_sparse(table) else np.arange(probe.shape[1])
    probe = dense(probe[:, used]).astype(float, copy=False)
    levels = n_levels(probe)
    suspects = np.flatnonzero((levels > 1) & _may_recode(probe, codes[rows], classes))
    marked = np.count_nonzero(probe[:, suspects], axis=0)
    suspects = np.sort(used[suspects[np.argsort(-marked, kind="stable")[:MOST_SUSPECTS]]])
    if len(suspects) and len(codes) > MORE_ROWS:
        rows = probed_rows(table, MORE_ROWS)
        more = dense(read(table, rows, suspects)).astype(float)
        suspects = suspects[(n_levels(more) == 1) | _may_recode(more, codes[rows], classes)]
    if not len(suspects):
        return []
    among_discrete, order = is_sparse(table) or _are_discrete(probe), np.argsort(codes)
    columns = columns_of(table, suspects)
    columns = columns.tocsc() if sparse.issparse(columns) else columns
    return [
        suspect
        for j, suspect in enumerate(suspects.tolist())
        if _is_recoding(
            dense(columns[:, [j]])[order, 0], codes[order], levels, classes, among_discrete
        )
    ]


def _may_recode(values: HostArray, codes: HostArray, classes: bool) -> HostArray:
    order = np.argsort(codes)
    values, codes = values[order], codes[order]
    found = _follow(values, codes, classes)
    if classes:
        coarse = np.flatnonzero(n_levels(values) <= 0.9 * len(values))
        found[coarse] |= _tell_classes(values[:, coarse], codes)
    return found


def _are_discrete(values: HostArray) -> bool:
    """Among counts or genotypes, a true marker also takes a few values, each in one class."""
    n_whole = np.count_nonzero(~(np.floor(values) < values).any(axis=0))
    return bool(n_whole > max(MANY_DISCRETE, values.shape[1] / 2) or np.mean(values == 0) > 0.5)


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
