"""Penalties on a weight matrix, each of strength `alpha`."""

from dataclasses import dataclass
from typing import Protocol

from featsieve.engine.arrays import Array, dot, namespace, positive_part, row_lengths

TINY = 1e-20  # stands in for a zero length, whose sub-gradient is then 0


class Penalty(Protocol):
    def value(self, weights: Array) -> Array: ...

    def gradient(self, weights: Array) -> Array:
        """A sub-gradient, 0 at a kink."""

    def prox(self, weights: Array, step: float) -> Array:
        """The point that minimises step * value + half the squared distance from `weights`."""


@dataclass(frozen=True)
class Frobenius:
    """Half the sum of squares."""

    alpha: float

    def value(self, weights: Array) -> Array:
        return self.alpha / 2 * dot(weights, weights)

    def gradient(self, weights: Array) -> Array:
        return self.alpha * weights

    def prox(self, weights: Array, step: float) -> Array:
        return weights / (1 + step * self.alpha)


@dataclass(frozen=True)
class L21:
    """The sum of the rows' lengths."""

    alpha: float

    def value(self, weights: Array) -> Array:
        return self.alpha * namespace(weights).sum(row_lengths(weights))

    def gradient(self, weights: Array) -> Array:
        return weights * (self.alpha / (row_lengths(weights) + TINY))[:, None]

    def prox(self, weights: Array, step: float) -> Array:
        lengths = row_lengths(weights)
        return _with_lengths(weights, lengths, positive_part(lengths - step * self.alpha))


@dataclass(frozen=True)
class MinusLength:
    """Minus the length of the whole matrix: the concave part of l2,1-2."""

    alpha: float

    def value(self, weights: Array) -> Array:
        return -self.alpha * _length(weights)

    def gradient(self, weights: Array) -> Array:
        return weights * (-self.alpha / (_length(weights) + TINY))

    def prox(self, weights: Array, step: float) -> Array:
        return weights - step * self.gradient(weights)


@dataclass(frozen=True)
class L21Minus2:
    """The sum of the rows' lengths less the length of the whole: 0 when one row is left."""

    alpha: float

    def value(self, weights: Array) -> Array:
        lengths = row_lengths(weights)
        return self.alpha * (namespace(weights).sum(lengths) - _length(lengths))

    def gradient(self, weights: Array) -> Array:
        lengths = row_lengths(weights)
        pull = self.alpha / (lengths + TINY) - self.alpha / (_length(lengths) + TINY)
        return weights * pull[:, None]

    def prox(self, weights: Array, step: float) -> Array:
        xp, lengths, threshold = namespace(weights), row_lengths(weights), step * self.alpha
        shrunk = positive_part(lengths - threshold)
        if total := float(_length(shrunk)):
            return _with_lengths(weights, lengths, shrunk * (1 + threshold / total))
        longest = xp.arange(lengths.shape[0], device=lengths.device) == xp.argmax(lengths)
        return weights * xp.astype(longest, weights.dtype)[:, None]


def _length(array: Array) -> Array:
    return namespace(array).sqrt(dot(array, array))


def _with_lengths(weights: Array, old: Array, new: Array) -> Array:
    return weights * (new / (old + TINY))[:, None]
