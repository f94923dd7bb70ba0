"""A made-up sample, on which a reader can check a model's formula without seeing a real one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featsieve.data.levels import levels_of, with_levels
from featsieve.data.probes import probed_rows
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, dense, read
from featsieve.model.panel_model import PanelModel

ROWS = 36  # enough to be harmonised with


@dataclass(frozen=True)
class Example:
    """Each feature is at the upper quartile of some rows, and each covariate at its commonest."""

    measured: HostArray  # the panel and any covariates
    inputs: HostArray  # the same as the predictor takes them
    depths: list[float]  # by each of the preprocessor's rules that the panel needs

    @classmethod
    def of(
        cls, model: PanelModel, table: Table, names: HostArray | None, samples: Samples
    ) -> Self | None:
        if model.coefficients_ is None:
            return None
        rows = probed_rows(table, ROWS)
        some, samples = dense(read(table, rows)).astype(float), samples.of_rows(np.r_[0, rows])
        places = (np.count_nonzero(~np.isnan(some), axis=0, keepdims=True) - 1) * 3 // 4
        row = np.take_along_axis(np.sort(some, axis=0), places, axis=0)
        table = with_levels(np.vstack([row, some]), levels_of(table))
        if (frame := samples.covariates) is not None:
            frame = frame.mode().reindex([0] * samples.size)
        inputs = model.predictor_inputs(
            table, names, replace(samples, covariates=frame, cohorts=None)
        )
        needed = model.preprocessor_.needed(model.panel_)
        found, first = model._find(table, names), dense(read(inputs))[0]
        panel = dense(read(found))[0, needed.searchsorted(model.panel_)]
        depths = [rule.depths(found)[0] for rule in model.preprocessor_.within(needed).depths]
        return cls(np.append(panel, first[len(panel) :]), first, depths)
