"""Losses compare a network's outputs with targets of the same shape."""

from typing import Protocol

from featsieve.engine.arrays import Array, namespace, positive_part

SMALLEST_ODDS = 1e-30


class Loss(Protocol):
    def values(self, outputs: Array, targets: Array) -> Array:
        """The loss of each row."""

    def gradient(self, outputs: Array, targets: Array) -> Array:
        """The derivative of the rows' summed loss by the outputs, as a new array."""


class CurvedLoss(Loss, Protocol):
    """A loss in which each row stands alone, and whose curvature full-batch solvers can use."""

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


class BinaryCrossEntropy:
    """Each output is the logit of a label of its own."""

    def values(self, outputs: Array, targets: Array) -> Array:
        xp = namespace(outputs)
        softplus = positive_part(outputs) + xp.log1p(xp.exp(-abs(outputs)))
        return xp.sum(softplus - outputs * targets, axis=-1)

    def gradient(self, outputs: Array, targets: Array) -> Array:
        return sigmoid(outputs) - targets


class Cox:
    """Cox's partial likelihood among the rows of a batch, with Breslow's rule for ties.

    Each output is the log hazard of one cause. Its target is the rank of the time, negative if
    that cause did not end it.
    """

    def values(self, outputs: Array, targets: Array) -> Array:
        xp, logs = namespace(outputs), _from_largest(outputs.mT)
        at_risk = _sums_from(abs(targets[:, 0]), xp.exp(logs))
        return xp.sum(_events(targets) * (xp.log(at_risk + SMALLEST_ODDS) - logs), axis=-2)

    def gradient(self, outputs: Array, targets: Array) -> Array:
        hazards = namespace(outputs).exp(_from_largest(outputs.mT))
        times, events = abs(targets[:, 0]), _events(targets)
        baseline = events / (_sums_from(times, hazards) + SMALLEST_ODDS)
        return (hazards * _sums_from(-times, baseline) - events).mT


def _events(targets: Array) -> Array:
    return namespace(targets).astype(targets.mT > 0, targets.dtype)


def _sums_from(times: Array, values: Array) -> Array:
    """For each row, the sum of the values of the rows whose time is the same or later."""
    xp = namespace(values)
    latest_first = xp.argsort(-times)
    sums = xp.cumulative_sum(xp.take(values, latest_first, axis=-1), axis=-1)
    counts = xp.searchsorted(xp.take(-times, latest_first), -times, side="right")
    return xp.take(sums, counts - 1, axis=-1)


def sigmoid(logits: Array) -> Array:
    return (1 + namespace(logits).tanh(logits / 2)) / 2


def softmax(logits: Array) -> Array:
    xp = namespace(logits)
    odds = xp.exp(_from_largest(logits))
    odds /= xp.sum(odds, axis=-1, keepdims=True)
    return odds


def _from_largest(logits: Array) -> Array:
    return logits - namespace(logits).max(logits, axis=-1, keepdims=True)
