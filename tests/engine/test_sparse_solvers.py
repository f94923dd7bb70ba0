"""Both solvers against a lasso, whose optimum scikit-learn finds by another method."""

import numpy as np
import pytest
from sklearn.linear_model import MultiTaskLasso

from featsieve.engine.activations import Tanh
from featsieve.engine.arrays import NUMPY
from featsieve.engine.network import Network
from featsieve.engine.penalties import L21
from featsieve.engine.solvers.dual_averaging import DualAveraging
from featsieve.engine.solvers.proximal import proximal_gradient

RNG, ALPHA = np.random.default_rng(0), 0.6
X = 3 * RNG.normal(size=(400, 10))
Y = X[:, :3] @ RNG.normal(size=(3, 2)) + RNG.normal(size=(400, 2))
OPTIMUM = MultiTaskLasso(ALPHA, fit_intercept=False, tol=1e-12).fit(X, Y).coef_.T


class GroupLasso:
    def loss(self, flat):
        return np.sum((X @ flat.reshape(10, 2) - Y) ** 2) / (2 * len(X))

    def loss_and_gradient(self, flat):
        return self.loss(flat), (X.T @ (X @ flat.reshape(10, 2) - Y)).ravel() / len(X)

    def penalty(self, flat):
        return L21(ALPHA).value(flat.reshape(10, 2))

    def prox(self, flat, step):
        return L21(ALPHA).prox(flat.reshape(10, 2), step).ravel()


def test_proximal_gradient_reaches_the_optimum_without_a_rise():
    points, values = zip(*proximal_gradient(GroupLasso(), np.ones(20), 200), strict=True)
    assert (np.diff(values) <= 0).all()
    np.testing.assert_allclose(points[-1].reshape(10, 2), OPTIMUM, atol=1e-6)
    np.testing.assert_array_equal(points[-1].reshape(10, 2) == 0, OPTIMUM == 0)


def test_dual_averaging_finds_the_exact_zeros_from_noisy_batches(rng):
    weights = np.full((10, 2), 0.1)
    solver = DualAveraging(weights, L21(ALPHA))
    for step in range(3000):
        rows = rng.integers(0, len(X), 16)
        gradient = X[rows].T @ (X[rows] @ weights - Y[rows]) / 16
        weights = solver.step(gradient, 0.02 * (1 - step / 3000))
    assert (OPTIMUM == 0).all(axis=1).sum() == 7
    np.testing.assert_array_equal(weights == 0, OPTIMUM == 0)
    np.testing.assert_allclose(weights, OPTIMUM, atol=0.02)


def test_removing_dead_neurons_changes_no_prediction(rng):
    network = Network.random((10, 6, 5, 2), [Tanh()] * 2, rng, NUMPY)
    network.weights[1][[0, 3]] = network.weights[2][4] = 0
    network.weights[1][1, :4] = 0  # feeds only a neuron that is itself dead
    smaller = network.without_dead_neurons()
    assert smaller.widths == (10, 3, 4, 2)
    assert smaller.forward(X)[-1] == pytest.approx(network.forward(X)[-1])
