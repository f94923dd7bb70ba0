"""The result of an evaluation: scores, intervals, and whether anything beats chance."""

from collections.abc import Sequence
from copy import deepcopy
from inspect import get_annotations
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.evaluation.cohorts import by_cohort, cohort_reservations
from featsieve.evaluation.lineup import Lineup
from featsieve.evaluation.predictions import Predictions
from featsieve.evaluation.scoreboard import Scoreboard
from featsieve.evaluation.setup import Setup
from featsieve.evaluation.verdict import Verdict
from featsieve.model.panel_model import PanelModel
from featsieve.selectors.adapter import FixedPanel
from featsieve.tasks.intervals import Sampling, Score
from featsieve.tasks.measures import Assessment, Forecasts, Measure
from featsieve.tasks.target import Target

GIVEN_LIST = (
    "This assumes that the list was chosen without these samples. If they helped to choose it, the "
    "score flatters it, even in pure noise: evaluate the method that chose it instead."
)


class HeldOut(NamedTuple):
    """One fold of the headline procedure: its rows, its panel, and what it predicted."""

    train: HostArray
    test: HostArray
    panel: HostArray
    predictions: HostArray


class Evaluation(pd.DataFrame):
    """A data frame of held-out scores, with the columns method, k, fold, metric, score and auto_k.

    `auto_k` is true where the fold chose k. A copy keeps the attributes; a part of the frame is a
    plain data frame, since they would not describe it.

    Attributes
    ----------
    summary : DataFrame
        For each method, k and metric: the `score` of all folds together, its 95% interval from
        `low` to `high`, the score of `chance`, and whether that interval lies above it,
        `beats_chance`. Under `auto_k`, k is the median of the folds' sizes.
    headline : Series
        The summary's row for the first selector at its own size, by the main metric: the first of
        `scoring`, or else the one that measures discrimination, which for two classes is the AUC.
    comparisons : DataFrame
        The headline's `score` beside that of each `rival` of its size on the same samples, and
        the paired `difference`, with its 95% interval from `low` to `high`. With covariates, the
        method "combined" against them is what the panel adds.
    by_fold : DataFrame
        The `score` of those predictions in each `fold` and by each `metric`, with its own interval.
    cohorts : DataFrame or None
        With `cohort`, each held-out cohort's own scores and main measures.
    measures : DataFrame
        Of the headline's predictions, each `measure` that suits the task, such as the sensitivity
        `of` a class, with its `value` and 95% interval.
    beats_chance : bool
        Whether the headline does.
    verdict : str
        The same in words, followed by the reservations and the caveats.
    alerts : list of str
        What the verdict says first: for instance, that one feature alone settles the target.
    reservations : list of str
        What a good score could hide, such as a poor specificity.
    caveats : list of str
        What the checks did, and what the scores assume or leave out.
    held_out : list of (train, test, panel, predictions)
        The folds behind the headline.
    models, predictors : list
        Their fitted `PanelModel`s, and those models' predictors.
    predictions : DataFrame
        What they predicted, each time that a row was held out: the `row`, the `fold`, and the
        columns of `PanelModel.predict_table`.
    methods : list of str
        The names of your methods, as opposed to the baselines.
    task : str
    classes : ndarray or None
        The class of each column of the predictions in `held_out`.
    """

    summary: pd.DataFrame
    headline: pd.Series
    comparisons: pd.DataFrame
    by_fold: pd.DataFrame
    cohorts: pd.DataFrame | None
    measures: pd.DataFrame
    alerts: list[str]
    reservations: list[str]
    caveats: list[str]
    held_out: list[HeldOut]
    models: list[PanelModel]
    methods: list[str]
    is_frozen: bool  # whether the headline is a fitted model's, which learnt nothing here
    frozen: list[str]  # the methods that did not, which may include the covariates' own model
    predicted_by: str  # the method of the forecasts, which is the one that a model would have
    score_of_model: Score  # that method's
    forecasts: Forecasts
    truth: Target  # of the forecasts' rows
    sampling: Sampling

    @classmethod
    def of(
        cls,
        setup: Setup,
        lineup: Lineup,
        board: Scoreboard,
        of_cohorts: Scoreboard,
        panel: Any = None,
    ) -> Self:
        """`panel` is the one that all the rows gave, if a study has chosen one."""
        samples, audit, is_frozen = (
            setup.samples,
            setup.audit,
            lineup.headline.method in lineup.frozen,
        )
        shipped, summary = board.by_line[lineup.shipped], board.summary()
        forecasts = _forecasts(shipped, samples, setup.model, crossed=not is_frozen)
        truth = samples.target.of_rows(forecasts.column("row").astype(int))
        assessment = truth.assessment(forecasts) if truth.supervised else Assessment([], [])
        by_fold = board.by_fold(lineup.shipped)
        cohorts = by_cohort(of_cohorts, lineup.shipped, truth, forecasts)
        models = [each.model for each in shipped if each.model is not None]
        panels = [np.arange(0) if is_frozen else model.panel_ for model in models]
        alerts = []
        if not is_frozen:
            chosen = panels[0] if panel is None else panel
            alerts = audit.about_panel(
                setup.table, samples, setup.data.feature_names, chosen, panels
            )
        is_given = any(isinstance(one, FixedPanel) for one in lineup.selectors.values())

        self = cls(board.fold_scores())
        self.summary, self.headline = summary, board.row_of(summary, lineup.headline)
        self.comparisons = board.comparisons(lineup.headline)
        self.by_fold, self.cohorts, self.sampling = by_fold, cohorts, board.sampling
        self.measures = pd.DataFrame(assessment.measures, columns=list(Measure._fields))
        self.alerts = alerts
        self.reservations = [
            *audit.reservations,
            *assessment.reservations,
            *cohort_reservations(
                cohorts, may_harmonize=not is_frozen and not setup.model.harmonize
            ),
        ]
        self.caveats = [
            *([GIVEN_LIST] if is_given else []),
            *samples.target.split_caveats(board.tested_rows),
            *audit.related,
        ]
        self.held_out = [
            HeldOut(each.fold.train, each.fold.test, columns, np.asarray(each.values))
            for each, columns in zip(shipped, panels, strict=True)
        ]
        self.models, self.methods, self.is_frozen = models, list(setup.contenders), is_frozen
        self.predicted_by, self.score_of_model = lineup.shipped.method, board.score(lineup.shipped)
        self.forecasts, self.truth, self.frozen = forecasts, truth, list(lineup.frozen)
        return self

    @property
    def predictions(self) -> pd.DataFrame:
        return self.forecasts.table

    @property
    def predictors(self) -> list[Any]:
        return [model.predictor_ for model in self.models if model.predictor_ is not None]

    @property
    def task(self) -> str:
        return self.truth.task

    @property
    def classes(self) -> HostArray | None:
        classes = self.truth.as_classes()
        return None if classes is None else classes.labels

    @property
    def beats_chance(self) -> bool:
        return bool(self.headline["beats_chance"])

    @property
    def verdict(self) -> str:
        return str(Verdict(self))

    def copy(self, deep: bool = True) -> Self:  # type: ignore[misc]
        copied = type(self)(super().copy(deep))
        for name in self._metadata:
            value = getattr(self, name)
            setattr(copied, name, deepcopy(value) if deep else value)
        return copied


# What pandas carries over to a pickle, and `copy` to a copy.
Evaluation._metadata = list(get_annotations(Evaluation))  # type: ignore[attr-defined]


def _forecasts(
    line: Sequence[Predictions], samples: Samples, settings: PanelModel, *, crossed: bool
) -> Forecasts:
    kept = [(each.fold, each.table, each.model) for each in line if each.table is not None]
    tables = [
        pd.concat([pd.DataFrame({"row": fold.test, "fold": fold.number}), table], axis=1)
        for fold, table, _ in kept
    ]
    table = pd.concat(tables or [pd.DataFrame(columns=["row", "fold"])], ignore_index=True)
    return Forecasts(
        table,
        samples.subjects()[table["row"].to_numpy(int)],
        {fold.number: model.threshold_ for fold, _, model in kept if model is not None},
        samples.target_names,
        crossed and len(kept) > 1,
        settings.prevalence,
    )
