"""The folds of an evaluation."""

from math import inf
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from featsieve.data.samples import Samples
from featsieve.evaluation.predictions import Fold
from featsieve.evaluation.setup import Setup
from featsieve.messages import parameter, quoted
from featsieve.selectors.arguments import generator
from featsieve.tasks.splits import FOLDS, Split, held_out_splits

REPEATED_BELOW = 150  # rows; the folds of so few depend much on how they are drawn
MOST_COHORTS = 50
LARGE_STUDY = 5000  # rows
# Held out, these fix an accuracy of 90% to about a point, and far better if classes are even.
ENOUGH_SUBJECTS, ENOUGH_TRIALS = 3000, 1500
LEAST_KEPT = 0.5  # share of a split's training rows


def folds_for(cv: Any, setup: Setup, *, learnt: bool = True) -> list[Fold]:
    """Unless something is `learnt` from them, the training rows may be of any kind."""
    samples, given, rng = setup.samples, setup.given, generator(setup.seed)
    if samples.cohorts is not None:
        if cv is not None or given.times is not None:
            other = parameter("time" if cv is None else "folds")
            raise ValueError(f"{parameter('cohort')} sets the folds, so leave {other} out.")
        splits = _by_cohort(samples, learnt=learnt)
    elif cv is not None and not isinstance(cv, Integral):
        splits = held_out_splits(cv, given.strata(), given.groups, rng)
        splits = [_kept_apart(split, samples, setup.audit.related) for split in splits]
    elif samples.times is not None:
        splits = _forward(FOLDS if cv is None else int(cv), samples)
    else:
        repeats = 2 if cv is None and learnt and samples.size < REPEATED_BELOW else 1
        splits = [
            split
            for _ in range(repeats)
            for split in held_out_splits(cv, samples.strata(), samples.groups, rng, enough=inf)
        ]
    return [Fold(number, *split) for number, split in enumerate(splits)]


def enough_folds(folds: list[Fold], samples: Samples) -> list[Fold]:
    """As many of these random folds as the precision of a score needs."""
    for count in range(1, len(folds)):
        tested = samples.of_rows(np.concatenate([fold.test for fold in folds[:count]]))
        target = tested.target.of_rows(tested.target.independent_rows(tested.groups))
        has_every_class = np.isin(samples.strata(), tested.strata()).all()
        has_subjects = (tested.n_subjects() or tested.size) >= ENOUGH_SUBJECTS
        if has_subjects and has_every_class and target.effective_size() >= ENOUGH_TRIALS:
            return folds[:count]
    return folds


def _by_cohort(samples: Samples, *, learnt: bool) -> list[Split]:
    """A subject who is in the held-out cohort is not learnt from in another."""
    codes, cohorts = pd.factorize(np.asarray(samples.cohorts))
    if not 2 <= len(cohorts) <= MOST_COHORTS:
        raise ValueError(
            f"{parameter('cohort')} needs 2 to {MOST_COHORTS} sites or studies; got {len(cohorts)}."
        )
    subjects, splits = samples.subjects(), []
    for code, name in enumerate(cohorts):
        test = np.flatnonzero(codes == code)
        train = np.flatnonzero(~np.isin(subjects, subjects[test]))
        if learnt and not (len(train) and samples.target.of_rows(train).can_be_learnt()):
            raise ValueError(
                f"Without the cohort {quoted(name)} and its subjects, too little is left to learn "
                "from. Each class must be in two cohorts or more."
            )
        splits.append((train, test))
    return splits


def _forward(count: int, samples: Samples) -> list[Split]:
    if count < 2:
        raise ValueError(f"{parameter('cv')} must be 2 or more folds; got {count}.")
    if not (splits := samples.forward_splits(count)):
        raise ValueError(
            "No later sample can be held out: none is of a new group, or the earlier ones are all "
            "of one class."
        )
    return splits


def _kept_apart(split: Split, samples: Samples, found: list[str]) -> Split:
    """The user's own split, without the training rows that would give its test rows away."""
    train, test = split
    subjects = samples.subjects()
    kept = train[~np.isin(subjects[train], subjects[test])]
    backwards = samples.times is not None and samples.times[train].max() > samples.times[test].min()
    if backwards or len(kept) < LEAST_KEPT * len(train):
        fault = "trains on later samples than it tests" if backwards else "parts related samples"
        raise ValueError(" ".join([f"{parameter('cv')} {fault}, so leave it out.", *found]))
    return kept, test
