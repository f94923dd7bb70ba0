"""The settings of the network search."""

from dataclasses import dataclass
from math import log2, sqrt

from featsieve.engine.sampling import BATCH_ROWS

RATE = 1e-2
ALPHA = 1e-2  # of the l2,1-2 penalty, which gathers the signal of similar inputs in a few rows
DECAY = 1e-3  # of the second layer, which could otherwise grow to undo that penalty
NOISE = 0.3  # on the inputs, so that the network cannot lean on small differences between them
REDUNDANCY_WIDTH = 500  # inputs; above this, inverting their covariance costs more than training
NARROW = 100  # groups; below this, drops are smaller and their effect is measured
FIRST_PASSES, MOST_STEPS = 2, 4000  # over the rows, before it is judged to have stopped learning
WIDE_SHARE, NARROW_SHARE = 0.2, 0.1  # of the groups that a round drops


@dataclass(frozen=True)
class Recipe:
    """More rows support a wider network, trained for longer."""

    n_rows: int

    @property
    def hidden(self) -> int:
        return round(8 * log2(self.n_rows + 1))

    @property
    def steps(self) -> float:
        return 32 + sqrt(self.n_rows) / 5

    @property
    def ridge(self) -> float:
        """Added to the inputs' covariance: the fewer the rows, the less it is believed."""
        return 0.1 + 100 / self.n_rows

    @property
    def probe_rows(self) -> int:
        """How many rows measure a rise in the loss."""
        return min(self.n_rows, round(16 * self.steps))

    def round_steps(self, width: int, *, first: bool) -> int:
        """The first round starts from nothing, and the last ones decide the head of the ranking."""
        if first:
            return round(
                max(3 * self.steps, min(FIRST_PASSES * self.n_rows / BATCH_ROWS, MOST_STEPS))
            )
        return round(2 * self.steps if width <= NARROW else self.steps)


def drop_counts(width: int, down_to: int = 0, narrow_share: float = NARROW_SHARE) -> list[int]:
    """How many groups each round drops, until no more than `down_to` are left."""
    counts = []
    while width > down_to:
        counts.append(max(1, int(width * (narrow_share if width <= NARROW else WIDE_SHARE))))
        width -= counts[-1]
    return counts
