"""How closely one column follows the target, whatever the task."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.stats import chi2, rankdata

from featsieve.data.probes import spread
from featsieve.data.samples import Samples
from featsieve.tasks.scores import METRIC_NAMES
from featsieve.tasks.target import unit_columns

MOST_ROWS, FEWEST_ROWS = 5000, 8


class Association(NamedTuple):
    strength: float = 0  # the share of the target's variance that it explains, beyond chance
    p: float = 1
    score: str = ""  # what it would score by itself, in words

    @classmethod
    def of(cls, cells: pd.Series, samples: Samples) -> Self:
        """By Pillai's trace on ranks, with each subject counted once."""
        rows = np.flatnonzero(cells.notna())
        rows = rows[spread(len(rows), MOST_ROWS)]
        cells, target = cells.iloc[rows], samples.target.of_rows(rows)
        n_levels = cells.nunique()
        is_number = cells.dtype.kind in "iufM"
        if len(rows) < FEWEST_ROWS or n_levels < 2 or (not is_number and n_levels > len(rows) / 3):
            return cls()
        numbers = orth(unit_columns(rankdata(target.as_numbers(), axis=0)), 1e-6)
        if not numbers.shape[1]:
            return cls()
        if is_number and n_levels > min(len(rows) / 5, 30):
            ranks = unit_columns(cells.rank().to_numpy()[:, None])
            fitted, freedom = ranks @ (ranks.T @ numbers), 1
        else:  # plates and sites are numbered in no order
            by_level = pd.DataFrame(numbers).groupby(pd.factorize(cells)[0])
            fitted, freedom = by_level.transform("mean").to_numpy(), n_levels - 1
        trace, outputs = np.sum(fitted**2), numbers.shape[1]
        by_chance = freedom / (len(rows) - 1)
        strength = max(0, (trace / outputs - by_chance) / (1 - by_chance))
        strength *= outputs / min(outputs, max(freedom, 1))
        size = len(
            target.independent_rows(None if samples.groups is None else samples.groups[rows])
        )
        p = chi2.sf((size - 1) * trace, freedom * outputs)

        score = f"a correlation of {min(strength, 1) ** 0.5:.2f}"
        if outputs == 1:
            guesses = fitted * (numbers.T @ target.as_numbers())
            for metric, sums in target.metrics(guesses).items():
                if metric in ("roc_auc", "concordance"):
                    score = f"a {METRIC_NAMES.get(metric, metric)} of {sums.score:.2f}"
        return cls(float(strength), float(p), score)
