"""A feed-forward network: the one forward and backward pass that every method uses."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

from featsieve.engine.activations import Activation
from featsieve.engine.arrays import Array, HostArray, namespace, take


class Network:
    """Dense layers with a linear output. `weights[layer]` has one row for each of its inputs.

    Weights and biases are views of one flat vector, `parameters`, which is all that a solver
    sees. The first layer's weights come first in it.
    """

    def __init__(self, parameters: Array, widths: Sequence[int], activation: Activation) -> None:
        self.parameters, self.widths, self.activation = parameters, tuple(widths), activation
        self.weights: list[Array] = []
        self.biases: list[Array] = []
        xp, start = namespace(parameters), 0
        for fan_in, fan_out in pairwise(widths):
            middle = start + fan_in * fan_out
            self.weights.append(xp.reshape(parameters[start:middle], (fan_in, fan_out)))
            start = middle + fan_out
            self.biases.append(parameters[middle:start])

    @classmethod
    def of(cls, weights: Sequence[Array], biases: Sequence[Array], activation: Activation) -> Self:
        xp = namespace(weights[0])
        parts = [
            part for w, b in zip(weights, biases, strict=True) for part in (xp.reshape(w, (-1,)), b)
        ]
        widths = [weights[0].shape[0], *(w.shape[1] for w in weights)]
        return cls(xp.concat(parts), widths, activation)

    def at(self, parameters: Array) -> Self:
        """Another vector, such as a gradient or a trial point, seen as this network."""
        return type(self)(parameters, self.widths, self.activation)

    def keep_inputs(self, positions: HostArray) -> Self:
        weights = [take(self.weights[0], positions), *self.weights[1:]]
        return self.of(weights, self.biases, self.activation)

    def forward(self, inputs: Array) -> list[Array]:
        """The signal at every level, from the inputs to the outputs."""
        return [inputs, *self.forward_from(self.drive(0, inputs))]

    def forward_from(self, first_drive: Array) -> list[Array]:
        """The signals above the inputs, given the first layer's weighted sums."""
        signals, drive = [], first_drive
        for layer in range(1, len(self.weights)):
            signals.append(self.activation(drive))
            drive = self.drive(layer, signals[-1])
        return [*signals, drive]

    def drive(self, layer: int, inputs: Array) -> Array:
        sums = inputs @ self.weights[layer]
        sums += self.biases[layer]
        return sums

    def backward(self, signals: Sequence[Array], output_error: Array) -> Self:
        """The gradient of a loss, from its gradient at the outputs."""
        xp, errors = namespace(output_error), [output_error]
        for layer in range(len(self.weights) - 1, 0, -1):
            error = errors[0] @ self.weights[layer].T
            error *= self.activation.slope(signals[layer])
            errors.insert(0, error)
        weights = [signal.T @ error for signal, error in zip(signals[:-1], errors, strict=True)]
        return self.of(weights, [xp.sum(error, axis=0) for error in errors], self.activation)
