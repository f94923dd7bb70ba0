"""Samples from several sites or studies, each of which is held out in turn."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.evaluation.predictions import Predictions
from featsieve.messages import listed
from featsieve.tasks.measures import Forecasts
from featsieve.tasks.target import Target

FAILING_RATE = 0.5
COLUMNS = ["cohort", "samples", "measure", "value", "low", "high"]


def by_cohort(
    line: Sequence[Predictions],
    by_fold: pd.DataFrame,
    truth: Target,
    forecasts: Forecasts,
    names: HostArray | None,
) -> pd.DataFrame | None:
    """Each held-out cohort's own scores, and the measures that matter most for the task."""
    if names is None:
        return None
    rows = []
    for number, _, test in (each.fold for each in line):
        scores = by_fold[by_fold["fold"] == number]
        found = scores[["metric", "score", "low", "high"]].to_numpy().tolist()
        if truth.supervised:
            own = np.flatnonzero(forecasts.column("fold") == number)
            measures = truth.of_rows(own).assessment(forecasts.of_rows(own)).measures
            shown = [each for each in measures if each.measure in truth.words.highlights]
            if len({each.of for each in shown}) == 1:
                found += [[each.measure, each.value, each.low, each.high] for each in shown]
        rows += [(names[test[0]], len(test), *row) for row in found]
    return pd.DataFrame(rows, columns=COLUMNS)


def cohort_reservations(cohorts: pd.DataFrame | None) -> list[str]:
    """Errors in opposite directions at two sites cancel in the rates of all the samples."""
    if cohorts is None:
        return []
    rates = cohorts[cohorts["measure"].isin(["sensitivity", "specificity"])]
    failing = [
        f"a {row.measure} of {row.value:.0%} in {row.cohort}"
        for row in rates[rates["value"] < FAILING_RATE].itertuples()
    ]
    return [f"Its threshold fails in some cohorts, with {listed(failing)}."] if failing else []
