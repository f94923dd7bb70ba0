"""The three training phases of the Sparse Centroid-Encoder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import sqrt
from typing import NamedTuple, Self

import numpy as np

from featsieve.engine.activations import Tanh
from featsieve.engine.arrays import HostArray, download
from featsieve.engine.design import Design
from featsieve.engine.fullbatch import FullBatch
from featsieve.engine.gates import Gated
from featsieve.engine.losses import SquaredError
from featsieve.engine.network import Network, random_layer
from featsieve.engine.sampling import Targets
from featsieve.engine.solvers.scg import Stop, minimise, scaled_conjugate_gradient

UNPENALISED_ITERATIONS = 10
SIGNALS_HELD = 8  # signal and error, of the hidden and the output layer, at two points


class Centres(NamedTuple):
    """Centres in the design's units, the centre of each row, and each row's share of the loss."""

    positions: HostArray
    codes: HostArray
    weights: HostArray

    def variance(self) -> float:
        """The variance of the rows' centres, as a mean over the features."""
        return float(self._shares() @ np.mean(self._deviations() ** 2, axis=1))

    def standardised(self) -> Self:
        """The same layout with variance 1, however close together the centres lie."""
        return self._replace(positions=self._deviations() / (sqrt(self.variance()) or 1))

    def _shares(self) -> HostArray:
        return np.bincount(self.codes, self.weights)

    def _deviations(self) -> HostArray:
        return self.positions - self._shares() @ self.positions


class Iterate(NamedTuple):
    gates: HostArray
    centroid_cost: float
    l1_cost: float
    explained: float  # the share of the centres' variance that the network predicts
    stop: Stop | None


class CentroidPhases:
    """Construction runs the two unpenalised phases, which every strength of penalty shares."""

    def __init__(
        self, design: Design, centres: Centres, hidden: Sequence[int], rng: np.random.Generator
    ) -> None:
        design, self.variance = _with_room(design, hidden), centres.variance()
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
        gated = Gated(self.problem, 0)
        self.start = minimise(gated, gated.with_open_gates(parameters), UNPENALISED_ITERATIONS)

    def sparsify(self, alpha: float, max_iter: int) -> Iterator[Iterate]:
        """The penalised phase: its start, then each iteration."""
        gated = Gated(self.problem, alpha)
        for point, stop in scaled_conjugate_gradient(gated, self.start, max_iter):
            gates = download(gated.gates(point.parameters)).copy()
            explained = 1 - 2 * point.loss / self.variance if self.variance else 0
            yield Iterate(gates, point.loss, point.penalty, explained, stop)


def _with_room(design: Design, hidden: Sequence[int]) -> Design:
    """The design, whose cache may take as much more memory as the solver holds anyway.

    Every row is read twice an iteration, and making a sparse one dense each time adds a quarter.
    """
    if design.cache is not None:
        return design
    signals = design.n_rows * sum(hidden) * np.dtype(design.backend.precision).itemsize
    room = min(design.cache_bytes + SIGNALS_HELD * signals, design.backend.cache_bytes)
    return replace(design, cache_bytes=room).keep(np.arange(design.width))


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
