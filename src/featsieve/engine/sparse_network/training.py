"""A network with its data and its objective."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

from featsieve.engine.arrays import Array, download
from featsieve.engine.design import Design
from featsieve.engine.fullbatch import FullBatch
from featsieve.engine.losses import CurvedLoss
from featsieve.engine.minibatch import step_gain
from featsieve.engine.network import Network
from featsieve.engine.objective import Objective
from featsieve.engine.sampling import Sampler, Targets


@dataclass(frozen=True)
class Training:
    """To a solver, the objective on all rows for flat parameters shaped like `network`."""

    network: Network
    design: Design
    targets: Targets
    sampler: Sampler
    objective: Objective

    def off_idle_device(self) -> Self:
        """On the host, if the network has become too small for a device to pay."""
        design, parameters = self.design, self.network.flatten()
        if design.backend.device is None or step_gain(design.n_rows, parameters.shape[0]) >= 1:
            return self
        network, targets = self.network.at(download(parameters)), self.targets.on_host()
        return replace(self, network=network, design=design.on_host(), targets=targets)

    def value(self) -> float:
        parameters = self.network.flatten()
        return self.loss(parameters) + self.penalty(parameters)

    def loss(self, parameters: Array) -> float:
        return self._rows.value(self.network.at(parameters))

    def loss_and_gradient(self, parameters: Array) -> tuple[float, Array]:
        point = self._rows(parameters)
        return point.loss, point.gradient

    def penalty(self, parameters: Array) -> float:
        weights, penalties = self.network.at(parameters).weights, self.objective.penalties
        return sum(float(penalty.value(weights[layer])) for layer, penalty in penalties.items())

    def prox(self, parameters: Array, step: float) -> Array:
        network = self.network.at(parameters)
        for layer, penalty in self.objective.penalties.items():
            network.weights[layer] = penalty.prox(network.weights[layer], step)
        return network.flatten()

    @cached_property
    def _rows(self) -> FullBatch:
        shares = self.sampler.weights / self.sampler.weights.sum()
        loss = cast(CurvedLoss, self.objective.loss)
        return FullBatch(self.network, self.design, self.targets, loss, shares)
