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
LEAST_WEIGHT = 0.3  # of a gene in a type that lacks it
PRIOR_ROWS = 5  # a small class's radius leans on the others'


@dataclass(frozen=True)
class Novelty:
    """Compares a sample's distance from the nearest class mean with that of the class's own."""

    scales: HostArray  # of the columns
    centres: HostArray  # a row for each class, in those scales
    weights: HostArray  # likewise: to lack a gene that a type always has says most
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
        scales = np.where((frame.std() > 0) & (not are_log_counts), frame.std(), 1)
        centres = frame.groupby(codes).mean().fillna(frame.mean()).fillna(0).to_numpy() / scales
        weights = centres + LEAST_WEIGHT if are_log_counts else np.ones_like(centres)
        scaled, sizes = frame.to_numpy() / scales, np.bincount(codes)[codes]

        def distances(classes: HostArray) -> HostArray:
            """From its own class, a row lies as far as from the mean of the others."""
            further = 2 * np.log(sizes / np.maximum(sizes - 1, 1)) * (classes == codes)
            return _log_distances(scaled, centres[classes], weights[classes]) + further

        own = pd.Series(distances(codes)).where(sizes > 1)
        depth = pd.Series(np.zeros(len(rows)) if depths is None else np.log1p(depths[rows]))
        deeper = depth - depth.groupby(codes).transform("mean")
        slope = float((deeper * own).sum() / (np.square(deeper).sum() + 1))
        own -= slope * depth
        totals, counts = own.groupby(codes).sum(), own.groupby(codes).count()
        radii = ((totals + PRIOR_ROWS * own.mean()) / (counts + PRIOR_ROWS)).to_numpy()
        nearest = _nearest(scaled, centres)
        excess = np.nan_to_num(distances(nearest) - radii[nearest] - slope * depth)
        limit = np.quantile(excess, 1 - FLAGGED, weights=stands_for[rows], method="inverted_cdf")
        optimism = (OPTIMISM + 2 * len(radii)) / max(values.shape[0] - len(radii), 1)
        return cls(scales, centres, weights, radii, slope, float(limit + optimism))

    def unfamiliar(self, values: Piece, depths: HostArray | None = None) -> HostArray:
        """For each row, by itself and from the values that it has."""
        scaled = dense(values) / self.scales
        nearest = _nearest(scaled, self.centres)
        usual = self.radii[nearest] + (0 if depths is None else self.slope * np.log1p(depths))
        distances = _log_distances(scaled, self.centres[nearest], self.weights[nearest])
        return distances - usual > self.limit


def _nearest(values: HostArray, centres: HostArray) -> HostArray:
    return (~np.isnan(values) @ centres.T**2 - 2 * np.nan_to_num(values) @ centres.T).argmin(axis=1)


def _log_distances(values: HostArray, centres: HostArray, weights: HostArray) -> HostArray:
    """Of each row from its centre: the log mean square over its known values. NaN without any."""
    squares = pd.DataFrame(weights * np.square(values - centres)).mean(axis=1)
    return np.log(squares.to_numpy() + 1e-9)
