"""A network's loss on all rows, as a problem for a solver."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from featsieve.engine.arrays import Array, HostArray, slices
from featsieve.engine.design import Design
from featsieve.engine.losses import CurvedLoss
from featsieve.engine.network import Network
from featsieve.engine.sampling import Targets
from featsieve.engine.solvers.scg import Point

BLOCK_ROWS = 1536  # enough for fast products, few enough that the hidden signals stay in cache
BLOCK_ENTRIES = 2**24

Pass = tuple[list[Array], list[Array]]  # a block's signals above the inputs, and its errors


class Evaluation(NamedTuple):
    loss: float
    gradient: Network
    curvature: Callable[[Network], float]


class FullBatch:
    """The sum of each row's loss times its weight, for networks shaped like `network`."""

    def __init__(
        self,
        network: Network,
        design: Design,
        targets: Targets,
        loss: CurvedLoss,
        weights: HostArray,
    ) -> None:
        self.network, self.design, self.loss = network, design, loss
        entries = max(min(BLOCK_ROWS * design.width, BLOCK_ENTRIES), design.backend.least_batch)
        self.blocks = list(slices(design.n_rows, design.width, entries))
        self.targets = [targets.rows(rows) for rows in self.blocks]
        self.weights = [design.backend.upload(weights[rows]) for rows in self.blocks]

    def __call__(self, parameters: Array) -> Point:
        loss, gradient, curvature = self.evaluate(self.network.at(parameters))
        return Point(parameters, loss, gradient.flatten(), lambda v: curvature(self.network.at(v)))

    def value(self, network: Network) -> float:
        return sum(
            float(weights @ self.loss.values(network.forward(inputs)[-1], targets))
            for inputs, targets, weights in self._inputs()
        )

    def evaluate(self, network: Network) -> Evaluation:
        total, passes = 0.0, []
        for number, (inputs, targets, weights) in enumerate(self._inputs()):
            signals = network.forward(inputs)
            total += float(weights @ self.loss.values(signals[-1], targets))
            error = self.loss.gradient(signals[-1], targets)
            error *= weights[:, None]
            errors = network.backward(signals, error)
            passes.append((signals[1:], errors))
            if number == 0:
                gradient = network.gradient(signals, errors)
            else:
                gradient += network.gradient(signals, errors)
        return Evaluation(total, gradient, partial(self._curvature, network, passes))

    def _inputs(self) -> Iterator[tuple[Array, Array, Array]]:
        return zip(self.design.stream(self.blocks), self.targets, self.weights, strict=True)

    def _curvature(self, network: Network, passes: list[Pass], direction: Network) -> float:
        total = 0.0
        for (inputs, _, weights), (above, errors) in zip(self._inputs(), passes, strict=True):
            signals = [inputs, *above]
            velocity, acceleration = network.along(direction, signals, errors)
            total += float(weights @ self.loss.curvatures(signals[-1], velocity) + acceleration)
        return total
