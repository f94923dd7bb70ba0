"""Small data sets whose useful features are known."""

import numpy as np


def planted(n_rows, n_columns=40, *, seed=0, shift=4.0):
    """Four classes in noise. Class c is marked by column useful[c]; the last has no marker."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns))
    y = rng.permutation(n_rows) % 4
    useful = rng.choice(n_columns, 3, replace=False)
    for label, column in enumerate(useful):
        X[y == label, column] += shift
    return X, y, useful


def xor(n_rows, n_columns, *, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns))
    useful = rng.choice(n_columns, 2, replace=False)
    return X, X[:, useful].prod(axis=1) > 0, useful
