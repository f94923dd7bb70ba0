"""Small data sets whose useful features are known."""

import numpy as np
import pandas as pd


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


def interacting(task, n_rows=1000, n_columns=40, *, seed=0):
    """A target of this kind that depends on columns 0, 1 and 2, and on none of them linearly."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns))
    product, square = X[:, 0] * X[:, 1], X[:, 2] ** 2 - 1
    times, ends = rng.exponential(np.exp(-product - square)), rng.exponential(3, n_rows)
    return X, {
        "classification": product + square > 0,
        "regression": product + square,
        "outputs": np.column_stack([product, 1e3 * square]),
        "multilabel": np.column_stack([product > 0, square > 0]),
        "survival": np.column_stack([np.minimum(times, ends), times < ends]),
    }[task]


def modules(n_rows=600, *, seed=0):
    """Columns 0-5, 6-11 and 12-17 are curves of three hidden factors. The other 22 are noise."""
    rng = np.random.default_rng(seed)
    curves = np.sin, np.cos, np.abs, np.square, np.tanh, np.cbrt
    X = rng.standard_normal((n_rows, 40))
    shapes = [curve(factor) for factor in rng.standard_normal((3, n_rows)) for curve in curves]
    X[:, :18] = np.transpose(shapes) + 0.1 * X[:, :18]
    return X


def genes(X):
    return pd.DataFrame(X).add_prefix("g")
