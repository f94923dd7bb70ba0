"""Recognising the rows that a model was trained on, without keeping them."""

from dataclasses import dataclass
from hashlib import blake2b
from math import ceil
from typing import Self

import numpy as np
from scipy.stats import binom

from featsieve.data.probes import probed_rows, spread
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, blocks, columns_of, dense, read

BY_CHANCE = 1e-3
WITNESSES, WITNESS_SETS = 120, 3  # columns beside the panel, in sets that work without each other
LEVELS = 8
SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Fingerprints:
    """An eight-byte hash of each row on some of the columns: of its values, or of the levels that
    they fall in, which survive rounding.
    """

    columns: HostArray
    edges: HostArray | None  # (LEVELS - 1, columns)
    hashes: HostArray

    @classmethod
    def of(cls, table: Table, panel: HostArray) -> list[Self]:
        others = spread(table.shape[1], WITNESSES)
        panel, known = np.sort(panel), np.union1d(panel, others)
        witnesses = np.array_split(others, ceil(len(others) * WITNESS_SETS / WITNESSES))
        values, prints = columns_of(table, known), []
        for columns, coarse in [
            (panel, False),
            (known, False),
            (panel, True),
            *((w, True) for w in witnesses),
        ]:
            part = values[:, np.searchsorted(known, columns)]
            edges = _edges(part) if coarse else None
            prints.append(cls(columns, edges, np.sort(_hashes(part, edges))))
        return prints

    def count_seen(self, table: Table) -> int:
        """How many rows of these columns are training rows; 0 if chance could match as many.

        Rows of a few discrete values match by chance, as often as the training rows match each
        other. Where nearly all do, only the very same set of rows can be recognised.
        """
        hashes, is_exact = np.sort(_hashes(table, self.edges)), self.edges is None
        if np.array_equal(hashes, self.hashes) and (is_exact or len(np.unique(hashes)) > LEVELS):
            return len(hashes)
        distinct, counts = np.unique(self.hashes, return_counts=True)
        alone = distinct[counts == 1]
        unseen = 0 if is_exact else 2  # rows of levels may agree though none was seen to
        rate = 1 - len(alone) / (len(self.hashes) + unseen)
        rate = max(rate, min(1, len(distinct) * _coincidence(table)))
        chance = binom.sf(np.isin(alone, hashes).sum() - 1, len(hashes), rate)
        return int(np.isin(hashes, distinct).sum()) if chance < BY_CHANCE else 0


def _coincidence(table: Table) -> float:
    """The chance that two rows agree in every column, were the columns independent."""
    values = dense(read(table, probed_rows(table)))
    pairs = max(len(values) * (len(values) - 1), 1)
    counts = (np.unique(column, return_counts=True)[1] for column in values.T)
    return float(np.prod([one @ (one - 1) / pairs for one in counts]))


def _edges(table: Table) -> HostArray:
    """Cuts between the quantiles of each column, clear of its values."""
    rows = spread(table.shape[0], SAMPLE_ROWS)
    edges = []
    for column in dense(read(table, rows)).T.astype(float):
        values = np.unique(np.nan_to_num(column))
        middles = np.append(values[:-1] / 2 + values[1:] / 2, np.inf)
        edges.append(middles[np.arange(1, LEVELS) * (len(middles) - 1) // LEVELS])
    return np.transpose(edges)


def _hashes(table: Table, edges: HostArray | None) -> HostArray:
    digests = []
    for _, piece in blocks(table, np.arange(table.shape[1]), entries=2**18):
        values = dense(piece) if edges is None else (dense(piece)[:, None] > edges).sum(axis=1)
        # Single precision, so that a trip through a text file or another type changes nothing.
        with np.errstate(over="ignore"):
            rows = np.nan_to_num(values.astype("<f4") + 0, nan=np.inf)
        digests += [blake2b(row.tobytes(), digest_size=8).digest() for row in rows]
    return np.frombuffer(b"".join(digests), dtype="<u8")
