"""Samples from several sites or studies, each of which is held out in turn."""

import numpy as np
import pandas as pd

from featsieve.evaluation.predictions import Line
from featsieve.evaluation.scoreboard import Scoreboard
from featsieve.messages import listed, parameter
from featsieve.tasks.measures import Forecasts
from featsieve.tasks.target import Target

FAILING_RATE = 0.5
COLUMNS = ["cohort", "samples", "measure", "value", "low", "high"]


def by_cohort(
    board: Scoreboard, line: Line, truth: Target, forecasts: Forecasts
) -> pd.DataFrame | None:
    """Each cohort's own scores and main measures. The board has a fold for each cohort."""
    if (names := board.samples.cohorts) is None:
        return None
    rows, by_fold = [], board.by_fold(line)
    for number, _, test in board.folds:
        scores = by_fold[by_fold["fold"] == number]
        found = scores[["metric", "score", "low", "high"]].to_numpy().tolist()
        if truth.supervised:
            own = np.flatnonzero(np.isin(forecasts.column("row"), test))
            measures = truth.of_rows(own).assessment(forecasts.of_rows(own)).measures
            shown = [each for each in measures if each.measure in truth.words.highlights]
            if len({each.measure for each in shown}) == len(shown):
                found += [[each.measure, each.value, each.low, each.high] for each in shown]
        rows += [(names[test[0]], len(test), *row) for row in found]
    return pd.DataFrame(rows, columns=COLUMNS)


def cohort_reservations(cohorts: pd.DataFrame | None, *, may_harmonize: bool) -> list[str]:
    """Errors in opposite directions at two sites cancel in the rates of all the samples."""
    if cohorts is None:
        return []
    rates = cohorts[cohorts["measure"].isin(["sensitivity", "specificity"])]
    failing = [
        f"a {row.measure} of {row.value:.0%} in {row.cohort}"
        for row in rates[rates["value"] < FAILING_RATE].itertuples()
    ]
    advice = may_harmonize * (
        f" If the cohorts were measured differently and have a like mix of classes, "
        f"{parameter('harmonize', True)} puts them on one scale."
    )
    return [f"Its threshold fails in some cohorts, with {listed(failing)}.{advice}"] * bool(failing)
