"""A whole study: the panel, its model, and the evidence that a report shows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from featsieve.data.columns import Features
from featsieve.data.conversion import as_table, feature_names_of
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import SomeRows, Table, read
from featsieve.evaluation.cohorts import by_cohort, cohort_reservations
from featsieve.evaluation.evaluate import evaluate
from featsieve.evaluation.summary import Evaluation, HeldOut
from featsieve.evaluation.verdict import Verdict
from featsieve.model.panel_model import PanelModel
from featsieve.preprocessing.categories import Indicators
from featsieve.preprocessing.normalisation import normalised
from featsieve.selectors.adapter import as_selector
from featsieve.selectors.arguments import seed_from
from featsieve.selectors.centroid_encoder import CentroidEncoder
from featsieve.selectors.description import describe_panel, shown_values
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.stability import StabilitySelector
from featsieve.tasks.target import Target

LEAST_CORRELATION = 0.7  # of a substitute; a weaker one shares under half of the variation
MAPPED_CLASSES = range(3, 21)  # two have better figures, and more have no legible one
FEWEST_MAPPED = 30  # held-out samples


class Embedding(NamedTuple):
    """An encoder fitted on one fold's training rows and panel, and that fold's held-out rows."""

    encoder: CentroidEncoder
    X: Any
    y: HostArray


@dataclass(frozen=True)
class Findings:
    model: PanelModel
    evaluation: Evaluation
    stability: StabilitySelector | None
    panel: pd.DataFrame  # from describe_panel, with a column `stability` if that was measured
    values: HostArray  # the panel's columns, standardised: (samples, features)
    target: Target
    embedding: Embedding | None  # for several classes
    n_subjects: int | None  # if the rows were grouped
    covariates: list[str]
    in_time: bool
    weighted: bool
    cohorts: pd.DataFrame | None  # from by_cohort, if each fold is one

    @classmethod
    def of(
        cls,
        model: PanelModel,
        X: Any,
        y: Any,
        feature_names: Any = None,
        cv: Any = None,
        n_resamples: int = 0,
        n_jobs: int | None = -1,
        *,
        time: Any = None,
        keep: Features = None,
        cohort: Any = None,
        announce: Callable[[RankingSelector], None] | None = None,
        **known: Any,
    ) -> Self:
        """Fit the model and test its procedure. `known` holds groups, covariates and weights.

        The rows are taken as they are given: any replicates among them must be in the groups.
        `cohort` names each row's site, if `cv` holds each site out in turn. `announce` is given
        the fitted selector before the tests begin.
        """
        raw, seed = as_table(X), seed_from(model.random_state)
        names = feature_names_of(X, feature_names, raw.shape[1])
        selector = as_selector(model.selector)
        shown = selector.get_params().get("verbose", False)
        runs: dict[str, Any] = {"n_jobs": n_jobs, "random_state": seed, "verbose": shown}
        fitted = model.fit(raw, y, time=time, feature_names=names, **known).selector_
        if announce is not None:
            announce(fitted)
        size, decision = fitted.n_features_to_select_, model.decision()
        evaluation = evaluate(
            selector,
            raw,
            y,
            headline_k=size if fitted.ranks_every_feature() else None,
            cv=cv,
            use_covariates=model.use_covariates,
            task=model.declared_task(),
            time=time,
            independent=True,
            keep=keep,
            estimator=model.estimator,
            normalize=model.normalize,
            feature_names=names,
            **vars(decision),
            **runs,
            **known,
        )
        if model.beats_chance_ is not None:  # the study's own test is the sounder one
            model.predictor_.beats_chance = _predicts(evaluation)
        cohorts = None
        if cohort is not None:
            cohorts = by_cohort(evaluation, np.asarray(cohort))
            evaluation.reservations += cohort_reservations(cohorts)
        table = normalised(raw, model.normalize, names)
        panel = describe_panel(
            fitted, table, y, least_correlation=LEAST_CORRELATION, feature_names=names
        )
        stability = None
        if n_resamples and fitted.ranks_every_feature():
            stability = StabilitySelector(fitted.settled(), size, n_resamples=n_resamples, **runs)
            panel["stability"] = stability.fit(table, y, **known).frequencies_[fitted.panel()]
        samples = Samples.of(raw.shape[0], y, model.task_, time=time, **known)
        target = decision.checked(samples.target, default_predictor=True)
        chosen = shown_values(table, fitted.panel(), target)
        return cls(
            model,
            evaluation,
            stability,
            panel,
            Scaling.measure(chosen, np.random.default_rng(seed)).apply(chosen),
            target,
            _embedding(table, target, evaluation.held_out[0], seed),
            samples.n_subjects(),
            [] if samples.covariates is None else list(map(str, samples.covariates.columns)),
            time is not None,
            samples.sample_weight is not None,
            cohorts,
        )

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.evaluation, self.stability and self.stability.stability_)

    @property
    def predicts(self) -> bool:
        """Whether there is a predictor that beats chance, and so is worth describing."""
        return self.target.supervised and _predicts(self.evaluation)

    @property
    def composition(self) -> dict[str, float]:
        return self.target.composition(self.model.target_names_)

    @property
    def sizes(self) -> pd.DataFrame:
        """Each size that was tried, with its score and the features that it `adds` to the last."""
        selector, rows = self.model.selector_, self.verdict.tried
        if not selector.ranks_every_feature():
            return rows.assign(
                k=len(self.panel), adds=pd.Series([self.panel["feature"].tolist()], rows.index)
            )
        rows = rows[~rows["auto_k"]].sort_values("k")
        names = selector.panel_names(rows["k"].max())
        ends = selector.panel_widths()[rows["k"] - 1]
        return rows.assign(adds=[part.tolist() for part in np.split(names, ends[:-1])])


def _predicts(evaluation: Evaluation) -> bool:
    return bool(Verdict(evaluation).scores_of(evaluation.predicted_by)["beats_chance"].iloc[0])


def _embedding(table: Table, target: Target, fold: HeldOut, seed: int) -> Embedding | None:
    classes = target.as_classes()
    if (
        classes is None
        or len(classes.labels) not in MAPPED_CLASSES
        or len(fold.test) < FEWEST_MAPPED
    ):
        return None
    indicators = Indicators.of(SomeRows(table, fold.train))
    table, panel = indicators.apply(table), indicators.inputs_of(np.sort(fold.panel))
    labels = target.plain()
    encoder = CentroidEncoder(random_state=seed).fit(
        read(table, fold.train, panel), labels[fold.train]
    )
    return Embedding(encoder, read(table, fold.test, panel), labels[fold.test])
