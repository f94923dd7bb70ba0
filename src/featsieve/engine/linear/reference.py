"""A reference model of all the features, from which a panel of a few can learn."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from featsieve.engine.arrays import HostArray

MOST_ROWS = 1000  # beyond that, the labels say enough by themselves
WIDTH = 4  # of the Gaussian kernel, against a mean squared distance of 2 between rows
MOST_SAY = 1.2  # of the reference, where the labels have 1
SAY_A_CORRELATION = 5  # so that a reference that predicts nothing adds no noise


@dataclass(frozen=True)
class Reference:
    """Kernel ridge regression. Its leave-one-out predictions take noise out of a target.

    A panel that is fitted to the result is a projection (Piironen and Vehtari, 2020).
    """

    kernel: HostArray
    rows: HostArray  # of the table, in order; one for each of the kernel's
    penalty: float
    _inverses: dict[bytes, HostArray] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, values: HostArray, penalty: float) -> Self:
        """From standardised columns. No label enters the kernel, so it serves every fold."""
        products = (values @ values.T).astype(float) / values.shape[1]
        distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
        return cls(WIDTH / 2 * np.exp(-distances / WIDTH), np.arange(len(values)), penalty)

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
        say = np.clip(SAY_A_CORRELATION * correlations, 0, MOST_SAY)
        return mean + (own + say * guesses) / (1 + say * correlations)

    def _inverse(self, rows: HostArray) -> HostArray:
        """Of the penalised kernel, with a free intercept."""
        if (key := rows.tobytes()) not in self._inverses:
            places = np.searchsorted(self.rows, rows)
            system = self.kernel[np.ix_(places, places)] + self.penalty * np.eye(len(rows))
            inverse = np.linalg.inv(system)
            sums = inverse.sum(axis=0)
            self._inverses[key] = (inverse - np.outer(sums, sums / sums.sum())).astype(np.float32)
        return self._inverses[key]
