"""A reference model of all the features, from which a panel of a few can learn."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from featsieve.engine.arrays import HostArray, download
from featsieve.engine.design import Design

MOST_ROWS = 1000  # beyond that, the labels say enough by themselves
MOST_COLUMNS = 5000  # a sample of them tells as well which rows are alike
LEAST_STRUCTURE = 2  # a column's mean sum of squared correlations, where its own is 1
WIDTH = 4  # of the Gaussian kernel, against a mean squared distance of 2 between rows
PENALTY = 0.2
MOST_SAY, ROWS_FOR_AN_EQUAL_SAY = 1.4, 50  # of the reference, where the target has 1


@dataclass(frozen=True)
class Reference:
    """Kernel ridge regression. Its leave-one-out predictions take noise out of a target.

    A panel that is fitted to the result is a projection (Piironen and Vehtari, 2020).
    """

    kernel: HostArray
    rows: HostArray  # of the table, in order; one for each of the kernel's
    _inverses: dict[bytes, HostArray] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, design: Design, columns: HostArray) -> Self | None:
        """None if the columns are nearly independent, and so say nothing of each other.

        No label enters the kernel, so it serves every fold.
        """
        if not 2 < design.n_rows <= MOST_ROWS:
            return None
        rows = np.arange(design.n_rows)
        values = download(design.part(rows, columns[:: -(-len(columns) // MOST_COLUMNS)]))
        values -= values.mean(axis=0)
        products = (values @ values.T).astype(float) / values.shape[1]
        by_chance = np.square(values.var(axis=0)).mean() / values.shape[1]
        if products[np.triu_indices(len(rows), 1)].var() < LEAST_STRUCTURE * by_chance:
            return None
        distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
        return cls(WIDTH / 2 * np.exp(-distances / WIDTH), rows)

    def for_rows(self, rows: HostArray) -> Self:
        """For a table of which it saw only these rows."""
        return replace(self, rows=rows, _inverses={})

    def denoised(self, rows: HostArray, numbers: HostArray) -> HostArray:
        """The numbers of these rows, mixed with what the others among them predict for each."""
        mean, inverse = numbers.mean(axis=0), self._inverse(rows)
        own = numbers - mean
        # Leaving a row out moves the mean away from it, which is no evidence.
        guesses = own * len(own) / (len(own) - 1) - inverse @ own / inverse.diagonal()[:, None]
        guesses -= guesses.mean(axis=0)
        guesses *= own.std(axis=0) / (guesses.std(axis=0) + 1e-30)
        correlations = np.mean(own * guesses, axis=0) / (own.var(axis=0) + 1e-30)
        say = min(MOST_SAY, len(rows) / ROWS_FOR_AN_EQUAL_SAY)
        return mean + (own + say * guesses) / (1 + say * correlations.clip(0))

    def _inverse(self, rows: HostArray) -> HostArray:
        """Of the penalised kernel, with a free intercept."""
        if (key := rows.tobytes()) not in self._inverses:
            places = np.searchsorted(self.rows, rows)
            system = self.kernel[np.ix_(places, places)] + PENALTY * np.eye(len(rows))
            inverse = np.linalg.inv(system)
            sums = inverse.sum(axis=0)
            self._inverses[key] = (inverse - np.outer(sums, sums / sums.sum())).astype(np.float32)
        return self._inverses[key]
