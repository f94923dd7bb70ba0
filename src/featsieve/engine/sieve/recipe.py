"""The settings of the network search."""

from dataclasses import dataclass
from math import log2, sqrt

from featsieve.engine.minibatch import steps_to_learn

RATE = 1e-2
MOST_STEPS = 3000  # at a time
REDUNDANCY_WIDTH = 500  # inputs; above this, inverting their covariance costs more than training
NARROW = 100  # groups; below this, drops are smaller and their effect is measured
ROWS_AN_INPUT = 100  # with more, a network can safely be left to explore
WIDE_SHARE, NARROW_SHARE = 0.2, 0.1  # of the groups that a round drops


@dataclass(frozen=True)
class Recipe:
    """More rows support a wider network, trained for longer and held back less."""

    n_rows: int
    width: int

    @property
    def alpha(self) -> float:
        """Of the l2,1-2 penalty, which gathers the signal of similar inputs in a few rows."""
        return self._between(1e-2, 5e-4)

    @property
    def decay(self) -> float:
        """Of the second layer, which could otherwise grow to undo that penalty."""
        return self.alpha / 10

    @property
    def noise(self) -> float:
        """On the inputs, so that the network cannot lean on small differences between them."""
        return self._between(0.3, 0.01)

    @property
    def first_layer_scale(self) -> float:
        """Short rows show what was learnt and not the draw, but start the network nearly linear."""
        return self._between(0.03, 0.6)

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

    def round_steps(self, width: int, *, first: bool) -> int:
        """The first round starts from nothing, and the last ones decide the head of the ranking."""
        if first:
            from_scratch = min(steps_to_learn(self.n_rows), MOST_STEPS)
            return round(self._between(3 * self.steps, from_scratch))
        return round(2 * self.steps if width <= NARROW else self.steps)

    def _between(self, with_few_rows: float, with_many: float) -> float:
        caution = 1 / (1 + (self.n_rows / (ROWS_AN_INPUT * self.width)) ** 4)
        return with_many + caution * (with_few_rows - with_many)


def drop_counts(width: int, down_to: int = 0, narrow_share: float = NARROW_SHARE) -> list[int]:
    """How many groups each round drops, until no more than `down_to` are left."""
    counts = []
    while width > down_to:
        counts.append(max(1, int(width * (narrow_share if width <= NARROW else WIDE_SHARE))))
        width -= counts[-1]
    return counts
