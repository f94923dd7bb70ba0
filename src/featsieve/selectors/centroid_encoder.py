"""The Centroid-Encoder of Ghosh and Kirby (2022): a supervised embedding and classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from featsieve.data.conversion import Matrix
from featsieve.engine.activations import Activation, Identity, ReLU
from featsieve.engine.arrays import HostArray
from featsieve.engine.design import Design
from featsieve.engine.fullbatch import FullBatch
from featsieve.engine.losses import CrossEntropy, SquaredError, softmax
from featsieve.engine.minibatch import REPLAY_GAIN, MinibatchTrainer, step_gain, steps_to_learn
from featsieve.engine.network import Network
from featsieve.engine.objective import Objective
from featsieve.engine.penalties import Frobenius
from featsieve.engine.predictor import Predictor
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.scaling import Scaling
from featsieve.engine.solvers.scg import minimise
from featsieve.selectors.arguments import (
    Seed,
    check_count,
    check_labelled,
    check_layers,
    check_strength,
    check_table,
    generator,
)
from featsieve.selectors.classifier import AnyLabelClassifier
from featsieve.selectors.devices import backend_for
from featsieve.selectors.preparation import Prepared
from featsieve.tasks.centroids import Centroids
from featsieve.tasks.classification import Classes

RATE = 1e-2
NOISE = 0.3
SOFTMAX_ITERATIONS = 100


class CentroidEncoder(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, AnyLabelClassifier, BaseEstimator
):
    """Embed samples by a bottleneck network that maps each to the centroid of its class.

    Training samples gather tightly around their class even if the labels are noise. Only the
    embedding of other samples shows how well the classes separate.

    Parameters
    ----------
    n_components : int, default=2
        The width of the bottleneck, which is linear.
    hidden_layer_sizes : sequence of int, default=(128, 64)
        The ReLU layers of the encoder. The decoder mirrors them.
    alpha : float, default=3e-4
        The strength of the Frobenius penalty on all weights.
    max_iter : int, optional
        Minibatch steps of Adam. By default it grows with the number of samples.
    device : str or torch.device, default="cpu"
        "cuda" trains on a GPU, through PyTorch.
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_iter_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had string column names.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import CentroidEncoder
    >>> X, y = load_wine(return_X_y=True)
    >>> encoder = CentroidEncoder(random_state=0).fit(X[::2], y[::2])
    >>> encoder.transform(X[1::2]).shape
    (89, 2)
    >>> encoder.score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        hidden_layer_sizes: Sequence[int] = (128, 64),
        alpha: float = 3e-4,
        max_iter: int | None = None,
        device: Any = "cpu",
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.hidden_layer_sizes = hidden_layer_sizes
        self.alpha = alpha
        self.max_iter = max_iter
        self.device = device
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Train the encoder on X, of shape (n_samples, n_features), then a softmax layer on it."""
        table, classes = check_labelled(self, X, y)
        self._n_features_out = check_count("n_components", self.n_components)
        steps = steps_to_learn(len(classes)) if self.max_iter is None else self.max_iter
        self.n_iter_ = check_count("max_iter", steps)
        rng = generator(self.random_state)
        design = Prepared.of(table, rng, backend_for(self, table.shape)).design
        self._encoder = self._fit_encoder(design, classes, rng)
        self._softmax = _fit_softmax(self._encoder.outputs(table), classes, rng)
        self.classes_ = classes.labels
        return self

    def transform(self, X: Matrix) -> HostArray:
        """Return the embedding, of shape (n_samples, n_components)."""
        return self._embed(X)

    def predict_proba(self, X: Matrix) -> HostArray:
        """Return each class's probability, in the order of `classes_`."""
        embedding = self._embed(X)
        return softmax(self._softmax.outputs(embedding))

    def _device_gain(self, n_rows: int, width: int) -> float:
        first = check_layers(self.hidden_layer_sizes)[0]
        return REPLAY_GAIN * step_gain(n_rows, 2 * width * first)

    def _embed(self, X: Matrix) -> HostArray:
        check_is_fitted(self, "classes_")
        return self._encoder.outputs(check_table(self, X, reset=False))

    def _fit_encoder(self, design: Design, classes: Classes, rng: np.random.Generator) -> Predictor:
        hidden = check_layers(self.hidden_layer_sizes)
        centroids = Centroids.within(design, classes).points
        widths = (design.width, *hidden, self.n_components, *hidden[::-1], centroids.shape[1])
        half: list[Activation] = [ReLU()] * len(hidden)
        network = Network.random(widths, [*half, Identity(), *half], rng, design.backend)
        decay = Frobenius(check_strength("alpha", self.alpha))
        objective = Objective(SquaredError(), dict.fromkeys(range(len(widths) - 1), decay))
        targets = Targets(design.backend.upload(centroids), classes.codes)
        trainer = MinibatchTrainer(network, design, targets, Sampler(classes.row_weights(), rng))
        trainer.train(objective, self.n_iter_, RATE, NOISE)
        return Predictor.of(trainer.network.first_layers(len(hidden) + 1), design)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _fit_softmax(embedding: HostArray, classes: Classes, rng: np.random.Generator) -> Predictor:
    design, n_classes = Design.of(embedding, Scaling.measure(embedding, rng)), len(classes.labels)
    layer = Network.random((design.width, n_classes), [], rng, design.backend)
    # The training rows are often separable. Giving each class one pseudo-row of doubt keeps the
    # probabilities from running to 0 and 1.
    doubt = n_classes / (design.n_rows + n_classes)
    wanted = (1 - doubt) * classes.indicators() + doubt / n_classes
    targets = Targets(design.backend.upload(wanted), classes.codes)
    problem = FullBatch(layer, design, targets, CrossEntropy(), classes.shares_lifting_the_rare())
    return Predictor.of(layer.at(minimise(problem, layer.flatten(), SOFTMAX_ITERATIONS)), design)
