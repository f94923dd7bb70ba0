"""The rounds of the sieve."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from math import sqrt
from typing import Self

import numpy as np

from featsieve.engine.activations import ReLU
from featsieve.engine.arrays import HostArray, download, namespace, row_lengths, slices, take
from featsieve.engine.design import Design
from featsieve.engine.groups import Groups
from featsieve.engine.losses import Loss
from featsieve.engine.minibatch import MinibatchTrainer
from featsieve.engine.network import Network
from featsieve.engine.objective import Objective
from featsieve.engine.penalties import TINY, Frobenius, L21Minus2
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.sieve.recipe import NARROW, RATE, REDUNDANCY_WIDTH, Recipe
from featsieve.engine.sieve.redundancy import Redundancy, Removal

COVARIANCE_ROWS, PROBE_ROWS = 4096, 3000  # the latter measure a rise in the loss
HELD_OUT_ROWS, FEWEST_TO_HOLD_OUT = 500, 5000  # rows; fewer are learnt within the usual steps
STILL_LEARNING = 0.01  # the fall of the held-out loss, as a share of the untrained network's
ROOM = 4  # groups for each spared one; with less, sparing would distort the head of the ranking
MOST_REPEATS = 12  # of one round's training


class Elimination:
    """A network that is trained, and loses the groups of inputs that it needs least.

    The `spared` groups are known to matter, and stay for as long as there are many others.
    """

    def __init__(
        self,
        design: Design,
        targets: Targets,
        loss: Loss,
        sampler: Sampler,
        groups: Groups,
        spared: Sequence[int] = (),
    ) -> None:
        self.recipe = recipe = Recipe(design.n_rows, design.width)
        self.loss = loss
        network = _initial_network(design, recipe, targets.table.shape[1], sampler.rng)
        self.trainer = MinibatchTrainer(network, design, targets, sampler)
        self.redundancy: Redundancy | None = None
        self.groups, self.spared = groups, spared
        self.dropped: list[int] = []  # the labels of the groups, the first to leave first
        self.costs: list[float] = []
        self.held_out = np.arange(0)
        if len(rows := np.flatnonzero(sampler.weights)) >= FEWEST_TO_HOLD_OUT:
            self.held_out = np.sort(sampler.rng.choice(rows, HELD_OUT_ROWS, replace=False))
            self.held_out_weights = sampler.weights[self.held_out]
            self.learn_from(sampler.weights)
            self.first_loss = self.least_loss = self._held_out_loss()

    @property
    def network(self) -> Network:
        return self.trainer.network

    @property
    def design(self) -> Design:
        return self.trainer.design

    def learn_from(self, weights: HostArray) -> None:
        """Go on with rows of these weights, but for those that say when to stop training."""
        weights = weights.copy()
        weights[self.held_out] = 0
        self.trainer.sampler = replace(self.trainer.sampler, weights=weights)

    def rounds(self, counts: Iterable[int]) -> Iterator[int]:
        """Drop so many groups a round. Yields how many are left, once trained on them."""
        for count in counts:
            yield self._train()
            chosen, costs = self._choose(count)
            self.dropped += self.groups.labels[chosen].tolist()
            self.costs += costs.tolist()
            self.groups, left = self.groups.without(self.groups.labels[chosen])
            if not len(left):
                return
            self.trainer.keep_inputs(left)
        if not len(self.groups):
            yield self._train()  # on the fixed inputs alone

    def branch(self) -> Self:
        """A copy that can go on by itself. Only the data is shared."""
        shared = (self.design, self.trainer.targets)
        branch = deepcopy(self, {id(data): data for data in shared})
        branch.trainer.adopt(branch.network)
        return branch

    def _train(self) -> int:
        width, recipe = len(self.groups), self.recipe
        objective = Objective(self.loss, {0: L21Minus2(recipe.alpha), 1: Frobenius(recipe.decay)})
        for repeat in range(MOST_REPEATS):
            steps = recipe.round_steps(width, first=not (self.dropped or repeat))
            self.trainer.train(objective, steps, RATE, recipe.noise)
            if not self._is_still_learning():
                break
        return width

    def _is_still_learning(self) -> bool:
        if not len(self.held_out):
            return False
        before, self.least_loss = self.least_loss, min(self.least_loss, self._held_out_loss())
        return before - self.least_loss > STILL_LEARNING * self.first_loss

    def _held_out_loss(self) -> float:
        outputs = self.network.forward(self.design.rows(self.held_out))[-1]
        losses = download(self.loss.values(outputs, self.trainer.targets.rows(self.held_out)))
        return float(np.average(losses, weights=self.held_out_weights))

    def _choose(self, count: int) -> tuple[HostArray, HostArray]:
        """Pick the groups to drop, and hand their weights to the inputs that stand in for them."""
        # A weight matters as much as the hidden neuron that it feeds.
        outgoing = row_lengths(self.network.weights[1]) + TINY
        weights = download(self.network.weights[0] * outgoing)
        spare = np.isin(self.groups.labels, self.spared) & (
            len(self.groups) - count >= ROOM * len(self.spared)
        )
        if self.design.width > REDUNDANCY_WIDTH:
            costs = self.groups.pooled(np.vecdot(weights, weights))
            chosen = np.lexsort((costs, spare))[:count]
            return chosen, costs[chosen]
        removal = self._remove_redundant(weights.astype(np.float64), count, spare)
        self.network.weights[0][...] = self.design.backend.upload(removal.weights) / outgoing
        return removal.groups, removal.costs

    def _remove_redundant(self, weights: HostArray, count: int, spare: HostArray) -> Removal:
        if self.redundancy is None:
            rows = self.trainer.sampler.draw(1, min(self.design.n_rows, COVARIANCE_ROWS))[0]
            self.redundancy = Redundancy.among(download(self.design.rows(rows)), self.recipe.ridge)
        groups = self.groups.members
        emphasis = np.array([len(members) for members in groups]) ** -0.5
        if len(groups) <= NARROW:
            # A few rows are soon fitted perfectly, and then their loss says little.
            rises = np.maximum(self._rises_in_loss(self.redundancy), 1e-7)
            emphasis = rises / (self.redundancy.costs(weights, groups) + TINY)
        return self.redundancy.remove(weights, groups, count, emphasis * np.where(spare, 1e12, 1))

    def _rises_in_loss(self, redundancy: Redundancy) -> HostArray:
        """How much the loss rises when each group is replaced by what the others predict."""
        rows = self.trainer.sampler.draw(1, min(self.design.n_rows, PROBE_ROWS))[0]
        inputs, targets = self.design.rows(rows), self.trainer.targets.rows(rows)
        xp, network, loss = namespace(inputs), self.network, self.loss
        groups, upload = self.groups.members, self.design.backend.upload
        residuals = upload(redundancy.residual_map(groups).T) @ inputs.T
        drive = network.drive(0, inputs)
        before = loss.values(network.forward_from(drive)[-1], targets)
        rises = []
        entries = max(2**16, self.design.backend.least_batch)
        for block in slices(len(groups), len(rows) * self.recipe.hidden, entries):
            members = np.concatenate(groups[block])
            lost = (
                take(residuals, members)[:, :, None] * take(network.weights[0], members)[:, None, :]
            )
            if len(members) > len(groups[block]):
                belongs = self.groups.labels[block, None] == self.groups.of_input[members]
                lost = xp.tensordot(upload(belongs * 1.0), lost, axes=1)
            after = loss.values(network.forward_from(drive - lost)[-1], targets)
            rises.append(xp.mean(after - before, axis=-1))
        return download(xp.concat(rises))


def _initial_network(
    design: Design, recipe: Recipe, outputs: int, rng: np.random.Generator
) -> Network:
    upload, width, hidden = design.backend.upload, design.width, recipe.hidden
    first = rng.standard_normal((width, hidden), np.float32) * (
        recipe.first_layer_scale / sqrt(width)
    )
    second = rng.standard_normal((hidden, outputs)) / sqrt(hidden)
    biases = [upload(np.zeros(hidden)), upload(np.zeros(outputs))]
    return Network([upload(first), upload(second)], biases, [ReLU()])
