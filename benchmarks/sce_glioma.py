"""Does any setting of the paper, or any classifier, move its result on GLIOMA at K=10?"""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import sem
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import load, markdown, parser_for
from benchmarks.results import Results
from benchmarks.sce import REPEATS, halves
from featsieve import SparseCentroidEncoder
from featsieve.selectors.plain_network import predict_from_panel
from featsieve.tasks.classification import Classes

SIZE = 10
PAPER = 63.2
WIDTHS = (50, 500)
SETTINGS = [
    {"alpha": "auto"},
    *({"alpha": alpha} for alpha in (1e-4, 2e-4, 4e-4, 1e-3, 1e-2)),
    {"alpha": 4e-4, "n_centers": 2},
    {"alpha": 4e-4, "max_iter": 25},
    {"alpha": 4e-4, "max_iter": 100},
]


def accuracies(folder: Path, settings: dict, seed: int) -> list[float]:
    """Of a ReLU network of each width, and then of logistic regression, on one split's panel."""
    data = load(folder, "glioma")
    X, classes = data["X"], Classes.of(data["y"])
    train, _, test = halves(data, seed)
    encoder = SparseCentroidEncoder(SIZE, random_state=seed, **settings)
    with warnings.catch_warnings(action="ignore"):
        panel = encoder.fit(X[train], classes.codes[train]).panel()
    learn, known, new = X[train][:, panel], classes.of_rows(train), X[test][:, panel]
    guesses = [
        predict_from_panel(learn, known, new, np.random.default_rng(0), width) for width in WIDTHS
    ]
    linear = make_pipeline(StandardScaler(), LogisticRegression())
    guesses.append(linear.fit(learn, known.codes).predict(new))
    return [100 * np.mean(guess == classes.codes[test]) for guess in guesses]


def luck(scores: np.ndarray) -> str:
    """How often the paper's experiment would reach its figure, from settings x splits."""
    draws = np.random.default_rng(0).integers(scores.shape[1], size=(10_000, REPEATS))
    means = scores[:, draws].mean(axis=-1)
    return (
        f"A mean of {REPEATS} splits reaches {PAPER} in {np.mean(means >= PAPER):.0%} of draws for "
        f"one setting, and in {np.mean(means.max(axis=0) >= PAPER):.0%} for the best of them."
    )


def main() -> None:
    parser = parser_for(__doc__, ["glioma"])
    parser.add_argument("--splits", type=int, default=80)
    options = parser.parse_args()
    results, rows, first = Results(options.out / "sce-glioma.json"), [], []
    for settings in SETTINGS:
        title = ", ".join(f"{name}={value}" for name, value in settings.items())
        run = partial(accuracies, options.data, settings)
        results.measure([title], run, options.splits, options.jobs)
        columns = np.transpose(results.get(title))
        first.append(columns[0])
        rows.append([title, *(f"{np.mean(c):.1f} ± {sem(c):.1f}" for c in columns)])
    header = ["Settings", *(f"{width} ReLU units" for width in WIDTHS), "Logistic regression"]
    print(markdown("GLIOMA at K=10: mean ± standard error", header, rows))
    print(luck(np.array(first)))


if __name__ == "__main__":
    main()
