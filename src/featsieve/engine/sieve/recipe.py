"""The sieve's settings, each a smooth function of the number of rows."""

from dataclasses import dataclass
from math import log2, sqrt

HALF_TRUSTED_ROWS = 200
FEW = 12  # inputs
NARROW = 100  # inputs; below this, drops are smaller and their effect is measured
VAST = 20_000  # inputs; above this, up to three quarters go in a round


@dataclass(frozen=True)
class Recipe:
    """A few rows support only a small network, briefly trained and held back from learning their
    noise. Many rows support a larger and freer one, and a measured loss. `trust` moves between
    the two.
    """

    n_rows: int

    @property
    def trust(self) -> float:
        return 1 / (1 + (HALF_TRUSTED_ROWS / self.n_rows) ** 2)

    @property
    def hidden(self) -> int:
        return round(self._between(16, 8 * log2(self.n_rows)))

    @property
    def steps(self) -> float:
        return self._between(4, 32) + sqrt(self.n_rows) / 5

    @property
    def rate(self) -> float:
        return self._between(5e-3, 1e-2)

    def alpha(self, width: int) -> float:
        """The strength of the l2,1-2 penalty on the first layer.

        It restrains only the last few inputs: on more, it would make the network lean on a few.
        """
        return self._between(0, 1e-2) + self._restraint / (1 + (width / FEW) ** 4)

    @property
    def decay(self) -> float:
        """The strength of the Frobenius penalty on the second."""
        return 1e-3 + self._restraint

    @property
    def noise(self) -> float:
        return 0.3 + 0.7 * (1 - self.trust) ** 2

    @property
    def redundancy_width(self) -> int:
        """From how many inputs down their covariance is used."""
        return round(self._between(NARROW, 500))

    @property
    def ridge(self) -> float:
        """Added to the diagonal of that covariance: the fewer the rows, the less it is believed."""
        return 0.1 + 100 / self.n_rows

    @property
    def probe_rows(self) -> int:
        """How many rows measure a rise in the loss."""
        return min(self.n_rows, round(16 * self.steps))

    def round_steps(self, width: int, *, first: bool) -> int:
        return round(self.steps * (3 if first else 2 if width <= NARROW else 1))

    @property
    def _restraint(self) -> float:
        """Largest near 90 rows: fewer get too few steps to be memorised, and more are too many."""
        return 0.7 * self.trust * (1 - self.trust) ** 5

    def _between(self, few_rows: float, many_rows: float) -> float:
        return few_rows + self.trust * (many_rows - few_rows)


def drop_counts(width: int) -> list[int]:
    """How many inputs each round drops, until none is left."""
    counts = []
    while width:
        usual = max(1, width // (10 if width <= NARROW else 5))
        counts.append(max(usual, min(3 * width // 4, width - VAST)))
        width -= counts[-1]
    return counts
