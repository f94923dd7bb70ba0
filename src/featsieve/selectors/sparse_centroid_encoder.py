"""The Sparse Centroid-Encoder of Ghosh and Kirby (2022)."""

import warnings
from collections.abc import Iterator, Sequence
from copy import deepcopy
from math import sqrt
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from featsieve.data.conversion import Matrix
from featsieve.engine.arrays import HostArray, device_gain
from featsieve.engine.centroid_phases import Centres, CentroidPhases, Iterate
from featsieve.engine.design import Design
from featsieve.messages import parameter
from featsieve.selectors.arguments import (
    Seed,
    check_choice,
    check_count,
    check_labelled,
    check_layers,
    check_panel_size,
    check_strength,
    generator,
)
from featsieve.selectors.devices import backend_for
from featsieve.selectors.preparation import Prepared
from featsieve.selectors.progress import progress
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.centres import find_centres, raw_means
from featsieve.tasks.classification import Classes

# Shares of the centres' variance that the network still predicts when the gates have closed.
WELL_EXPLAINED = 0.1
BARELY_EXPLAINED = 0.01

FAINT = 0.01  # centres of less variance seldom hold a gate open as they are
STANDARDISED_ALPHA = 0.15  # over sqrt(n_features)
HALVINGS = 4


class NothingLearntWarning(UserWarning):
    """The ranking of a network that predicts nothing."""


class Run(NamedTuple):
    """One penalised phase."""

    standardised: bool
    alpha: float
    costs: list[tuple[float, float]]
    last: Iterate


