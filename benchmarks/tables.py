"""How well the five best columns of a mixed table serve boosted trees, and the default model."""

from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks.common import markdown, parser_for
from featsieve import PanelModel, Sieve, read_dataset

SIZE, SPLITS, MOST_ROWS = 5, 3, 8000


class Source(NamedTuple):
    file: str
    target: str
    is_continuous: bool = False


SETS = {
    "telco": Source("Telco-Customer-Churn.csv", "Churn"),
    "credit": Source("credit_data.csv", "Status"),
    "hotel": Source("hotel_rates.csv.gz", "avg_price_per_room", is_continuous=True),
}


def measure(folder: Path, source: Source) -> list[object]:
    from lightgbm import LGBMClassifier, LGBMRegressor

    data = read_dataset(folder / source.file, target=source.target)
    rows = np.sort(np.random.default_rng(0).permutation(len(data.y))[:MOST_ROWS])
    X, y = data.X.iloc[rows], data.y.iloc[rows]
    kind = LGBMRegressor if source.is_continuous else LGBMClassifier
    trees = kind(n_estimators=200, learning_rate=0.05, num_leaves=15, n_jobs=1, verbose=-1)
    trees.set_params(importance_type="gain")
    scores, seconds = [], []

    def score(fitted, X, y) -> float:
        if source.is_continuous:
            return r2_score(y, fitted.predict(X))
        return roc_auc_score(y, fitted.predict_proba(X)[:, 1])

    for seed in range(SPLITS):
        strata = None if source.is_continuous else y
        known, unseen, y_known, y_unseen = train_test_split(
            X, y, test_size=0.3, stratify=strata, random_state=seed
        )
        start = process_time()
        model = PanelModel(Sieve(SIZE), random_state=seed).fit(known, y_known)
        ours = model.panel_names_
        seconds.append(process_time() - start)
        by_gain = X.columns[np.argsort(-trees.fit(known, y_known).feature_importances_)[:SIZE]]
        scores.append(score(model, unseen, y_unseen))
        for panel in (list(ours), list(by_gain)):
            scores.append(score(trees.fit(known[panel], y_known), unseen[panel], y_unseen))
    means = [f"{mean:.3f}" for mean in np.reshape(scores, (SPLITS, 3)).mean(axis=0)]
    return [
        "R²" if source.is_continuous else "ROC AUC",
        *means,
        f"{np.mean(seconds):.1f}",
        ", ".join(ours),
    ]


def main() -> None:
    options = parser_for(__doc__, list(SETS)).parse_args()
    rows = [[name, *measure(options.data, SETS[name])] for name in options.sets]
    header = [
        "Table",
        "Score",
        "PanelModel",
        "Trees on its panel",
        "Trees on their own",
        "CPU seconds a fit",
        "Last panel",
    ]
    table = markdown(f"With {SIZE} columns", header, rows)
    (options.out / "tables.md").write_text(table, encoding="utf-8")
    print(table)


if __name__ == "__main__":
    main()
