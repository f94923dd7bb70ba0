"""Rerun Tables 3 to 5 of Ghosh and Kirby's Sparse Centroid-Encoder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, train_test_split

from benchmarks.common import load, markdown, parser_for, spread
from benchmarks.results import Results
from featsieve import Sieve, SparseCentroidEncoder, SparseCentroidEncoderCV
from featsieve.selectors.plain_network import predict_from_panel
from featsieve.tasks.classification import Classes
from featsieve.tasks.splits import held_out_splits

REPEATS = 20
COLUMNS = ("sce", "sieve")
CLASSIFIER_WIDTHS = (50, 100, 250)
Split = tuple[np.ndarray, np.ndarray, np.ndarray]  # training, validation and test rows


def halves(data: dict, seed: int) -> Split:
    rows = np.arange(len(data["y"]))
    train, test = train_test_split(rows, test_size=0.5, stratify=data["y"], random_state=seed)
    return train, rows[:0], test


def tenths(data: dict, seed: int, groups: np.ndarray | None = None) -> Split:
    """70:10:20."""
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    folds = kind(10, shuffle=True, random_state=seed).split(data["X"], data["y"], groups)
    parts = [rows for _, rows in folds]
    return np.concatenate(parts[3:]), parts[2], np.concatenate(parts[:2])


def tenths_by_group(data: dict, seed: int) -> Split:
    return tenths(data, seed, data["groups"])


def given(data: dict, _: int) -> Split:
    return tuple(np.flatnonzero(data["split"] == part) for part in range(3))


@dataclass(frozen=True)
class Experiment:
    table: int
    title: str
    source: str
    paper: dict[int, float | str]  # the paper's accuracy at each panel size
    split: Callable[[dict, int], Split]
    selections: int  # the classifications are shared out among them
    grid: dict = field(default_factory=lambda: {"alphas": (2e-4, 1e-3, 1e-2)})


SMALL = {"alphas": (1e-4, 2e-4, 4e-4, 1e-3), "n_centers": (1,)}
LARGE = {"alphas": (2e-4, 1e-3)}
EXPERIMENTS = [
    Experiment(4, "MNIST", "mnist", {50: 93.8}, tenths, 1, LARGE),
    Experiment(4, "Fashion-MNIST", "fashion", {50: 84.7}, tenths, 1, LARGE),
    Experiment(4, "ISOLET", "isolet", {50: 91.1}, tenths, 2, LARGE),
    Experiment(4, "COIL-20", "coil20", {50: 99.3}, tenths, 4),
    Experiment(4, "Mice Protein", "mice", {50: 98.4}, tenths, 5),
    Experiment(4, "Mice Protein, split by mouse", "mice", {50: "none"}, tenths_by_group, 10),
    Experiment(4, "Activity", "activity", {50: 89.4}, tenths, 2),
    Experiment(3, "ALLAML", "allaml", {10: 92.5, 50: 95.9}, halves, 20, SMALL),
    Experiment(3, "Prostate_GE", "prostate_ge", {10: 89.5, 50: 89.9}, halves, 20, SMALL),
    Experiment(3, "GLIOMA", "glioma", {10: 63.2, 50: 69.0}, halves, 20, SMALL),
    Experiment(3, "SMK_CAN", "smk_can", {10: 68.6, 50: 69.4}, halves, 20, SMALL),
    Experiment(3, "GLI_85", "gli_85", {10: 84.1, 50: 85.5}, halves, 20, SMALL),
    Experiment(5, "GM12878", "gm12878", {16: 87.51}, given, 4),
]


def inner_splits(data: dict, split: Split, seed: int) -> list:
    """The validation split or else five folds, as positions in the rows that are not tested."""
    train, validation, _ = split
    if len(validation):
        return [np.split(np.arange(len(train) + len(validation)), [len(train)])]
    codes = Classes.of(data["y"]).codes
    return held_out_splits(None, codes[train], None, np.random.default_rng(seed))


def tuned(experiment: Experiment, data: dict, seed: int) -> SparseCentroidEncoderCV:
    split = experiment.split(data, seed)
    known, inner = np.concatenate(split[:2]), inner_splits(data, split, seed)
    search = SparseCentroidEncoderCV(
        max(experiment.paper), cv=inner, random_state=seed, **experiment.grid
    )
    return search.fit(data["X"][known], data["y"][known])


def run(experiment: Experiment, column: str, folder: Path, seed: int) -> dict:
    """One selection. Its test rows are used only by the last line of `accuracies`."""
    data = load(folder, experiment.source)
    X, y, classes = data["X"], data["y"], Classes.of(data["y"])
    train, validation, test = split = experiment.split(data, seed)
    known, inner = np.concatenate([train, validation]), inner_splits(data, split, seed)

    def accuracy(panel: np.ndarray, fit: np.ndarray, held: np.ndarray, width: int, n: int) -> float:
        rng, learn, new = np.random.default_rng(n), X[fit][:, panel], X[held][:, panel]
        guess = predict_from_panel(learn, classes.of_rows(fit), new, rng, width)
        return 100 * np.mean(guess == classes.codes[held])

    def accuracies(panel: np.ndarray) -> list[float]:
        width = max(
            CLASSIFIER_WIDTHS,
            key=lambda width: sum(accuracy(panel, known[a], known[b], width, 0) for a, b in inner),
        )
        repeats = range(REPEATS // experiment.selections)
        return [accuracy(panel, train, test, width, repeat) for repeat in repeats]

    if column == "sce":
        search = tuned(experiment, data, seed)
        settings = search.best_params_
        # With one validation split, the search's own seed repeats the very run that it chose.
        start = search.best_estimator_.random_state if len(validation) else seed
        selector = SparseCentroidEncoder(random_state=start, **settings)
    else:
        settings, selector = {}, Sieve(max(experiment.paper), random_state=seed)
    selector.fit(X[train], y[train])
    return settings | {str(k): accuracies(selector.panel(k)) for k in experiment.paper}


def table_rows(experiment: Experiment, results: Results) -> list[list[object]]:
    runs = {column: results.get(experiment.title, column) or [] for column in COLUMNS}
    if not any(runs.values()):
        return [[experiment.title, k, paper, "not run"] for k, paper in experiment.paper.items()]
    centres = ", ".join(map(str, sorted({run["n_centers"] for run in runs["sce"]})))
    repeats = f"{experiment.selections} x {REPEATS // experiment.selections}"

    def cell(column: str, k: int) -> str:
        scores = [score for run in runs[column] for score in run[str(k)]]
        return spread(scores) if scores else "not run"

    return [
        [experiment.title, k, paper, cell("sce", k), cell("sieve", k), centres, repeats]
        for k, paper in experiment.paper.items()
    ]


def main() -> None:
    parser = parser_for(__doc__, sorted({e.source for e in EXPERIMENTS}))
    parser.add_argument("--columns", nargs="*", choices=COLUMNS, default=COLUMNS)
    options = parser.parse_args()
    results = Results(options.out / "sce.json")
    for experiment, column in product(EXPERIMENTS, options.columns):
        if experiment.source in options.sets and load(options.data, experiment.source):
            work = partial(run, experiment, column, options.data)
            results.measure([experiment.title, column], work, experiment.selections, options.jobs)

    header = ["Set", "K", "Paper", "SCE here", "Sieve", "Centres", "Selections x classifiers"]
    report = "\n".join(
        markdown(
            f"Table {table}",
            header,
            [row for e in EXPERIMENTS if e.table == table for row in table_rows(e, results)],
        )
        for table in (3, 4, 5)
    )
    (options.out / "sce.md").write_text(report, encoding="utf-8")
    print(report)


if __name__ == "__main__":
    main()
