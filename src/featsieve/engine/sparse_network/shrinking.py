"""A network that loses its dead inputs and neurons as it trains."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from featsieve.engine.arrays import HostArray, download, row_lengths
from featsieve.engine.network import Network
from featsieve.engine.penalties import Penalty
from featsieve.engine.sparse_network.descents import Proximal, Subgradient
from featsieve.engine.sparse_network.training import Training

PATH_ALPHAS = tuple((5e-5 * 2.0 ** np.arange(26)).tolist())
STAGES = 3  # at a fixed strength; dead rows leave the products after each
STAGE = 0.25
REFIT = 0.4


@dataclass(frozen=True)
class Shrinking:
    """One state of a fit. Each method returns the next, so a path can be resumed anywhere."""

    training: Training  # its objective has no penalty
    penalties: Callable[[float], Mapping[int, Penalty]]  # those of each layer, at a strength
    descent: Proximal | Subgradient
    steps: int  # of a whole fit at one strength: a warm-up and STAGES stages
    dead: tuple[int, ...] = ()  # columns of the table, the first to die first

    @property
    def width(self) -> int:
        return self.training.design.width

    def lengths(self, layer: int = 0) -> HostArray:
        return download(row_lengths(self.training.network.weights[layer]))

    def best_first(self) -> HostArray:
        """The living columns by the length of their rows, then the dead, the last to die first."""
        living = self.training.design.columns[np.argsort(-self.lengths(), kind="stable")]
        return np.array([*living, *reversed(self.dead)])

    def warmed_up(self) -> Self:
        """Trained without a penalty: an untrained network gives no row a reason to live."""
        return self._at(self._descended(self.training, STAGE))

    def refitted(self) -> Self:
        """The present inputs and neurons, trained on without a penalty."""
        return self._at(self._descended(self.training, REFIT))

    def trained(self, alpha: float) -> Self:
        """After one stage at this strength."""
        return self._pruned(self._descended(self.under(alpha), STAGE))

    def finished(self, alpha: float) -> tuple[Self, list[float]]:
        """After the descent's last iterations, with the objective's value after each."""
        iterations = list(self.descent.finish(self.under(alpha)))
        last = self._pruned(iterations[-1][0]) if iterations else self
        return last, [value for _, value in iterations]

    def under(self, alpha: float) -> Training:
        objective = replace(self.training.objective, penalties=self.penalties(alpha))
        return replace(self.training, objective=objective)

    def without(self, positions: HostArray) -> Self:
        """With these inputs dead, the first of them first."""
        if not len(positions):
            return self
        alive, design = np.delete(np.arange(self.width), positions), self.training.design
        network = self.training.network.keep(0, alive)
        training = replace(
            self.training, network=network, design=design.keep(alive)
        ).off_idle_device()
        return replace(self, training=training, dead=(*self.dead, *design.columns[positions]))

    def _descended(self, training: Training, share: float) -> Network:
        return self.descent.descend(training, max(1, round(share * self.steps)))

    def _at(self, network: Network) -> Self:
        return replace(self, training=replace(self.training, network=network))

    def _pruned(self, network: Network) -> Self:
        state = self._at(network.without_dead_neurons())
        # Rows that die together are ordered by their lengths before. A network needs an input,
        # so the last of all stays, even at zero.
        order = np.argsort(self.lengths(), kind="stable")
        return state.without(order[state.lengths()[order] == 0][: self.width - 1])


class Fit(NamedTuple):
    state: Shrinking
    alpha: float
    values: list[float]  # of the objective on all rows, after each stage and last iteration
    refitted: bool


def fit_through(start: Shrinking, alphas: Iterable[float], size: int | None, *, refit: bool) -> Fit:
    """Train a stage at each strength. With a `size`, end with exactly that many features."""
    state = roomy = start.warmed_up()
    values = []
    for alpha in alphas:
        state = state.trained(alpha)
        values.append(state.under(alpha).value())
        if size is not None:
            roomy = state if state.width >= size else roomy
            if state.width <= size:
                break
    if size is not None:
        return Fit(_cut(roomy, state, size).refitted().refitted(), alpha, values, refitted=True)
    if refit:
        return Fit(state.refitted(), alpha, values, refitted=True)
    state, last_values = state.finished(alpha)
    return Fit(state, alpha, values + last_values, refitted=False)


def _cut(roomy: Shrinking, later: Shrinking, size: int) -> Shrinking:
    """The earlier state, with only the features that the later one ranks best."""
    worst_first = later.best_first()[size : roomy.width][::-1]
    return roomy.without(np.searchsorted(roomy.training.design.columns, worst_first))
