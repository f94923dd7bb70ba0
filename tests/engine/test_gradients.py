import itertools

import numpy as np
import pytest
from scipy.optimize import minimize

from featsieve.engine.activations import Identity, ReLU, Tanh
from featsieve.engine.arrays import Backend
from featsieve.engine.design import Design
from featsieve.engine.fullbatch import FullBatch
from featsieve.engine.gates import Gated
from featsieve.engine.losses import BinaryCrossEntropy, Cox, CrossEntropy, SquaredError
from featsieve.engine.network import Network
from featsieve.engine.objective import Objective
from featsieve.engine.penalties import L21, Frobenius, L21Minus2, MinusLength
from featsieve.engine.sampling import Targets
from featsieve.engine.scaling import Scaling

PENALTIES = [Frobenius(0.7), L21(0.7), L21Minus2(0.7), MinusLength(0.7)]
LOSSES = [CrossEntropy(), SquaredError()]


def name(part):
    return type(part).__name__


def finite_differences(function, point, step=1e-6):
    nudges = np.eye(point.size).reshape(-1, *point.shape) * step
    slopes = [(function(point + nudge) - function(point - nudge)) / (2 * step) for nudge in nudges]
    return np.reshape(slopes, point.shape)


def random_network(rng, widths, activation):
    weights = [rng.normal(size=shape) for shape in itertools.pairwise(widths)]
    return Network(
        weights, [rng.normal(size=width) for width in widths[1:]], [activation] * (len(widths) - 2)
    )


@pytest.mark.parametrize("penalty", PENALTIES, ids=name)
@pytest.mark.parametrize("loss", LOSSES, ids=name)
@pytest.mark.parametrize("activation", [ReLU(), Tanh()], ids=name)
@pytest.mark.parametrize("widths", [(4, 3), (4, 5, 3), (4, 5, 2, 3)])
def test_objective_gradient_matches_finite_differences(rng, widths, activation, loss, penalty):
    network = random_network(rng, widths, activation)
    inputs, targets = rng.normal(size=(7, 4)), rng.dirichlet(np.ones(3), 7)
    last = len(widths) - 2

    def value(parameters):
        trial = network.at(parameters)
        mean_loss = loss.values(trial.forward(inputs)[-1], targets).mean()
        return mean_loss + sum(penalty.value(trial.weights[layer]) for layer in {0, last})

    gradient = (
        Objective(loss, {0: penalty, last: penalty}).gradient(network, inputs, targets).flatten()
    )
    np.testing.assert_allclose(gradient, finite_differences(value, network.flatten()), atol=1e-6)


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("loss", LOSSES, ids=name)
@pytest.mark.parametrize("activation", [Identity(), ReLU(), Tanh()], ids=name)
def test_full_batch_gradient_and_curvature_match_finite_differences(
    rng, monkeypatch, activation, loss, gated
):
    monkeypatch.setattr("featsieve.engine.fullbatch.BLOCK_ROWS", 4)
    X, network = rng.normal(size=(11, 4)), random_network(rng, (4, 5, 2, 3), activation)
    design = Design.of(X, Scaling.measure(X, rng), Backend(precision="float64"))
    targets = Targets(rng.dirichlet(np.ones(3), 2), np.arange(11) % 2)
    problem, at = FullBatch(network, design, targets, loss, rng.random(11) / 11), network.flatten()
    if gated:
        problem, at = Gated(problem, 0.3), network.flatten(rng.normal(size=4))
    point, direction = problem(at), rng.normal(size=at.size)

    slopes = finite_differences(lambda vector: problem(vector).value, at)
    np.testing.assert_allclose(point.gradient, slopes, atol=1e-5)
    ahead, behind = (problem(at + step * direction).gradient for step in (1e-6, -1e-6))
    assert point.curvature(direction) == pytest.approx(direction @ (ahead - behind) / 2e-6, 1e-5)


def test_penalties_and_losses_have_their_textbook_values():
    weights = np.array([[3.0, 4.0], [0.0, 0.0], [12.0, 0.0]])
    assert [p(2).value(weights) for p in (Frobenius, L21, L21Minus2)] == [169, 34, 8]
    targets = np.array([[0.0, 1.0]])
    assert CrossEntropy().values(np.log([[3.0, 1.0]]), targets) == pytest.approx(np.log(4))
    assert SquaredError().values(np.array([[3.0, 5.0]]), targets) == 12.5


def test_cross_entropy_survives_huge_logits():
    logits, targets = np.float32([[1e4, -1e4]]), np.float32([[0, 1]])
    assert CrossEntropy().values(logits, targets) == 2e4
    assert CrossEntropy().gradient(logits, targets).tolist() == [[1, -1]]


@pytest.mark.parametrize("penalty", PENALTIES, ids=name)
def test_subgradient_is_zero_at_zero(penalty):
    assert not penalty.gradient(np.zeros((3, 2), np.float32)).any()


@pytest.mark.parametrize("penalty", PENALTIES, ids=name)
@pytest.mark.parametrize("step", [0.1, 1.0, 2.0, 10.0])
@pytest.mark.parametrize("seed", range(3))
def test_proximal_step_is_no_worse_than_brute_force(penalty, step, seed):
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(3, 2))

    def cost(flat):
        point = flat.reshape(weights.shape)
        return step * penalty.value(point) + np.sum((point - weights) ** 2) / 2

    # One search from every pattern of zero rows, since l2,1-2 has several local minima.
    starts = [weights * np.array(alive)[:, None] for alive in np.ndindex(2, 2, 2)]
    best = min(minimize(cost, start.ravel(), method="Powell").fun for start in starts)
    assert best - 1e-2 <= cost(penalty.prox(weights, step)) <= best + 1e-9


def test_no_l21_2_threshold_empties_the_matrix():
    weights = np.array([[1.0, 0.0], [0.0, 2.0], [2.0, 0.0]])
    assert L21Minus2(1e6).prox(weights, 1).tolist() == [[0, 0], [0, 2], [0, 0]]


@pytest.mark.parametrize(
    ("loss", "targets"),
    [(BinaryCrossEntropy(), np.eye(6, 3)), (Cox(), np.array([[1.0, 2, 2, -2, -3, 4]]).T)],
    ids=["labels", "survival"],
)
def test_the_gradients_of_the_other_losses_match_finite_differences(rng, loss, targets):
    outputs = rng.normal(size=targets.shape)
    slopes = finite_differences(
        lambda flat: loss.values(flat.reshape(targets.shape), targets).sum(), outputs.ravel()
    )
    np.testing.assert_allclose(loss.gradient(outputs, targets).ravel(), slopes, atol=1e-6)


def test_coxs_loss_is_the_partial_likelihood():
    hazards, targets = np.array([[4.0], [2], [1], [1]]), np.array([[1.0], [-2], [2], [3]])
    np.testing.assert_allclose(Cox().values(np.log(hazards), targets), np.log([8 / 4, 1, 4, 1]))
