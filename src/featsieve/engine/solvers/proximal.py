"""Accelerated proximal gradient with backtracking (Beck and Teboulle, 2009), on all rows."""

from collections.abc import Iterator
from typing import Protocol

from featsieve.engine.arrays import Array

FIRST_STEP = 1.0
GROWTH = 1.25
SMALLEST_STEP = 1e-12


class Composite(Protocol):
    """A smooth loss plus a penalty that has a proximal step."""

    def loss(self, parameters: Array) -> float: ...

    def loss_and_gradient(self, parameters: Array) -> tuple[float, Array]: ...

    def penalty(self, parameters: Array) -> float: ...

    def prox(self, parameters: Array, step: float) -> Array: ...


def proximal_gradient(
    problem: Composite, start: Array, max_iter: int
) -> Iterator[tuple[Array, float]]:
    """Yield the parameters and their value after each iteration. The value never rises."""
    best, ahead, value, step, run = start, start, float("inf"), FIRST_STEP, 0
    for _ in range(max_iter):
        found = _backtrack(problem, ahead, step)
        if found is None:
            return
        trial, loss, step = found
        trial_value = loss + problem.penalty(trial)
        if trial_value < value:
            ahead = trial + run / (run + 3) * (trial - best)
            best, value, step, run = trial, trial_value, step * GROWTH, run + 1
        elif run:
            ahead, run = best, 0  # the momentum overshot
        else:
            return
        yield best, value


def _backtrack(problem: Composite, at: Array, step: float) -> tuple[Array, float, float] | None:
    """Halve the step until the loss lies under the quadratic that the step assumes."""
    loss, gradient = problem.loss_and_gradient(at)
    while step > SMALLEST_STEP:
        trial = problem.prox(at - step * gradient, step)
        move, trial_loss = trial - at, problem.loss(trial)
        if trial_loss <= loss + float(move @ gradient) + float(move @ move) / (2 * step):
            return trial, trial_loss, step
        step /= 2
    return None
