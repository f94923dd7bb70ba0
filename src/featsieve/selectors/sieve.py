"""The default selector."""

from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from featsieve.checks.alignment import refuse_misaligned
from featsieve.data.columns import Features
from featsieve.data.conversion import Matrix
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray, device_gain
from featsieve.engine.tables import SomeRows
from featsieve.messages import parameter
from featsieve.preprocessing.shapes import SHAPES
from featsieve.selectors.arguments import (
    Seed,
    check_choice,
    check_count,
    check_panel_size,
    check_table,
    generator,
)
from featsieve.selectors.constraints import Constraints, FeatureGroups
from featsieve.selectors.costs import Costs
from featsieve.selectors.devices import NARROWING_GAIN, backend_for
from featsieve.selectors.expression_limits import ExpressionLimits, within_limits
from featsieve.selectors.quotas import Quota
from featsieve.selectors.search.aims import Aims
from featsieve.selectors.search.choice import SEARCHES, start_search
from featsieve.selectors.search.inputs import Inputs, rows_with_weight
from featsieve.selectors.search.linear import MOST_STEPS, REGULARISATIONS
from featsieve.selectors.search.problem import Problem
from featsieve.selectors.search.results import Ranking
from featsieve.selectors.selector import FoldRanking, RankingSelector
from featsieve.selectors.terms import Term
from featsieve.selectors.weights import ClassWeight
from featsieve.tasks.classification import Classes
from featsieve.tasks.hierarchy import Hierarchy, check_hierarchy, finest_level, has_levels
from featsieve.tasks.splits import NothingToHoldOutError, Split, enough_of, held_out_splits
from featsieve.tasks.target import Task

ENOUGH_FOR_A_SIZE = 2000  # held-out rows, to see the loss of one feature in ten
PRODUCT_A_CELL = 16  # scaling a cell and summing it over the folds, in multiplications


