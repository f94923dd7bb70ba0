"""Rerun Tables 1 and 2 of Zheng and Washizawa's l2,1-2 network, and score the default settings."""

from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import ttest_rel
from sklearn.model_selection import GridSearchCV, StratifiedKFold, StratifiedShuffleSplit

from benchmarks.common import load, markdown, parser_for, spread
from featsieve import SparseMLPClassifier

FOLDS = 5
PENALTIES = (None, "l2", "l21", "l21-2")
GRID = (5e-2, 1e-2, 5e-3, 1e-3, 5e-4, 1e-4)  # strongest first, which wins a tie
REDUCED_GRID = {"mnist": (5e-4, 1e-4)}
TABLE_1 = {
    "mnist": (96.82, 97.03, 97.60, 97.99),
    "usps": (95.92, 96.20, 96.83, 97.03),
    "coil20": (90.44, 91.18, 91.32, 93.65),
    "orl": (93.75, 94.25, 95.00, 95.25),
    "yale": (80.13, 81.21, 82.40, 85.77),
}
TABLE_2 = {  # sparse rate and sparse accuracy, for l2,1 and then l2,1-2
    "mnist": (39.59, 97.21, 56.28, 97.71),
    "usps": (4.981, 95.74, 5.603, 96.38),
    "coil20": (12.42, 90.76, 15.01, 92.19),
    "orl": (9.561, 90.77, 10.29, 94.50),
    "yale": (7.005, 81.95, 9.502, 83.59),
}


def run(
    folder: Path, name: str, variant: str | None, fold: int, solver: str
) -> tuple[float, float]:
    """Test accuracy and sparse rate on one fold, of a penalty or of the default settings."""
    X, y = (load(folder, name)[part] for part in "Xy")
    train, test = list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y))[fold]
    model = SparseMLPClassifier(random_state=fold)
    if variant != "default":
        model.set_params(penalty=variant, solver=solver)
    if variant in ("default", None):
        model.fit(X[train], y[train])
    else:
        hold_out = StratifiedShuffleSplit(1, test_size=0.2, random_state=fold)
        search = GridSearchCV(model, {"alpha": REDUCED_GRID.get(name, GRID)}, cv=hold_out)
        model = search.fit(X[train], y[train]).best_estimator_
    return 100 * model.score(X[test], y[test]), 100 * model.sparse_rate_


def p_value(first: list[float], second: list[float]) -> str:
    if np.ptp(np.subtract(first, second)) < 1e-9:
        return "undefined"
    return f"{ttest_rel(first, second).pvalue:.3f}"


def report(accuracy: dict, sparsity: dict) -> str:
    def rows(cells) -> list[list[object]]:
        return [[name, *(cells(name) if accuracy[name, None] else ["not run"])] for name in TABLE_1]

    def first(name: str) -> list[str]:
        pairs = zip(PENALTIES, TABLE_1[name], strict=True)
        ours = [f"{spread(accuracy[name, penalty])} ({paper:.1f})" for penalty, paper in pairs]
        return [
            *ours,
            *(p_value(accuracy[name, "l21-2"], accuracy[name, p]) for p in ("l2", "l21")),
        ]

    def second(name: str) -> list[str]:
        ours = [measure[name, p] for p in ("l21", "l21-2") for measure in (sparsity, accuracy)]
        return [f"{spread(o)} ({paper:.1f})" for o, paper in zip(ours, TABLE_2[name], strict=True)]

    def default(name: str) -> list[str]:
        return [spread(measure[name, "default"]) for measure in (accuracy, sparsity)]

    tests = ["p, l2,1-2 against l2", "p, against l2,1"]
    sparse = [f"{p} {measure}" for p in ("l2,1", "l2,1-2") for measure in ("zero rows", "accuracy")]
    tables = [
        markdown("Default settings", ["Set", "Accuracy", "Zero rows"], rows(default)),
        markdown("Table 1", ["Set", "None", "l2", "l2,1", "l2,1-2", *tests], rows(first)),
        markdown("Table 2", ["Set", *sparse], rows(second)),
    ]
    return "\n".join(tables)


def main() -> None:
    parser = parser_for(__doc__, list(TABLE_1))
    parser.add_argument("--solver", choices=["proximal", "sgd"], default="proximal")
    options = parser.parse_args()
    present = [name for name in options.sets if load(options.data, name)]
    work = list(product(present, ("default", *PENALTIES), range(FOLDS)))
    jobs = (delayed(run)(options.data, *task, options.solver) for task in work)
    accuracy, sparsity = defaultdict(list), defaultdict(list)
    for (name, variant, _), result in zip(
        work, Parallel(options.jobs, verbose=10)(jobs), strict=True
    ):
        accuracy[name, variant].append(result[0])
        sparsity[name, variant].append(result[1])
    text = report(accuracy, sparsity)
    (options.out / "l21-2.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
