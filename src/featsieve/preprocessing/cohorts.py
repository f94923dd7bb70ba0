"""Cohorts that were measured at different sites or on different platforms, on one scale."""

from dataclasses import replace

import numpy as np

from featsieve.data.levels import is_category, levels_of, with_levels
from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Table, dense, read
from featsieve.messages import parameter

FEWEST_TO_HARMONIZE = 10  # samples of a cohort


def harmonized(table: Table, cohorts: HostArray | None) -> Table:
    """Each numeric column standardised within each cohort. Without any, the rows are one cohort."""
    values, numeric = dense(read(table)).astype(float), ~is_category(table)
    cohorts = np.zeros(len(values)) if cohorts is None else cohorts
    for cohort in dict.fromkeys(cohorts.tolist()):
        cells = np.ix_(cohorts == cohort, numeric)
        if (size := len(cells[0])) < FEWEST_TO_HARMONIZE:
            raise ValueError(
                f"{parameter('harmonize', True)} standardises each cohort by its own samples, and "
                f"needs {FEWEST_TO_HARMONIZE} or more in each; got one of {size}."
            )
        own = values[cells]
        scaling = replace(Scaling.measure(own, np.random.default_rng(0)), limit=np.inf)
        values[cells] = np.where(np.isnan(own), np.nan, scaling.apply(own))
    return with_levels(values, levels_of(table))
