"""How much of a table the nonlinear screen can afford to test."""

from math import sqrt
from typing import NamedTuple, Self

import numpy as np

from featsieve.engine.design import Design

# The multiplications of one scan of the pairs, over all outputs. Up to the limit, it costs about as
# much as the linear search. Triples get half of it, within bounds of their own.
WORK_A_CELL, MOST_WORK = 2**12, 2**35
WORK_FOR_TRIPLES = 2**26, 2**32
GPU_BUDGET = 64  # times as much
MOST_CELLS, MOST_OUTPUTS, MOST_DEGREES = 2**24, 8, 3
FEWEST_ROWS, MOST_ROWS, FEWEST_ROWS_FOR_TRIPLES = 2000, 20_000, 256
COLUMNS_A_ROW = 20  # a few rows cannot single out a pair among more


class Budget(NamedTuple):
    outputs: int
    rows: int
    columns: int  # whose curves are tested, and their products with what has been found
    paired: int  # the first of those, of which every pair is tested
    degrees: int  # of the factors in those pairs
    tripled: int
    rows_for_triples: int  # the best triples are then tested on all `rows`

    @classmethod
    def of(cls, design: Design, n_outputs: int) -> Self:
        """Rows give way to columns, and higher degrees are tried only once every pair is."""
        n_rows, width, outputs = design.n_rows, design.width, min(n_outputs, MOST_OUTPUTS)
        scale = GPU_BUDGET if design.backend.replays else 1
        work = min(WORK_A_CELL * n_rows * width, MOST_WORK) * scale / outputs
        cells = min(MOST_CELLS * sqrt(scale) / outputs, design.cache_bytes / 8)
        affordable = min(cells / width, 2 * work / width**2, MOST_ROWS)
        rows = min(n_rows, int(max(affordable, FEWEST_ROWS)))
        columns = int(min(width, max(cells / rows, 2), COLUMNS_A_ROW * scale * rows))
        factors = int(sqrt(2 * work / rows))
        paired = min(columns, factors)
        degrees = min(factors // paired, MOST_DEGREES) if paired == width else 1
        work = np.clip(work / 2, *np.multiply(WORK_FOR_TRIPLES, scale / outputs))
        tripled = int(min(paired, rows / 2, np.cbrt(6 * work / min(rows, FEWEST_ROWS_FOR_TRIPLES))))
        rows_for_triples = int(min(rows, 6 * work / max(tripled, 1) ** 3))
        return cls(outputs, rows, columns, paired, degrees, tripled, rows_for_triples)