class Sieve(RankingSelector):
    """Rank features by a linear search, or by a network or trees where those do better.

    One fit ranks every feature, whatever `n_features_to_select` is. It takes raw data, dense,
    sparse or on disk: skewed columns are logged, all are scaled, and NaN is a missing value.
    A column of text or a categorical one is one feature, whatever its number of levels.

    Parameters
    ----------
    n_features_to_select : int or "auto", default="auto"
        How many features `transform` keeps. "auto" takes a size whose held-out score is within a
        standard error of the best: the one nearest to 10, or a smaller one that is shown to do as
        well.
    search : {"auto", "linear", "network", "trees"}, default="auto"
        "linear" adds features one at a time, and makes the most of few rows. The others first
        screen for curved effects and interactions. "network" and "trees" then drop the features
        that a neural network, or boosted trees, need least. "auto" tries them if the screen finds
        something or the rows are many, and takes one that is clearly better on held-out rows.
    shape : {"auto", "clipped", "logged", "plain"}, default="auto"
        "clipped" logs the columns with a long right tail, and clips all at 2.5 standard
        deviations. "logged" clips at 5 instead, and "plain" also logs none. On a small table,
        "auto" leaves "clipped" for "plain" if that is clearly better on held-out rows.
    regularisation : {"auto", "strong", "medium", "weak", "none", "denoised"}, default="auto"
        How far the linear search distrusts the sample's effects and correlations. "denoised" also
        learns from a model of all the features. "auto" keeps that, or "strong" above 1,000 rows or
        if the columns are nearly independent, unless another is clearly better on held-out rows.
    max_steps : int, default=300
        How many features the linear search adds one at a time. The rest are ranked by what each
        would add to those.
    task : {"classification", "regression", "multilabel", "survival", "unsupervised"}, optional
        The first three are inferred from y. "survival" takes a column of times and a column of
        events; "unsupervised" takes no y, and finds the panel that best reconstructs the rest.
    include : sequence of str or int, optional
        Features that head the panel, and count towards its size. The rest complement them.
        Give names, positions, patterns such as "HLA-*", "@base.txt" for the names in a file, or
        a mask. A name that X lacks is an error.
    exclude : sequence of str or int, optional
        Features that no panel may hold, given likewise. A name that X lacks gets a warning. A
        pattern, file or mask spares what is included.
    candidates : sequence of str or int, optional
        The only features that may be chosen, beside the included ones, given likewise. A name
        that X lacks gets a warning.
    feature_groups : dict or sequence, optional
        Lists of features that are chosen or dropped together, or a group label for each column.
        Sizes then count groups, and a feature in no group is a group of one.
    costs : dict, array of shape (n_features,) or "@prices.csv", optional
        Each feature's price or penalty, by name or pattern; 1 for the others. Each step takes the
        feature that gains most for its cost. This and the next two imply the linear search.
    hierarchy : dict, optional
        Each class's parent, or a dict of such dicts for several levels. Each level's classes are
        told apart too. A data frame of several label columns as y has the same effect.
    variation : float, default=0
        From 0 to 1: the weight of keeping the samples' neighbourhoods, against the target. They
        are those of X's principal components, so its columns should share a unit.
    min_markers : int, default=0
        For classes: how many features of the panel must be clearly highest in each class. They
        displace its last ones, and an automatic size grows to hold them.
    limits : ExpressionLimits, optional
        Features that break them in the training rows rank after all that do not.
    class_weight : {"auto", "balanced"}, dict or None, default="auto"
        "auto" weighs a row by 1 / (20 + the size of its class), so that a rare class gets its
        markers and a stray row does not.
    loss : {"cross-entropy", "centroid"}, default="cross-entropy"
        For classes: whether the network learns each sample's class or its class's centroid.
        "centroid" implies the network search.
    cv : int, splitter or iterable of splits, optional
        The held-out rows that choose the search, its regularisation and an automatic size. By
        default five stratified folds, fewer for small classes or few groups, of which only as
        many are used as hold out 500 rows, or 2,000 for the size.
    device : str or torch.device, default="cpu"
        "cuda" works on a GPU, through PyTorch, wherever that is faster than the CPU.
    n_jobs : int, optional
        How many of the network's folds to work on at once.
    random_state : int, RandomState or Generator, optional
        One seed gives one result on one machine.
    verbose : bool, default=False
        Show a progress bar on stderr, if that is a terminal.

    Attributes
    ----------
    ranking_ : ndarray of shape (n_features,)
        1 for the best feature, with no ties. Copies of an earlier column, constants and excluded
        features are last.
    scores_ : ndarray of shape (n_features,)
        The share of the search's whole gain that comes from this feature and all those ranked
        below it. It is 1 for the best feature and for included ones, falls with
        rank, and is 0 for the last. It describes the training rows, and is not a test.
    cv_results_ : dict of arrays, or None
        Under "auto": the held-out `mean_score` and its `std_error` for each `n_features`; for
        classes, one less half the Brier score, and otherwise R squared. The size was chosen by
        these scores, so they flatter it; `evaluate` does not.
    terms_ : tuple of Term
        The curved effects and interactions that the screen is sure of, the strongest first. Each
        has `columns` (positions in X), a `shape` such as "U-shaped" or "interaction", and a
        z-score `z`. They need not all be in the panel.
    notes_ : tuple of str
        Sentences on what the screen had to leave untested.
    search_ : {"linear", "network", "trees"}
    shape_ : str
    regularisation_ : str, or None unless the search was linear
    unmet_ : list of str
        Sentences on where the panel falls short of `min_markers` or `limits`.
    task_ : str
    classes_ : ndarray of shape (n_classes,), or None
    n_features_to_select_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> import numpy as np
    >>> from featsieve import Sieve
    >>> X = np.random.default_rng(0).normal(size=(500, 30))
    >>> y = X[:, 3] * X[:, 7] > 0
    >>> Sieve(random_state=0).fit(X, y).get_support(indices=True)
    array([3, 7])
    """

    takes_categories = True
    terms_: tuple[Term, ...] = ()
    notes_: tuple[str, ...] = ()

    def __init__(
        self,
        n_features_to_select: int | Literal["auto"] = "auto",
        *,
        search: Literal["auto", "linear", "network", "trees"] = "auto",
        shape: str = "auto",
        regularisation: str = "auto",
        max_steps: int = MOST_STEPS,
        task: Task | None = None,
        include: Features = None,
        exclude: Features = None,
        candidates: Features = None,
        feature_groups: FeatureGroups = None,
        costs: Costs = None,
        hierarchy: Hierarchy = None,
        variation: float = 0,
        min_markers: int = 0,
        limits: ExpressionLimits | None = None,
        class_weight: ClassWeight = "auto",
        loss: Literal["cross-entropy", "centroid"] = "cross-entropy",
        cv: Any = None,
        device: Any = "cpu",
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.search = search
        self.shape = shape
        self.regularisation = regularisation
        self.max_steps = max_steps
        self.task = task
        self.include = include
        self.exclude = exclude
        self.candidates = candidates
        self.feature_groups = feature_groups
        self.costs = costs
        self.hierarchy = hierarchy
        self.variation = variation
        self.min_markers = min_markers
        self.limits = limits
        self.class_weight = class_weight
        self.loss = loss
        self.cv = cv
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        covariates: Any = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Rank the columns of X.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Also a memmap, or any object with a `shape` that gives blocks of rows by slicing.
        y : array of shape (n_samples,) or (n_samples, n_outputs), optional
        groups : array of shape (n_samples,), optional
            Each row's subject. No split has one subject on both sides, and if each subject has one
            label, it counts once however many rows it has.
        covariates : array or data frame with n_samples rows, optional
            Influences such as batch and age. A feature counts only for what it adds to them.
        sample_weight : array of shape (n_samples,), optional
            Rows of weight 0 are left out.
        """
        refuse_misaligned(X=X, y=y, groups=groups, covariates=covariates)
        y, hierarchy = self._one_target(y)
        search_name = self._search_name(hierarchy)
        table, rng = check_table(self, X, reset=True), generator(self.random_state)
        constraints = self.constraints(getattr(self, "feature_names_in_", None), table.shape[1])
        size, max_steps = self._size(constraints), check_count("max_steps", self.max_steps)
        task = self.declared_task()
        given = Samples.of(table.shape[0], y, task, groups, covariates, sample_weight)
        rows, samples = rows_with_weight(given)
        cv = self.cv
        if samples.size < given.size:
            table, cv = SomeRows(table, rows), _among(rows, cv)
        target, classes = samples.target, samples.target.as_classes()
        self.task_, self.classes_ = target.task, None if classes is None else classes.labels

        allowed, outside = within_limits(self.limits, table, target, constraints)
        least = check_count("min_markers", self.min_markers, 0)
        quota = Quota.of(least, table, classes, constraints) if least else None
        inputs = Inputs.of(
            table,
            samples,
            allowed,
            Aims.of(table, target, constraints, hierarchy, self.variation, rng),
            rng,
            shape=self.shape,
            tune_shape=self.search in ("auto", "linear"),
            class_weight=self.class_weight,
            to_centroids=self.loss == "centroid",
            backend_for=partial(backend_for, self),
        )
        ranking = Ranking(np.arange(0), np.zeros(0))
        self.search_, self.shape_, self.regularisation_ = "linear", inputs.shape, None
        self.cv_results_, self.terms_, self.notes_ = None, (), ()
        self._fold_rankings, self._reference = [], None
        if len(inputs.problem.groups):
            splits = self._splits(inputs.problem, cv, rng, grouped=groups is not None)
            search, screen = start_search(
                search_name,
                self.regularisation,
                inputs.problems,
                enough_of(splits) if self.cv is None else splits,
                rng,
                n_jobs=self.n_jobs,
                verbose=self.verbose,
            )
            self.search_, self.shape_ = search.name, search.shape
            self.regularisation_ = search.regularisation
            self.terms_, self.notes_ = screen.terms, screen.notes
            reference = getattr(search, "reference", None)
            self._reference = reference and reference.for_rows(rows)
            ranking = search.ranking(max_steps)
            ranking = ranking._replace(labels=screen.merged_into(pd.unique(ranking.labels)))
            if size is None:
                n_included = len(constraints.included)
                scores = search.scores_by_size(search.problem.against_the_rest(rng), splits)
                self.cv_results_ = scores.curve(n_included)
                size = max(scores.best_size(n_included), n_included + screen.reach(ranking.labels))
            self._fold_rankings = [
                FoldRanking(
                    rows[train],
                    rows[test],
                    *constraints.in_order(screen.merged_into(labels, only_sure=True)),
                )
                for (train, test), labels in search.held_out_rankings(size)
            ]
        ranking, size = self._served(constraints, ranking, size, quota, outside)
        self._store(constraints, ranking, np.append(outside, inputs.spare), size)
        return self

    def declared_task(self) -> Task | None:
        return self.task or (Classes.task if self.loss == "centroid" else None)

    def settled(self) -> Self:
        chosen = {
            "shape": self.shape_,
            "regularisation": self.regularisation_ or self.regularisation,
        }
        return super().settled().set_params(search=self.search_, **chosen)

    def for_panels_up_to(self, size: int) -> Self:
        if self.min_markers or self.requested_size() is None:  # these reach down the ranking
            return super().for_panels_up_to(size)
        return self._with_settings(max_steps=min(size, check_count("max_steps", self.max_steps)))

    def _device_gain(self, n_rows: int, width: int) -> float:
        return min(device_gain(PRODUCT_A_CELL * n_rows * width), NARROWING_GAIN)

    def _size(self, constraints: Constraints) -> int | None:
        if not constraints.n_eligible:
            raise ValueError("Every feature is excluded.")
        if self.n_features_to_select in ("auto", None):
            return None
        size = check_panel_size(self.n_features_to_select, constraints.n_eligible) or 0
        if size < (least := len(constraints.included)):
            raise ValueError(f"A panel of {size} cannot hold the {least} included features.")
        return size

    def _one_target(self, y: Any) -> tuple[Any, Hierarchy]:
        check_hierarchy(self.hierarchy)
        if not has_levels(y, self.declared_task()):
            return y, self.hierarchy
        labels, hierarchy = finest_level(y)
        return labels.astype("category"), self.hierarchy or hierarchy

    def _search_name(self, hierarchy: Hierarchy) -> str:
        check_choice("search", self.search, SEARCHES)
        check_choice("regularisation", self.regularisation, ("auto", *REGULARISATIONS))
        check_choice("shape", self.shape, ("auto", *SHAPES))
        check_choice("loss", self.loss, ("cross-entropy", "centroid"))
        if self.costs is not None or hierarchy or self.variation:
            if self.search not in ("auto", "linear") or self.loss == "centroid":
                raise ValueError(
                    f"{parameter('costs')}, {parameter('variation')} and a hierarchy of classes "
                    "need the linear search."
                )
            return "linear"
        if self.loss != "centroid":
            return self.search
        if self.search not in ("auto", "network"):
            raise ValueError(f"{parameter('loss', 'centroid')} needs the network search.")
        return "network"

    def _splits(
        self, problem: Problem, cv: Any, rng: np.random.Generator, *, grouped: bool
    ) -> list[Split]:
        needed = self.requested_size() is None
        if (
            not needed
            and self.search == "linear"
            and "auto" not in (self.shape, self.regularisation)
        ):
            return []
        strata, subjects = problem.target.strata(), problem.subjects if grouped else None
        try:
            splits = held_out_splits(cv, strata, subjects, rng, ENOUGH_FOR_A_SIZE)
        except NothingToHoldOutError:
            if needed:
                raise
            return []
        return [split for split in splits if all(len(problem.sampled(rows)) for rows in split)]

    def _served(
        self,
        constraints: Constraints,
        ranking: Ranking,
        size: int | None,
        quota: Quota | None,
        outside: HostArray,
    ) -> tuple[Ranking, int]:
        """The ranking and the size that give each class its markers, as far as any can."""
        labels, size = pd.unique(ranking.labels), size or len(constraints.included)
        self.unmet_: list[str] = []
        if quota is not None:
            size = self.requested_size() or max(size, quota.smallest_size(labels))
            labels = quota.served(labels, size)
            self.unmet_ += quota.shortfalls(labels, size)
        within = len(constraints.included) + len(labels)
        if (beyond := min(size - within, len(outside))) > 0:
            self.unmet_.append(
                f"Only {within:,} features are within the limits, so the panel also holds the "
                f"{beyond:,} that come nearest."
            )
        return ranking._replace(labels=labels), size

    def _store(
        self, constraints: Constraints, ranking: Ranking, spare: HostArray, size: int
    ) -> None:
        labels = pd.unique(ranking.labels)
        columns, self._ends = constraints.in_order(np.append(labels, constraints.groups[spare]))
        gains = np.pad(ranking.gains, (0, len(labels) - len(ranking.gains)))
        scores = np.append(np.ones(len(constraints.included)), _shares_from_here_on(gains))
        by_column = np.repeat(scores, np.diff(self._ends, prepend=0)[: len(scores)])
        self._store_ranking(columns, by_column, size)


def _among(rows: HostArray, cv: Any) -> Any:
    """A list of splits, renumbered for a table of only these rows. A splitter stays as it is."""
    if hasattr(cv, "split") or not np.iterable(cv):
        return cv
    return [tuple(np.flatnonzero(np.isin(rows, part)) for part in split) for split in cv]


def _shares_from_here_on(gains: HostArray) -> HostArray:
    # The floor keeps the sum rising, so that scores have no ties.
    floor = 1e-12 * (gains.max(initial=0) or 1)
    sums = np.cumsum(np.maximum(gains[::-1], floor), dtype=np.float64)[::-1]
    return sums / sums[:1]
