"""What a missing value stands for: a typical one, an undetected one, or a sign of the target."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from featsieve.engine.arrays import HostArray, slices
from featsieve.engine.scaling import LIMIT, Scaling, sample_rows
from featsieve.engine.tables import Piece, Table, dense, read
from featsieve.tasks.target import Target

MOST_PROBED = 500  # columns, incomplete ones and in all
CLEARLY_LOW = -2.5  # standard errors
FALSE_ALARM = 0.01  # the chance that any column's missingness is wrongly taken to follow the target
CLEAR_SLOPE = 2.0  # standard errors


def with_fill_values(
    scaling: Scaling, table: Table, target: Target, subjects: HostArray, rng: np.random.Generator
) -> Scaling:
    """The scaling, with a fill value for each column in which the mean would not do."""
    rows = target.independent_rows(subjects)
    rows = np.sort(rows[sample_rows(len(rows), rng)])
    sample = read(table, slice(None) if len(rows) == len(target) else rows)
    columns = _incomplete_columns(sample)
    columns = columns[scaling.spread[columns] > 0]
    if not len(columns):
        return scaling
    fills = np.zeros(sample.shape[1])
    if _missing_means_low(sample, scaling, columns):  # so too in columns that have none yet
        for part in _parts(np.arange(len(fills)), len(rows)):
            fills[part] = _standardised(sample, scaling, part)[0].min(axis=0)
    if target.supervised:
        numbers = target.of_interest().as_numbers()[rows]
        for part in _parts(columns, len(rows)):
            values, missing = _standardised(sample, scaling, part)
            telling, places = _places_by_target(values, missing, numbers, n_tests=len(columns))
            fills[part[telling]] = places[telling]
    return replace(scaling, fill=fills)


def _parts(columns: HostArray, n_rows: int) -> list[HostArray]:
    return [columns[block] for block in slices(len(columns), n_rows)]


def _incomplete_columns(sample: Piece) -> HostArray:
    if sparse.issparse(sample):
        return np.unique(sample.indices[np.isnan(sample.data)])
    return np.flatnonzero(np.isnan(sample.min(axis=0)))  # without a mask as large as the table


def _standardised(
    sample: Piece, scaling: Scaling, columns: HostArray
) -> tuple[HostArray, HostArray]:
    """The columns with 0 for their missing values, and where those are."""
    raw = dense(sample[:, columns])
    return scaling.of(columns).apply(raw), np.isnan(raw)


def _missing_means_low(sample: Piece, scaling: Scaling, incomplete: HostArray) -> bool:
    """Whether values are missing where the columns most like theirs say that they are low.

    Columns are never compared by their raw levels, so units do not matter. The evidence is
    counted by samples, since one failed sample can lack the values of many columns.
    """
    probed = _spread_over(incomplete)
    others = np.union1d(probed, _spread_over(np.arange(sample.shape[1])))
    values, missing = _standardised(sample, scaling, probed)
    neighbours, _ = _standardised(sample, scaling, others)
    likeness = neighbours.T @ values / len(values)
    likeness[others[:, None] == probed] = 0
    expected = neighbours @ (likeness * likeness * likeness)
    expected /= expected.std(axis=0) + 1e-12
    by_sample = np.sum(expected * (missing - missing.mean(axis=0)), axis=1)
    return bool(by_sample.sum() < CLEARLY_LOW * by_sample.std() * np.sqrt(len(by_sample)))


def _spread_over(columns: HostArray) -> HostArray:
    return columns[:: -(-len(columns) // MOST_PROBED)]


def _places_by_target(
    values: HostArray, missing: HostArray, numbers: HostArray, n_tests: int
) -> tuple[HostArray, HostArray]:
    """The columns whose missingness follows the target, and the value that says the same of it."""
    outputs = (numbers - numbers.mean(axis=0)) / (numbers.std(axis=0) + 1e-12)
    links = missing.T @ outputs / len(outputs)
    closest = abs(links).argmax(axis=1)
    target, link = outputs[:, closest], links[np.arange(len(links)), closest]

    usual = missing.mean(axis=0).clip(1e-6, 1 - 1e-6)
    chances = np.clip(usual + link * target, 1e-6, 1 - 1e-6)
    gain = np.log(np.where(missing, chances / usual, (1 - chances) / (1 - usual))).sum(axis=0)
    telling = 2 * gain > chdtri(1, FALSE_ALARM / (n_tests * outputs.shape[1]))

    difference = link / (usual * (1 - usual))  # of the target, between missing and measured values
    measured = np.where(missing, 0, target + usual * difference)
    squares = np.square(values).sum(axis=0) + 1e-12
    slope = np.sum(values * measured, axis=0) / squares
    clear = abs(slope) > CLEAR_SLOPE / np.sqrt(squares)
    places = np.divide(difference, slope, out=np.full(len(slope), -LIMIT), where=clear)
    return telling, places.clip(-LIMIT, LIMIT)
