"""How many planted features each method finds, where they act through curves and interactions."""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.preprocessing import scale

from benchmarks.common import markdown
from featsieve import Sieve

SHAPES = [(300, 100), (300, 1000), (1000, 1000), (5000, 100)]
BLOCK = 4  # columns that are correlated with each other


def genotypes(z: np.ndarray) -> np.ndarray:
    return (z > 0) * 1.0 + (z > 1.1)


# The number of planted features, and the target from those and standard normal noise.
PROBLEMS: dict[str, tuple[int, Callable[[np.ndarray, np.ndarray], np.ndarray]]] = {
    "ratio": (3, lambda z, e: z[0] / (0.3 + abs(z[1])) + z[2] + e / 2),
    "angle": (2, lambda z, e: np.arctan(z[0] / z[1]) + 0.3 * e),
    "waves": (3, lambda z, e: np.sin(4 * z[0]) + np.cos(3 * z[1]) + z[2] / 2 + e / 2),
    "stripes": (2, lambda z, e: np.sin(2 * z[0] + 2 * z[1]) + 0.3 * e > 0),
    "extremes": (4, lambda z, e: z[:2].max(axis=0) - z[2:].min(axis=0) + e / 2 > 1.1),
    "steps": (
        4,
        lambda z, e: 2 * (z[0] > 0.5) * (z[1] < 0) + (abs(z[2]) < 0.5) + (z[3] > 1) + e / 2,
    ),
    "bump": (3, lambda z, e: np.exp(-np.square(z).sum(axis=0) / 2) + e / 10 > 0.3),
    "three-way": (4, lambda z, e: z[0] * z[1] * z[2] + z[3] + e / 2),
    "distances": (4, lambda z, e: abs(z[0] - z[1]) - abs(z[2] + z[3]) + 0.3 * e > 0),
    "chequers": (2, lambda z, e: np.cos(2 * z[0]) * np.cos(2 * z[1]) + e / 10 > 0),
    "classes": (4, lambda z, e: np.argmax([z[0] * z[1], z[2] ** 2 - 1, z[3], e / 2], axis=0)),
    "genotypes": (3, lambda g, e: 2 * ((g[0] == 1) ^ (g[1] == 1)) + 0.7 * (g[2] + e) > 1.3),
}


def draws(name: str, shape: tuple[int, int], seed: int) -> Iterator[tuple[np.ndarray, ...]]:
    """X, y and the planted columns: independent and normal, then correlated and skewed."""
    (size, target), (n_rows, width) = PROBLEMS[name], shape
    rng = np.random.default_rng([seed, *shape, *name.encode()])
    for correlation in (0, 0.5):
        shared = rng.normal(size=(n_rows, width // BLOCK)).repeat(BLOCK, axis=1)
        Z = np.sqrt(1 - correlation) * rng.normal(size=shape) + np.sqrt(correlation) * shared
        Z = genotypes(Z) if name == "genotypes" else Z
        planted = BLOCK * rng.choice(width // BLOCK, size, replace=False)
        y = target(Z[:, planted].T, rng.normal(size=n_rows))
        yield np.exp(Z / 2) if correlation else Z, y * 1, planted


def sieve(X: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    return Sieve(size, random_state=0).fit(X, y).panel()


def lightgbm(X: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    kind = LGBMRegressor if y.dtype.kind == "f" else LGBMClassifier
    model = kind(importance_type="gain", n_jobs=1, verbose=-1, random_state=0).fit(X, y)
    return np.argsort(-model.feature_importances_)[:size]


def forest(X: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    kind = RandomForestRegressor if y.dtype.kind == "f" else RandomForestClassifier
    model = kind(100, max_features="sqrt", random_state=0).fit(X, y)
    return np.argsort(-model.feature_importances_)[:size]


def lassonet(X: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    from lassonet import LassoNetClassifier, LassoNetRegressor

    kind, y = (LassoNetRegressor, scale(y)) if y.dtype.kind == "f" else (LassoNetClassifier, y)
    model = kind(path_multiplier=1.1, verbose=0, random_state=0, torch_seed=0)  # 1.02 by default
    model.path(scale(X), y)
    return np.argsort(-model.feature_importances_.numpy())[:size]


METHODS = {method.__name__: method for method in (sieve, lightgbm, forest, lassonet)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--most-rows", type=int, default=5000, help="leave out larger tables")
    parser.add_argument("--seed", type=int, default=0)
    options, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for method, name, shape in product(options.methods, options.problems, SHAPES):
        if shape[0] > options.most_rows or (method == "lassonet" and shape != SHAPES[0]):
            continue  # LassoNet's path is too slow for the larger tables
        for X, y, planted in draws(name, shape, options.seed):
            start = time.process_time()
            found = 100 * np.isin(planted, METHODS[method](X, y, len(planted))).mean()
            rows.append(
                (method, name, "{:,} x {:,}".format(*shape), found, time.process_time() - start)
            )
    results = pd.DataFrame(rows, columns=["method", "problem", "shape", "found", "seconds"])
    for title, by, measure, digits in [
        ("Planted features found (%)", "shape", "found", 0),
        ("The same, by problem", "problem", "found", 0),
        ("CPU seconds a fit", "shape", "seconds", 1),
    ]:
        table = results.pivot_table(measure, by, "method", sort=False)
        table = table.map(f"{{:.{digits}f}}".format, na_action="ignore").fillna("")
        print(markdown(title, [by, *table.columns], table.reset_index().to_numpy().tolist()))


if __name__ == "__main__":
    main()
