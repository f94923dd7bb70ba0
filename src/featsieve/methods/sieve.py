"""The default selector."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.losses import CrossEntropy, SquaredError
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.sieve.elimination import Elimination
from featsieve.methods.preparation import Prepared
from featsieve.methods.progress import progress
from featsieve.methods.selector import RankingSelector
from featsieve.methods.validation import (
    Seed,
    check_choice,
    check_labelled,
    check_panel_size,
    generator,
)
from featsieve.tasks.classification import Classes

DEFAULT_PANEL_SIZE = 20


class Sieve(RankingSelector):
    """Rank features by training a network while dropping the inputs that it needs least.

    One fit ranks every feature, whatever `n_features_to_select` is. It takes raw data: columns
    are scaled internally, NaN is a missing value, and small classes count as much as large ones.

    Parameters
    ----------
    n_features_to_select : int, optional
        How many features `transform` keeps. By default 20, or all if there are fewer.
    loss : {"cross-entropy", "centroid"}, default="cross-entropy"
        Whether the network learns to predict each sample's class or its class's centroid.
    random_state : int, RandomState or Generator, optional
        One seed gives one result on one machine.
    verbose : bool, default=False
        Show a progress bar on stderr, if that is a terminal.

    Attributes
    ----------
    ranking_ : ndarray of shape (n_features,)
        1 for the best feature, with no ties. Copies of an earlier column and constants are last.
    scores_ : ndarray of shape (n_features,)
        The share of the network's input signal that was lost by dropping this feature and all
        those ranked below it. It is 1 for the best feature, falls with rank, and is 0 for copies
        and constants. It describes the training rows, and is not a test of significance.
    classes_ : ndarray of shape (n_classes,)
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
    >>> Sieve(2, random_state=0).fit(X, y).get_support(indices=True)
    array([3, 7])
    """

    def __init__(
        self,
        n_features_to_select: int | None = None,
        *,
        loss: Literal["cross-entropy", "centroid"] = "cross-entropy",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.loss = loss
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Rank the columns of X, of shape (n_samples, n_features), for the class labels y."""
        check_choice("loss", self.loss, ("cross-entropy", "centroid"))
        table, classes = check_labelled(self, X, y)
        size = check_panel_size(self.n_features_to_select, table.shape[1])
        rng = generator(self.random_state)
        data = Prepared.of(table, rng)
        sieve = self._assemble(data.design, classes.in_order_of_appearance(), rng)
        rounds = progress(sieve, len(sieve.counts), "Sieving", shown=self.verbose)
        worst_first, costs = map(np.concatenate, zip(*rounds, strict=True))
        size = size or min(DEFAULT_PANEL_SIZE, table.shape[1])
        self._store_ranking(data, worst_first[::-1], _scores(costs), size)
        self.classes_ = classes.labels
        return self

    def _assemble(self, design: Design, classes: Classes, rng: np.random.Generator) -> Elimination:
        centroid = self.loss == "centroid"
        outputs = classes.centroid_coordinates(design) if centroid else classes.indicators()
        return Elimination(
            design,
            Targets(design.backend.upload(outputs), classes.codes),
            SquaredError() if centroid else CrossEntropy(),
            Sampler(classes.row_weights(), rng),
        )


def _scores(costs_worst_first: HostArray) -> HostArray:
    # The floor keeps the sum rising, so that scores have no ties.
    floor = 1e-12 * (costs_worst_first.max() or 1)
    lost = np.cumsum(np.maximum(costs_worst_first, floor), dtype=np.float64)
    return lost[::-1] / lost[-1]
