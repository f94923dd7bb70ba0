"""From panels to their predictors: the default one, or any of scikit-learn's."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from featsieve.data.levels import levels_among, levels_of, with_levels
from featsieve.data.samples import Samples, check_sample_weight
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, narrowed, rows_of
from featsieve.model.prediction.decision import Decision
from featsieve.model.prediction.predictor import PanelPredictor
from featsieve.model.prediction.training import (
    MOST_AXES,
    FoldPanel,
    HeldOut,
    Kind,
    Settings,
    Training,
)
from featsieve.model.prediction.tuning import KINDS, tune
from featsieve.preprocessing.categories import Indicators
from featsieve.preprocessing.shapes import SHAPES
from featsieve.selectors.arguments import check_choice
from featsieve.selectors.fitting import fit_estimator, reselect
from featsieve.selectors.selector import FoldRanking, RankingSelector
from featsieve.tasks.target import Target

MOST_CELLS = 2**26


class Selection(NamedTuple):
    """A panel, and those that the same method chose in folds. These calibrate its predictor."""

    columns: HostArray
    folds: Sequence[FoldPanel] = ()
    ranked: bool = False  # whether the columns come best first

    def of_inputs(self, indicators: Indicators) -> "Selection":
        folds = [fold._replace(columns=indicators.inputs_of(fold.columns)) for fold in self.folds]
        return self._replace(columns=indicators.inputs_of(self.columns), folds=folds)


def is_default(estimator: Any) -> bool:
    return estimator is None or isinstance(estimator, str)


def check_estimator(estimator: Any, target: Target) -> None:
    if isinstance(estimator, str):
        check_choice("estimator", estimator, KINDS)
    elif estimator is not None and not target.accepts(estimator):
        raise ValueError(f"A {type(estimator).__name__} cannot predict for {target.task}.")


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
) -> list[Any]:
    """A predictor for each panel. The default one's settings are chosen on the first, for all."""
    if not is_default(estimator):
        return [
            fit_estimator(samples, estimator, _panel(table, s.columns), seed) for s in selections
        ]
    indicators = Indicators.of(table, samples.subjects())
    on_inputs = [selection.of_inputs(indicators) for selection in selections]
    predictors = _default_predictors(
        estimator, indicators.apply(table), samples, on_inputs, seed, decision
    )
    for predictor, selection in zip(predictors, selections, strict=True):
        predictor.n_features_in_, own = len(selection.columns), indicators.within(selection.columns)
        predictor.indicators = own if own.has_categories else None
    return predictors


def _panel(table: Table, columns: HostArray) -> Table:
    return with_levels(narrowed(table, columns), levels_among(levels_of(table), columns))


def _default_predictors(
    estimator: Kind | None,
    table: Table,
    samples: Samples,
    selections: Sequence[Selection],
    seed: int,
    decision: Decision,
) -> list[PanelPredictor]:
    def training_for(some: Sequence[Selection], shapes: Iterable[str] = SHAPES) -> Training:
        panels = [p for each in some for p in (each.columns, *(f.columns for f in each.folds))]
        weights = check_sample_weight(samples.sample_weight, samples.size)
        return Training.of(table, panels, samples.target, weights, samples.subjects(), seed, shapes)

    def fitted(
        training: Training, panel: HostArray, settings: Settings, held_out: HeldOut | None
    ) -> PanelPredictor:
        predictor = training.predictor(panel, settings, held_out)
        if held_out is None or not decision.sets_threshold:
            return decision.applied(predictor, None)
        # The out-of-fold outputs are centred, and not yet calibrated as the predictor's are.
        mean = np.average(predictor.outputs(narrowed(table, panel)), 0, training.sampled_weights)
        outputs = mean + predictor.calibration_factor * held_out.outputs
        return decision.applied(predictor, (outputs, training.target.of_rows(held_out.rows)))

    first, *others = selections
    shared = training_for([first, *(s for s in others if len(s.columns) <= MOST_AXES)])
    kind = estimator or _forced_kind(first, samples)
    settings, held_out = tune(shared, first.folds, kind, ranked=first.ranked)
    predictors = [fitted(shared, first.columns, settings, held_out)]
    for selection in others:
        is_narrow = len(selection.columns) <= MOST_AXES
        training = shared if is_narrow else training_for([selection], [settings.shape])
        kind = estimator or _forced_kind(selection, samples) or settings.kind
        own = settings._replace(kind=kind, ranked=selection.ranked)
        held_out = training.held_out(selection.folds, own)
        predictors.append(fitted(training, selection.columns, own, held_out))
    return predictors


def _forced_kind(selection: Selection, samples: Samples) -> Kind | None:
    width = len(selection.columns)
    vast = width > MOST_AXES and (samples.size > MOST_AXES or samples.size * width > MOST_CELLS)
    return "network" if vast else None
