"""A long list of included features, cut to those that a search must allow for."""

from dataclasses import replace

import numpy as np
import pandas as pd

from featsieve.engine.design import Design
from featsieve.engine.linear.screening import marginal_orders
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Table
from featsieve.selectors.constraints import Constraints
from featsieve.tasks.target import Target

MOST_INCLUDED = 500  # groups; allowing for them takes the cube of their number


def with_telling_included(
    constraints: Constraints,
    table: Table,
    scaling: Scaling,
    target: Target,
    rng: np.random.Generator,
) -> Constraints:
    """Those that are most linked to the target stay. The search does not see the others.

    A candidate that repeats one of the others is as weak as that is, and is seldom chosen anyway.
    """
    if len(constraints.included) <= MOST_INCLUDED:
        return constraints
    columns = constraints.columns_of(constraints.included)
    design = Design.of(table, scaling, cache_bytes=0, columns=columns)
    numbers = target.for_selection(design, np.arange(design.width), rng).as_numbers()
    (order,) = marginal_orders(design, numbers, np.ones((1, len(numbers))))
    telling, others = np.split(pd.unique(constraints.groups[columns[order]]), [MOST_INCLUDED])
    return replace(constraints, included=telling, excluded=np.append(constraints.excluded, others))
