import numpy as np
import pytest
from scipy import sparse
from simulated_cells import counts_and_types

from featsieve.model.novelty import Novelty


def cells(seed, kept=1.0):
    counts, types = counts_and_types(1600, seed)
    counts = np.random.default_rng(seed).binomial(counts.iloc[:, :20].astype(int), kept)
    depths = counts.sum(axis=1)
    return np.log1p(20 * counts / (1 + depths[:, None])), depths, types.factorize()[0]


@pytest.mark.parametrize("new", range(4))
def test_a_type_left_out_is_flagged_and_the_known_ones_are_not(new):
    values, depths, codes = cells(0)
    known = codes != new
    novelty = Novelty.of(sparse.csr_array(values[known]), codes[known], depths[known])
    values, depths, _ = cells(1)
    flags = novelty.unfamiliar(values, depths)
    assert flags[~known].mean() > 0.5
    assert flags[known].mean() <= 0.05
    alone = [novelty.unfamiliar(values[[row]], depths[[row]])[0] for row in range(20)]
    assert alone == flags[:20].tolist()


def test_a_shallower_assay_is_not_unfamiliar():
    values, depths, codes = cells(0)
    assert Novelty.of(values, codes, depths).unfamiliar(*cells(1, kept=0.5)[:2]).mean() < 0.1


def test_units_missing_values_constants_and_a_class_of_one_do_no_harm(rng):
    codes = np.append(np.arange(999) % 3, 3)
    values = (rng.normal(size=(1000, 6)) + 4 * np.eye(6)[codes]) * [1, 1e3, 1e-3, 1, 1, 0]
    values[rng.random(values.shape) < 0.05] = np.nan
    novelty = Novelty.of(values, codes)
    rows = np.array([[0, 0, 4e-3, 0, 0, 0], [0, 0, -8e-3, 0, 0, 0], [np.nan] * 6])
    assert novelty.unfamiliar(rows).tolist() == [False, True, False]


def test_choosing_the_panel_on_few_samples_does_not_make_new_ones_unfamiliar(rng):
    X, codes = rng.normal(size=(1030, 3000)), np.arange(1030) % 2
    gaps = X[:30:2].mean(axis=0) - X[1:30:2].mean(axis=0)
    panel = X[:, np.argsort(-abs(gaps) / X[:30].std(axis=0))[:10]]
    assert Novelty.of(panel[:30], codes[:30]).unfamiliar(panel[30:]).mean() <= 0.05
