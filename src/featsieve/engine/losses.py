"""Losses compare a network's outputs with targets of the same shape, row by row."""

from typing import Protocol

from featsieve.engine.arrays import Array, namespace


class Loss(Protocol):
    def values(self, outputs: Array, targets: Array) -> Array:
        """The loss of each row."""

    def gradient(self, outputs: Array, targets: Array) -> Array:
        """The derivative of each row's loss by its outputs, as a new array."""

    def curvatures(self, outputs: Array, velocity: Array) -> Array:
        """The second derivative of each row's loss as its outputs move at this velocity."""


class CrossEntropy:
    """Outputs are logits, and each row of targets sums to 1."""

    def values(self, outputs: Array, targets: Array) -> Array:
        xp = namespace(outputs)
        logits = _from_largest(outputs)
        return xp.log(xp.sum(xp.exp(logits), axis=-1)) - xp.vecdot(logits, targets)

    def gradient(self, outputs: Array, targets: Array) -> Array:
        return softmax(outputs) - targets

    def curvatures(self, outputs: Array, velocity: Array) -> Array:
        xp, chances = namespace(outputs), softmax(outputs)
        spread = velocity - xp.vecdot(chances, velocity)[:, None]
        return xp.vecdot(chances, spread * spread)


class SquaredError:
    """Half the squared distance. With class centroids as targets, this is the centroid loss."""

    def values(self, outputs: Array, targets: Array) -> Array:
        errors = outputs - targets
        return namespace(outputs).vecdot(errors, errors) / 2

    def gradient(self, outputs: Array, targets: Array) -> Array:
        return outputs - targets

    def curvatures(self, outputs: Array, velocity: Array) -> Array:
        return namespace(outputs).vecdot(velocity, velocity)


def softmax(logits: Array) -> Array:
    xp = namespace(logits)
    odds = xp.exp(_from_largest(logits))
    odds /= xp.sum(odds, axis=-1, keepdims=True)
    return odds


def _from_largest(logits: Array) -> Array:
    return logits - namespace(logits).max(logits, axis=-1, keepdims=True)
