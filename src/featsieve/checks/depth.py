"""Sequencing depth that follows the target, and would pass for a signal."""

import math

import numpy as np
from scipy.stats import f as f_distribution

from featsieve.checks.counts import FEWEST_FEATURES, behaves_as_abundances, behaves_as_counts
from featsieve.checks.outcome import Outcome
from featsieve.data.levels import n_measurements
from featsieve.data.probes import probe, probed_rows
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, Table
from featsieve.preprocessing.normalisation import Normalize

BY_CHANCE = 1e-3
LEAST_EXPLAINED = 0.25  # of the variance of the log totals
LEAST_AGREEING = 0.75  # share of the features that rise with the depth
FEWEST_ABUNDANCES = 30  # features; fewer may well all be markers


def normalisation_for(table: Table, outcome: Outcome, assays: HostArray | None = None) -> Normalize:
    """Counts are normalised by library size, each assay by its own, and other values are not.

    Other abundances may be intensities, or counts that are all estimated, very deep or full of
    gaps. They are normalised if the totals follow the target.
    """
    if assays is None or len(set(assays)) == 1:
        return "library" if _needs_normalising(table, outcome) else None
    columns = {str(assay): np.flatnonzero(assays == assay) for assay in dict.fromkeys(assays)}
    return {
        assay: own.tolist()
        for assay, own in columns.items()
        if _needs_normalising(SomeColumns(table, own), outcome)
    } or None


def depth_follows_target(table: Table, outcome: Outcome) -> bool:
    """Whether the samples' totals differ with the target, through most features and not a few."""
    values, outcome = np.nan_to_num(probe(table)[1]), outcome.of_rows(probed_rows(table))
    totals = values.sum(axis=1)
    if n_measurements(table) < FEWEST_FEATURES or (values < 0).any() or not totals.all():
        return False
    logs = np.log(totals)[:, None]
    left = outcome.residuals(logs)
    freedom = outcome.freedom, len(logs) - outcome.freedom - 1
    if min(freedom) < 1 or logs.std() < 1e-3:
        return False
    explained = 1 - left.var() / logs.var()
    ratio = explained / freedom[0] / (max(1 - explained, 1e-12) / freedom[1])
    if explained < LEAST_EXPLAINED or f_distribution.sf(ratio, *freedom) > BY_CHANCE:
        return False
    expected = (logs - left - logs.mean())[:, 0]
    return bool(np.mean(expected @ values[:, values.any(axis=0)] > 0) > LEAST_AGREEING)


def are_logged_counts(table: Table) -> bool:
    """Whether these are log(1 + count), of counts that were never scaled by their depth."""
    values = probe(table)[1]
    if not np.nanmax(values) < 30:
        return False
    for base in (2, math.e, 10):
        counts = base**values - 1
        low = counts[(counts > 0) & (counts < 200)]
        whole = len(np.unique(low)) > 5 and np.mean(abs(low - low.round()) < 0.05) > 0.9
        if whole and behaves_as_counts(counts.round()):
            return True
    return False


def _needs_normalising(table: Table, outcome: Outcome) -> bool:
    if behaves_as_counts(table):
        return True
    is_wide = n_measurements(table) >= FEWEST_ABUNDANCES
    return is_wide and depth_follows_target(table, outcome) and behaves_as_abundances(table)
