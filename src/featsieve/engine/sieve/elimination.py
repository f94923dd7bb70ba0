"""The rounds of the sieve."""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from featsieve.engine.activations import ReLU
from featsieve.engine.arrays import HostArray, download, namespace, row_lengths, slices
from featsieve.engine.design import Design
from featsieve.engine.losses import Loss
from featsieve.engine.minibatch import MinibatchTrainer
from featsieve.engine.network import Network
from featsieve.engine.objective import Objective
from featsieve.engine.penalties import TINY, Frobenius, L21Minus2
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.sieve.recipe import NARROW, Recipe, drop_counts
from featsieve.engine.sieve.redundancy import Redundancy, Removal

COVARIANCE_ROWS = 4096
FIRST_LAYER_SCALE = 0.03  # small, so that row lengths show what was learnt and not the draw


class Elimination:
    """Iterating runs the rounds, and yields the columns that each drops, with their costs."""

    def __init__(self, design: Design, targets: Targets, loss: Loss, sampler: Sampler) -> None:
        self.recipe = recipe = Recipe(design.n_rows)
        self.objective = Objective(loss, {0: L21Minus2(recipe.alpha), 1: Frobenius(recipe.decay)})
        network = _initial_network(design, recipe.hidden, targets.table.shape[1], sampler.rng)
        self.trainer = MinibatchTrainer(network, design, targets, sampler)
        self.redundancy: Redundancy | None = None
        self.counts = drop_counts(design.width)

    @property
    def network(self) -> Network:
        return self.trainer.network

    @property
    def design(self) -> Design:
        return self.trainer.design

    def __iter__(self) -> Iterator[tuple[HostArray, HostArray]]:
        for number, count in enumerate(self.counts):
            steps = self.recipe.round_steps(self.design.width, first=number == 0)
            self.trainer.train(self.objective, steps, self.recipe.rate, self.recipe.noise)
            positions, costs = self._choose(count)
            yield self.design.columns[positions], costs
            if count < self.design.width:
                self.trainer.keep_inputs(np.delete(np.arange(self.design.width), positions))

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
            rows = self.trainer.sampler.draw(1, min(self.design.n_rows, COVARIANCE_ROWS))[0]
            self.redundancy = Redundancy.among(download(self.design.rows(rows)), self.recipe.ridge)
        emphasis = np.ones(len(weights))
        if len(weights) <= NARROW:
            # A few rows are soon fitted perfectly, and then their loss says little.
            rises = np.maximum(self._rises_in_loss(self.redundancy), 1e-7)
            emphasis = (rises / (self.redundancy.costs(weights) + TINY)) ** self.recipe.trust
        return self.redundancy.remove(weights, count, emphasis)

    def _rises_in_loss(self, redundancy: Redundancy) -> HostArray:
        """How much the loss rises when each input is replaced by what the others predict."""
        rows = self.trainer.sampler.draw(1, self.recipe.probe_rows)[0]
        inputs, targets = self.design.rows(rows), self.trainer.targets.rows(rows)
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


def _initial_network(
    design: Design, hidden: int, outputs: int, rng: np.random.Generator
) -> Network:
    upload, width = design.backend.upload, design.width
    first = rng.standard_normal((width, hidden), np.float32) * (FIRST_LAYER_SCALE / sqrt(width))
    second = rng.standard_normal((hidden, outputs)) / sqrt(hidden)
    biases = [upload(np.zeros(hidden)), upload(np.zeros(outputs))]
    return Network([upload(first), upload(second)], biases, [ReLU()])
