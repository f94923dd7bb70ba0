"""From panels to their predictors: the default one, or any of scikit-learn's."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, rows_of
from featsieve.messages import parameter
from featsieve.model.prediction.contest import Contender, challenged, tune
from featsieve.model.prediction.decision import Decision
from featsieve.model.prediction.panel_predictor import PanelPredictor
from featsieve.model.prediction.settings import KINDS, Kind, Settings
from featsieve.model.prediction.training import (
    MOST_AXES,
    MOST_CELLS,
    FoldPanel,
    Selection,
    Trainer,
)
from featsieve.selectors.arguments import check_choice
from featsieve.selectors.fitting import reselect
from featsieve.selectors.selector import FoldRanking, RankingSelector
from featsieve.tasks.survival import Survival
from featsieve.tasks.target import Target

TALL = 10  # rows a column


def is_default(estimator: Any) -> bool:
    return estimator is None or isinstance(estimator, str)


def check_estimator(estimator: Any, target: Target) -> None:
    if is_default(estimator):
        if estimator is not None:
            check_choice("estimator", estimator, KINDS)
    elif not target.accepts(estimator):
        raise ValueError(f"A {type(estimator).__name__} cannot predict for {target.task}.")
    elif isinstance(target, Survival) and target.competing is not None:
        raise ValueError(
            f"A {type(estimator).__name__} knows one kind of event, and these compete. "
            f"Leave {parameter('estimator')} out, or give {parameter('estimator', 'trees')}."
        )


def fold_rankings(
    fitted: RankingSelector, table: Table, samples: Samples, seed: int
) -> Sequence[FoldRanking]:
    """Those that the selector made while it was fitted, or else new ones."""
    if rankings := fitted.fold_rankings():
        return rankings
    rankings = []
    for train, test in samples.inner_splits(seed):
        with suppress(ValueError):  # what all the rows allow, a part of them may not
            refitted = reselect(samples.of_rows(train), fitted, rows_of(table, train), seed)
            best_first = np.argsort(refitted.ranking_)
            rankings.append(FoldRanking(train, test, best_first, refitted.panel_widths()))
    return rankings


def folds_of(rankings: Sequence[FoldRanking], k: int) -> list[FoldPanel]:
    return [FoldPanel(each.train, each.test, each.panel(k)) for each in rankings]


def fixed_folds(columns: HostArray, samples: Samples, seed: int) -> list[FoldPanel]:
    """For a panel that was not chosen on these rows."""
    return [FoldPanel(train, test, columns) for train, test in samples.inner_splits(seed)]


def fit_predictors(
    estimator: Any,
    table: Table,
    samples: Samples,
    selections: Sequence[Selection],
    seed: int,
    decision: Decision,
    *,
    settings: Settings | None = None,
    names: HostArray | None = None,
) -> list[PanelPredictor]:
    """A predictor for each panel. Unless they are given, the first one's settings serve all.

    A user's estimator finds the `names` of the table's columns on those that it gets.
    """
    narrow = [each for each in selections if len(each.columns) <= MOST_AXES]
    shared = Trainer(table, samples, narrow, estimator, names, seed)
    asked: Kind | None = estimator if is_default(estimator) else "estimator"
    clipped = not np.array_equal(shared.target.plain(), samples.target.plain())
    predictors = []
    for selection in selections:
        is_narrow = len(selection.columns) <= MOST_AXES
        trainer = (
            shared if is_narrow else Trainer(table, samples, [selection], estimator, names, seed)
        )
        kind = asked or _kind_for_vast(selection, samples)
        if settings is None:
            found = tune(trainer, selection, kind)
            settings = found.settings
        else:
            found = _refitted(trainer, selection, settings, kind)
        own = replace(found.settings, clips_target=clipped)
        predictors.append(trainer.predictor(selection, own, found.held_out, decision))
    return predictors


def _refitted(
    trainer: Trainer, selection: Selection, settings: Settings, kind: Kind | None
) -> Contender:
    projected = settings.projected and selection.reference is not None and kind in (None, "linear")
    settings = replace(settings, kind=kind or settings.kind, projected=projected)
    is_tall = trainer.samples.size >= TALL * len(selection.columns)
    if kind or not selection.own_kind or not is_tall:
        return Contender.of(trainer, selection, settings)
    folds = selection.folds or fixed_folds(selection.columns, trainer.samples, trainer.seed)
    selection = selection._replace(folds=folds)
    return challenged(
        trainer, selection, Contender.of(trainer, selection, replace(settings, rounds=0))
    )


def _kind_for_vast(selection: Selection, samples: Samples) -> Kind | None:
    width = len(selection.columns)
    vast = width > MOST_AXES and (samples.size > MOST_AXES or samples.size * width > MOST_CELLS)
    return "network" if vast else None
