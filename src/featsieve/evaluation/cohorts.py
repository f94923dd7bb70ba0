"""Samples from several sites or studies, each of which is held out in turn."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.evaluation.summary import Evaluation
from featsieve.messages import listed, parameter, quoted
from featsieve.tasks.splits import Split

MOST_COHORTS = 50
FAILING_RATE = 0.5
COLUMNS = ["cohort", "samples", "measure", "value", "low", "high"]


def cohort_splits(names: Any, samples: Samples) -> list[Split]:
    """A subject who is in the held-out cohort is not learnt from in another."""
    codes, cohorts = pd.factorize(np.asarray(names, dtype=object))
    if codes.min() < 0:
        raise ValueError(f"{parameter('cohort')} has no value at position {codes.argmin()}.")
    if not 2 <= len(cohorts) <= MOST_COHORTS:
        raise ValueError(
            f"{parameter('cohort')} needs 2 to {MOST_COHORTS} sites or studies; got {len(cohorts)}."
        )
    subjects, splits = samples.subjects(), []
    for code, name in enumerate(cohorts):
        test = np.flatnonzero(codes == code)
        train = np.flatnonzero(~np.isin(subjects, subjects[test]))
        if not len(train) or not samples.target.of_rows(train).can_be_learnt():
            raise ValueError(
                f"Without the cohort {quoted(name)} and its subjects, too little is left to learn "
                "from. Each class must be in two cohorts or more."
            )
        splits.append((train, test))
    return splits


def by_cohort(evaluation: Evaluation, names: HostArray) -> pd.DataFrame:
    """Each held-out cohort's own scores, and the measures that matter most for the task."""
    truth, forecasts, rows = evaluation.truth, evaluation.forecasts, []
    for fold, (_, test, _, _) in enumerate(evaluation.held_out):
        scores = evaluation.by_fold[evaluation.by_fold["fold"] == fold]
        found = scores[["metric", "score", "low", "high"]].to_numpy().tolist()
        if truth.supervised:
            own = np.flatnonzero(forecasts.column("fold") == fold)
            measures = truth.of_rows(own).assessment(forecasts.of_rows(own)).measures
            shown = [each for each in measures if each.measure in truth.words.highlights]
            if len({each.of for each in shown}) == 1:
                found += [[each.measure, each.value, each.low, each.high] for each in shown]
        rows += [(names[test[0]], len(test), *row) for row in found]
    return pd.DataFrame(rows, columns=COLUMNS)


def cohort_reservations(cohorts: pd.DataFrame) -> list[str]:
    """Errors in opposite directions at two sites cancel in the rates of all the samples."""
    rates = cohorts[cohorts["measure"].isin(["sensitivity", "specificity"])]
    failing = [
        f"a {row.measure} of {row.value:.0%} in {row.cohort}"
        for row in rates[rates["value"] < FAILING_RATE].itertuples()
    ]
    return [f"Its threshold fails in some cohorts, with {listed(failing)}."] if failing else []
