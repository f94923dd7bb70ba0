"""A folder of real studies, from their published values to held-out predictions, beside the lasso.

Each .npz file holds `X`, `y` and `task`, and `groups` if subjects repeat. For survival, `y` has a
column of times and one of events. Each method's figures are kept in the output folder, so that
methods can be run one at a time.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils.parallel import Parallel, delayed

from benchmarks import study_peers
from benchmarks.common import markdown
from featsieve import PanelModel, Sieve

SIZE, FOLDS = 10, 5
AT_A_FIXED_SIZE = ("featsieve", *study_peers.SELECTORS)
AT_THEIR_OWN_SIZE = ("featsieve-auto", "lasso-cv")
SCORES = {"classification": "AUC", "regression": "R²", "survival": "Concordance"}

Study = dict[str, np.ndarray]


def predictions(
    method: str, study: Study, task: str, train: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, int]:
    """What the method predicts of the test rows, and how many features it uses."""
    X, y = study["X"], study["y"]
    if method.startswith("featsieve"):
        # The check would stop at a few unusual folds, and the peers make no such check.
        selector = Sieve(SIZE if method == "featsieve" else "auto", task=task, random_state=0)
        model = PanelModel(selector, check_scale=False, random_state=0)
        model.fit(X[train], y[train], groups=study["groups"][train] if "groups" in study else None)
        predict = model.predict_proba if task == "classification" else model.predict
        return predict(X[test]), len(model.panel_names_)
    known, unseen = study_peers.cleaned(X[train], X[test])
    if method == "lasso-cv":
        return study_peers.tuned_lasso(known, y[train], task, unseen)
    (panel,) = study_peers.SELECTORS[method](known, y[train], task, [SIZE])
    return study_peers.ridge_predictions(known[:, panel], y[train], task, unseen[:, panel]), SIZE


def score(task: str, truths: list[np.ndarray], found: list[np.ndarray]) -> float:
    """R² is of all the folds together, and the others are their means over the folds."""
    if task == "regression":
        return r2_score(np.concatenate(truths), np.concatenate(found))
    folds = [(y, p) for y, p in zip(truths, found, strict=True) if len(np.unique(y)) > 1]
    if task == "survival":
        return np.mean([study_peers.concordance(y, p) for y, p in folds])
    return np.mean([roc_auc_score(y == c, p[:, c]) for y, p in folds for c in np.unique(y)])


def measure(method: str, path: Path, seed: int) -> dict[str, float | str]:
    warnings.simplefilter("ignore")
    study = dict(np.load(path))
    task, y = str(study["task"]), study["y"]
    y = np.unique(y, return_inverse=True)[1] if task == "classification" else y
    study |= {"X": study["X"].astype(float), "y": y}
    strata = {"classification": y, "survival": y.T[-1]}.get(task, np.zeros(len(y)))
    splitter = StratifiedGroupKFold if "groups" in study else StratifiedKFold
    folds = list(
        splitter(FOLDS, shuffle=True, random_state=seed).split(y, strata, study.get("groups"))
    )
    found, sizes = zip(*(predictions(method, study, task, *fold) for fold in folds), strict=True)
    truths, brier = [y[test] for _, test in folds], np.nan
    if task == "classification":
        errors = np.concatenate(found) - np.eye(y.max() + 1)[np.concatenate(truths)]
        brier = 50 * np.square(errors).sum(axis=1).mean()
    figures = {"score": 100 * score(task, truths, found), "brier": brier, "size": np.median(sizes)}
    return {"study": path.stem, "task": task, **figures}


def table(title: str, files: dict[str, Path]) -> str:
    """The first method's lead is the mean difference on the same folds, with its standard error."""
    found = {name: pd.read_csv(file, index_col=0) for name, file in files.items() if file.exists()}
    rows = []
    for name, figures in found.items():
        means = figures.groupby("task")["score"].mean().reindex(SCORES)
        leads = next(iter(found.values()))["score"] - figures["score"]
        lead = f"{leads.mean():+.1f} ± {leads.sem():.1f}" if rows else ""
        others = [f"{figures['brier'].mean():.1f}", f"{figures['size'].median():.0f}", lead]
        rows.append([name, *(f"{mean:.1f}" for mean in means), *others])
    return markdown(title, ["Method", *SCORES.values(), "Brier score", "Features", "Lead"], rows)


def main() -> None:
    parser, methods = (
        argparse.ArgumentParser(description=__doc__),
        AT_A_FIXED_SIZE + AT_THEIR_OWN_SIZE,
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default="build/benchmarks")
    parser.add_argument("--methods", nargs="*", choices=methods, default=methods)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    if not (paths := sorted(options.folder.glob("*.npz"))):
        parser.error(f"{options.folder} holds no .npz file")
    options.out.mkdir(parents=True, exist_ok=True)
    files = {m: options.out / f"{options.folder.name}-{m}-{options.seed}.csv" for m in methods}
    for method in options.methods:
        rows = Parallel(options.jobs)(delayed(measure)(method, p, options.seed) for p in paths)
        pd.DataFrame(rows).to_csv(files[method], index=False)
    print(table(f"With {SIZE} features", {m: files[m] for m in AT_A_FIXED_SIZE}))
    print(table("With the size that each chooses", {m: files[m] for m in AT_THEIR_OWN_SIZE}))


if __name__ == "__main__":
    main()
