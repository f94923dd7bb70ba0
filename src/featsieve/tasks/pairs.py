"""Designs in which each subject, or each small matched set, has both of two classes."""

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.tasks.measures import TAIL, Forecasts, Interval, wilson

FEWEST_SETS = 3
LEAST_COMPLETE = 0.8  # of the subjects, since some samples are always lost
LARGEST_SET = 10  # rows on average; with more, it is a site or a donor of cells, and no match


def is_matched(present: HostArray, subjects: HostArray) -> bool:
    complete = pd.Series(present).groupby(subjects).nunique() == 2
    many = len(complete) >= max(FEWEST_SETS, len(present) / LARGEST_SET)
    return bool(many and complete.mean() >= LEAST_COMPLETE)


def pairs_in_order(present: HostArray, scores: HostArray, forecasts: Forecasts) -> Interval:
    """How often a subject's positive sample scores above its other one. A tie counts half."""
    rows = pd.DataFrame({"fold": forecasts.column("fold"), "subject": forecasts.subjects})
    rows = rows.assign(score=scores, place=np.arange(len(rows)))
    pairs = rows[present].merge(rows[~present], on=["fold", "subject"], suffixes=("", "_other"))
    right = (np.sign(pairs["score"] - pairs["score_other"]).to_numpy() + 1) / 2
    if not len(right):
        return np.nan, np.nan, np.nan
    share, n_trials = float(right.mean()), float(pairs["subject"].nunique())
    error = forecasts.error(np.bincount(pairs["place"], (right - share) / len(right), len(rows)))
    if error > 0:
        n_trials = min(n_trials, share * (1 - share) / error**2)
    return share, *wilson(share, n_trials, TAIL)
