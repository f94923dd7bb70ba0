"""Scaling for scikit-learn's estimators and selectors."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from featsieve.data.conversion import Matrix, as_table
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Piece, read
from featsieve.preprocessing.categories import Indicators, inputs_for


class Standardiser(TransformerMixin, BaseEstimator):
    """The engine's scaling, imputation and indicators, in front of an estimator that has none."""

    def fit(self, X: Matrix, y: Any = None) -> Self:
        table = as_table(X)
        self.indicators_ = Indicators.of(table)
        self.scaling_ = Scaling.measure(self.indicators_.apply(table), np.random.default_rng(0))
        return self

    def transform(self, X: Matrix) -> Piece:
        """Sparse data is not centred, so that it stays sparse."""
        piece = read(inputs_for(self.indicators_, as_table(X)))
        if not sparse.issparse(piece):
            return self.scaling_.apply(piece)
        cells = self.scaling_.of(piece.indices)
        values = np.where(np.isnan(piece.data), cells.centre, piece.data)
        values /= np.where(cells.spread > 0, cells.spread, np.inf)
        return sparse.csr_array((values, piece.indices, piece.indptr), piece.shape)
