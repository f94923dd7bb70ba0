"""Each method as a function from standardised rows and class codes to its panel at each size.

Peers come from their own packages, with default settings unless a comment says otherwise.

Run as a module, it times one method in a process of its own. That may be another environment's
Python, from 3.9 on, which needs only NumPy, pandas and the peer.
"""

import json
import resource
import sys
import time
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

SIZES = (10, 50)
Panels = list[np.ndarray]


def heads(best_first) -> Panels:
    return [np.asarray(best_first)[:k] for k in SIZES]


def by_merit(merit) -> Panels:
    return heads(np.argsort(-np.nan_to_num(np.asarray(merit)), kind="stable"))


def featsieve(X: np.ndarray, y: np.ndarray, seed: int) -> Panels:
    from featsieve import Sieve

    return heads(Sieve(max(SIZES), random_state=seed).fit(X, y).panel())


def random(X: np.ndarray, y: np.ndarray, seed: int) -> Panels:
    return heads(np.random.default_rng(seed).permutation(X.shape[1]))


def scikit_learn(name: str):
    def rank(X: np.ndarray, y: np.ndarray, seed: int) -> Panels:
        from featsieve import Baseline

        baseline = Baseline(X.shape[1], method=name, task="classification", random_state=seed)
        return heads(baseline.fit(X, y).panel())

    return rank


def lassonet(X: np.ndarray, y: np.ndarray, seed: int) -> Panels:
    from lassonet import LassoNetClassifier

    model = LassoNetClassifier(verbose=0, random_state=seed, torch_seed=seed)
    model.path(X, y)
    return by_merit(model.feature_importances_.numpy())


def abess(X: np.ndarray, y: np.ndarray, seed: int) -> Panels:
    from abess import LogisticRegression, MultinomialRegression

    kind = MultinomialRegression if y.max() > 1 else LogisticRegression
    sizes = (abs(kind(support_size=[k]).fit(X, y).coef_).reshape(X.shape[1], -1) for k in SIZES)
    return [np.argsort(-size.sum(axis=1))[:k] for size, k in zip(sizes, SIZES, strict=True)]


def mrmr(X: np.ndarray, y: np.ndarray, seed: int) -> Panels:
    from mrmr import mrmr_classif

    frame, labels = pd.DataFrame(X), pd.Series(y)
    return heads(mrmr_classif(frame, labels, K=max(SIZES), n_jobs=1, show_progress=False))


def boruta(X: np.ndarray, y: np.ndarray, seed: int) -> Panels:
    """The forest that its README advises. It gives no order within a rank; importance does."""
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(class_weight="balanced", max_depth=5)
    model = BorutaPy(forest, n_estimators="auto", random_state=seed).fit(X, y)
    importance = np.nan_to_num(model.importance_history_).mean(axis=0)
    return heads(np.lexsort((-importance, model.ranking_)))


def pyHSICLasso(X: np.ndarray, y: np.ndarray, seed: int) -> Panels:
    from pyHSICLasso import HSICLasso

    np.random.seed(seed)  # noqa: NPY002
    model = HSICLasso()
    model.input(X.astype(float), y)
    model.classification(max(SIZES), B=min(20, len(y)), n_jobs=1)
    return heads(model.get_index())


def stg(X: np.ndarray, y: np.ndarray, seed: int) -> Panels:
    """Its defaults hardly move a gate. These are the settings of its classification example."""
    import torch
    from stg import STG

    torch.manual_seed(seed)
    model = STG(
        "cpu",
        input_dim=X.shape[1],
        output_dim=int(y.max()) + 1,
        hidden_dims=[60, 20],
        activation="tanh",
        optimizer="SGD",
        learning_rate=0.1,
        batch_size=len(X),
        lam=0.5,
    )
    model.fit(X, y, nr_epochs=3000, verbose=False)
    return by_merit(model.get_gates(mode="raw"))


def concrete_autoencoder(X: np.ndarray, y: np.ndarray, seed: int) -> Panels:
    """Supervised, one fit a size. It may choose a feature twice, and so return too few.

    By default it starts again up to four times, with twice the epochs. One try at ten times the
    rate stays within the time limit.
    """
    import keras
    import tensorflow as tf
    from concrete_autoencoder import ConcreteAutoencoderFeatureSelector

    def decoder(chosen):
        hidden = keras.layers.Dense(128, activation="relu")(chosen)
        return keras.layers.Dense(int(y.max()) + 1, activation="softmax")(hidden)

    panels = []
    for size in SIZES:
        keras.backend.clear_session()
        tf.keras.utils.set_random_seed(seed)
        model = ConcreteAutoencoderFeatureSelector(
            size, decoder, learning_rate=0.01, tryout_limit=1
        )
        panels.append(np.unique(model.fit(X, np.eye(y.max() + 1)[y]).indices))
    return panels


PACKAGED = (featsieve, lassonet, stg, concrete_autoencoder, abess, mrmr, boruta, pyHSICLasso)
METHODS = {
    **{method.__name__: method for method in (*PACKAGED, random)},
    **{name: scikit_learn(name) for name in ("anova", "lasso", "rfe", "forest")},
}


def main(name: str, folder: str, cap: str) -> None:
    """Select on each `split-SEED.npz` in the folder, and write `split-SEED.json` beside it."""
    warnings.simplefilter("ignore")
    # Imports are not timed, and featsieve's own are lazy.
    packaged = METHODS[name] in PACKAGED and name != "featsieve"
    for module in (
        [name] if packaged else ["featsieve.selectors.sieve", "featsieve.selectors.baseline"]
    ):
        import_module(module)
    limit = int(cap) + round(time.process_time())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 1))
    for file in sorted(Path(folder).glob("split-*.npz")):
        split = dict(np.load(file))
        start = time.process_time()
        panels = METHODS[name](split["X"], split["y"], int(split["seed"]))
        seconds = time.process_time() - start
        answer = {"panels": [panel.tolist() for panel in panels], "seconds": seconds}
        file.with_suffix(".json").write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
