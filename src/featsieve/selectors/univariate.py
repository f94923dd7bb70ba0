"""What each feature says of the target by itself."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import false_discovery_control

from featsieve.engine.arrays import HostArray, slices
from featsieve.engine.tables import Table, dense, read
from featsieve.preprocessing.categories import Indicators
from featsieve.preprocessing.shapes import fit_shapes
from featsieve.selectors.covariates import encode_covariates
from featsieve.tasks.splits import stratified_sample
from featsieve.tasks.target import Target, in_units_of_effect

MOST_CELLS, ENOUGH_ROWS = 2**25, 2000  # a table beyond both is tested on a sample of its rows


def each_feature(
    table: Table,
    target: Target,
    subjects: HostArray | None = None,
    covariates: pd.DataFrame | None = None,
    columns: HostArray | None = None,
) -> pd.DataFrame:
    """A row for each column: its `effect`, its `p`, and Benjamini and Hochberg's `q` among them.

    Only measured values count, logged if they span about 50-fold, and beyond the covariates. A
    category stands for its most telling level, and its p allows for that choice.
    """
    columns = np.arange(table.shape[1]) if columns is None else columns
    found = np.full((3, len(columns)), np.nan)
    if target.supervised:
        target, indicators = target.of_interest(), Indicators.of(table)
        shown = indicators.most_telling(table, target.as_numbers())[columns]
        subjects = np.arange(len(target)) if subjects is None else subjects
        found[:2] = _tests(indicators.apply(table), shown, target, subjects, covariates)
        n_levels = np.bincount(indicators.sources)[columns]
        found[1] = np.minimum(found[1] * np.where(n_levels > 2, n_levels, 1), 1)
        tested = ~np.isnan(found[1])
        found[2, tested] = false_discovery_control(found[1, tested])
    return pd.DataFrame(found.T, columns=["effect", "p", "q"])


def _tests(
    table: Table,
    columns: HostArray,
    target: Target,
    subjects: HostArray,
    covariates: pd.DataFrame | None,
) -> HostArray:
    rng, most = np.random.default_rng(0), max(ENOUGH_ROWS, MOST_CELLS // table.shape[1])
    rows = np.flatnonzero(stratified_sample(target.strata(), most, rng))
    given = np.empty((len(target), 0)) if covariates is None else encode_covariates(covariates, rng)
    piece, target = read(table, rows, columns), target.of_rows(rows)
    subjects = pd.factorize(subjects[rows])[0]
    (scaling,) = fit_shapes(piece, target, subjects, rng, ["clipped"]).values()
    scaling = replace(scaling, limit=np.inf, fill=np.full(len(columns), np.nan))
    members, firsts, sets = _units(target, subjects)
    given, target = in_units_of_effect(_means(members, given[rows])), target.of_rows(firsts)
    piece, found = piece.tocsc() if sparse.issparse(piece) else piece, []
    for block in slices(len(columns), len(rows), 2**20):
        values = _means(members, scaling.of(block).apply(dense(piece[:, block])))
        found.append(target.effects_and_p(in_units_of_effect(values), given, sets))
    return np.hstack(found)


def _units(target: Target, subjects: HostArray) -> tuple[sparse.csr_array, HostArray, HostArray]:
    """What is tested: the rows of each unit, its first row, and the set that it is compared in.

    A subject's rows with the same target are one unit. If most subjects have several units, these
    are compared within the subject. If not, each subject gives only its first.
    """
    keys = np.column_stack([subjects, target.as_numbers().round(9)])
    _, firsts, units = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    members = sparse.csr_array((np.ones(len(units)), (units, np.arange(len(units)))))
    if np.mean(np.bincount(subjects[firsts]) > 1) > 0.5:
        return members, firsts, subjects[firsts]
    kept = units[np.unique(subjects, return_index=True)[1]]
    return members[kept], firsts[kept], np.zeros(len(kept), dtype=int)


def _means(members: sparse.csr_array, values: HostArray) -> HostArray:
    measured = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return (members @ np.where(measured, values, 0)) / (members @ measured)
