"""The l2,1-2 network for classes."""

from inspect import cleandoc
from typing import Self

from numpy.typing import ArrayLike

from featsieve.data.conversion import Matrix
from featsieve.engine.arrays import HostArray
from featsieve.engine.losses import softmax
from featsieve.selectors.arguments import check_labelled
from featsieve.selectors.classifier import AnyLabelClassifier
from featsieve.selectors.sparse_mlp import SparseMLP


class SparseMLPClassifier(AnyLabelClassifier, SparseMLP):
    """A classifier and a selector at once: a network whose unneeded inputs get weight zero.

    {shared}
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> import numpy as np
    >>> from featsieve import SparseMLPClassifier
    >>> X = np.random.default_rng(0).normal(size=(300, 10))
    >>> y = X[:, 3] + X[:, 7] > 0
    >>> model = SparseMLPClassifier(random_state=0).fit(X, y)
    >>> model.get_support(indices=True)
    array([3, 7])
    >>> model.reduced().predict([[1.0, 2.0], [1.0, -2.0]])
    array([ True, False])
    """

    __doc__ = cleandoc(__doc__ or "").format(shared=cleandoc(SparseMLP.__doc__ or ""))

    def fit(self, X: Matrix, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn classes y from X, of shape (n_samples, n_features). No split divides a group."""
        table, classes = check_labelled(self, X, y)
        # Probabilities should follow the classes' frequencies, so only rare classes are lifted.
        task = classes.supervision()._replace(weights=classes.shares_lifting_the_rare())
        self._fit(table, task, classes.strata(), groups)
        self.classes_ = classes.labels
        return self

    def predict_proba(self, X: Matrix) -> HostArray:
        """Return each class's probability, in the order of `classes_`."""
        return softmax(self._outputs(X))
