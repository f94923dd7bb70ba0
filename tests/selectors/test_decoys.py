import numpy as np

from featsieve.engine.tables import read
from featsieve.selectors.decoys import WithDecoys


def test_the_decoy_of_a_rare_gene_is_no_better_a_marker_than_the_gene(rng):
    y = np.arange(2000) % 2
    levels = np.where(y[:, None], np.repeat([5, 0.05], 10), 0.005)
    X = np.log1p(rng.poisson(levels))
    both = read(WithDecoys.of(X, np.arange(20), np.arange(2000), rng))
    np.testing.assert_allclose(np.sort(both[:, 20:], axis=0), np.sort(X, axis=0))
    strengths = np.corrcoef(y, both.T)[0, 1:]
    assert strengths[30:].mean() < 1.2 * strengths[10:20].mean()
