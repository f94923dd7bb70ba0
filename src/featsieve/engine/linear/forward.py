"""Forward selection: add the feature that helps most where the panel is still weakest."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from featsieve.engine.arrays import HostArray
from featsieve.engine.groups import FIXED, Groups
from featsieve.engine.linear.moments import Correlations, Moments, Regularisation
from featsieve.engine.linear.pruning import backward_order
from featsieve.engine.tables import Rows

EVERY = slice(None)
LEAST_KEPT = 0.05  # of an effect below the threshold, so that weak columns still have an order
PRUNED = 32  # groups
SHORTLIST = 64  # columns at least, which are reconsidered between two looks at all of them
SHORTLIST_EFFECTS = 2**14  # with few contrasts, looking at every column costs no more


class ForwardSelection:
    """It minimises the sum over contrasts of weight / (1 + squared Mahalanobis distance).

    A contrast that is already far apart has little left to give, so the classes that are still
    confused get the next feature. A Cholesky factor, grown by a row a step, conditions every
    candidate on the panel so far.
    """

    def __init__(self, moments: Moments, groups: Groups, regularisation: Regularisation) -> None:
        self.moments, self.groups, self.regularisation = moments, groups, regularisation
        self.correlations = Correlations(moments, regularisation)
        self.free = np.flatnonzero(groups.of_input != FIXED)
        self.numbers = np.searchsorted(groups.labels, groups.of_input[self.free])  # of their groups
        self.bundles = [groups.members[n] for n in np.flatnonzero(np.bincount(self.numbers) > 1)]
        self.shares = self._shares()
        effects, errors, weights = moments.effects(regularisation)
        self.effects = self._thresholded(effects, errors.astype(np.float32))
        self.weights, self.errors = weights.astype(np.float32), errors
        self.extra_noise = np.sqrt(self._pooled(np.ones(len(effects)))).clip(1) - 1  # beyond one's
        self._clear()
        if regularisation.pruned:
            self._prune()

    def _clear(self) -> None:
        width, n_contrasts = self.effects.shape
        self.factor = np.empty((width, width), np.float32)
        self.whitened = np.empty((width, n_contrasts), np.float32)  # the panel's effects
        self.unexplained = np.ones(width, np.float32)  # of each column's variance
        self.one_plus_distances = np.ones(n_contrasts, np.float32)
        self.column_gains = np.zeros(width, np.float32)
        self.panel = np.zeros(0, dtype=int)  # positions of columns
        if len(fixed := np.flatnonzero(self.groups.of_input == FIXED)):
            self._add(fixed)
        self.widths = [len(self.panel)]  # of the panel, by its number of groups
        self.chosen: list[int] = []  # numbers of groups
        self.is_chosen = np.zeros(len(self.groups), dtype=bool)
        self.gains: list[float] = []
        self._next_full_look = 0

    def grow(self, size: int) -> None:
        """Go on until the panel has this many groups, or all."""
        while len(self.chosen) < min(size, len(self.groups)):
            self._choose(int(self._group_gains(self._shortlist()).argmax()))

    def _choose(self, number: int) -> None:
        before = self.one_plus_distances
        self._add(self.groups.members[number])
        self.chosen.append(number)
        self.is_chosen[number] = True
        self.gains.append(float(self.weights @ (1 / before - 1 / self.one_plus_distances)))
        self.widths.append(len(self.panel))

    def _prune(self) -> None:
        """Put the first picks in the order of backward elimination, if each is one column."""
        self.grow(PRUNED)
        free, chosen = slice(self.widths[0], len(self.panel)), self.chosen
        if len(self.panel[free]) == len(chosen):
            factor = self.factor[free, self.panel[free]]
            order = backward_order(
                factor, self.whitened[free], self.one_plus_distances, self.weights
            )
            self._clear()
            for position in order:
                self._choose(chosen[position])

    def ranking(self) -> HostArray:
        """The labels of the panel's groups, then of the others by what each would add to it."""
        gains = self._group_gains(EVERY)
        others = np.argsort(-gains, kind="stable")[: len(gains) - len(self.chosen)]
        return self.groups.labels[np.concatenate([np.array(self.chosen, dtype=int), others])]

    def outputs(self, values: HostArray, sizes: Sequence[int]) -> HostArray:
        """What the panel of each size predicts for these rows: (sizes, rows, outputs)."""
        self.grow(max(sizes))
        moments, panel = self.moments, self.panel
        spread = np.sqrt(moments.variances(self.regularisation))[panel, None]
        lower = self.factor[: len(panel), panel].T
        loadings = moments.loadings()[panel]
        loadings = solve_triangular(lower, loadings / spread, lower=True, check_finite=False)
        rows = (values[:, panel] - moments.centre[panel]).T
        rows = solve_triangular(lower, rows / spread, lower=True, check_finite=False)
        widths = [self.widths[min(size, len(self.chosen))] for size in sizes]
        return np.array(
            [rows[:n].T @ loadings[:n] + moments.intercepts(loadings[:n]) for n in widths]
        )

    def _shares(self) -> HostArray:
        """Each column's part in its group's sums, so that those that repeat others count once."""
        shares = np.ones(len(self.groups.of_input), np.float32)
        for members in self.bundles:
            among = self.correlations.rows(members)[:, members]
            shares[members] = 1 / np.square(among).sum(axis=0)
        return shares

    def _pooled(self, values: HostArray) -> HostArray:
        """Each group's sum of these values of the columns."""
        return np.bincount(self.numbers, (self.shares * values)[self.free])

    def _thresholded(self, effects: HostArray, errors: HostArray) -> HostArray:
        """Soft thresholding, by the length of each group's effects."""
        squares = np.square(effects)
        for members in self.bundles:
            squares[members] = self.shares[members] @ squares[members]
        lengths = np.sqrt(squares) + np.float32(1e-12)
        lost = np.minimum(self.regularisation.threshold * errors / lengths, 1 - LEAST_KEPT)
        lost[self.groups.of_input == FIXED] = 0
        return (effects * (1 - lost)).astype(np.float32, order="C")

    def _shortlist(self) -> Rows:
        """The columns to consider now. The larger the panel, the less a step changes the gains."""
        size, count = len(self.chosen), max(SHORTLIST, SHORTLIST_EFFECTS // len(self.weights))
        if size < self._next_full_look and count < len(self.effects):
            return np.argpartition(-self.column_gains, count)[:count]
        self._next_full_look = size + 1 + min(size // 4, SHORTLIST // 2)
        return EVERY

    def _gains(self, columns: Rows) -> HostArray:
        """How far each of these columns would lower the objective."""
        distances = self._conditional_effects(columns)
        distances *= distances
        distances /= self.unexplained[columns, None]
        now = self.one_plus_distances
        return (distances / (distances + now)) @ (self.weights / now)

    def _group_gains(self, columns: Rows) -> HostArray:
        """Each group's gain; -inf if it is chosen or not considered."""
        self.column_gains[columns] = self._gains(columns)
        self.column_gains[self.panel] = -1
        gains = self._pooled(self.column_gains)
        if self.bundles:  # or a group of noise would win by its size
            errors = self.errors * self.moments.noise_left(self.one_plus_distances - 1)
            error = np.sqrt(self.weights @ np.square(errors / self.one_plus_distances))
            lengths = np.sqrt(gains.clip(0)) - self.extra_noise * error
            gains = lengths * abs(lengths)
        if columns is not EVERY:
            gains[~np.isin(self.groups.labels, self.groups.of_input[columns])] = -np.inf
        gains[self.is_chosen] = -np.inf
        return gains

    def _conditional_effects(self, columns: Rows) -> HostArray:
        size = len(self.panel)
        return self.effects[columns] - self.factor[:size, columns].T @ self.whitened[:size]

    def _add(self, columns: HostArray) -> None:
        size = len(self.panel)
        rows = self.correlations.rows(columns)
        rows -= self.factor[:size, columns].T @ self.factor[:size]
        among = rows[:, columns]
        whitening = among**-0.5 if len(columns) == 1 else np.linalg.inv(np.linalg.cholesky(among))
        rows, effects = whitening @ rows, whitening @ self._conditional_effects(columns)
        self.factor[size : size + len(columns)] = rows
        self.whitened[size : size + len(columns)] = effects
        self.one_plus_distances = self.one_plus_distances + np.square(effects).sum(axis=0)
        self.unexplained = np.maximum(self.unexplained - np.square(rows).sum(axis=0), 1e-6)
        self.column_gains[columns] = -1
        self.panel = np.concatenate([self.panel, columns])
