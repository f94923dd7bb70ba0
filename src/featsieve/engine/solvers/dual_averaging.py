"""Regularised dual averaging (Xiao, 2010) with Adam's momentum and step size, for minibatches."""

from math import prod

from featsieve.engine.arrays import Array, dot, namespace
from featsieve.engine.penalties import Penalty
from featsieve.engine.solvers.adam import EPSILON, MEMORY, MOMENTUM


class DualAveraging:
    """Moves one array under a convex penalty, or none.

    A proximal step after each minibatch leaves no row at zero, since the next batch's noise
    revives it. Here the steps and the thresholds are each summed from the start, so a row is
    zero whenever its mean gradient is too weak for the penalty.
    """

    def __init__(self, start: Array, penalty: Penalty | None) -> None:
        xp, self._penalty = namespace(start), penalty
        self._unpenalised = xp.asarray(start, copy=True)
        self._momentum = xp.zeros_like(start)
        self._size = prod(start.shape)
        self._square = self._travelled = 0.0
        self._steps = 0
        # The penalty counts towards the size of the gradient, or a well-fitted network, whose
        # gradient is nearly 0, would take a step long enough to lose every row.
        pull = xp.zeros_like(start) if penalty is None else penalty.gradient(start)
        self._pull_square = dot(pull, pull) / self._size

    def step(self, gradient: Array, rate: float) -> Array:
        """The array after a step down the loss's gradient."""
        self._steps += 1
        self._momentum *= MOMENTUM
        self._momentum += gradient
        self._square = MEMORY * self._square + dot(gradient, gradient) / self._size
        mean_square = self._square * (1 - MEMORY) / (1 - MEMORY**self._steps) + self._pull_square
        step = rate / (namespace(gradient).sqrt(mean_square) + EPSILON)
        self._unpenalised -= step * (1 - MOMENTUM) * self._momentum
        self._travelled += step * (1 - MOMENTUM**self._steps)
        if self._penalty is None:
            return self._unpenalised
        return self._penalty.prox(self._unpenalised, self._travelled)
