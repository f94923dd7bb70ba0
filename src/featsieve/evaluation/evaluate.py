"""How well a way of choosing features does on samples that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import get_scorer

from featsieve.checks.alignment import refuse_misaligned
from featsieve.data.columns import Columns, Features
from featsieve.data.conversion import Matrix, as_table, feature_names_of
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.device_tables import with_device_copy
from featsieve.engine.tables import Table
from featsieve.evaluation.comparison import Comparison, Method, methods_of
from featsieve.evaluation.folds import CrossValidation
from featsieve.evaluation.safeguards import (
    Sheet,
    chosen_normalisation,
    depth_caveats,
    kept_together,
    refuse_leaks,
    separation_alerts,
)
from featsieve.evaluation.splitting import folds_for
from featsieve.evaluation.summary import Evaluation, summarise
from featsieve.messages import parameter
from featsieve.model.panel_model import PanelModel
from featsieve.model.prediction.covariates import check_covariates
from featsieve.model.prediction.decision import Decision
from featsieve.model.prediction.fitting import check_estimator, is_default
from featsieve.preprocessing.normalisation import Normalize
from featsieve.selectors.arguments import Seed, generator
from featsieve.selectors.devices import shared_backend
from featsieve.selectors.repetition import repeat
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.classification import Prevalence
from featsieve.tasks.target import Task, target_names_of


def evaluate(
    selectors: Any,
    X: Matrix,
    y: ArrayLike | None = None,
    *,
    ks: Sequence[int] | None = None,
    headline_k: int | None = None,
    cv: Any = None,
    groups: ArrayLike | None = None,
    covariates: Any = None,
    use_covariates: bool = False,
    sample_weight: ArrayLike | None = None,
    time: ArrayLike | None = None,
    independent: bool = False,
    keep: Features = None,
    task: Task | None = None,
    estimator: Any = None,
    positive: Any = None,
    prevalence: Prevalence | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    scoring: Any = None,
    baselines: Sequence[str] = ("all", "random", "anova", "lasso"),
    normalize: Normalize | Literal["auto"] = "auto",
    feature_names: ArrayLike | None = None,
    n_jobs: int | None = -1,
    random_state: Seed = None,
    verbose: bool = False,
) -> Evaluation:
    """Score panels on held-out rows, with selection, scaling and imputation inside each fold.

    Parameters
    ----------
    selectors : selector, panel or fitted PanelModel; or a list or dict of them
        A selector is fitted once a fold, and that fit serves every K. One that picks its own size
        is also scored at that size, in rows where `auto_k` is true. A scikit-learn selector is
        scored at every K if it is a filter, and otherwise at its own. A panel is a list of names
        or positions, and must not have been chosen on these rows. A `PanelModel` is scored as it
        is, and is refused on rows that it was trained on.
    X : array, sparse matrix or data frame of shape (n_samples, n_features)
    y : array of shape (n_samples,) or (n_samples, n_outputs), optional
    ks : sequence of int, optional
        Panel sizes, besides a selector's own. By default 1, 2, 5, 10, 20, 50 and 100.
    headline_k : int, optional
        The size that the verdict and the predictions are of. By default the first selector's own.
    cv : int, splitter or iterable of splits, optional
        By default five stratified folds, fewer for small classes or few groups, dealt twice for
        fewer than 150 rows.
    groups : array of shape (n_samples,), optional
        Each row's subject. No split, outer or inner, has one subject on both sides.
    covariates, sample_weight : optional
        Passed to each selector's `fit`, and the weights to the predictor's. Scores are unweighted.
        Covariates are also scored by themselves, and as "combined" with the headline's panel.
    use_covariates : bool, default=False
        Take the predictions and their measures from that combination, as `PanelModel` would.
    time : array of shape (n_samples,), optional
        Times or dates. Every split, outer or inner, then tests on later rows than it trains on.
    independent : bool, default=False
        Take the rows as they are. By default copies, replicates and subjects that the data show
        are kept in one fold, a series is predicted forwards, and the verdict says so.
    keep : sequence of str or int, optional
        Features to use although they only recode the target. Any other such feature is refused.
    task : str, optional
        As for `Sieve`. By default the first selector's, or inferred from y.
    estimator : {"linear", "network"} or scikit-learn estimator, optional
        The predictor, as for `PanelModel`. Each fold chooses the default one's settings on the
        first selector's panel, and uses them for every panel.
    positive, prevalence, sensitivity, specificity : optional
        As for `PanelModel`. Each fold sets every panel's threshold on its own training rows. A
        fitted model keeps its own.
    scoring : str, scorer, or list or dict of them, optional
        By default balanced accuracy, and ROC AUC for two classes; R squared for numbers; mean ROC
        AUC for labels; concordance for survival; and without a target, R squared of the table as
        the panel reconstructs it, with the panel's own share of it as chance.
    baselines : sequence of {"all", "random", "anova", "lasso", "rfe", "forest"}
        All features, or a method of `Baseline`.
    normalize : "auto", "library", "panel", sequence of str or int, dict or None, default="auto"
        As for `PanelModel`. "auto" is "panel" for the counts of single cells, "library" for other
        values that behave as counts, and else None.
    feature_names : sequence of str, optional
        Names for the columns of a matrix.
    n_jobs : int, default=-1
        How many folds to work on at once. The result does not depend on it.
    random_state : int, RandomState or Generator, optional
    verbose : bool, default=False
        Show a progress bar on stderr, if that is a terminal.

    Returns
    -------
    Evaluation
        A data frame with a row for each method, k, fold and metric. See its `summary`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import Sieve, evaluate
    >>> result = evaluate(Sieve(3), *load_wine(return_X_y=True), ks=[3], n_jobs=1, random_state=0)
    >>> result.beats_chance
    True
    >>> result.summary["method"].tolist()
    ['Sieve', 'all', 'random', 'anova', 'lasso']
    """
    refuse_misaligned(
        X=X, y=y, groups=groups, covariates=covariates, sample_weight=sample_weight, time=time
    )
    table = as_table(X)
    names = feature_names_of(X, feature_names, table.shape[1])
    columns, target_names = Columns(names, table.shape[1]), target_names_of(y)
    methods = methods_of(selectors, columns, ks)
    models = [method for method in methods.values() if isinstance(method, PanelModel)]
    for model in models:
        model.check_can_predict()
    classes = getattr(models[0], "classes_", None) if models else None
    if classes is not None:
        y = models[0].spelled_as_trained(y)
    task = task or _task_of(next(iter(methods.values())))
    cohort = Samples.of(table.shape[0], y, task, groups, covariates, sample_weight, classes, time)
    check_estimator(estimator, cohort.target)
    check_covariates(cohort, used=use_covariates)
    decision = Decision(
        positive=positive, prevalence=prevalence, sensitivity=sensitivity, specificity=specificity
    )
    if isinstance(first := next(iter(methods.values())), PanelModel):
        decision = _of_model(first, decision, cohort)
    target = decision.checked(cohort.target, default_predictor=is_default(estimator))
    cohort = replace(cohort, target=target)
    for model in models:
        _check_model(model, table, names, cohort)

    comparison = Comparison.of(methods, baselines, ks, headline_k, columns, cohort)

    samples, given = Sheet.of(X, table, names), cohort
    if comparison.selectors or comparison.fixed:
        allowed = np.append(columns.find("keep", keep), _settled(comparison, columns))
        refuse_leaks(samples, cohort, allowed)
    normalize, notes = chosen_normalisation(samples, cohort, normalize)
    cohort, found = (cohort, []) if independent else kept_together(samples, cohort, normalize)

    validation = CrossValidation(
        comparison,
        cohort,
        estimator,
        decision,
        use_covariates,
        _scorers(scoring),
        normalize,
        names,
        target_names,
    )
    scores, folds = validation.run_models(table), []
    if validation.needs_folds:
        folds = folds_for(cv, cohort, given, found, generator(random_state))
        backend = shared_backend(comparison.selectors.values(), table.shape, n_jobs, len(folds))
        runs = repeat(
            validation.run,
            with_device_copy(table, backend),
            folds,
            n_jobs=n_jobs,
            title="Evaluating",
            shown=verbose,
            backend=backend,
        )
        scores += [(fold, score) for fold, run in zip(folds, runs, strict=True) for score in run]
    evaluation = summarise(validation, folds, scores, list(methods))
    panels = [fold.panel for fold in evaluation.held_out]
    evaluation.alerts = separation_alerts(samples, cohort, normalize, panels)
    evaluation.caveats += [*found, *notes, *depth_caveats(samples, cohort, normalize)]
    return evaluation


def _settled(comparison: Comparison, columns: Columns) -> HostArray:
    """The columns that the user has included or excluded, and so has seen."""
    rules = [one.constraints(None, columns.width) for one in comparison.selectors.values()]
    found = [one.columns_of(np.append(one.included, one.excluded)) for one in rules]
    return np.concatenate([np.arange(0), *found])


def _task_of(method: Method) -> Task | None:
    """The task that it was fitted for, or else is set to."""
    declared = method.declared_task() if isinstance(method, RankingSelector) else None
    return getattr(method, "task_", declared)


def _of_model(model: PanelModel, asked: Decision, cohort: Samples) -> Decision:
    """A fitted model's own settings, which any baselines then share."""
    own = model.decision()
    for name, value in vars(asked).items():
        if value is not None and value != getattr(own, name):
            raise ValueError(
                f"{parameter(name)} does not apply to a fitted model, which has its own."
            )
    classes = cohort.target.as_classes()
    has_new_classes = classes is not None and len(classes.labels) > len(model.classes_)
    return Decision() if has_new_classes else own


def _check_model(model: PanelModel, table: Table, names: HostArray | None, cohort: Samples) -> None:
    if model.covariate_names_ and cohort.covariates is None:
        raise ValueError(f"The model also predicts from {parameter('covariates')}. Give them.")
    if seen := model.count_training_rows(table, names):
        raise ValueError(
            f"The model was trained on {seen} of these {cohort.size} rows, so its score on them "
            "would flatter it. Score it on new samples, or evaluate the selector that made it."
        )
    if model.task_ != cohort.task:
        raise ValueError(f"The model is for {model.task_}, and the task is {cohort.task}.")
    if model.check_scale and (problem := model.scale_problem(table, names)):
        raise ValueError(
            f"{problem} Evaluate the copy that `recentred` gives, or set "
            f"{parameter('check_scale', False)}."
        )


def _scorers(scoring: Any) -> dict[str, Any]:
    if scoring is None:
        return {}
    if not isinstance(scoring, Mapping):
        several = scoring if isinstance(scoring, list | tuple) else [scoring]
        scoring = {
            one if isinstance(one, str) else getattr(one, "__name__", f"score {number}"): one
            for number, one in enumerate(several, 1)
        }
    return {name: get_scorer(one) for name, one in scoring.items()}
