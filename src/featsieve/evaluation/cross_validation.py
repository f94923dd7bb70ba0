"""Each fold clones the model, fits it on the training rows, and predicts the held-out ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.device_tables import with_device_copy
from featsieve.engine.tables import SomeColumns, Table, holding_panels, rows_of
from featsieve.evaluation.lineup import Lineup
from featsieve.evaluation.predictions import (
    ALL,
    COMBINED,
    COVARIATES,
    RANDOM,
    Fold,
    Line,
    Predictions,
)
from featsieve.evaluation.reconstruction import reconstruction
from featsieve.evaluation.setup import Setup
from featsieve.model.panel_model import PanelModel
from featsieve.model.prediction.training import Selection
from featsieve.model.training_set import TrainingSet
from featsieve.selectors.adapter import FixedPanel
from featsieve.selectors.baseline import Baseline
from featsieve.selectors.devices import shared_backend
from featsieve.selectors.repetition import repeat
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.target import Target


class Fitted(NamedTuple):
    line: Line
    k: int
    model: PanelModel
    training: TrainingSet


def cross_validate(
    setup: Setup,
    lineup: Lineup,
    folds: Sequence[Fold],
    *,
    for_scorers: bool,
    n_jobs: int | None,
    verbose: bool,
) -> list[Predictions]:
    """Of the selectors and the baselines."""
    work = _FoldWork(setup.model, lineup, setup.samples, setup.data.feature_names, for_scorers)
    backend = shared_backend(lineup.selectors.values(), setup.table.shape, n_jobs, len(folds))
    table = with_device_copy(setup.table, backend)
    runs = repeat(
        work, table, folds, n_jobs=n_jobs, title="Evaluating", shown=verbose, backend=backend
    )
    return [predictions for run in runs for predictions in run]


def frozen_predictions(setup: Setup, lineup: Lineup, folds: Sequence[Fold]) -> list[Predictions]:
    """Of the fitted models, which learn nothing here."""
    found = []
    for name, model in lineup.frozen.items():
        line, samples = Line(name, len(model.panel_)), setup.samples
        inputs = model.predictor_inputs(setup.table, setup.names, samples)
        for fold in folds:
            own = fold, _truth(samples, fold), model, rows_of(inputs, fold.test)
            found.append(
                Predictions.of(line, len(model.panel_), *own, described=True, for_scorers=True)
            )
    return found


@dataclass(frozen=True)
class _FoldWork:
    """All that a worker needs besides the table. Nothing that it fits sees the held-out rows."""

    model: PanelModel
    lineup: Lineup
    samples: Samples
    names: HostArray
    for_scorers: bool

    def __call__(self, table: Table, fold: Fold) -> list[Predictions]:
        train, known = rows_of(table, fold.train), self.samples.of_rows(fold.train)
        try:
            fitted = list(self._fitted(train, known, fold.number))
        except ValueError as error:
            raise ValueError(f"In the training rows of fold {fold.number + 1}: {error}") from error
        test, unseen = rows_of(table, fold.test), self.samples.of_rows(fold.test)
        if not unseen.target.supervised:
            return [
                reconstruction(line, k, fold, model, training, training.preprocessor.apply(test))
                for line, k, model, training in fitted
            ]
        truth, test = _truth(self.samples, fold), SomeColumns(test, np.arange(test.shape[1]))
        narrow = [
            model.preprocessor_.needed(model.panel_)
            for line, _, model, _ in fitted
            if line.method != ALL
        ]
        held = holding_panels(test, narrow)
        described = (self.lineup.headline, self.lineup.shipped)
        return [
            Predictions.of(
                line,
                k,
                fold,
                truth,
                model,
                model.predictor_inputs(test if line.method == ALL else held, None, unseen),
                described=line in described or line.method in (COVARIATES, COMBINED),
                for_scorers=self.for_scorers,
            )
            for line, k, model, _ in fitted
        ]

    def _fitted(self, train: Table, known: Samples, number: int) -> Iterator[Fitted]:
        lineup, first = self.lineup, None
        for name, selector in lineup.selectors.items():
            brief = selector.for_panels_up_to(max(lineup.sizes)) if lineup.sizes else selector
            model = clone(self.model).set_params(selector=brief.quiet())
            training = model.training_set(train, self.names, known)
            own = list(self._sizes(name, model.learn(training), training))
            first = first or (model, training, own)
            yield from own
        if first is None:  # the baselines of a fitted model need a predictor's settings
            model = clone(self.model).set_params(
                selector=Baseline(max(lineup.sizes), method="anova")
            )
            training = model.training_set(train, self.names, known)
            first = (
                model.learn(training, training.select(model.selector, adjusted=False)),
                training,
                [],
            )
        model, training, own = first
        yield from self._baselines(model, training, own, number)
        if (clinical := model.clinical_model()) is not None and COVARIATES not in lineup.frozen:
            yield Fitted(Line(COVARIATES, 0), 0, clinical, training)

    def _sizes(self, name: str, model: PanelModel, training: TrainingSet) -> Iterator[Fitted]:
        """The model itself, and its copies for the other sizes, without and with the covariates."""
        selector, headline = model.selector_, self.lineup.headline
        own = Line(name, selector.requested_size())
        sizes = {Line(name, k): k for k in self.lineup.sizes if selector.ranks_every_feature()}
        sizes[own] = selector.n_features_to_select_
        wanted = [(line, False) for line in sizes]
        if headline.method == name and training.covariates and training.samples.target.supervised:
            wanted.append((headline, True))

        models = {(own, model.use_covariates): model}
        for with_covariates in (False, True):
            lines = [
                pair[0] for pair in wanted if pair[1] == with_covariates and pair not in models
            ]
            if lines:
                chosen = self._selections(training, selector, {line: sizes[line] for line in lines})
                copies = model.refitted(training, chosen, use_covariates=with_covariates)
                models |= {
                    (line, with_covariates): one for line, one in zip(lines, copies, strict=True)
                }
        for line, with_covariates in wanted:
            shown = Line(COMBINED, line.k) if with_covariates else line
            yield Fitted(shown, sizes[line], models[line, with_covariates], training)

    def _baselines(
        self, model: PanelModel, training: TrainingSet, first: list[Fitted], number: int
    ) -> Iterator[Fitted]:
        """Each gets as many columns as the first selector took, whatever its K counts."""
        lineup = self.lineup
        sizes: dict[int | None, tuple[int, int]] = {
            k: (k, k) for k in lineup.sizes if not lineup.is_thrifty
        }
        for line, k, own, _ in first:
            if line.method != COMBINED and (line.k in sizes or line == lineup.headline):
                sizes[line.k] = k, min(len(own.panel_), len(lineup.eligible))
        barred = np.delete(np.arange(training.raw.shape[1]), lineup.eligible)
        for name in lineup.baselines:
            selector: RankingSelector = FixedPanel(lineup.eligible)
            lines = {Line(ALL, len(lineup.eligible)): (len(lineup.eligible),) * 2}
            if name != ALL:
                lines = {Line(name, size): both for size, both in sizes.items()}
                largest = max((width for _, width in lines.values()), default=1)
                seed = (training.seed + number) % 2**32  # each fold draws other random features
                selector = Baseline(largest, method=name, exclude=barred, random_state=seed)
            selector = training.select(selector, adjusted=False)
            widths = {line: width for line, (_, width) in lines.items()}
            chosen = self._selections(training, selector, widths, adjusted=False)
            chosen = [
                each._replace(ranked=each.ranked and name != RANDOM, own_kind=name == ALL)
                for each in chosen
            ]
            copies = model.refitted(training, chosen, use_covariates=False) if chosen else []
            for (line, (k, _)), one in zip(lines.items(), copies, strict=True):
                yield Fitted(line, k, one, training)

    def _selections(
        self,
        training: TrainingSet,
        selector: RankingSelector,
        sizes: dict[Line, int],
        *,
        adjusted: bool = True,
    ) -> list[Selection]:
        """Only the headline is calibrated, unless the scores of the others depend on that."""
        decides = self.model.decision().sets_threshold or self.for_scorers
        for_all = self.samples.target.scores_need_calibration or decides
        calibrated = [for_all or line == self.lineup.headline for line in sizes]
        found = training.selections(
            selector, list(sizes.values()), calibrated=any(calibrated), adjusted=adjusted
        )
        pairs = zip(found, calibrated, strict=True)
        return [each if needed else each._replace(folds=()) for each, needed in pairs]


def _truth(samples: Samples, fold: Fold) -> Target:
    truth = samples.target.of_rows(fold.test)
    return truth if samples.times is None else truth.as_later_stretch()
