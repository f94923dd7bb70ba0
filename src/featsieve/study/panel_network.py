"""The predictor that scores a panel by default, and that a saved model carries."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import ClassifierTags, Tags

from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Piece, read
from featsieve.methods.judge import DECAY, train_judge
from featsieve.methods.validation import Matrix, Seed, as_table, generator
from featsieve.methods.weights import check_sample_weight
from featsieve.tasks.classification import Classes
from featsieve.tasks.inference import KINDS
from featsieve.tasks.target import Target, Task

# Weight decay times the number of rows. Fitting a few noisy numbers exactly does more harm than
# separating a few classes does.
PRIOR = {"classification": 1, "multilabel": 1, "regression": 5, "survival": 15}


class PanelNetwork(BaseEstimator):
    """One hidden layer of ReLU units, for any kind of target. Classes count alike."""

    def __init__(self, task: Task = "classification", *, random_state: Seed = None) -> None:
        self.task = task
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        table, target = as_table(X), KINDS[self.task](y)
        if isinstance(target, Classes):
            target = target.in_order_of_appearance()
            self._sorted = Classes.of(y).codes[np.unique(target.codes, True)[1]].argsort()
            self.classes_ = target.labels[self._sorted]
        task, decay = target.supervision(), DECAY + PRIOR[self.task] / len(target)
        task = task._replace(weights=task.weights * check_sample_weight(sample_weight, len(target)))
        self._predictor = train_judge(table, task, generator(self.random_state), decay=decay)
        self._decoder = target.of_rows(np.arange(0))
        self.n_features_in_ = table.shape[1]
        return self

    def predict_proba(self, X: Matrix) -> HostArray:
        decoded = self._decoder.decode(self._predictor.outputs(as_table(X)))
        return decoded[:, self._sorted] if self.task == "classification" else decoded

    def predict(self, X: Matrix) -> HostArray:
        """Classes, labels as 0 and 1, values, or log hazards."""
        decoded = self.predict_proba(X)
        if self.task == "classification":
            return self.classes_[decoded.argmax(axis=1)]
        if self.task == "multilabel":
            return (decoded > 0.5).astype(int)
        return decoded.reshape(-1, *self._decoder.plain().shape[1:])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.task == "classification":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags


class Standardiser(TransformerMixin, BaseEstimator):
    """The engine's scaling and gap filling, in front of an estimator that has none."""

    def fit(self, X: Matrix, y: Any = None) -> Self:
        self.scaling_ = Scaling.measure(as_table(X), np.random.default_rng(0))
        return self

    def transform(self, X: Matrix) -> Piece:
        """Sparse data is not centred, so that it stays sparse."""
        piece = read(as_table(X))
        if not sparse.issparse(piece):
            return self.scaling_.apply(piece)
        cells = self.scaling_.of(piece.indices)
        values = np.where(np.isnan(piece.data), cells.centre, piece.data)
        values /= np.where(cells.spread > 0, cells.spread, np.inf)
        return sparse.csr_array((values, piece.indices, piece.indptr), piece.shape)


def predictor_for(estimator: Any) -> Any:
    return PanelNetwork() if estimator is None else make_pipeline(Standardiser(), clone(estimator))


def predictions_of(estimator: Any, X: Any, target: Target) -> HostArray:
    """Any fitted estimator's predictions, in the form that `target.tallies` takes."""
    if isinstance(target, Classes):
        return _class_scores(estimator, X, target)
    if target.task == "multilabel" and hasattr(estimator, "predict_proba"):
        chances = estimator.predict_proba(X)
        return (
            np.column_stack([p[:, -1] for p in chances]) if isinstance(chances, list) else chances
        )
    return np.reshape(estimator.predict(X), (len(target), -1))


def _class_scores(estimator: Any, X: Any, classes: Classes) -> HostArray:
    if hasattr(estimator, "decision_function"):
        margins = estimator.decision_function(X)
        scores = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    elif hasattr(estimator, "predict_proba"):
        scores = estimator.predict_proba(X)
    else:
        scores = estimator.predict(X)[:, None] == estimator.classes_
    # A class that the training rows lacked is never predicted.
    full = np.full((len(scores), len(classes.labels)), float(scores.min()) - 1)
    places = {label: place for place, label in enumerate(classes.labels.tolist())}
    for label in set(estimator.classes_.tolist()) - set(places):
        raise ValueError(f"The model predicts {label!r}, and no row here has that class.")
    full[:, [places[label] for label in estimator.classes_.tolist()]] = scores
    return full
