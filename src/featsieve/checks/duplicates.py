"""Samples that are in a table twice."""

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.data.probes import spread
from featsieve.engine.tables import SomeRows, Table, blocks, dense, read

MOST_PROBED = 2000  # rows, and columns
FEW_VALUES = 10
DISCRETE_WEIGHT = 0.1  # codes and indicators go together, so each says less than it seems to
BY_CHANCE = 1e-6
FEWEST_TILED = 20


def copied_rows(
    table: Table, groups: np.ndarray | None = None, glimpse: np.ndarray | None = None
) -> list[np.ndarray]:
    """Sets of equal rows that chance does not explain, and that no one group holds.

    Rows that differ in `glimpse`, some columns that are at hand, need not be read.
    """
    codes = pd.factorize(_hashes(table if glimpse is None else glimpse))[0]
    if glimpse is not None and len(rows := np.flatnonzero(np.bincount(codes)[codes] > 1)):
        codes[rows] = len(codes) + pd.factorize(_hashes(SomeRows(table, rows)))[0]
        codes = pd.factorize(codes)[0]
    if codes.max() + 1 == len(codes):
        return []
    subjects = pd.Series(np.arange(len(codes)) if groups is None else groups)
    suspects = np.flatnonzero(subjects.groupby(codes).nunique() > 1)
    if not len(suspects):
        return []
    firsts = np.unique(codes, return_index=True)[1]
    tried = suspects[spread(len(suspects), MOST_PROBED)]
    probed = np.union1d(tried, spread(len(firsts), MOST_PROBED))
    values = dense(read(table, firsts[probed], spread(table.shape[1], MOST_PROBED))).astype(float)
    log_chances = sum(map(_log_chances, values.T), np.zeros(len(probed)))
    unlikely = probed[log_chances < np.log(2 * BY_CHANCE / len(codes) ** 2)]
    copied = np.intersect1d(tried, unlikely)
    if len(copied) > MOST_PROBED / 2 or _is_tiled(codes):
        copied = suspects
    members = pd.Series(codes).groupby(codes).indices
    return [np.asarray(members[code]) for code in copied]


def _is_tiled(codes: np.ndarray) -> bool:
    """Chance would leave some of many rows single, however coarse their values."""
    sizes = np.bincount(codes)
    return bool(len(sizes) >= FEWEST_TILED and np.gcd.reduce(sizes) > 1)


def _log_chances(column: np.ndarray) -> np.ndarray:
    """Of another row having each value. Zeros and missing values are no evidence."""
    levels, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    shares = (counts[codes] - 1) / len(column)
    telling = (column != 0) & ~np.isnan(column)
    typical = shares[telling].sum() / len(column)
    weight = 1 if len(levels) > min(FEW_VALUES, len(column) / 2) else DISCRETE_WEIGHT
    return weight * telling * np.log(np.maximum(shares, max(typical, len(column) ** -2)))


def _hashes(table: Table) -> np.ndarray:
    """A random sum of each row's bits, to which zeros add nothing, so sparse rows stay sparse."""
    weights = np.random.default_rng(0).integers(2**64, size=table.shape[1], dtype=np.uint64)
    sums = []
    for _, piece in blocks(table, np.arange(table.shape[1])):
        if sparse.issparse(piece):
            bits = sparse.csr_array((_bits(piece.data), piece.indices, piece.indptr), piece.shape)
        else:
            bits = _bits(piece)
        sums.append(bits @ weights)
    return np.concatenate(sums)


def _bits(values: np.ndarray) -> np.ndarray:
    bits = np.where(np.isnan(values), np.inf, values.astype(float) + 0).view(np.uint64)
    return bits ^ (bits >> 32) ^ (bits >> 52)  # round numbers end in zeros, which hash badly
