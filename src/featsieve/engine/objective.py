"""What training minimises: a mean loss plus penalties on the weights."""

from collections.abc import Mapping
from dataclasses import dataclass

from featsieve.engine.arrays import Array
from featsieve.engine.losses import Loss
from featsieve.engine.network import Network
from featsieve.engine.penalties import Penalty


@dataclass(frozen=True)
class Objective:
    loss: Loss
    penalties: Mapping[int, Penalty]  # by layer

    def gradient(self, network: Network, inputs: Array, targets: Array) -> Network:
        """The sub-gradient on one batch of rows."""
        signals = network.forward(inputs)
        error = self.loss.gradient(signals[-1], targets)
        error /= inputs.shape[0]
        gradient = network.gradient(signals, network.backward(signals, error))
        for layer, penalty in self.penalties.items():
            gradient.weights[layer] += penalty.gradient(network.weights[layer])
        return gradient
