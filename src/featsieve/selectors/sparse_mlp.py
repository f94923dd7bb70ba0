"""What the two l2,1-2 networks of Zheng and Washizawa share."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from featsieve.data.conversion import Matrix
from featsieve.engine.activations import Activation, ReLU, Tanh
from featsieve.engine.arrays import HostArray, row_lengths
from featsieve.engine.design import Design
from featsieve.engine.minibatch import step_gain, steps_to_learn
from featsieve.engine.network import Network
from featsieve.engine.objective import Objective
from featsieve.engine.penalties import L21, Frobenius, L21Minus2, Penalty
from featsieve.engine.predictor import Predictor
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.sparse_network.descents import Proximal, Subgradient
from featsieve.engine.sparse_network.shrinking import (
    PATH_ALPHAS,
    STAGES,
    Fit,
    Shrinking,
    fit_through,
)
from featsieve.engine.sparse_network.training import Training
from featsieve.engine.sparse_network.tuning import HeldOutPath
from featsieve.engine.tables import Table
from featsieve.messages import parameter
from featsieve.selectors.arguments import (
    Seed,
    check_choice,
    check_count,
    check_layers,
    check_panel_size,
    check_strength,
    check_table,
    generator,
)
from featsieve.selectors.devices import NARROWING_GAIN, backend_for
from featsieve.selectors.preparation import Prepared
from featsieve.selectors.progress import progress
from featsieve.selectors.selector import RankingSelector
from featsieve.tasks.splits import Split, held_out_splits
from featsieve.tasks.target import Supervision

PENALTIES: dict[str, Callable[[float], Penalty]] = {"l21-2": L21Minus2, "l21": L21, "l2": Frobenius}
ACTIVATIONS: dict[str, Activation] = {"relu": ReLU(), "tanh": Tanh()}
SGD_STEPS = 4000  # at rate 0.1, what a penalty of 1e-3 needs to pull a fresh row to zero


class SparseMLP(RankingSelector):
    """
    Parameters
    ----------
    n_features_to_select : int or "auto", optional
        Use exactly this many features; the network is then refitted on them without a penalty.
        By default, use those whose rows are not zero.
    hidden_layer_sizes : sequence of int, default=(128,)
    activation : {"relu", "tanh"}, default="relu"
    penalty : {"l21-2", "l21", "l2", None}, default="l21-2"
        The penalty on the first layer. Unless it is None, the other layers get half their squared
        Frobenius norm, at the same strength.
    alpha : float or "auto", default="auto"
        The strength. "auto" raises it until one feature is left, and takes the strongest that is
        within about a standard error of the best on held-out rows, with an unpenalised refit if
        that does better there. With `n_features_to_select`, it raises it until that many are left.
    prune_hidden : bool, default=False
        Put `penalty` on every layer, and remove the neurons whose outgoing weights reach zero.
    solver : {"proximal", "sgd"}, default="proximal"
        "proximal" ends with exact zeros and needs no learning rate. "sgd" is the paper's
        sub-gradient descent.
    learning_rate_init : float, default=0.1
        The constant rate of "sgd".
    zero_threshold : float, default=0.05
        Under "sgd", a row shorter than this share of the longest is set to zero.
    max_iter : int, optional
        The minibatch steps of a fit at one strength. By default it grows with the samples.
    cv : int, splitter or iterable of splits, optional
        The held-out rows for "auto". By default five folds, of which only as many are used as
        hold out 500 rows: from 2,500 rows up, one.
    device : str or torch.device, default="cpu"
        "cuda" trains on a GPU, through PyTorch.
    random_state : int, RandomState or Generator, optional
    verbose : bool, default=False
        Show a progress bar on stderr, if that is a terminal.

    Attributes
    ----------
    row_lengths_, scores_ : ndarray of shape (n_features,)
        The length of each feature's row of the first layer, for standardised inputs.
    sparse_rate_ : float
        The share of rows that are zero. Constants and copies of an earlier column always are.
    ranking_ : ndarray of shape (n_features,)
        1 for the longest row. Zero rows follow, the last to die first.
    coefs_, intercepts_ : list of ndarray
        The layers. The first has one row for each feature in use, in input order.
    hidden_layer_sizes_ : tuple of int
        The widths after pruning.
    alpha_ : float
    refitted_ : bool
        Whether the final weights come from an unpenalised refit.
    path_ : dict of arrays, or None
        If the strength was chosen on held-out rows: for each `alpha`, the mean `n_features` left,
        and the mean squared `error` and `refit_error` there (for classes, the Brier score).
    loss_curve_ : ndarray
        The penalised objective on all rows, after each stage and each last proximal iteration.
    n_iter_ : int
        The length of that curve.
    n_features_to_select_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had string column names.
    """

    def __init__(
        self,
        n_features_to_select: int | Literal["auto"] | None = None,
        *,
        hidden_layer_sizes: Sequence[int] = (128,),
        activation: Literal["relu", "tanh"] = "relu",
        penalty: Literal["l21-2", "l21", "l2"] | None = "l21-2",
        alpha: float | Literal["auto"] = "auto",
        prune_hidden: bool = False,
        solver: Literal["proximal", "sgd"] = "proximal",
        learning_rate_init: float = 0.1,
        zero_threshold: float = 0.05,
        max_iter: int | None = None,
        cv: Any = None,
        device: Any = "cpu",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.penalty = penalty
        self.alpha = alpha
        self.prune_hidden = prune_hidden
        self.solver = solver
        self.learning_rate_init = learning_rate_init
        self.zero_threshold = zero_threshold
        self.max_iter = max_iter
        self.cv = cv
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def reduced(self) -> Self:
        """Return the fitted model for tables of only the chosen columns, as from `transform`."""
        chosen, model = self.get_support(indices=True), copy(self)
        model._predictor = replace(
            self._predictor, columns=np.searchsorted(chosen, self._predictor.columns)
        )
        model.ranking_, model.scores_ = self.ranking_[chosen], self.scores_[chosen]
        model.n_features_in_ = len(chosen)
        if hasattr(self, "feature_names_in_"):
            model.feature_names_in_ = self.feature_names_in_[chosen]
        return model

    @property
    def row_lengths_(self) -> HostArray:
        return self.scores_

    @property
    def sparse_rate_(self) -> float:
        return float(np.mean(self.scores_ == 0))

    def _outputs(self, X: Matrix) -> HostArray:
        check_is_fitted(self, "ranking_")
        return self._predictor.outputs(check_table(self, X, reset=False))

    def _fit(
        self, table: Table, task: Supervision, strata: HostArray, groups: ArrayLike | None
    ) -> None:
        self._check_settings()
        size = check_panel_size(self.requested_size(), table.shape[1])
        rng = generator(self.random_state)
        data = Prepared.of(table, rng, backend_for(self, table.shape))
        start = self._start(data.design, task, rng)
        self.path_: dict[str, HostArray] | None = None
        alphas: Sequence[float]
        if self.penalty is None or self.alpha != "auto":
            alphas, refit = [0.0 if self.penalty is None else float(self.alpha)] * STAGES, False
        elif size is not None and self.penalty != "l2":
            alphas, refit = PATH_ALPHAS, True
        else:
            alphas, refit = self._tune(start, held_out_splits(self.cv, strata, groups, rng))
        shown = progress(alphas, len(alphas), "Fitting", shown=self.verbose)
        self._store(data, fit_through(start, shown, size, refit=refit), size)

    def _device_gain(self, n_rows: int, width: int) -> float:
        first = check_layers(self.hidden_layer_sizes)[0]
        return min(step_gain(n_rows, width * first), NARROWING_GAIN)

    def _check_settings(self) -> None:
        check_choice("penalty", self.penalty, [*PENALTIES, None])
        check_choice("activation", self.activation, ACTIVATIONS)
        check_choice("solver", self.solver, ("proximal", "sgd"))
        if self.alpha != "auto":
            check_strength("alpha", self.alpha)
        if not check_strength("learning_rate_init", self.learning_rate_init):
            raise ValueError(f"{parameter('learning_rate_init')} must be above 0.")
        if check_strength("zero_threshold", self.zero_threshold) >= 1:
            raise ValueError(
                f"{parameter('zero_threshold')} must be below 1; got {self.zero_threshold}."
            )
        if self.prune_hidden and self.penalty in ("l2", None):
            raise ValueError(
                f"{parameter('prune_hidden')} needs a penalty that gives zeros: 'l21-2' or 'l21'."
            )

    def _start(self, design: Design, task: Supervision, rng: np.random.Generator) -> Shrinking:
        hidden, sgd = check_layers(self.hidden_layer_sizes), self.solver == "sgd"
        widths = (design.width, *hidden, task.outputs.shape[1])
        activations = [ACTIVATIONS[self.activation]] * len(hidden)
        training = Training(
            Network.random(widths, activations, rng, design.backend),
            design,
            Targets(design.backend.upload(task.outputs), task.codes),
            Sampler(task.weights, rng),
            Objective(task.loss, {}),
        )
        if self.max_iter is None:
            steps = steps_to_learn(design.n_rows) + (SGD_STEPS if sgd else 0)
        else:
            steps = check_count("max_iter", self.max_iter)
        descent = Subgradient(self.learning_rate_init, self.zero_threshold) if sgd else Proximal()
        return Shrinking(training, self._penalties, descent, steps)

    def _penalties(self, alpha: float) -> dict[int, Penalty]:
        if self.penalty is None:
            return {}
        first = PENALTIES[self.penalty](alpha)
        above = range(1, len(check_layers(self.hidden_layer_sizes)) + 1)
        return {0: first} | dict.fromkeys(above, first if self.prune_hidden else Frobenius(alpha))

    def _tune(self, start: Shrinking, splits: list[Split]) -> tuple[Sequence[float], bool]:
        """The strengths up to the best, and whether to refit there."""
        shown = progress(splits, len(splits), "Choosing alpha", shown=self.verbose)
        path = HeldOutPath.pool(HeldOutPath.walk(start, *split) for split in shown)
        error, refit_error = path.mean_errors().T
        self.path_ = {
            "alpha": np.array(path.alphas),
            "n_features": path.widths.mean(axis=1),
            "error": error,
            "refit_error": refit_error,
        }
        stage, refit = path.choice()
        return path.alphas[: stage + 1], refit

    def _store(self, data: Prepared, fit: Fit, size: int | None) -> None:
        self._predictor = Predictor.of(fit.state.training.network, fit.state.training.design)
        network = self._predictor.network
        self.coefs_, self.intercepts_ = network.weights, network.biases
        self.hidden_layer_sizes_ = network.widths[1:-1]
        self.alpha_, self.refitted_ = fit.alpha, fit.refitted
        self.loss_curve_, self.n_iter_ = np.array(fit.values), len(fit.values)
        lengths = np.sort(row_lengths(network.weights[0]))[::-1]
        self._store_ranking(data.best_first(fit.state.best_first()), lengths, size or len(lengths))
