"""How well a way of choosing features does on samples that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from featsieve.checks.shift import RECENTRING_ASSUMES
from featsieve.data.columns import Features
from featsieve.data.conversion import Matrix
from featsieve.evaluation.contenders import with_filter_size
from featsieve.evaluation.cross_validation import cross_validate, frozen_predictions
from featsieve.evaluation.lineup import Lineup
from featsieve.evaluation.predictions import COVARIATES, Fold
from featsieve.evaluation.scoreboard import Scoreboard
from featsieve.evaluation.scorers import named_scorers
from featsieve.evaluation.setup import Setup
from featsieve.evaluation.splitting import enough_folds, folds_for
from featsieve.evaluation.summary import Evaluation
from featsieve.messages import parameter
from featsieve.model.panel_model import PanelModel
from featsieve.preprocessing.depth import Normalize
from featsieve.preprocessing.kinds import Kinds
from featsieve.selectors.arguments import Seed
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.calls import Prevalence
from featsieve.tasks.target import Task

TESTING = ("ks", "headline_k", "cv", "scoring", "baselines", "n_jobs", "verbose")
BASELINES = ("all", "random", "anova", "lasso")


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
    cohort: ArrayLike | None = None,
    harmonize: bool = False,
    independent: bool = False,
    keep: Features = None,
    task: Task | None = None,
    estimator: Any = None,
    positive: Any = None,
    prevalence: Prevalence | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    at_time: float | None = None,
    event: int | None = None,
    scoring: Any = None,
    baselines: Sequence[str] = BASELINES,
    kinds: Kinds = None,
    normalize: Normalize = "auto",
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
    X : Dataset, or array, sparse matrix or data frame of shape (n_samples, n_features)
    y : array of shape (n_samples,) or (n_samples, n_outputs), optional
    ks : sequence of int, optional
        Panel sizes, besides a selector's own. By default 1, 2, 5, 10, 20, 50 and 100.
    headline_k : int, optional
        The size that the verdict and the predictions are of. By default the first selector's own.
    cv : int, splitter or iterable of splits, optional
        By default five stratified folds, fewer for small classes or few groups, drawn twice for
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
    cohort : array of shape (n_samples,), optional
        Each sample's site or study. Each is held out in turn, in place of `cv`.
    harmonize, at_time, event, kinds : optional
        As for `PanelModel`. The kinds of the columns are guessed once, without the target.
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
        fitted model keeps its threshold, and takes only `prevalence`.
    scoring : str, scorer, or list or dict of them, optional
        By default balanced accuracy, and ROC AUC for two classes; R squared for numbers; mean ROC
        AUC for labels; concordance for survival; and without a target, R squared of the table as
        the panel reconstructs it, with the panel's own share of it as chance. A scorer that is
        given by name scores the `positive` class.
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
    settings = locals().copy()
    testing = {name: settings.pop(name) for name in TESTING}
    settings["selectors"] = with_filter_size(selectors, ks)
    return evaluation_of(Setup.of(**settings), **testing)


def evaluation_of(
    setup: Setup,
    *,
    ks: Sequence[int] | None = None,
    headline_k: int | None = None,
    cv: Any = None,
    scoring: Any = None,
    own_scores_too: bool = False,
    baselines: Sequence[str] | None = BASELINES,
    chosen: RankingSelector | None = None,
    n_jobs: int | None = -1,
    verbose: bool = False,
) -> Evaluation:
    """`chosen` is the first selector as fitted on all the rows, if a study has fitted it."""
    lineup = Lineup.of(setup, baselines, ks, headline_k, chosen)
    samples, scorers, predictions, folds = setup.samples, named_scorers(scoring), [], []
    for name in lineup.frozen.keys() & setup.contenders:
        _check_frozen(lineup.frozen[name], setup)
    has_covariates = samples.covariates is not None and samples.target.can_be_learnt()
    if lineup.selectors or lineup.baselines or (has_covariates and COVARIATES not in lineup.frozen):
        folds = folds_for(cv, setup)
        are_random = cv is None and samples.times is None and samples.cohorts is None
        if lineup.is_thrifty and are_random and not scorers:  # whose intervals need every fold
            folds = enough_folds(folds, samples)
        predictions = cross_validate(
            setup, lineup, folds, for_scorers=bool(scorers), n_jobs=n_jobs, verbose=verbose
        )
    if lineup.frozen:
        # One split is enough, unless the interval needs several.
        parts = [Fold(0, np.arange(0), np.arange(samples.size))]
        if scorers or (samples.times is not None and samples.cohorts is None):
            parts = folds or folds_for(cv, setup, learnt=False)
        predictions, folds = frozen_predictions(setup, lineup, parts) + predictions, folds or parts
    board = Scoreboard(predictions, folds, samples, set(lineup.frozen), scorers, own_scores_too)
    by_cohort = board
    if samples.cohorts is not None and lineup.headline.method in lineup.frozen:
        parts = folds_for(None, setup, learnt=False)
        by_cohort = replace(
            board, predictions=frozen_predictions(setup, lineup, parts), folds=parts
        )
    return Evaluation.of(
        setup, lineup, board, by_cohort, None if chosen is None else chosen.panel()
    )


def _check_frozen(model: PanelModel, setup: Setup) -> None:
    table, names, samples = setup.table, setup.names, setup.samples
    if seen := model.count_training_rows(table, names):
        raise ValueError(
            f"The model was trained on {seen} of these {samples.size} rows, so its score on them "
            "would flatter it. Score it on new samples, or evaluate the selector that made it."
        )
    known = {"covariates": samples.covariates, "cohort": samples.cohorts}
    if model.check_scale and (problem := model.scale_problem(table, names, **known)):
        raise ValueError(
            f"{problem} Set {parameter('check_scale', False)}, or evaluate the copy that "
            f"`recentred` gives, which {RECENTRING_ASSUMES}."
        )
