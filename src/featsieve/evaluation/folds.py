"""One fold of an evaluation. Nothing that is fitted here sees the held-out rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from featsieve.data.levels import with_levels
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Table, columns_of, dense, narrowed, rows_of
from featsieve.evaluation.comparison import COMBINED, COVARIATES, Comparison, Line, Panel
from featsieve.evaluation.intervals import by_block
from featsieve.model.prediction.covariates import Covariates
from featsieve.model.prediction.decision import Decision
from featsieve.model.prediction.fitting import Selection, fit_predictors, fixed_folds, is_default
from featsieve.model.prediction.own_assay import as_own_assays
from featsieve.model.prediction.predictor import PanelPredictor
from featsieve.preprocessing.normalisation import Normalize, fit_normalisation, reads_own_assay
from featsieve.tasks.regression import Quantities
from featsieve.tasks.scores import ScoreSums, summed
from featsieve.tasks.target import Target
from featsieve.tasks.unsupervised import Structure

RECONSTRUCTED_COLUMNS = 256
SHUFFLES = 10


class Fold(NamedTuple):
    number: int
    train: HostArray
    test: HostArray
    seed: int


class FoldScore(NamedTuple):
    """How one panel did on one fold."""

    panel: Panel
    metrics: dict[str, ScoreSums]
    chance: dict[str, float]  # empty where it is the task's usual one
    # Only for the line whose predictions are kept:
    predictions: HostArray | None = None
    table: pd.DataFrame | None = None
    threshold: Any = None
    predictor: Any = None


@dataclass(frozen=True)
class CrossValidation:
    comparison: Comparison
    cohort: Samples
    estimator: Any
    decision: Decision
    use_covariates: bool
    scorers: dict[str, Any]
    normalize: Normalize
    names: HostArray | None
    target_names: list[str]

    @property
    def predicting(self) -> Line:
        """The line whose predictor is the one that a model would have."""
        method, k = self.comparison.headline
        combined = self.use_covariates and method not in self.comparison.models
        return COMBINED if combined else method, k

    @cached_property
    def subjects(self) -> HostArray:
        return self.cohort.subjects()

    def run(self, raw: Table, fold: Fold) -> list[FoldScore]:
        train, test = counts = rows_of(raw, fold.train), rows_of(raw, fold.test)
        scores = self._frozen(test, fold) if self._models_need_folds else []
        known = self.cohort.of_rows(fold.train)
        if normalisation := fit_normalisation(self.normalize, train, self.names):
            train, test = normalisation.apply(train), normalisation.apply(test)
        try:
            panels = self.comparison.panels(train, known, fold.seed, self._is_calibrated)
            if not known.target.supervised:
                return scores + [self._reconstructed(panel, train, test, fold) for panel in panels]
            if reads_own_assay(self.normalize) and panels:
                return scores + self._as_own_assays(panels, *counts, fold)
            return scores + self._predicted(panels, train, test, fold)
        except ValueError as error:
            raise ValueError(f"In the training rows of fold {fold.number + 1}: {error}") from error

    def run_models(self, raw: Table) -> list[tuple[Fold, FoldScore]]:
        """Fitted models learn nothing here, so they are scored on all the rows at once."""
        whole = Fold(0, np.arange(0), np.arange(self.cohort.size), 0)
        scores = [] if self._models_need_folds else self._frozen(raw, whole)
        return [(whole, score) for score in scores]

    @property
    def needs_folds(self) -> bool:
        comparison = self.comparison
        learners = comparison.selectors or comparison.fixed or comparison.baselines
        return bool(learners) or self.cohort.covariates is not None or self._models_need_folds

    @property
    def _models_need_folds(self) -> bool:
        """For their intervals."""
        return bool(self.scorers) or self.cohort.times is not None

    def _is_calibrated(self, line: Line) -> bool:
        """The headline's predictor is the one that a model gets. The others need only a score."""
        target = self.cohort.target
        for_all = target.scores_need_calibration or self.decision.sets_threshold or self.scorers
        matters = line == self.comparison.headline or bool(for_all)
        return is_default(self.estimator) and target.supervised and matters

    def _truth(self, fold: Fold) -> Target:
        truth = self.cohort.target.of_rows(fold.test)
        return truth if self.cohort.times is None else truth.as_later_stretch()

    def _frozen(self, test: Table, fold: Fold) -> list[FoldScore]:
        truth, covariates = self._truth(fold), self.cohort.of_rows(fold.test).covariates
        scores = []
        for name, model in self.comparison.models.items():
            inputs = model.with_covariates(model.panel_values(test, self.names), covariates)
            panel = Panel(name, len(model.panel_names_), np.arange(0))
            scores.append(self._scored(panel, model.predictor_, inputs, truth, truth, fold))
        return scores

    def _predicted(
        self, panels: list[Panel], train: Table, test: Table, fold: Fold
    ) -> list[FoldScore]:
        alone = self._refitted(panels, train, test, fold)
        return alone + self._with_covariates(panels, train, test, fold)

    def _as_own_assays(
        self, panels: list[Panel], train: Table, test: Table, fold: Fold
    ) -> list[FoldScore]:
        """From the raw counts of each panel alone."""
        selections = [Selection(panel.columns, panel.folds) for panel in panels]
        selections, (train, test) = as_own_assays(selections, train, test)
        pairs = zip(panels, selections, strict=True)
        moved = [panel._replace(columns=own.columns, folds=own.folds) for panel, own in pairs]
        headline = self.comparison.headline
        columns = {panel.line: panel.columns for panel in panels}
        columns[COMBINED, headline[1]] = columns.get(headline, np.arange(0))
        scores = []
        for score in self._predicted(moved, train, test, fold):
            original = columns.get(score.panel.line, score.panel.columns)
            scores.append(score._replace(panel=score.panel._replace(columns=original)))
        return scores

    def _refitted(
        self, panels: list[Panel], train: Table, test: Table, fold: Fold
    ) -> list[FoldScore]:
        if not panels:
            return []
        known, truth = self.cohort.of_rows(fold.train), self._truth(fold)
        order = np.argsort([p.line != self.comparison.headline for p in panels], kind="stable")
        selections = [
            Selection(panels[i].columns, panels[i].folds, panels[i].ranked) for i in order
        ]
        predictors = fit_predictors(
            self.estimator, train, known, selections, fold.seed, self.decision
        )
        scores = {}
        for i, selection, predictor in zip(order, selections, predictors, strict=True):
            unseen = narrowed(test, selection.columns)
            scores[i] = self._scored(panels[i], predictor, unseen, truth, known.target, fold)
        return [scores[i] for i in sorted(scores)]

    def _with_covariates(
        self, panels: list[Panel], train: Table, test: Table, fold: Fold
    ) -> list[FoldScore]:
        """The covariates alone, and together with the headline's panel."""
        covariates, known = self.cohort.covariates, self.cohort.of_rows(fold.train)
        if covariates is None or not self.cohort.target.can_be_learnt():
            return []
        coding = Covariates.of(covariates, self.subjects)
        given = coding.values(covariates)
        seen, unseen, columns = given[fold.train], given[fold.test], np.arange(given.shape[1])
        alone = Panel(COVARIATES, 0, columns, folds=fixed_folds(columns, known, fold.seed))
        scores = self._refitted([alone], with_levels(seen, coding.levels), unseen, fold)
        for panel in (panel for panel in panels if panel.line == self.comparison.headline):
            table, both = coding.beside(train, Selection(panel.columns, panel.folds), seen)
            (predictor,) = fit_predictors(
                self.estimator, table, known, [both], fold.seed, self.decision
            )
            inputs = np.column_stack([dense(columns_of(test, panel.columns)), unseen])
            combined, truth = panel._replace(method=COMBINED), self._truth(fold)
            scores.append(self._scored(combined, predictor, inputs, truth, known.target, fold))
        return scores

    def _reconstructed(self, panel: Panel, train: Table, test: Table, fold: Fold) -> FoldScore:
        learnt, truth, own = _the_rest(panel.columns, train, test, fold.seed)
        known, columns = (
            replace(self.cohort.of_rows(fold.train), target=learnt),
            np.sort(panel.columns),
        )
        (predictor,) = fit_predictors(
            self.estimator, train, known, [Selection(columns)], fold.seed, self.decision
        )
        score = self._scored(panel, predictor, narrowed(test, columns), truth, learnt, fold)
        if self.scorers:
            return score
        return _with_own_variance(score, by_block(summed(own, own), self.subjects[fold.test]))

    def _scored(
        self, panel: Panel, predictor: Any, inputs: Table, truth: Target, known: Target, fold: Fold
    ) -> FoldScore:
        if self.scorers:
            metrics, chance = self._by_scorers(predictor, inputs, truth, known)
        else:
            found, subjects = truth.metrics_of(predictor, inputs), self.subjects[fold.test]
            metrics, chance = {name: by_block(sums, subjects) for name, sums in found.items()}, {}
        score = FoldScore(panel._replace(folds=()), metrics, chance)
        if panel.line != self.predicting:
            return score
        score = score._replace(predictions=truth.predictions_of(predictor, inputs))
        if not self.cohort.target.supervised:
            return score
        return score._replace(
            predictor=predictor,
            table=truth.prediction_table(predictor, inputs, self.target_names),
            threshold=predictor.decoder.threshold()
            if isinstance(predictor, PanelPredictor)
            else None,
        )

    def _by_scorers(
        self, predictor: Any, inputs: Table, truth: Target, known: Target
    ) -> tuple[dict[str, ScoreSums], dict[str, float]]:
        dummy, y, rng = known.dummy(), truth.plain(), np.random.default_rng(0)
        metrics, chance = {}, {}
        for name, scorer in self.scorers.items():
            metrics[name] = ScoreSums(np.array([scorer(predictor, inputs, y)]), np.ones(1))
            # Chance is the better of a constant guess, and these guesses for shuffled targets.
            guesses = [] if dummy is None else [scorer(dummy, np.zeros((len(y), 1)), y)]
            if len(y) > 1:
                shuffled = (y[rng.permutation(len(y))] for _ in range(SHUFFLES))
                guesses.append(np.mean([scorer(predictor, inputs, other) for other in shuffled]))
            chance[name] = max(guesses, default=np.nan)
        return metrics, chance


