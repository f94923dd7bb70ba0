import array_api_strict
import numpy as np
import pytest
from planted import planted

from featsieve.engine import arrays
from featsieve.engine.arrays import NUMPY, Backend
from featsieve.engine.design import Design
from featsieve.engine.groups import Groups
from featsieve.engine.losses import CrossEntropy
from featsieve.engine.sampling import Sampler, Targets
from featsieve.engine.scaling import Scaling
from featsieve.engine.sieve.elimination import Elimination
from featsieve.engine.sieve.recipe import Recipe, drop_counts
from featsieve.engine.sieve.redundancy import Redundancy


def test_removal_equals_inverting_the_covariance_anew_each_time(rng):
    rows = rng.normal(size=(80, 9)) @ rng.normal(size=(9, 9))
    weights, emphasis = rng.normal(size=(9, 4)), rng.uniform(1, 2, 9)
    redundancy = Redundancy.among(rows, 0.1)
    removal = redundancy.remove(weights, np.arange(9)[:, None], 5, emphasis)

    alive = np.arange(9)
    for position, cost in zip(removal.groups, removal.costs, strict=True):
        Q = Redundancy.among(rows[:, alive], 0.1).precision
        costs = (weights**2).sum(1) / Q.diagonal()
        j = np.argmin(costs * emphasis[alive])
        assert (position, cost) == (alive[j], pytest.approx(costs[j]))
        weights = np.delete(weights - np.outer(Q[j] / Q[j, j], weights[j]), j, axis=0)
        alive = np.delete(alive, j)
    np.testing.assert_allclose(removal.weights[alive], weights)
    np.testing.assert_allclose(
        redundancy.precision, Redundancy.among(rows[:, alive], 0.1).precision
    )


def test_no_setting_jumps_with_one_more_row():
    settings = [name for name, value in vars(Recipe).items() if isinstance(value, property)]
    assert len(settings) > 3
    for setting in settings:
        values = np.array([getattr(Recipe(n, 20), setting) for n in range(50, 3000)])
        assert (np.abs(np.diff(values)) <= 0.06 * values[1:]).all(), setting


def test_the_same_lines_run_on_another_array_library(monkeypatch):
    monkeypatch.setattr(arrays, "EVEN_PRODUCT", 1)  # or the network would leave for the host
    X, y, useful = planted(40, 130)

    def ranking(backend):
        rng = np.random.default_rng(0)
        design = Design.of(X, Scaling.measure(X, rng), backend)
        targets = Targets(backend.upload(np.eye(4)), y)
        sampler, groups = Sampler(np.ones(40), rng), Groups(np.arange(130))
        sieve = Elimination(design, targets, CrossEntropy(), sampler, groups)
        assert list(sieve.rounds(drop_counts(130)))[-3:] == [3, 2, 1]
        order = sieve.dropped[::-1]
        assert sieve.trainer.parameters.dtype == backend.xp.float32
        return order

    other = ranking(Backend(array_api_strict.Device("device1"), "array_api_strict"))
    assert set(other[:3]) == set(useful)
    np.testing.assert_array_equal(other, ranking(NUMPY))
