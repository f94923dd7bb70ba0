"""The scores of stored predictions: the task's own, or those of scikit-learn's scorers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import get_scorer

from featsieve.evaluation.predictions import Predictions
from featsieve.tasks.intervals import SHARES
from featsieve.tasks.scores import ScoreSums

SHUFFLES = 10


class Scored(NamedTuple):
    sums: ScoreSums
    chance: float | None  # None where it is the task's usual one
    is_share: bool


def named_scorers(scoring: Any) -> dict[str, Any]:
    """By the name that each has in the results."""
    if scoring is None:
        return {}
    if not isinstance(scoring, Mapping):
        several = scoring if isinstance(scoring, list | tuple) else [scoring]
        scoring = {
            one if isinstance(one, str) else getattr(one, "__name__", f"score {number}"): one
            for number, one in enumerate(several, 1)
        }
    return dict(scoring)


def own_scores(found: Predictions) -> dict[str, Scored]:
    metrics = found.truth.metrics_of(found.replay(), found.fold.test)
    return {
        name: Scored(sums, found.chance.get(name), name.startswith(SHARES))
        for name, sums in metrics.items()
    }


def scores(found: Predictions, scorers: dict[str, Any], *, own_too: bool) -> dict[str, Scored]:
    """The name of one of the task's own scores gives that, whose interval is the better one."""
    own = own_scores(found)
    asked = {
        name: own[scorer] if isinstance(scorer, str) and scorer in own else _by(scorer, found)
        for name, scorer in scorers.items()
    }
    return asked | {name: own[name] for name in own if name not in asked and (own_too or not asked)}


def _by(scorer: Any, found: Predictions) -> Scored:
    """A scorer of the user's own may read more than predictions, so it gets the predictor."""
    is_share = isinstance(scorer, str) and scorer.startswith((*SHARES, "average_precision"))
    X: Any
    if isinstance(scorer, str) or found.model is None or found.inputs is None:
        found = _with_cases_as_1(found)
        predictor, X = found.replay(), found.fold.test[:, None]
    else:
        predictor, X = found.model.predictor_, found.inputs
    scorer = get_scorer(scorer)
    y, dummy, rng = found.truth.plain(), found.truth.dummy(), np.random.default_rng(0)
    # Chance is the better of a constant guess, and these guesses for shuffled targets.
    guesses = [] if dummy is None else [scorer(dummy, found.fold.test[:, None], y)]
    if len(y) > 1:
        shuffled = (y[rng.permutation(len(y))] for _ in range(SHUFFLES))
        guesses.append(np.mean([scorer(predictor, X, other) for other in shuffled]))
    sums = ScoreSums(np.array([scorer(predictor, X, y)]), np.ones(1))
    return Scored(sums, max(guesses, default=np.nan), is_share)


def _with_cases_as_1(found: Predictions) -> Predictions:
    """Scikit-learn's named scorers take the label 1 for the positive class."""
    classes = found.truth.as_classes()
    if classes is None or len(classes.labels) != 2 or found.values is None:
        return found
    positive = classes.positive()
    truth = type(classes)(np.arange(2), (classes.codes == positive).astype(int))
    calls = (classes.codes_of(found.calls) == positive).astype(int)
    return replace(
        found, truth=truth, calls=calls, values=found.values[:, [1 - positive, positive]]
    )
