"""The fast path against Eq. 2 written out plainly: float64, real gates, full-width outputs."""

from itertools import islice

import numpy as np
import pytest
from planted import planted

from featsieve.engine.activations import Tanh
from featsieve.engine.arrays import Backend
from featsieve.engine.centroid_phases import Centres, CentroidPhases, in_span
from featsieve.engine.design import Design
from featsieve.engine.fullbatch import FullBatch
from featsieve.engine.gates import Gated
from featsieve.engine.losses import SquaredError
from featsieve.engine.network import Network, random_layer
from featsieve.engine.sampling import Targets
from featsieve.engine.scaling import Scaling
from featsieve.engine.solvers.scg import Point, minimise, scaled_conjugate_gradient

N, D, H, ALPHA = 40, 30, 6, 2e-3
RAW, Y, _ = planted(N, D)
X = (RAW - RAW.mean(0)) / RAW.std(0)
CENTROIDS = np.array([X[label == Y].mean(0) for label in range(4)])


def smooth_term(theta):
    W, b, V, c, gates = np.split(theta, np.cumsum([D * H, H, H * D, D]))
    W, V = W.reshape(D, H), V.reshape(H, D)
    hidden = np.tanh((X * gates) @ W + b)
    error = hidden @ V + c - CENTROIDS[Y]
    back = error @ V.T * (1 - hidden**2)
    parts = (X * gates).T @ back, back.sum(0), hidden.T @ error, error.sum(0)
    gradient = np.concatenate([*map(np.ravel, parts), (back @ W.T * X).sum(0)])
    return (error**2).sum() / (2 * N * D), gradient / (N * D)


def equation_2(alpha, *, train_gates=True):
    def problem(theta):
        def curvature(p, step=1e-5):
            return (
                p @ (smooth_term(theta + step * p)[1] - smooth_term(theta - step * p)[1]) / step / 2
            )

        loss, gradient = smooth_term(theta)
        gradient[-D:] = train_gates * (gradient[-D:] + alpha * np.sign(theta[-D:]))
        return Point(theta, loss, gradient, curvature, alpha * np.abs(theta[-D:]).sum())

    return problem


def start(gates):
    rng = np.random.default_rng(1)
    first, output = random_layer(D, H, rng), random_layer(H, D, rng)
    return first, output, np.concatenate([first.ravel(), output.ravel(), gates], dtype=float)


def design(precision):
    return Design.of(RAW, Scaling.measure(RAW, None), Backend(precision=precision))


def test_loss_gradient_and_first_iterations_in_float32(rng):
    gates = rng.uniform(-1, 1, D)
    first, output, theta = start(gates)
    narrow, targets = (part.astype(np.float32) for part in in_span(output, CENTROIDS))
    assert narrow.shape == (H + 1, H + 1 + 4)
    network, weights = Network.stack([first, narrow], [Tanh()]), np.full(N, 1 / (N * D))
    inner = FullBatch(network, design("float32"), Targets(targets, Y), SquaredError(), weights)
    fast = scaled_conjugate_gradient(Gated(inner, ALPHA), network.flatten(np.float32(gates)), 8)
    plain = scaled_conjugate_gradient(equation_2(ALPHA), theta, 8)

    basis = np.linalg.lstsq(np.vstack([narrow, targets]), np.vstack([output, CENTROIDS]))[0]
    for (ours, _), (theirs, _) in islice(zip(fast, plain, strict=True), 9):
        assert ours.gradient.dtype == np.float32
        assert (ours.loss, ours.penalty) == pytest.approx((theirs.loss, theirs.penalty), 1e-4)
        below, above, by_gate = np.split(ours.gradient, [first.size, -D])
        widened = [below, (above.reshape(narrow.shape) @ basis).ravel(), by_gate]
        np.testing.assert_allclose(np.concatenate(widened), theirs.gradient, atol=1e-5)


def test_all_three_phases():
    theta = minimise(equation_2(0, train_gates=False), start(np.ones(D))[2], 10)
    theta = minimise(equation_2(ALPHA), minimise(equation_2(0), theta, 10), 10)
    centres = Centres(CENTROIDS, Y, np.full(N, 1 / N))
    phases = CentroidPhases(design("float64"), centres, [H], np.random.default_rng(1))
    *_, last = phases.sparsify(ALPHA, 10)
    assert np.ptp(last.gates) > 0.2
    np.testing.assert_allclose(last.gates, theta[-D:], atol=1e-3)
