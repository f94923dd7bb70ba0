"""Several centres a class, by k-means, as the target of a centroid-encoder."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from featsieve.engine.arrays import HostArray, download
from featsieve.engine.centroid_phases import Centres
from featsieve.engine.design import Design
from featsieve.tasks.classification import Classes


def find_centres(
    design: Design, classes: Classes, counts: Sequence[int], rng: np.random.Generator
) -> Centres:
    """Centres in class order. A class with too few distinct rows gets fewer than its count."""
    codes, found = np.zeros(design.n_rows, dtype=int), 0
    seed = int(rng.integers(2**31))
    for label in np.unique(classes.codes):
        members = np.flatnonzero(classes.codes == label)
        codes[members] = found + _clusters(design, members, min(counts[label], len(members)), seed)
        found = int(codes.max()) + 1
    return Centres(design.group_means(codes), codes, classes.shares_lifting_the_rare())


def _clusters(design: Design, members: HostArray, count: int, seed: int) -> HostArray:
    if count == 1:
        return np.zeros(len(members), dtype=int)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        means = KMeans(count, random_state=seed).fit(download(design.rows(members)))
    return np.unique(means.labels_, return_inverse=True)[1]
