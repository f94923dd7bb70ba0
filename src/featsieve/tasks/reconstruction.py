"""No target: the table's own structure takes its place."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from featsieve.engine.arrays import HostArray, download
from featsieve.engine.design import Design
from featsieve.tasks.regression import Quantities
from featsieve.tasks.scores import Tally

COMPONENTS = 50
SAMPLE_ENTRIES = 2**25
LEAST_SHARED = 0.01


@dataclass(frozen=True)
class Structure(Quantities):
    """Quantities on one scale, so that each counts by its variance."""

    task = "unsupervised"

    @classmethod
    def on_one_scale(cls, values: HostArray, spread: float = 1) -> Self:
        return cls(values, values.mean(axis=0), np.full(values.shape[1], spread))

    @classmethod
    def within(cls, design: Design, rng: np.random.Generator) -> Self:
        """The principal components, each with only the variance that columns share."""
        rows = np.sort(rng.permutation(design.n_rows)[: max(256, SAMPLE_ENTRIES // design.width)])
        sample = download(design.rows(rows))
        count, seed = min(COMPONENTS, *sample.shape), int(rng.integers(2**31))
        _, lengths, axes = randomized_svd(sample, count, random_state=seed)
        variances = lengths**2 / len(rows)
        # Independent columns give components up to this size (Marchenko and Pastur).
        noise = (1 + np.sqrt(design.width / len(rows))) ** 2
        shared = np.maximum(1 - noise / np.maximum(variances, noise), LEAST_SHARED)
        axes = design.backend.upload(axes.T * np.sqrt(shared))
        values = np.concatenate([download(block @ axes) for _, block in design.blocks()])
        return cls.on_one_scale(values.astype(float), float(values.std(axis=0).max()))

    def tamed(self, rng: np.random.Generator) -> Self:
        return self

    def tallies(self, predictions: HostArray) -> dict[str, Tally]:
        hits, trials = super().tallies(predictions)["r2"]
        return {"r2": Tally(hits.sum(keepdims=True), trials.sum(keepdims=True))}
