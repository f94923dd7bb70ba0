"""What the classifiers share."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import check_consistent_length

from featsieve.data.conversion import Matrix
from featsieve.engine.arrays import HostArray


class AnyLabelClassifier(ClassifierMixin):
    """Prediction and accuracy for labels of any type, also those that scikit-learn's refuse."""

    def predict(self, X: Matrix) -> HostArray:
        """Return the most probable class of each sample."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Matrix, y: ArrayLike, sample_weight: HostArray | None = None) -> float:
        """Return the share of samples whose class is predicted rightly."""
        guesses, labels = self.predict(X), np.ravel(y)
        check_consistent_length(guesses, labels)
        return float(np.average(guesses == labels, weights=sample_weight))
