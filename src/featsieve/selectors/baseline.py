"""Familiar rankings, as selectors."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from featsieve.data.columns import Features
from featsieve.data.conversion import Matrix
from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Table, read, rows_of
from featsieve.preprocessing.categories import Indicators
from featsieve.selectors.arguments import (
    Seed,
    check_choice,
    check_panel_size,
    check_table,
    seed_from,
)
from featsieve.selectors.baseline_scores import SCORERS, baseline_scores
from featsieve.selectors.plain_network import DECAY, train_network
from featsieve.selectors.search.results import smallest_good_size
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.registry import target_of
from featsieve.tasks.scores import ScoreSums, pooled
from featsieve.tasks.splits import group_codes, held_out_splits
from featsieve.tasks.target import Target, Task

METHODS = ("random", *SCORERS)
USUAL_SIZES = (1, 2, 5, 10, 20, 50, 100)
MOST_ROWS = 20_000


class Baseline(RankingSelector):
    """Rank features by a familiar method, for any task, on at most 20,000 rows.

    Parameters
    ----------
    n_features_to_select : int or "auto", default="auto"
        "auto" takes the smallest of 1, 2, 5, 10, 20, 50 and 100 whose held-out score is within a
        standard error of the best.
    method : {"anova", "lasso", "rfe", "forest", "random"}, default="anova"
        The F test of each feature alone; the order of entry into the least-squares lasso's path;
        recursive elimination by a ridge; a random forest's importances; or chance. The path ends
        at 100 features, or at the size asked for if that is more.
    task : str, optional
        As for `Sieve`.
    exclude, candidates : sequence of str or int, optional
        Features that no panel may hold, and the only ones that it may, as for `Sieve`.
    cv : int, splitter or iterable of splits, optional
        The held-out rows for "auto". By default five stratified folds, of which only as many are
        used as hold out 500 rows.
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    ranking_ : ndarray of shape (n_features,)
        1 for the best feature, with no ties.
    scores_ : ndarray of shape (n_features,)
        The method's own score, such as the F statistic. A category has the mean of its levels'
        F statistics, or by another method the score of its best level.
    n_features_to_select_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featsieve import Baseline
    >>> Baseline(2, method="anova").fit(*load_iris(return_X_y=True)).panel()
    array([2, 3])
    """

    takes_categories = True

    def __init__(
        self,
        n_features_to_select: int | Literal["auto"] | None = "auto",
        *,
        method: str = "anova",
        task: Task | None = None,
        exclude: Features = None,
        candidates: Features = None,
        cv: Any = None,
        random_state: Seed = None,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.method = method
        self.task = task
        self.exclude = exclude
        self.candidates = candidates
        self.cv = cv
        self.random_state = random_state

    def fit(
        self, X: Matrix, y: ArrayLike | None = None, *, groups: ArrayLike | None = None
    ) -> Self:
        """Rank the columns of X. No split that chooses the size divides one of `groups`."""
        check_choice("method", self.method, METHODS)
        table, seed = check_table(self, X, reset=True), seed_from(self.random_state)
        target = target_of(y, self.task, table.shape[0])
        constraints = self.constraints(getattr(self, "feature_names_in_", None), table.shape[1])
        eligible = constraints.free_columns()
        if not len(eligible):
            raise ValueError("Every feature is excluded.")
        size = check_panel_size(self.requested_size(), len(eligible))
        indicators = Indicators.of(table, group_codes(groups, table.shape[0]), target)
        table = indicators.apply(table)
        if size is None:
            size = self._best_size(table, indicators, target, eligible, groups, seed)
        best_first, scores = self._rank(table, indicators, target, eligible, seed)
        self._store_ranking(np.append(best_first, constraints.excluded), scores, size)
        self._ends = np.arange(1, len(eligible) + 1)
        return self

    def method_name(self) -> str:
        return self.method

    def _rank(
        self, table: Table, indicators: Indicators, target: Target, eligible: HostArray, seed: int
    ) -> tuple[HostArray, HostArray]:
        """The eligible columns, best first, and their scores."""
        rng = np.random.default_rng(seed)
        if self.method == "random":
            return rng.permutation(eligible), np.zeros(len(eligible))
        rows = np.sort(rng.permutation(len(target))[:MOST_ROWS])
        sample = read(table, rows, indicators.inputs_of(eligible))
        learnt = _as_learnt(target.of_rows(rows), sample, rng)
        size = max(self.requested_size() or 1, *USUAL_SIZES)
        scores = baseline_scores(self.method, sample, learnt, size, seed)
        own = indicators.within(eligible)
        scores = own.means(scores) if self.method == "anova" else scores[own.largest(scores)]
        order = np.argsort(-scores, kind="stable")
        return eligible[order], scores[order]

    def _best_size(
        self,
        table: Table,
        indicators: Indicators,
        target: Target,
        eligible: HostArray,
        groups: Any,
        seed: int,
    ) -> int:
        rng = np.random.default_rng(seed)
        learnt = _as_learnt(target, table, rng)
        sizes = np.unique(np.minimum(USUAL_SIZES, len(eligible)))
        by_size: dict[int, list[ScoreSums]] = {size: [] for size in sizes}
        splits = held_out_splits(self.cv, target.strata(), groups, rng)
        for train, test in splits:
            known = rows_of(table, train)
            best_first, _ = self._rank(known, indicators, target.of_rows(train), eligible, seed)
            for size in sizes:
                panel = indicators.inputs_of(best_first[:size])
                inputs, unseen = (read(table, rows, panel) for rows in (train, test))
                predictions = _predict(inputs, learnt.of_rows(train), unseen, rng)
                main, *_ = learnt.of_rows(test).metrics(predictions).values()
                by_size[size].append(main)
        means, errors = np.transpose([pooled(folds) for folds in by_size.values()])
        errors = np.fmax(errors, 1 / sum(len(test) for _, test in splits))
        return smallest_good_size({"n_features": sizes, "mean_score": means, "std_error": errors})


def _as_learnt(target: Target, table: Table, rng: np.random.Generator) -> Target:
    """The target as it was given, or the stand-in for one."""
    if target.supervised:
        return target
    design = Design.of(table, Scaling.measure(table, rng))
    return target.for_selection(design, np.arange(design.width), rng)


def _predict(inputs: Table, known: Target, unseen: Table, rng: np.random.Generator) -> HostArray:
    decay = DECAY + known.weight_decay / len(known)
    network = train_network(inputs, known.supervision(), rng, decay=decay)
    return known.decode(network.outputs(unseen))
