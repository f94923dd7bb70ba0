"""A trained network that takes raw rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featsieve.engine.arrays import Array, HostArray, download, slices
from featsieve.engine.design import Design
from featsieve.engine.network import Network
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Table, pieces


@dataclass(frozen=True)
class Predictor:
    """A network on the host, the columns that it reads and their scaling. It holds no data."""

    network: Network
    columns: HostArray
    scaling: Scaling
    # Pairs of standardised columns whose products are further inputs; a square if the two are one.
    products: HostArray | None = None

    @classmethod
    def of(cls, network: Network, design: Design) -> Self:
        return cls(network.at(download(network.flatten())), design.columns, design.scaling)

    def outputs(self, table: Table) -> HostArray:
        # In float64, a row's result does not depend visibly on which rows come with it.
        network = self.network.at(self.network.flatten().astype(np.float64))
        rows = list(slices(table.shape[0], max(network.widths), entries=2**20))
        inputs = map(self.scaling.apply, pieces(table, rows, self.columns))
        return np.concatenate(
            [network.forward(with_products(block, self.products))[-1] for block in inputs]
        )

    def rescaled(self, factor: Array, offsets: HostArray) -> Self:
        return replace(self, network=self.network.rescaled(factor, offsets))


def with_products(values: HostArray, pairs: HostArray | None) -> HostArray:
    return values if pairs is None else np.column_stack([values, values[:, pairs].prod(axis=2)])
