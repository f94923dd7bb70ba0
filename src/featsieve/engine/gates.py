"""The sparsity-promoting layer: one penalised gate in front of each input."""

from dataclasses import dataclass

from featsieve.engine.arrays import Array, namespace
from featsieve.engine.fullbatch import FullBatch
from featsieve.engine.solvers.scg import Point


@dataclass(frozen=True)
class Gated:
    """A problem whose parameters are the network's, followed by the gates.

    A gate scales a row of the first layer, so it is folded into that row and never touches
    the data.
    """

    inner: FullBatch
    alpha: float  # the strength of the l1 penalty on the gates

    def with_open_gates(self, parameters: Array) -> Array:
        xp = namespace(parameters)
        return xp.concat([parameters, xp.ones_like(parameters[: self.inner.design.width])])

    def gates(self, parameters: Array) -> Array:
        return parameters[-self.inner.design.width :]

    def __call__(self, parameters: Array) -> Point:
        xp, gates = namespace(parameters), self.gates(parameters)
        network = self.inner.network.at(parameters)
        rows = network.weights[0]
        folded = self.inner.evaluate(network.with_first_weights(gates[:, None] * rows))
        by_row = folded.gradient.weights[0]

        def curvature(vector: Array) -> float:
            opening, direction = self.gates(vector), network.at(vector)
            velocity = gates[:, None] * direction.weights[0]
            velocity += opening[:, None] * rows
            # Gate and row move together, so their product accelerates.
            acceleration = 2 * float(opening @ xp.vecdot(by_row, direction.weights[0]))
            return folded.curvature(direction.with_first_weights(velocity)) + acceleration

        gradient = folded.gradient.flatten(xp.vecdot(by_row, rows) + self.alpha * xp.sign(gates))
        network.at(gradient).weights[0] *= gates[:, None]
        penalty = float(self.alpha * xp.sum(abs(gates)))
        return Point(parameters, folded.loss, gradient, curvature, penalty)
