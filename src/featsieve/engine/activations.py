"""Activation functions. Derivatives are written in terms of the output, which is what is kept."""

from typing import Protocol

from featsieve.engine.arrays import Array, namespace, positive_part


class Activation(Protocol):
    def __call__(self, inputs: Array) -> Array: ...

    def slope(self, outputs: Array) -> Array: ...

    def bend(self, outputs: Array) -> Array:
        """The second derivative divided by the first."""


class Identity:
    def __call__(self, inputs: Array) -> Array:
        return inputs

    def slope(self, outputs: Array) -> Array:
        return 1

    def bend(self, outputs: Array) -> Array:
        return 0


class ReLU:
    def __call__(self, inputs: Array) -> Array:
        return positive_part(inputs)

    def slope(self, outputs: Array) -> Array:
        return namespace(outputs).astype(outputs > 0, outputs.dtype)

    def bend(self, outputs: Array) -> Array:
        return 0


class Tanh:
    def __call__(self, inputs: Array) -> Array:
        return namespace(inputs).tanh(inputs)

    def slope(self, outputs: Array) -> Array:
        return 1 - outputs * outputs

    def bend(self, outputs: Array) -> Array:
        return -2 * outputs
