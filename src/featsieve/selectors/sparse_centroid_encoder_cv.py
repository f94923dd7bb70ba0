"""The Sparse Centroid-Encoder with its settings chosen by validation accuracy."""

import warnings
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from featsieve.data.conversion import Matrix
from featsieve.engine.arrays import HostArray, device_gain
from featsieve.engine.device_tables import with_device_copy
from featsieve.engine.tables import Table, read, rows_of
from featsieve.selectors.arguments import (
    Seed,
    check_count,
    check_each,
    check_labelled,
    check_layers,
    check_strength,
    generator,
)
from featsieve.selectors.devices import shared_backend
from featsieve.selectors.plain_network import predict_from_panel
from featsieve.selectors.repetition import repeat
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.sparse_centroid_encoder import (
    NothingLearntWarning,
    SparseCentroidEncoder,
)
from featsieve.tasks.classification import Classes
from featsieve.tasks.splits import Split, held_out_splits

ALPHA_FACTORS = (0.25, 0.5, 1, 2, 4)
SETTINGS = ("n_centers", "standardize_centers", "hidden_layer_sizes", "alpha", "max_iter")
MEASURES = ("score", "centroid_cost", "l1_norm", "n_features")
Settings = dict[str, Any]


class SparseCentroidEncoderCV(RankingSelector):
    """A `SparseCentroidEncoder` whose settings give the best accuracy on held-out rows.

    Every combination of the candidates is tried. Its panel is judged by a network with one
    hidden ReLU layer, and the best combination is refitted on all rows.

    Parameters
    ----------
    n_features_to_select : int or "auto", optional
        The size of the panels. By default each is cut at its elbow.
    alphas : sequence of float, optional
        By default 1/4, 1/2, 1, 2 and 4 times the value at which "auto" arrives. If that takes
        standardised centres, all candidates have them.
    n_centers : sequence, default=(1, 2, 3, 4, 5)
    hidden_layer_sizes : sequence of sequences of int, default=((100,),)
    max_iter : sequence of int, default=(50,)
        Candidates for these parameters of `SparseCentroidEncoder`.
    cv : int, splitter or iterable of splits, optional
        By default five stratified folds, of which only as many are used as hold out 500 rows:
        from 2,500 rows up, one.
    n_jobs : int, optional
        How many splits to work on at once.
    device : str or torch.device, default="cpu"
        "cuda" trains on a GPU, through PyTorch.
    random_state : int, RandomState or Generator, optional
    verbose : bool, default=False
        Show a progress bar on stderr, if that is a terminal.

    Attributes
    ----------
    cv_results_ : dict of arrays, one entry a combination
        Its five settings; `mean_score` and `std_score`, the held-out accuracy over the splits;
        and `mean_centroid_cost`, `mean_l1_norm` and `mean_n_features`. Scores that rise with
        `n_centers` mean that the classes are multi-modal.
    best_params_ : dict
        Ties go to the fewest centres, then to the most typical alpha of those that tie.
    best_score_ : float
        The best of many scores, so it flatters: test the panel on other rows.
    best_estimator_ : SparseCentroidEncoder
    ranking_, scores_, n_features_to_select_, n_iter_, classes_
        Those of `best_estimator_`.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> import numpy as np
    >>> from featsieve import SparseCentroidEncoderCV
    >>> X = np.random.default_rng(0).normal(size=(200, 10))
    >>> y = X[:, 3] + X[:, 7] > 0
    >>> search = SparseCentroidEncoderCV(2, n_centers=[1, 2], cv=2, random_state=0).fit(X, y)
    >>> search.get_support(indices=True)
    array([3, 7])
    """

    def __init__(
        self,
        n_features_to_select: int | Literal["auto"] | None = None,
        *,
        alphas: Sequence[float] | None = None,
        n_centers: Sequence[int | Sequence[int]] = (1, 2, 3, 4, 5),
        hidden_layer_sizes: Sequence[Sequence[int]] = ((100,),),
        max_iter: Sequence[int] = (50,),
        cv: Any = None,
        n_jobs: int | None = None,
        device: Any = "cpu",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.alphas = alphas
        self.n_centers = n_centers
        self.hidden_layer_sizes = hidden_layer_sizes
        self.max_iter = max_iter
        self.cv = cv
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Matrix, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the settings and rank the columns of X. No split divides one of `groups`."""
        table, classes = check_labelled(self, X, y)
        rng = generator(self.random_state)
        splits = held_out_splits(self.cv, classes.codes, groups, rng)
        seed = int(rng.integers(2**31))
        encoder = SparseCentroidEncoder(
            self.n_features_to_select, device=self.device, random_state=seed
        )
        candidates = self._candidates(encoder, table, classes)
        backend = shared_backend([self], table.shape, self.n_jobs, len(splits))
        measured = repeat(
            partial(_measures, encoder=encoder, candidates=candidates, classes=classes),
            with_device_copy(table, backend),
            splits,
            n_jobs=self.n_jobs,
            title="Tuning",
            shown=self.verbose,
            backend=backend,
        )
        self.cv_results_ = _results(candidates, np.array(measured))
        best = _best(self.cv_results_)
        self.best_params_ = candidates[best]
        self.best_score_ = float(self.cv_results_["mean_score"][best])
        self.best_estimator_ = encoder.set_params(**self.best_params_).fit(X, y)
        for name in ("ranking_", "scores_", "n_features_to_select_", "n_iter_", "classes_"):
            setattr(self, name, getattr(self.best_estimator_, name))
        return self

    def _device_gain(self, n_rows: int, width: int) -> float:
        layers = check_each("hidden_layer_sizes", self.hidden_layer_sizes)
        return device_gain(n_rows * width * max(check_layers(sizes)[0] for sizes in layers))

    def _candidates(
        self, encoder: SparseCentroidEncoder, table: Table, classes: Classes
    ) -> list[Settings]:
        centres = check_each("n_centers", self.n_centers)
        layers = [*map(check_layers, check_each("hidden_layer_sizes", self.hidden_layer_sizes))]
        iterations = [check_count("max_iter", n) for n in check_each("max_iter", self.max_iter)]
        if self.alphas is None:
            pilot = _fitted(
                encoder, table, classes, hidden_layer_sizes=layers[0], max_iter=max(iterations)
            )
            alphas = [factor * pilot.alpha_ for factor in ALPHA_FACTORS]
            standardised = pilot.standardize_centers_
        else:
            alphas = [check_strength("alphas", a) for a in check_each("alphas", self.alphas)]
            standardised = False
        grid = product(centres, [standardised], layers, alphas, iterations)
        return [dict(zip(SETTINGS, values, strict=True)) for values in grid]


def _fitted(
    encoder: SparseCentroidEncoder, table: Table, classes: Classes, **settings: Any
) -> SparseCentroidEncoder:
    with warnings.catch_warnings(action="ignore", category=NothingLearntWarning):
        return clone(encoder).set_params(**settings).fit(table, classes.codes)


def _measures(
    table: Table,
    split: Split,
    encoder: SparseCentroidEncoder,
    candidates: list[Settings],
    classes: Classes,
) -> HostArray:
    """The MEASURES of every candidate on one split."""
    train, known, measures = rows_of(table, split[0]), classes.of_rows(split[0]), []
    for settings in candidates:
        fitted = _fitted(encoder, train, known, **settings)
        panel = np.sort(fitted.panel())
        learn, test = (read(table, rows, panel) for rows in split)
        guess = predict_from_panel(learn, known, test, generator(encoder.random_state))
        accuracy = np.mean(guess == classes.codes[split[1]])
        measures.append((accuracy, fitted.loss_curve_[-1], fitted.scores_.sum(), len(panel)))
    return np.array(measures)


def _results(candidates: list[Settings], measured: HostArray) -> dict[str, HostArray]:
    means = zip(MEASURES, measured.mean(axis=0).T, strict=True)
    return {
        **{name: pd.DataFrame(candidates)[name].to_numpy() for name in SETTINGS},
        **{f"mean_{name}": values for name, values in means},
        "std_score": measured[:, :, 0].std(axis=0),
    }


def _best(results: dict[str, HostArray]) -> int:
    tied = np.flatnonzero(np.isclose(results["mean_score"], results["mean_score"].max()))
    centres = np.array([np.mean(counts) for counts in results["n_centers"][tied]])
    tied = tied[centres == centres.min()]
    return int(tied[np.argsort(results["alpha"][tied], kind="stable")[len(tied) // 2]])
