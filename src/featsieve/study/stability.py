"""Which features would come up again."""

from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils import Tags

from featsieve.engine.arrays import HostArray
from featsieve.engine.tables import Table, rows_of
from featsieve.methods.constraints import Constraints
from featsieve.methods.covariates import ConfoundedError
from featsieve.methods.repetition import repeat
from featsieve.methods.selector import RankingSelector
from featsieve.methods.sieve import Sieve
from featsieve.methods.validation import (
    Matrix,
    Seed,
    check_count,
    check_panel_size,
    check_table,
    generator,
)
from featsieve.study.cohort import Cohort, task_of
from featsieve.study.decoys import WithDecoys, doubled, false_picks
from featsieve.tasks.splits import subsample

REDRAWS = 20
DECOY_DRAWS = 2
FEWEST_DECOY_FITS = 8  # a consensus of fewer has more false picks than the real one
MARGIN = 0.25  # standard deviations of a count


class StabilitySelector(MetaEstimatorMixin, RankingSelector):
    """Rank features by how often a selector chooses them from subsamples of the rows.

    Parameters
    ----------
    selector : featsieve selector, default=Sieve()
    n_features_to_select : int, optional
        The size of every subsample's panel, and of the consensus. By default the selector's own
        size on all rows.
    n_resamples : int, default=100
    sample_fraction : float, default=0.5
        The share of each class, or of its groups, that a subsample takes.
    decoys : bool, default=True
        Estimate `false_share_`, with about a third as many fits again on twice the columns.
    n_jobs : int, default=-1
        How many fits to work on at once. The result does not depend on it.
    random_state : int, RandomState or Generator, optional
    verbose : bool, default=False
        Show a progress bar on stderr, if that is a terminal.

    Attributes
    ----------
    frequencies_, scores_ : ndarray of shape (n_features,)
        The share of subsamples whose panel held each feature.
    ranking_ : ndarray of shape (n_features,)
        By frequency, then by mean log rank. `panel()` is the consensus panel.
    stability_ : float
        The index of Nogueira, Sechidis and Brown (2018): 1 if all panels are the same, and about
        0 if they are random. Included and excluded features do not count.
    false_share_ : float or None
        An estimate, on the high side, of the share of the consensus that adds nothing to the
        useful features. It assumes that subjects are independent, and that a useless feature is
        chosen as often as a decoy with the same values and the same strong correlations. A
        feature that tracks a batch that tracks the target is not useless in this sense.
    n_features_to_select_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> import numpy as np
    >>> from featsieve import Sieve, StabilitySelector
    >>> X = np.random.default_rng(0).normal(size=(200, 30))
    >>> y = X[:, 3] + X[:, 7] > 0
    >>> stable = StabilitySelector(Sieve(2), n_resamples=10, n_jobs=1, random_state=0).fit(X, y)
    >>> stable.frequencies_[[3, 7]], stable.stability_, stable.false_share_
    (array([1., 1.]), 1.0, 0.0)
    """

    _ends: HostArray

    def __init__(
        self,
        selector: RankingSelector | None = None,
        n_features_to_select: int | None = None,
        *,
        n_resamples: int = 100,
        sample_fraction: float = 0.5,
        decoys: bool = True,
        n_jobs: int | None = -1,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.selector = selector
        self.n_features_to_select = n_features_to_select
        self.n_resamples = n_resamples
        self.sample_fraction = sample_fraction
        self.decoys = decoys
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
        """Fit the selector on subsamples, which take whole `groups`. The rest is passed to it."""
        table, rng = check_table(self, X, reset=True), generator(self.random_state)
        if not isinstance(self.sample_fraction, Real) or not 0 < self.sample_fraction < 1:
            raise ValueError(
                f"sample_fraction must be between 0 and 1; got {self.sample_fraction}."
            )
        seeds = rng.integers(2**31, size=check_count("n_resamples", self.n_resamples, 2)).tolist()
        cohort = Cohort.of(
            table.shape[0], y, task_of(self._inner), groups, covariates, sample_weight
        )
        rules = self._constraints(getattr(self, "feature_names_in_", None), table.shape[1])
        size = self._size(table, cohort, rules, seeds[0])
        plan = _Resampling(self._inner, rules, cohort, size, self.sample_fraction)
        shared: dict[str, Any] = {"n_jobs": self.n_jobs, "shown": self.verbose}
        ranks = np.array(repeat(plan.ranks, table, seeds, title="Resampling", **shared))

        frequencies = np.mean(ranks <= size, axis=0)
        best_first, self._ends = rules.in_order(_consensus(ranks, rules, ranks <= size))
        self._store_ranking(best_first, frequencies[best_first], size)
        free = np.unique(rules.units[rules.free_columns()])
        self.stability_ = _nogueira(frequencies[free], len(seeds))
        self.false_share_ = None
        if self.decoys:
            n_fits = max(min(FEWEST_DECOY_FITS, len(seeds)), len(seeds) // (3 * DECOY_DRAWS))
            draws = [(best_first, row) for row in rng.integers(2**31, size=(DECOY_DRAWS, n_fits))]
            count = np.mean(repeat(plan.false_picks, table, draws, title="Decoys", **shared))
            self.false_share_ = float(min(1, (count + MARGIN * np.sqrt(count)) / size))
        return self

    @property
    def frequencies_(self) -> HostArray:
        return self.scores_

    @property
    def _inner(self) -> RankingSelector:
        if not isinstance(self.selector, RankingSelector | None):
            raise ValueError(f"selector must be one of featsieve's; got {self.selector!r}.")
        return Sieve() if self.selector is None else self.selector

    def _size(self, table: Table, cohort: Cohort, rules: Constraints, seed: int) -> int:
        for size in (self.n_features_to_select, self._inner.n_features_to_select):
            if size not in ("auto", None):
                return check_panel_size(size, rules.n_eligible) or 0
        return cohort.fit(self._inner._under(rules), table, seed).n_features_to_select_

    def _panel_ends(self) -> HostArray:
        return self._ends

    def _constraints(self, names: HostArray | None, width: int) -> Constraints:
        return self._inner._constraints(names, width)

    def _under(self, constraints: Constraints) -> Self:
        return clone(self).set_params(selector=self._inner._under(constraints))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = task_of(self.selector) != "unsupervised"
        return tags


@dataclass(frozen=True)
class _Resampling:
    selector: RankingSelector
    rules: Constraints
    cohort: Cohort
    size: int
    fraction: float

    def ranks(self, table: Table, seed: int) -> HostArray:
        """The rank of each column's unit, on one subsample."""
        rng = np.random.default_rng(seed)
        for _ in range(REDRAWS):  # a subsample can miss every row that parts batch from target
            with suppress(ConfoundedError):
                return self._ranks(table, seed, rng)
        return self._ranks(table, seed, rng)

    def _ranks(self, table: Table, seed: int, rng: np.random.Generator) -> HostArray:
        rows = subsample(self.cohort.strata(), self.cohort.subjects(), self.fraction, rng)
        selector = self.selector._under(self.rules)
        selector.set_params(n_features_to_select=self.size, random_state=seed)
        fitted = self.cohort.of_rows(rows).fit(selector, rows_of(table, rows), seed)
        return fitted._panel_ranks().astype(np.int32)

    def false_picks(self, table: Table, draw: tuple[HostArray, HostArray]) -> float:
        """With one set of decoys throughout, so that each can be as lucky as a real column."""
        (best_first, seeds), width = draw, table.shape[1]
        rng = np.random.default_rng(seeds)
        both = WithDecoys.of(table, best_first, self.cohort.subjects(), rng)
        plan = replace(self, rules=doubled(self.rules))
        ranks = np.array([plan.ranks(both, seed) for seed in seeds.tolist()])
        last = np.sort(ranks[:, np.unique(self.rules.units)], axis=1)[:, [self.size - 1]]
        order = _consensus(ranks, plan.rules, ranks <= last)
        return false_picks(np.append(self.rules.included, order), width, self.size)


def _consensus(ranks: HostArray, rules: Constraints, chosen: HostArray) -> HostArray:
    """The free units, best first."""
    units = np.unique(rules.units[rules.free_columns()])
    return units[np.lexsort((np.log(ranks[:, units]).mean(axis=0), -chosen[:, units].sum(axis=0)))]


def _nogueira(frequencies: HostArray, n_panels: int) -> float:
    share = frequencies.mean() if len(frequencies) else 1
    if share in (0, 1):
        return 1.0
    variance = np.mean(frequencies * (1 - frequencies)) * n_panels / (n_panels - 1)
    return float(1 - variance / (share * (1 - share)))
