"""The rows that a model learns from, preprocessed once for every panel that is tried on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from featsieve.data.levels import levels_of, with_levels
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import SomeColumns, Table, columns_of, dense, holding_panels
from featsieve.model.covariates import Covariates
from featsieve.model.prediction.decision import Decision
from featsieve.model.prediction.fitting import (
    fit_predictors,
    fixed_folds,
    fold_rankings,
    folds_of,
)
from featsieve.model.prediction.training import Selection
from featsieve.preprocessing.preprocessor import Preprocessor
from featsieve.selectors.fitting import select
from featsieve.selectors.selector import FoldRanking, RankingSelector
from featsieve.tasks.intervals import SHARES, Sampling, Score, main_metric


@dataclass(frozen=True)
class TrainingSet:
    raw: Table
    names: HostArray | None
    samples: Samples
    preprocessor: Preprocessor
    by_panel_total: bool  # whether a predictor takes its panel's counts alone
    seed: int

    @cached_property
    def table(self) -> Table:
        """What selectors see."""
        return self.preprocessor.apply(self.raw, self.samples.cohorts)

    @cached_property
    def covariates(self) -> Covariates | None:
        frame = self.samples.covariates
        return None if frame is None else Covariates.fit(frame, self.samples.subjects())

    def select(self, selector: RankingSelector, *, adjusted: bool = True) -> RankingSelector:
        """A fitted copy. Unless `adjusted`, it is given no covariates and no weights."""
        return select(self._samples(adjusted), selector, self.table, self.names, self.seed)

    def selections(
        self,
        fitted: RankingSelector,
        sizes: Sequence[int],
        *,
        calibrated: bool = True,
        adjusted: bool = True,
    ) -> list[Selection]:
        """Its panels of these sizes, with those of inner folds if they are to be `calibrated`."""
        samples = self._samples(adjusted)
        rankings: Sequence[FoldRanking] = ()
        if calibrated and samples.target.supervised:
            rankings = fold_rankings(fitted, self.table, samples, self.seed)
        return [Selection.of(fitted, fitted.panel(k), folds_of(rankings, k)) for k in sizes]

    def preprocessors(self, selections: Sequence[Selection]) -> list[Preprocessor]:
        """What comes before the predictor of each panel."""
        if not self.by_panel_total:
            return [self.preprocessor] * len(selections)
        panels = [each.columns for each in selections]
        raw = holding_panels(self.raw, panels)
        return [self.preprocessor.by_panel_total(raw, panel) for panel in panels]

    def predictors(
        self,
        estimator: Any,
        selections: Sequence[Selection],
        decision: Decision,
        *,
        with_covariates: bool = False,
        settings: Any = None,
    ) -> list[Any]:
        if not self.samples.target.supervised:
            return [None] * len(selections)
        table, names = self.table, self.names
        if self.by_panel_total or with_covariates:
            table, names, selections = self._side_by_side(selections, with_covariates)
        return fit_predictors(
            estimator,
            table,
            self.samples,
            selections,
            self.seed,
            decision,
            settings=settings,
            names=names,
        )

    def clinical_predictor(self, estimator: Any, decision: Decision) -> Any:
        """From the covariates alone; None if there are none."""
        if self.covariates is None:
            return None
        nothing = Selection(np.arange(0), fixed_folds(np.arange(0), self.samples, self.seed))
        return self.predictors(estimator, [nothing], decision, with_covariates=True)[0]

    def inner_score(self, predictor: Any) -> Score | None:
        """That of the folds that calibrated the predictor, if any did."""
        if predictor is None or not predictor.held_out:
            return None
        target, in_time = self.samples.target.for_prediction(), self.samples.times is not None
        splits = [(np.delete(np.arange(len(target)), rows), rows) for rows, _ in predictor.held_out]
        sampling = Sampling.of(target, self.samples.subjects(), splits, in_time=in_time)
        metrics = [
            (rows, target.of_rows(rows).metrics(found)) for rows, found in predictor.held_out
        ]
        metric = main_metric(metrics[0][1])
        sums = [(rows, each[metric]) for rows, each in metrics]
        estimate = sampling.estimate(sums, metric, learnt=True, is_share=metric.startswith(SHARES))
        return sampling.score(estimate, metric, sampling.tested.chance()[metric])

    def _side_by_side(
        self, selections: Sequence[Selection], with_covariates: bool
    ) -> tuple[Table, HostArray | None, list[Selection]]:
        """A table in which each panel, the folds' too, has columns of its own."""
        panels = [
            p for each in selections for p in (each.columns, *(f.columns for f in each.folds))
        ]
        source = holding_panels(self.raw if self.by_panel_total else self.table, panels)
        blocks, shared = [], np.arange(0)
        names: list[str] = []
        if with_covariates and self.covariates is not None:
            assert self.samples.covariates is not None
            blocks.append(self.covariates.values(self.samples.covariates))
            shared, names = np.arange(len(self.covariates.names)), list(self.covariates.names)

        def placed(panel: HostArray) -> HostArray:
            start = sum(block.shape[1] for block in blocks)
            if len(panel):
                blocks.append(self._values(source, panel))
                names.extend([] if self.names is None else self.names[panel])
            return np.append(start + np.arange(len(panel)), shared)

        moved = [
            each._replace(
                folds=[fold._replace(columns=placed(fold.columns)) for fold in each.folds],
                columns=placed(each.columns),
                ranked=each.ranked and not with_covariates,
                reference=None if with_covariates else each.reference,
            )
            for each in selections
        ]
        return _joined(blocks), None if self.names is None else np.array(names, object), moved

    def _values(self, source: Table, panel: HostArray) -> Table:
        if not self.by_panel_total:
            return SomeColumns(source, panel)
        own = self.preprocessor.by_panel_total(source, panel)
        return own.of_panel(source, panel, self.samples.cohorts)

    def _samples(self, adjusted: bool) -> Samples:
        samples = self.samples
        return samples if adjusted else replace(samples, covariates=None, sample_weight=None)


def _joined(blocks: Sequence[Table]) -> Table:
    if len(blocks) == 1:  # which may be all of a sparse table
        return blocks[0]
    starts = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()
    levels = {
        start + j: own
        for start, block in zip(starts, blocks, strict=False)
        for j, own in levels_of(block).items()
    }
    parts = [dense(columns_of(block, np.arange(block.shape[1]))) for block in blocks]
    return with_levels(np.hstack(parts), levels)
