"""Designs in which each subject, or each small matched set, has both of two classes."""

import numpy as np
import pandas as pd

from featsieve.engine.arrays import HostArray
from featsieve.tasks.measures import TAIL, Forecasts, Interval, wilson
from featsieve.tasks.target import Target

IN_ORDER = "pairs in the right order"
FEWEST_SETS = 3
LEAST_COMPLETE = 0.8  # of the subjects, since some samples are always lost
LARGEST_SET = 10  # rows on average; with more, it is a site or a donor of cells, and no match
LARGEST_UNDECLARED_SET = 3  # likewise, for a covariate to be taken for the subject


def is_matched(present: HostArray, subjects: HostArray) -> bool:
    complete = pd.Series(present).groupby(subjects).nunique() == 2
    many = len(complete) >= max(FEWEST_SETS, len(present) / LARGEST_SET)
    return bool(many and complete.mean() >= LEAST_COMPLETE)


def has_matched_sets(target: Target, subjects: HostArray) -> bool:
    classes = target.as_classes()
    return classes is not None and len(classes.labels) == 2 and is_matched(classes.codes, subjects)


def subjects_among(
    covariates: pd.DataFrame | None, groups: HostArray | None, target: Target
) -> tuple[pd.DataFrame | None, HostArray | None]:
    """The covariates and the groups, once a covariate that names matched sets is the groups.

    That is how limma is told of pairs. But no new subject has a known level, so as a covariate it
    could only do harm.
    """
    if covariates is None:
        return None, groups
    for name, column in covariates.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        if groups is None:
            is_subject = len(codes) <= LARGEST_UNDECLARED_SET * (codes.max() + 1)
        else:
            is_subject = np.array_equal(codes, pd.factorize(groups)[0])
        if is_subject and has_matched_sets(target, codes):
            others = covariates.drop(columns=name)
            return None if others.empty else others, codes if groups is None else groups
    return covariates, groups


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
