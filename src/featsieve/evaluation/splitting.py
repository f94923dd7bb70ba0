"""The folds of an evaluation."""

from math import inf
from numbers import Integral
from typing import Any

import numpy as np

from featsieve.data.samples import Samples
from featsieve.evaluation.folds import Fold
from featsieve.messages import parameter
from featsieve.tasks.splits import FOLDS, Split, held_out_splits

REPEATED_BELOW = 150  # rows; the folds of so few depend much on how they are dealt
LEAST_KEPT = 0.5  # share of a split's training rows


def folds_for(
    cv: Any, cohort: Samples, given: Samples, found: list[str], rng: np.random.Generator
) -> list[Fold]:
    """`given` is the cohort as the user described it, before the checks `found` more."""
    if cv is not None and not isinstance(cv, Integral):
        splits = held_out_splits(cv, given.strata(), given.groups, rng)
        splits = [_kept_apart(split, cohort, found) for split in splits]
    elif cohort.times is not None:
        splits = _forward(FOLDS if cv is None else int(cv), cohort)
    else:
        deals = 2 if cv is None and cohort.size < REPEATED_BELOW else 1
        splits = [
            split
            for _ in range(deals)
            for split in held_out_splits(cv, cohort.strata(), cohort.groups, rng, enough=inf)
        ]
    return [Fold(number, *split, int(rng.integers(2**31))) for number, split in enumerate(splits)]


def _forward(count: int, cohort: Samples) -> list[Split]:
    if count < 2:
        raise ValueError(f"{parameter('cv')} must be 2 or more folds; got {count}.")
    if not (splits := cohort.forward_splits(count)):
        raise ValueError(
            "No later sample can be held out: none is of a new group, or the earlier ones are all "
            "of one class."
        )
    return splits


def _kept_apart(split: Split, cohort: Samples, found: list[str]) -> Split:
    """The user's own split, without the training rows that would give its test rows away."""
    train, test = split
    subjects = cohort.subjects()
    kept = train[~np.isin(subjects[train], subjects[test])]
    backwards = cohort.times is not None and cohort.times[train].max() > cohort.times[test].min()
    if backwards or len(kept) < LEAST_KEPT * len(train):
        fault = "trains on later samples than it tests" if backwards else "parts related samples"
        raise ValueError(" ".join([f"{parameter('cv')} {fault}, so leave it out.", *found]))
    return kept, test
