"""Whether a sample is unlike every class that a model was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from featsieve.checks.cells import LARGEST_LOG
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Piece, dense
from featsieve.tasks.splits import stratified_sample

FLAGGED = 0.04  # of the training samples, which leaves room for new ones to stay under 5%
# The panel was chosen because the training samples' classes are tight in it. Choosing among d
# features takes about 2 (ln d + classes) / n from the log distances of n samples.
OPTIMISM = 25
MOST_ROWS = 20_000
PRIOR_ROWS = 5  # a small class's radius leans on the others'


@dataclass(frozen=True)
class Novelty:
    """Compares a sample's distance from the nearest class mean with that of the class's own."""

    scales: HostArray  # of the columns
    centres: HostArray  # a row for each class, in those scales
    radii: HostArray  # each class's usual log distance, at a log depth of 0
    slope: float  # of log distance on log depth: a shallow cell is noisy, and so lies further off
    limit: float

    @classmethod
    def of(cls, values: Piece, codes: HostArray, depths: HostArray | None = None) -> Self:
        """`depths` are the totals by which the values were normalised, if they were."""
        stands_for = stratified_sample(codes, MOST_ROWS, np.random.default_rng(0))
        rows = np.flatnonzero(stands_for)
        frame, codes = pd.DataFrame(dense(values[rows]), dtype=float), pd.factorize(codes[rows])[0]
        # Standardised, a rarely detected gene would count as much as one that defines a type.
        are_log_counts = frame.min().min() == 0 and frame.max().max() < LARGEST_LOG
        spreads = frame.std().to_numpy()
        scales = np.where((spreads > 0) & (not are_log_counts), spreads, 1)
        centres = (frame.groupby(codes).mean().fillna(frame.mean()).fillna(0) / scales).to_numpy()
        distances = _log_distances(frame.to_numpy() / scales, centres)
        sizes, at = np.bincount(codes)[codes], (np.arange(len(rows)), codes)
        distances[at] += 2 * np.log(sizes / np.maximum(sizes - 1, 1))  # as from the others' mean
        own = pd.Series(distances[at]).where(sizes > 1)
        depth = pd.Series(np.zeros(len(rows)) if depths is None else np.log1p(depths[rows]))
        deeper = depth - depth.groupby(codes).transform("mean")
        slope = float((deeper * own).sum() / (np.square(deeper).sum() + 1))
        own -= slope * depth
        totals, counts = own.groupby(codes).sum(), own.groupby(codes).count()
        radii = ((totals + PRIOR_ROWS * own.mean()) / (counts + PRIOR_ROWS)).to_numpy()
        excess = np.nan_to_num(_excess(distances, radii) - slope * depth)
        limit = np.quantile(excess, 1 - FLAGGED, weights=stands_for[rows], method="inverted_cdf")
        optimism = (OPTIMISM + 2 * len(radii)) / max(values.shape[0] - len(radii), 1)
        return cls(scales, centres, radii, slope, float(limit + optimism))

    def unfamiliar(self, values: Piece, depths: HostArray | None = None) -> HostArray:
        """For each row, by itself and from the values that it has."""
        excess = _excess(_log_distances(dense(values) / self.scales, self.centres), self.radii)
        return excess - (0 if depths is None else self.slope * np.log1p(depths)) > self.limit


def _excess(distances: HostArray, radii: HostArray) -> HostArray:
    return distances.min(axis=1) - radii[distances.argmin(axis=1)]


def _log_distances(values: HostArray, centres: HostArray) -> HostArray:
    """Of each row from each centre: the log mean square over its known values. NaN without any."""
    known, filled = ~np.isnan(values), np.nan_to_num(values)
    squares = np.square(filled).sum(axis=1)[:, None] - 2 * filled @ centres.T + known @ centres.T**2
    n_known = known.sum(axis=1, keepdims=True)
    return np.log(np.maximum(squares, 1e-6) / np.where(n_known > 0, n_known, np.nan))
