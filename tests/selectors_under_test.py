"""Every selector, as a function of the panel size."""

import pytest

from featsieve import Sieve, SparseCentroidEncoder, SparseCentroidEncoderCV, SparseMLPClassifier

SELECTORS = {
    "sieve": lambda k: Sieve(k, random_state=0),
    "sieve-centroid": lambda k: Sieve(k, loss="centroid", random_state=0),
    "sce": lambda k: SparseCentroidEncoder(k, random_state=0),
    "sce-cv": lambda k: SparseCentroidEncoderCV(
        k, alphas=[2e-3, 7e-3], n_centers=[1], hidden_layer_sizes=[[20]], random_state=0
    ),
    "l21-2": lambda k: SparseMLPClassifier(k, random_state=0),
}

every_selector = pytest.mark.parametrize("make", SELECTORS.values(), ids=SELECTORS)
