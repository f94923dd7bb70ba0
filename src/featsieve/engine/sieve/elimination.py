"""The rounds of the sieve."""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from featsieve.engine.activations import ReLU
from featsieve.engine.arrays import HostArray, download, namespace, row_lengths, slices
from featsieve.engine.design import Design
from featsieve.engine.losses import Loss
from featsieve.engine.network import Network
from featsieve.engine.objective import Objective
from featsieve.engine.penalties import TINY, Frobenius, L21Minus2
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.sieve.recipe import NARROW, Recipe, drop_counts
from featsieve.engine.sieve.redundancy import Redundancy, Removal
from featsieve.engine.solvers.adam import Adam

COVARIANCE_ROWS = 4096
FIRST_LAYER_SCALE = 0.03  # small, so that row lengths show what was learnt and not the draw


class Elimination:
    """Iterating runs the rounds, and yields the columns that each drops, with their costs."""

    def __init__(self, design: Design, targets: Targets, loss: Loss, sampler: Sampler) -> None:
        self.design, self.targets, self.sampler = design, targets, sampler
        self.recipe = recipe = Recipe(design.n_rows)
        self.objective = Objective(loss, {0: L21Minus2(recipe.alpha), 1: Frobenius(recipe.decay)})
        self.network = self._initial_network()
        above = self.network.parameters.shape[0] - design.width * recipe.hidden
        self.adam = Adam(self.network.parameters, n_separate=above)
        self.redundancy: Redundancy | None = None
        self.counts = drop_counts(design.width)

    def __iter__(self) -> Iterator[tuple[HostArray, HostArray]]:
        for number, count in enumerate(self.counts):
            self._train(self.recipe.round_steps(self.design.width, first=number == 0))
            positions, costs = self._choose(count)
            yield self.design.columns[positions], costs
            if count < self.design.width:
                self._keep(np.delete(np.arange(self.design.width), positions))

    def _initial_network(self) -> Network:
        rng, upload = self.sampler.rng, self.design.backend.upload
        width, hidden, outputs = self.design.width, self.recipe.hidden, self.targets.table.shape[1]
        first = rng.standard_normal((width, hidden), np.float32) * (FIRST_LAYER_SCALE / sqrt(width))
        second = rng.standard_normal((hidden, outputs)) / sqrt(hidden)
        biases = [upload(np.zeros(hidden)), upload(np.zeros(outputs))]
        return Network.of([upload(first), upload(second)], biases, ReLU())

    def _train(self, steps: int) -> None:
        recipe, network = self.recipe, self.network
        batches = self.sampler.batches(
            self.design, self.targets, steps, recipe.batch_size, recipe.noise
        )
        # A hidden unit sums the steps of all its inputs, so a wide layer takes smaller ones.
        damping = min(1, sqrt(NARROW / self.design.width))
        for step, (inputs, targets) in enumerate(batches):
            rate = recipe.rate * (1 - step / steps)
            gradient = self.objective.gradient(network, inputs, targets)
            self.adam.step(network.parameters, gradient, rate, shared_rate=rate * damping)

    def _choose(self, count: int) -> tuple[HostArray, HostArray]:
        """Pick the inputs to drop, and hand their weights to those that stand in for them."""
        # A weight matters as much as the hidden unit that it feeds.
        reach = row_lengths(self.network.weights[1]) + TINY
        weights = download(self.network.weights[0] * reach)
        if self.design.width > self.recipe.redundancy_width:
            costs = np.vecdot(weights, weights)
            positions = np.argsort(costs, kind="stable")[:count]
            return positions, costs[positions]
        removal = self._remove_redundant(weights.astype(np.float64), count)
        self.network.weights[0][...] = self.design.backend.upload(removal.weights) / reach
        return removal.positions, removal.costs

    def _remove_redundant(self, weights: HostArray, count: int) -> Removal:
        if self.redundancy is None:
            rows = self.sampler.draw(1, min(self.design.n_rows, COVARIANCE_ROWS))[0]
            self.redundancy = Redundancy.among(download(self.design.rows(rows)), self.recipe.ridge)
        emphasis = np.ones(len(weights))
        if len(weights) <= NARROW:
            # A few rows are soon fitted perfectly, and then their loss says little.
            rises = np.maximum(self._rises_in_loss(self.redundancy), 1e-7)
            emphasis = (rises / (self.redundancy.costs(weights) + TINY)) ** self.recipe.trust
        return self.redundancy.remove(weights, count, emphasis)

    def _rises_in_loss(self, redundancy: Redundancy) -> HostArray:
        """How much the loss rises when each input is replaced by what the others predict."""
        rows = self.sampler.draw(1, self.recipe.probe_rows)[0]
        inputs, targets = self.design.rows(rows), self.targets.rows(rows)
        xp, network, loss = namespace(inputs), self.network, self.objective.loss
        residuals = self.design.backend.upload(redundancy.residual_map().T) @ inputs.T
        drive = network.drive(0, inputs)
        before = loss.values(network.forward_from(drive)[-1], targets)
        rises = []
        for block in slices(self.design.width, len(rows) * self.recipe.hidden, entries=2**16):
            lost = residuals[block, :, None] * network.weights[0][block, None, :]
            after = loss.values(network.forward_from(drive - lost)[-1], targets)
            rises.append(xp.mean(after - before, axis=-1))
        return download(xp.concat(rises))

    def _keep(self, positions: HostArray) -> None:
        self.adam.momentum = self.network.at(self.adam.momentum).keep_inputs(positions).parameters
        self.network = self.network.keep_inputs(positions)
        self.design = self.design.keep(positions)
