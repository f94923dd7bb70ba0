"""Which features would come up again."""

from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MetaEstimatorMixin, clone

from featsieve.data.conversion import Matrix
from featsieve.data.levels import levels_among, levels_of, with_levels
from featsieve.data.samples import Samples
from featsieve.engine.arrays import HostArray
from featsieve.engine.device_tables import with_device_copy
from featsieve.engine.tables import Table, read, rows_of
from featsieve.messages import parameter
from featsieve.selectors.adapter import as_selector
from featsieve.selectors.arguments import (
    Seed,
    check_count,
    check_panel_size,
    check_table,
    generator,
)
from featsieve.selectors.constraints import Constraints
from featsieve.selectors.covariates import ConfoundedError
from featsieve.selectors.decoys import WithDecoys, doubled, false_picks
from featsieve.selectors.devices import shared_backend
from featsieve.selectors.fitting import reselect
from featsieve.selectors.repetition import SMALL_TABLE, repeat
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.splits import subsample
from featsieve.tasks.target import Task

REDRAWS = 20
DEPTH = 3  # times the panel's size: as far as the order of a subsample's ranking matters
DECOY_DRAWS = 2
FEWEST_DECOY_FITS = 8  # a consensus of fewer has more false picks than the real one
MARGIN = 0.25  # standard deviations of a count


class StabilitySelector(MetaEstimatorMixin, RankingSelector):
    """Rank features by how often a selector chooses them from subsamples of the rows.

    Parameters
    ----------
    selector : featsieve selector or scikit-learn filter, default=Sieve()
    n_features_to_select : int or "auto", optional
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
        By frequency, then by mean log rank. `panel()` is the consensus panel. In a subsample, a
        linear search takes three times as many steps as the panel has features.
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

    stability_: float

    def __init__(
        self,
        selector: Any = None,
        n_features_to_select: int | Literal["auto"] | None = None,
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
                f"{parameter('sample_fraction')} must be between 0 and 1; got "
                f"{self.sample_fraction}."
            )
        if not self._inner.ranks_every_feature():
            raise ValueError(
                f"{self._inner.method_name()} gives one panel, and stability needs a selector "
                "that ranks every feature."
            )
        seeds = rng.integers(2**31, size=check_count("n_resamples", self.n_resamples, 2)).tolist()
        samples = Samples.of(
            table.shape[0], y, self.declared_task(), groups, covariates, sample_weight
        )
        rules = self.constraints(getattr(self, "feature_names_in_", None), table.shape[1])
        backend = shared_backend([self._inner], table.shape, self.n_jobs, len(seeds))
        table = with_device_copy(table, backend)
        size = self._size(table, samples, rules, seeds[0])
        plan = _Resampling(self._inner, rules, samples, size, self.sample_fraction)
        shared: dict[str, Any] = {"n_jobs": self.n_jobs, "shown": self.verbose, "backend": backend}
        ranks = np.array(repeat(plan.ranks, table, seeds, title="Resampling", **shared))

        frequencies = np.mean(ranks <= size, axis=0)
        best_first, self._ends = rules.in_order(_consensus(ranks, rules, ranks <= size))
        self._store_ranking(best_first, frequencies[best_first], size)
        free = np.unique(rules.groups[rules.free_columns()])
        self.stability_ = _nogueira(frequencies[free], len(seeds))
        self.false_share_ = None
        if self.decoys:
            n_fits = max(min(FEWEST_DECOY_FITS, len(seeds)), len(seeds) // (3 * DECOY_DRAWS))
            draws = [(best_first, row) for row in rng.integers(2**31, size=(DECOY_DRAWS, n_fits))]
            count = np.mean(repeat(plan.false_picks, table, draws, title="Decoys", **shared))
            self.false_share_ = float(min(1, (count + MARGIN * np.sqrt(count)) / size))
        return self

    @property
    def takes_categories(self) -> bool:  # type: ignore[override]
        return self._inner.takes_categories

    @property
    def frequencies_(self) -> HostArray:
        return self.scores_

    @property
    def _inner(self) -> RankingSelector:
        return as_selector(self.selector)

    def _size(self, table: Table, samples: Samples, rules: Constraints, seed: int) -> int:
        size = self.requested_size()
        if size is None:
            on_all_rows = reselect(samples, self._inner.with_constraints(rules), table, seed)
            return on_all_rows.n_features_to_select_
        check_panel_size(size, rules.n_eligible)
        return size

    def requested_size(self) -> int | None:
        return super().requested_size() or self._inner.requested_size()

    def declared_task(self) -> Task | None:
        return self._inner.declared_task()

    def for_task(self, task: Task) -> Self:
        return clone(self).set_params(selector=self._inner.for_task(task))

    def constraints(self, names: HostArray | None, width: int) -> Constraints:
        return self._inner.constraints(names, width)

    def with_constraints(self, constraints: Constraints) -> Self:
        return clone(self).set_params(selector=self._inner.with_constraints(constraints))


@dataclass(frozen=True)
class _Resampling:
    selector: RankingSelector
    rules: Constraints
    samples: Samples
    size: int
    fraction: float

    def ranks(self, table: Table, seed: int) -> HostArray:
        """The rank of each column's group, on one subsample."""
        rng = np.random.default_rng(seed)
        for _ in range(REDRAWS):  # a subsample can miss every row that parts batch from target
            with suppress(ConfoundedError):
                return self._ranks(table, seed, rng)
        return self._ranks(table, seed, rng)

    def _ranks(self, table: Table, seed: int, rng: np.random.Generator) -> HostArray:
        rows = subsample(self.samples.strata(), self.samples.subjects(), self.fraction, rng)
        selector = self.selector.with_constraints(self.rules)
        selector.set_params(n_features_to_select=self.size, random_state=seed)
        selector = selector.for_panels_up_to(DEPTH * self.size)
        fitted = reselect(self.samples.of_rows(rows), selector, rows_of(table, rows), seed)
        return fitted.panel_ranks().astype(np.int32)

    def false_picks(self, table: Table, draw: tuple[HostArray, HostArray]) -> float:
        """With one set of decoys throughout, so that each can be as lucky as a real column."""
        (best_first, seeds), width = draw, table.shape[1]
        rng = np.random.default_rng(seeds)
        decoyed: Table = WithDecoys.of(table, best_first, self.samples.subjects(), rng)
        if table.shape[0] * width <= SMALL_TABLE:
            decoyed = read(decoyed)
        both = with_levels(decoyed, levels_among(levels_of(table), np.tile(np.arange(width), 2)))
        plan = replace(self, rules=doubled(self.rules))
        ranks = np.array([plan.ranks(both, seed) for seed in seeds.tolist()])
        last = np.sort(ranks[:, np.unique(self.rules.groups)], axis=1)[:, [self.size - 1]]
        order = _consensus(ranks, plan.rules, ranks <= last)
        return false_picks(np.append(self.rules.included, order), width, self.size)


def _consensus(ranks: HostArray, rules: Constraints, chosen: HostArray) -> HostArray:
    """The free groups, best first."""
    groups = np.unique(rules.groups[rules.free_columns()])
    mean_log_ranks, counts = np.log(ranks[:, groups]).mean(axis=0), chosen[:, groups].sum(axis=0)
    return groups[np.lexsort((mean_log_ranks, -counts))]


def _nogueira(frequencies: HostArray, n_panels: int) -> float:
    share = frequencies.mean() if len(frequencies) else 1
    if share in (0, 1):
        return 1.0
    variance = np.mean(frequencies * (1 - frequencies)) * n_panels / (n_panels - 1)
    return float(1 - variance / (share * (1 - share)))