class SparseCentroidEncoder(RankingSelector):
    """Select features by l1-penalised gates on a network that maps samples to class centres.

    Parameters
    ----------
    n_features_to_select : int or "auto", optional
        How many features `transform` keeps. By default, those above the elbow of the sorted gates.
    alpha : float or "auto", default="auto"
        The strength of the l1 penalty, the paper's lambda. "auto" is
        (0.01 + 0.075 r) / sqrt(n_features), where r is the share of variance between classes,
        or 0.15 / sqrt(n_features) for standardised centres. If that closes the gates on all that
        the network has learnt, it is halved, up to four times.
    standardize_centers : bool or "auto", default="auto"
        Scale the centres to unit variance, which the paper does not. Centres that lie close
        together are otherwise too faint a target to hold a gate open. "auto" does so if `alpha`
        is "auto" too, and their variance is under 0.01 or the network without it predicts under a
        tenth of that variance.
    n_centers : int or sequence of int, default=1
        The k-means centres of every class, or of each in the order of `classes_`. A class with
        too few distinct samples gets fewer.
    hidden_layer_sizes : sequence of int, default=(100,)
        The widths of the tanh layers.
    max_iter : int, default=50
        Iterations of the penalised phase. It is part of the method: the first dense layer can
        undo a shrinking gate, so training to convergence gives another ranking.
    device : str or torch.device, default="cpu"
        "cuda" trains on a GPU, through PyTorch.
    random_state : int, RandomState or Generator, optional
    verbose : bool, default=False
        Show a progress bar on stderr, if that is a terminal.

    Attributes
    ----------
    gates_ : ndarray of shape (n_features,)
        The gate weights; 0 for constants and for copies of an earlier column.
    scores_ : ndarray of shape (n_features,)
        Their absolute values.
    ranking_ : ndarray of shape (n_features,)
        1 for the best feature, with no ties.
    n_features_at_elbow_ : int
        How many features lie above the elbow, whatever `n_features_to_select` is.
    centers_ : ndarray of shape (n_centers, n_features)
        The mean of the samples of each centre, in the units of X.
    center_classes_ : ndarray of shape (n_centers,)
        The class of each centre.
    loss_curve_, penalty_curve_ : ndarray of shape (n_iter_ + 1,)
        The centroid cost and the l1 cost, times alpha, before and after each penalised iteration.
    explained_variance_ratio_ : float
        The share of the centres' variance that the final network predicts, on the training rows.
        Under 0.01, the ranking may have nothing to do with the classes, and `fit` warns.
    alpha_ : float
    standardize_centers_ : bool
        The settings of the run that was kept.
    stop_reason_ : {"max_iter", "converged", "stalled"}
        Why its solver stopped. "max_iter" is the usual end; "converged" is a zero gradient; and
        "stalled" means that no step lowered the cost any more.
    n_iter_ : int
    classes_ : ndarray of shape (n_classes,)
    n_features_to_select_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> import numpy as np
    >>> from featsieve import SparseCentroidEncoder
    >>> X = np.random.default_rng(0).normal(size=(300, 30))
    >>> y = X[:, 3] + X[:, 7] > 0
    >>> SparseCentroidEncoder(random_state=0).fit(X, y).get_support(indices=True)
    array([3, 7])
    """

    def __init__(
        self,
        n_features_to_select: int | Literal["auto"] | None = None,
        *,
        alpha: float | Literal["auto"] = "auto",
        standardize_centers: bool | Literal["auto"] = "auto",
        n_centers: int | Sequence[int] = 1,
        hidden_layer_sizes: Sequence[int] = (100,),
        max_iter: int = 50,
        device: Any = "cpu",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.alpha = alpha
        self.standardize_centers = standardize_centers
        self.n_centers = n_centers
        self.hidden_layer_sizes = hidden_layer_sizes
        self.max_iter = max_iter
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Rank the columns of X, of shape (n_samples, n_features), for the class labels y."""
        table, classes = check_labelled(self, X, y)
        size = check_panel_size(self.requested_size(), table.shape[1])
        self._check_settings()
        counts = centre_counts(self.n_centers, classes)

        rng = generator(self.random_state)
        data = Prepared.of(table, rng, backend_for(self, table.shape))
        centres = find_centres(data.design, classes, counts, rng)
        run = self._train(data.design, classes, centres, rng)
        last = run.last
        if last.explained < BARELY_EXPLAINED and data.design.width > 1:
            warnings.warn(self._nothing_learnt(), NothingLearntWarning, stacklevel=2)

        self.standardize_centers_, self.alpha_ = run.standardised, run.alpha
        self.explained_variance_ratio_, self.stop_reason_ = last.explained, last.stop
        self.loss_curve_, self.penalty_curve_ = np.transpose(run.costs)
        self.n_iter_ = len(run.costs) - 1
        self.classes_ = classes.labels
        self.centers_ = raw_means(table, centres.codes)
        self.center_classes_ = classes.labels[classes.codes[np.unique(centres.codes, True)[1]]]
        self.gates_ = np.zeros(table.shape[1])
        self.gates_[data.design.columns] = last.gates
        self.n_features_at_elbow_ = elbow(last.gates)
        order = data.best_first(data.design.columns[np.argsort(-abs(last.gates), kind="stable")])
        self._store_ranking(order, abs(self.gates_[order]), size or self.n_features_at_elbow_)
        return self

    def _device_gain(self, n_rows: int, width: int) -> float:
        return device_gain(n_rows * width * check_layers(self.hidden_layer_sizes)[0])

    def _check_settings(self) -> None:
        if self.alpha != "auto":
            check_strength("alpha", self.alpha)
        check_choice("standardize_centers", self.standardize_centers, ("auto", True, False))
        check_count("max_iter", self.max_iter)

    def _train(
        self, design: Design, classes: Classes, centres: Centres, rng: np.random.Generator
    ) -> Run:
        """The first run whose network still predicts the centres, or else the last."""
        standardised = self.standardize_centers != "auto" and bool(self.standardize_centers)
        if self.alpha == self.standardize_centers == "auto":
            if centres.variance() >= FAINT:
                run = next(self._runs(design, classes, centres, rng, standardised=False))
                if run.last.explained >= WELL_EXPLAINED:
                    return run
            standardised = True
        for run in self._runs(design, classes, centres, rng, standardised=standardised):
            if run.last.explained >= BARELY_EXPLAINED:
                break
        return run

    def _runs(
        self,
        design: Design,
        classes: Classes,
        centres: Centres,
        rng: np.random.Generator,
        *,
        standardised: bool,
    ) -> Iterator[Run]:
        """A run at each alpha that may be tried, the strongest first."""
        if self.alpha == "auto":
            first = default_alpha(design, classes, standardised=standardised)
            alphas = [first / 2**halvings for halvings in range(HALVINGS + 1)]
        else:
            alphas = [float(self.alpha)]
        targets = centres.standardised() if standardised else centres
        hidden = check_layers(self.hidden_layer_sizes)
        # A copy, so that a run does not depend on which came before it.
        phases = CentroidPhases(design, targets, hidden, deepcopy(rng))
        for alpha in alphas:
            iterates, costs = phases.sparsify(alpha, self.max_iter), []
            for last in progress(iterates, self.max_iter + 1, "Closing gates", shown=self.verbose):
                costs.append((last.centroid_cost, last.l1_cost))
            yield Run(standardised, alpha, costs, last)

    def _nothing_learnt(self) -> str:
        if self.alpha == "auto":
            advice = (
                f"If a class has several modes, raise {parameter('n_centers')}; or use a Sieve."
            )
        else:
            advice = f"Try a smaller {parameter('alpha')}, or leave it to be chosen."
        return (
            "The network predicts the class centres no better than their mean does, so the "
            f"ranking may have nothing to do with the classes. {advice}"
        )


def default_alpha(design: Design, classes: Classes, *, standardised: bool) -> float:
    """Strong enough to close most gates in 50 iterations, and weak enough to spare useful ones.

    What holds a gate open is the loss that it saves, so data with more at stake bears more.
    """
    if standardised:
        return STANDARDISED_ALPHA / sqrt(design.width)
    centroids = design.group_means(classes.codes)
    explained = np.average(np.mean(centroids**2, axis=1), weights=np.bincount(classes.codes))
    return float(0.01 + 0.075 * explained) / sqrt(design.width)


def elbow(gates: HostArray) -> int:
    """How many gates come before the bend, the point farthest from the sorted curve's chord.

    A bend above the chord is the last of the open gates, and one below it the first of the closed.
    """
    curve = np.sort(abs(gates))[::-1]
    height = curve - np.linspace(curve[0], curve[-1], len(curve))
    bend = int(np.argmax(abs(height)))
    if height[bend] == 0:  # a straight line, which two gates always are
        return int(np.count_nonzero(curve >= curve[0] / 2))
    return bend + int(height[bend] > 0)


def centre_counts(n_centers: int | Sequence[int], classes: Classes) -> list[int]:
    counts = np.array(n_centers, dtype=object)
    if counts.shape not in ((), classes.labels.shape):
        raise ValueError(
            f"{parameter('n_centers')} must be one number, or one for each of the "
            f"{len(classes.labels)} classes; got {n_centers!r}."
        )
    return [check_count("n_centers", c) for c in np.broadcast_to(counts, classes.labels.shape)]
