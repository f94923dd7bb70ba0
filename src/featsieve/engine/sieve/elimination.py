"""The rounds of the sieve."""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from featsieve.engine.activations import ReLU
from featsieve.engine.arrays import HostArray, download, namespace, row_lengths, slices, take
from featsieve.engine.design import Design
from featsieve.engine.losses import Loss
from featsieve.engine.minibatch import MinibatchTrainer
from featsieve.engine.network import Network
from featsieve.engine.objective import Objective
from featsieve.engine.penalties import TINY, Frobenius, L21Minus2, Penalty
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.sieve.recipe import NARROW, Recipe, drop_counts
from featsieve.engine.sieve.redundancy import Redundancy, Removal
from featsieve.engine.sieve.units import Units

COVARIANCE_ROWS = 4096
FIRST_LAYER_SCALE = 0.03  # small, so that row lengths show what was learnt and not the draw


class Elimination:
    """Iterating runs the rounds. Each yields how many units are left, once trained on them."""

    def __init__(
        self, design: Design, targets: Targets, loss: Loss, sampler: Sampler, units: Units
    ) -> None:
        self.recipe = recipe = Recipe(design.n_rows)
        self.loss = loss
        network = _initial_network(design, recipe.hidden, targets.table.shape[1], sampler.rng)
        self.trainer = MinibatchTrainer(network, design, targets, sampler)
        self.redundancy: Redundancy | None = None
        self.units, self.counts = units, drop_counts(len(units))
        self.dropped: list[int] = []  # the labels of the units, the first to leave first
        self.costs: list[float] = []

    @property
    def network(self) -> Network:
        return self.trainer.network

    @property
    def design(self) -> Design:
        return self.trainer.design

    def __iter__(self) -> Iterator[int]:
        for number, count in enumerate(self.counts):
            yield self._train(first=number == 0)
            chosen, costs = self._choose(count)
            self.dropped += self.units.labels[chosen].tolist()
            self.costs += costs.tolist()
            self.units, left = self.units.without(self.units.labels[chosen])
            if not len(left):
                return
            self.trainer.keep_inputs(left)
        yield self._train(first=False)  # on the fixed inputs alone

    def _train(self, *, first: bool) -> int:
        recipe, width = self.recipe, len(self.units)
        penalties: dict[int, Penalty] = {
            0: L21Minus2(recipe.alpha(width)),
            1: Frobenius(recipe.decay),
        }
        steps = recipe.round_steps(width, first=first)
        self.trainer.train(Objective(self.loss, penalties), steps, recipe.rate, recipe.noise)
        return width

    def _choose(self, count: int) -> tuple[HostArray, HostArray]:
        """Pick the units to drop, and hand their weights to the inputs that stand in for them."""
        # A weight matters as much as the hidden unit that it feeds.
        reach = row_lengths(self.network.weights[1]) + TINY
        weights = download(self.network.weights[0] * reach)
        if self.design.width > self.recipe.redundancy_width:
            costs = self.units.pooled(np.vecdot(weights, weights))
            chosen = np.argsort(costs, kind="stable")[:count]
            return chosen, costs[chosen]
        removal = self._remove_redundant(weights.astype(np.float64), count)
        self.network.weights[0][...] = self.design.backend.upload(removal.weights) / reach
        return removal.units, removal.costs

    def _remove_redundant(self, weights: HostArray, count: int) -> Removal:
        if self.redundancy is None:
            rows = self.trainer.sampler.draw(1, min(self.design.n_rows, COVARIANCE_ROWS))[0]
            self.redundancy = Redundancy.among(download(self.design.rows(rows)), self.recipe.ridge)
        units = self.units.members
        emphasis = np.array([len(members) for members in units]) ** -0.5
        if len(units) <= NARROW:
            # A few rows are soon fitted perfectly, and then their loss says little.
            rises = np.maximum(self._rises_in_loss(self.redundancy), 1e-7)
            measured = rises / (self.redundancy.costs(weights, units) + TINY)
            emphasis = emphasis ** (1 - self.recipe.trust) * measured**self.recipe.trust
        return self.redundancy.remove(weights, units, count, emphasis)

    def _rises_in_loss(self, redundancy: Redundancy) -> HostArray:
        """How much the loss rises when each unit is replaced by what the others predict."""
        rows = self.trainer.sampler.draw(1, self.recipe.probe_rows)[0]
        inputs, targets = self.design.rows(rows), self.trainer.targets.rows(rows)
        xp, network, loss = namespace(inputs), self.network, self.loss
        units, upload = self.units.members, self.design.backend.upload
        residuals = upload(redundancy.residual_map(units).T) @ inputs.T
        drive = network.drive(0, inputs)
        before = loss.values(network.forward_from(drive)[-1], targets)
        rises = []
        for block in slices(len(units), len(rows) * self.recipe.hidden, entries=2**16):
            members = np.concatenate(units[block])
            lost = (
                take(residuals, members)[:, :, None] * take(network.weights[0], members)[:, None, :]
            )
            if len(members) > len(units[block]):
                belongs = self.units.labels[block, None] == self.units.of_input[members]
                lost = xp.tensordot(upload(belongs * 1.0), lost, axes=1)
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
