"""The three training phases of the Sparse Centroid-Encoder."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from featsieve.engine.activations import Tanh
from featsieve.engine.arrays import HostArray, download
from featsieve.engine.design import Design
from featsieve.engine.fullbatch import FullBatch
from featsieve.engine.gates import Gated
from featsieve.engine.losses import SquaredError
from featsieve.engine.network import Network, random_layer
from featsieve.engine.penalties import L1
from featsieve.engine.sampling import Targets
from featsieve.engine.solvers.scg import minimise, scaled_conjugate_gradient

UNPENALISED_ITERATIONS = 10


class Centres(NamedTuple):
    """Standardised centres, the centre of each row, and each row's share of the loss."""

    positions: HostArray
    codes: HostArray
    weights: HostArray


class Iterate(NamedTuple):
    gates: HostArray
    centroid_cost: float
    l1_cost: float


class CentroidPhases:
    """Construction runs the two unpenalised phases, which every strength of penalty shares."""

    def __init__(
        self, design: Design, centres: Centres, hidden: Sequence[int], rng: np.random.Generator
    ) -> None:
        upload, weights = design.backend.upload, centres.weights / design.width
        encoder = Network([], [], [])
        for fan_in, units in pairwise([design.width, *hidden]):
            layer = random_layer(fan_in, units, rng)
            output, targets = in_span(random_layer(units, design.width, rng), centres.positions)
            top = Network.stack([upload(layer), upload(output)], [Tanh()])
            network = Network(
                encoder.weights + top.weights,
                encoder.biases + top.biases,
                [Tanh()] * (len(encoder.weights) + 1),
            )
            wanted = Targets(upload(targets), centres.codes)
            self.problem = FullBatch(network, design, wanted, SquaredError(), weights)
            parameters = minimise(self.problem, network.flatten(), UNPENALISED_ITERATIONS)
            encoder = network.at(parameters).first_layers(len(network.activations))
        gated = Gated(self.problem, L1(0))
        self.start = minimise(gated, gated.with_open_gates(parameters), UNPENALISED_ITERATIONS)

    def sparsify(self, alpha: float, max_iter: int) -> Iterator[Iterate]:
        """The penalised phase: its start, then each iteration."""
        gated = Gated(self.problem, L1(alpha))
        for point in scaled_conjugate_gradient(gated, self.start, max_iter):
            yield Iterate(download(gated.gates(point.parameters)).copy(), point.loss, point.penalty)


def in_span(output_layer: HostArray, centres: HostArray) -> tuple[HostArray, HostArray]:
    """Both sets of rows in an orthonormal basis of their joint span, if that is narrower.

    Steps made of gradients never take the output layer out of that span, so training there is
    the same optimisation. The centres' span alone would not do.
    """
    if len(output_layer) + len(centres) >= centres.shape[1]:
        return output_layer, centres
    rows = np.vstack([output_layer, centres], dtype=output_layer.dtype)
    squares, axes = np.linalg.eigh((rows @ rows.T).astype(np.float64))
    rows = axes * np.sqrt(np.maximum(squares, 0))
    return rows[: len(output_layer)], rows[len(output_layer) :]