def _the_rest(
    panel: HostArray, train: Table, test: Table, seed: int
) -> tuple[Target, Target, HostArray]:
    """Of a fixed sample of columns: those outside the panel, as the target on either side of the
    fold, and each held-out row's sum of squares of those within it.
    """
    rng = np.random.default_rng(seed)
    columns = np.sort(rng.permutation(train.shape[1])[:RECONSTRUCTED_COLUMNS])
    inside = np.isin(columns, panel)
    if inside.all():
        raise ValueError("The panel holds every feature, so none is left to reconstruct.")
    known = columns_of(train, columns)
    scaling = Scaling.measure(known, rng)
    learnt = Quantities.of(scaling.apply(known)[:, ~inside])
    unseen = scaling.apply(columns_of(test, columns))
    truth = Structure(unseen[:, ~inside], learnt.centre, learnt.spread)
    return learnt, truth, np.square(unseen[:, inside]).sum(axis=1, keepdims=True)


def _with_own_variance(score: FoldScore, own: ScoreSums) -> FoldScore:
    """Every panel is scored on the same columns. It knows its own, so their share is chance."""
    rest = score.metrics["r2"]
    assert rest.by_row is not None
    assert own.by_row is not None
    r2 = summed(*np.add(rest.by_row, own.by_row))
    return score._replace(metrics={"r2": r2}, chance={"r2": own.numerators[0] / r2.denominators[0]})
