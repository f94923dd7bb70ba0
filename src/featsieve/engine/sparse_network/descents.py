"""Two ways down a penalised objective. Each ends with rows that are exactly zero."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isfinite

import numpy as np

from featsieve.engine.arrays import namespace, row_lengths
from featsieve.engine.minibatch import damping
from featsieve.engine.network import Network
from featsieve.engine.penalties import L21, Frobenius, L21Minus2, MinusLength
from featsieve.engine.solvers.dual_averaging import DualAveraging
from featsieve.engine.solvers.proximal import proximal_gradient
from featsieve.engine.sparse_network.training import Training

RATE = 1e-2
HALF_RATE_ROWS = 300  # long steps fit a few rows before the network has found what they share
PROXIMAL_ITERATIONS = 10


class Proximal:
    """Dual averaging on minibatches, finished by proximal gradient steps on all rows."""

    def descend(self, training: Training, steps: int) -> Network:
        network, penalties = training.network, training.objective.penalties
        # Summed thresholds suit only a convex penalty, so any concave part joins the loss.
        convex, concave = {}, {}
        for layer, penalty in penalties.items():
            convex[layer] = penalty
            if isinstance(penalty, L21Minus2):
                convex[layer], concave[layer] = L21(penalty.alpha), MinusLength(penalty.alpha)
        smooth = replace(training.objective, penalties=concave)
        weights = [DualAveraging(w, convex.get(layer)) for layer, w in enumerate(network.weights)]
        biases = [DualAveraging(bias, None) for bias in network.biases]
        batches = training.sampler.batches(training.design, training.targets, steps)
        peak = RATE / (1 + HALF_RATE_ROWS / training.design.n_rows)
        for step, batch in enumerate(batches):
            gradient, rate = smooth.gradient(network, *batch), peak * (1 - step / steps)
            network = Network(
                [
                    s.step(g, rate * damping(g.shape[0]))
                    for s, g in zip(weights, gradient.weights, strict=True)
                ],
                [s.step(g, rate) for s, g in zip(biases, gradient.biases, strict=True)],
                network.activations,
            )
        return network

    def finish(self, training: Training) -> Iterator[tuple[Network, float]]:
        points = proximal_gradient(training, training.network.flatten(), PROXIMAL_ITERATIONS)
        return ((training.network.at(parameters), value) for parameters, value in points)


@dataclass(frozen=True)
class Subgradient:
    """The paper's descent. A row shorter than `threshold` times the longest counts as zero."""

    rate: float
    threshold: float

    def descend(self, training: Training, steps: int) -> Network:
        parameters = training.network.flatten()
        network, xp = training.network.at(parameters), namespace(parameters)
        with np.errstate(all="ignore"):
            for batch in training.sampler.batches(training.design, training.targets, steps):
                parameters -= self.rate * training.objective.gradient(network, *batch).flatten()
            if not isfinite(float(parameters @ parameters)):
                raise ValueError(
                    f"Sub-gradient descent diverged at rate {self.rate}. Lower "
                    'learning_rate_init, or use solver="proximal", which needs no rate.'
                )
        for layer, penalty in training.objective.penalties.items():
            if not isinstance(penalty, Frobenius):
                lengths = row_lengths(network.weights[layer])
                alive = lengths >= self.threshold * xp.max(lengths)
                network.weights[layer] *= xp.astype(alive, lengths.dtype)[:, None]
        return network

    def finish(self, training: Training) -> Iterator[tuple[Network, float]]:
        return iter(())
