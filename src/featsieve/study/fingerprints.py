"""Recognising the rows that a model was trained on, without keeping them."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

import numpy as np
from scipy.stats import binom

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, blocks, dense

BY_CHANCE = 1e-3


@dataclass(frozen=True)
class Fingerprints:
    """An eight-byte hash of each row, on some of the columns."""

    columns: HostArray
    hashes: HostArray

    @classmethod
    def of(cls, table: Table, columns: HostArray) -> Self:
        return cls(columns, np.sort(_hashes(table, columns)))

    def count_seen(self, table: Table, columns: HostArray) -> int:
        """How many rows are training rows; 0 if no more match than would by chance.

        Rows of a few discrete values match by chance, as often as the training rows match each
        other. Where nearly all do, only the very same set of rows can be recognised.
        """
        hashes = np.sort(_hashes(table, columns))
        matches = int(np.isin(hashes, self.hashes).sum())
        alone = np.count_nonzero(np.unique(self.hashes, return_counts=True)[1] == 1)
        chance = binom.sf(matches - 1, len(hashes), 1 - alone / len(self.hashes))
        return matches if chance < BY_CHANCE or np.array_equal(hashes, self.hashes) else 0


def _hashes(table: Table, columns: HostArray) -> HostArray:
    digests = []
    for _, piece in blocks(table, columns):
        # Single precision, so that a trip through a text file or another type changes nothing.
        with np.errstate(over="ignore"):
            rows = np.nan_to_num(dense(piece).astype("<f4") + 0, nan=np.inf)
        digests += [blake2b(row.tobytes(), digest_size=8).digest() for row in rows]
    return np.frombuffer(b"".join(digests), dtype="<u8")
