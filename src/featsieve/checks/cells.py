"""Whether the rows are single cells, judged by how the values behave."""

import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.data.levels import levels_of
from featsieve.data.probes import probed_rows
from featsieve.engine.tables import Table, read, stored_values
from featsieve.preprocessing.kinds import column_kinds

FEWEST_CELLS, FEWEST_GENES = 300, 20
MOST_FILLED = 2 / 3
USUAL_COUNT = 5  # the median of those above 0, at most; bulk samples are far deeper
USUAL_DISPERSION = 10  # variance over mean, at most; taxa vary far more between samples
LARGEST_LOG = 20


def behave_as_cells(table: Table) -> bool:
    """Whether these are many rows of sparse, small counts, as they were or normalised."""
    if table.shape[0] < FEWEST_CELLS or table.shape[1] < FEWEST_GENES or levels_of(table):
        return False
    probe = read(table, probed_rows(table))
    values = stored_values(probe)
    filled = np.count_nonzero(values) / (probe.shape[0] * probe.shape[1])
    if not 0 < filled < MOST_FILLED or not (values >= 0).all() or np.ptp(values[values > 0]) == 0:
        return False
    counts = sparse.csr_array(probe, dtype=float, copy=True)
    counts.eliminate_zeros()
    if (counts.data % 1).any():
        counts = _counts_behind(counts.expm1() if are_logs(probe) else counts)
        if np.mean(abs(counts.data - counts.data.round()) < 0.02) < 0.95:
            return False
    means, squares = counts.mean(axis=0), counts.power(2).mean(axis=0)
    common = means >= np.median(means[means > 0])
    usual = np.median(squares[common] / means[common] - means[common])
    if np.median(counts.data) > USUAL_COUNT or not 0.9 < usual <= USUAL_DISPERSION:
        return False
    return "count" in column_kinds(counts.rint(), None)


def are_logs(table: Table) -> bool:
    """Of a table of expression: whether it has been logged."""
    values = stored_values(read(table, probed_rows(table)))
    return bool(((values < 0) | (values % 1 > 0)).any() and np.nanmax(values) < LARGEST_LOG)


def _counts_behind(scaled: sparse.csr_array) -> sparse.csr_array:
    """A cell's least value stands for one count."""
    cells = scaled.tocoo().row
    scaled.data /= pd.Series(scaled.data).groupby(cells).transform("min").to_numpy()
    return scaled
