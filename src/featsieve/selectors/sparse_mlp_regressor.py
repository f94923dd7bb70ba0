"""The l2,1-2 network for numbers."""

from inspect import cleandoc
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from featsieve.data.conversion import Matrix
from featsieve.engine.arrays import HostArray
from featsieve.engine.tensors import on_host
from featsieve.selectors.arguments import check_supervised
from featsieve.selectors.sparse_mlp import SparseMLP
from featsieve.tasks.regression import Quantities
from featsieve.tasks.target import Task


class SparseMLPRegressor(MultiOutputMixin, RegressorMixin, SparseMLP):
    """A regressor and a selector at once: a network whose unneeded inputs get weight zero.

    It learns the standardised targets, so `alpha` does not depend on their units.

    {shared}

    Examples
    --------
    >>> import numpy as np
    >>> from featsieve import SparseMLPRegressor
    >>> X = np.random.default_rng(0).normal(size=(300, 10))
    >>> y = X[:, 3] ** 2 + X[:, 7]
    >>> SparseMLPRegressor(2, random_state=0).fit(X, y).get_support(indices=True)
    array([3, 7])
    """

    __doc__ = cleandoc(__doc__ or "").format(shared=cleandoc(SparseMLP.__doc__ or ""))

    def fit(self, X: Matrix, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn y, of shape (n_samples,) or (n_samples, n_targets). No split divides a group."""
        table = check_supervised(self, X, y)
        targets = Quantities.of(on_host(y))
        self._fit(table, targets.supervision(), targets.strata(), groups)
        self._centre, self._spread = targets.centre, targets.spread
        return self

    def declared_task(self) -> Task:
        return Quantities.task

    def predict(self, X: Matrix) -> HostArray:
        """Return the predicted values, shaped like the y of `fit`."""
        outputs = self._outputs(X)
        return self._centre + self._spread * outputs.reshape(-1, *np.shape(self._centre))
