"""Sieve beside its peers on the same splits: accuracy at two panel sizes, and time on one core."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from sklearn.model_selection import train_test_split

from benchmarks.common import load, markdown, parser_for
from benchmarks.measuring import machine
from benchmarks.peer_methods import METHODS, SIZES
from benchmarks.results import Results
from featsieve.plot.style import BLUE, GREY
from featsieve.preprocessing.standardiser import Standardiser
from featsieve.selectors.plain_network import predict_from_panel
from featsieve.tasks.classification import Classes

SETS = ["isolet", "coil20", "mice", "allaml", "glioma"]
SMALL, SMALL_SPLITS = 250, 5
CAP = 100  # CPU seconds for all splits of a set
LONGER_CAPS = {
    ("isolet", "lassonet"): 1500,
    ("coil20", "lassonet"): 1500,
    **{(name, method): 400 for name in SETS for method in ("stg", "concrete_autoencoder")},
}
ONE_THREAD = [
    *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL")),
    *(f"TF_NUM_{kind}_THREADS" for kind in ("INTRAOP", "INTEROP")),
]


def splits(classes: Classes) -> list[list[np.ndarray]]:
    rows = np.arange(len(classes))
    n_splits, share = (SMALL_SPLITS, 0.5) if len(rows) < SMALL else (1, 0.2)
    return [
        train_test_split(rows, test_size=share, random_state=seed, stratify=classes.codes)
        for seed in range(n_splits)
    ]


def run(folder: Path, name: str, method: str, python: str, cap: int) -> list[float] | str:
    """Mean accuracy at each size and the CPU seconds of one selection, or why there are none."""
    X, classes = load(folder, name)["X"], Classes.of(load(folder, name)["y"])
    parts = splits(classes)
    with TemporaryDirectory() as exchange:
        files = [Path(exchange, f"split-{seed}.npz") for seed in range(len(parts))]
        for seed, (train, _) in enumerate(parts):
            scaled = Standardiser().fit_transform(X[train]).astype(np.float32)
            np.savez(files[seed], X=scaled, y=classes.codes[train], seed=seed)
        process = subprocess.run(
            [python, "-m", "benchmarks.peer_methods", method, exchange, str(cap)],
            cwd=Path(__file__).parents[1],
            env=os.environ | dict.fromkeys(ONE_THREAD, "1"),
            stdout=subprocess.DEVNULL,
        )
        if process.returncode:
            return f"over {cap} s" if process.returncode == -signal.SIGXCPU else "failed"
        answers = [json.loads(file.with_suffix(".json").read_bytes()) for file in files]
    results = [
        [*(accuracy(X, classes, *split, panel) for panel in answer["panels"]), answer["seconds"]]
        for split, answer in zip(parts, answers, strict=True)
    ]
    return np.mean(results, axis=0).tolist()


def accuracy(
    X: np.ndarray, classes: Classes, train: np.ndarray, test: np.ndarray, panel: list[int]
) -> float:
    columns, rng = X[:, sorted(panel)], np.random.default_rng(0)
    guess = predict_from_panel(columns[train], classes.of_rows(train), columns[test], rng)
    return 100 * np.mean(guess == classes.codes[test])


def tables(results: dict, sets: list[str]) -> str:
    def table(title: str, column: int, form: str) -> str:
        rows = [
            [
                m,
                *(
                    r if isinstance(r := results[s][m], str) else form.format(r[column])
                    for s in sets
                ),
            ]
            for m in METHODS
        ]
        return markdown(title, ["Method", *sets], rows)

    accuracies = [table(f"Accuracy at K={k}", i, "{:.1f}") for i, k in enumerate(SIZES)]
    return "\n".join([*accuracies, table(f"CPU seconds ({machine()})", -1, "{:.3g}")])


def picture(results: dict, sets: list[str]) -> Figure:
    n_rows = -(-len(sets) // 3)
    figure = Figure((14, 3.6 * n_rows), dpi=80, layout="constrained")
    for number, name in enumerate(sets, 1):
        ax = figure.add_subplot(n_rows, 3, number)
        for method, result in results[name].items():
            if not isinstance(result, str) and method != "random":
                colour = BLUE if method == "featsieve" else GREY
                ax.plot(result[-1], result[0], "o", color=colour)
                ax.annotate(
                    method,
                    (result[-1], result[0]),
                    (4, 3),
                    textcoords="offset points",
                    color=colour,
                )
        ax.set(
            title=name, xscale="log", xlabel="CPU seconds", ylabel=f"accuracy at K={SIZES[0]} (%)"
        )
        ax.margins(0.2, 0.1)
    return figure


def main() -> None:
    parser = parser_for(__doc__, SETS)
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--cap", type=int, help="CPU seconds a method and set, for all methods")
    parser.add_argument(
        "--python",
        nargs=2,
        action="append",
        default=[],
        metavar=("METHOD", "PATH"),
        help="run this method with the Python of another environment",
    )
    options = parser.parse_args()
    for method, path in options.python:
        if method not in METHODS or not Path(path).is_file():
            parser.error(f"--python needs a method and a Python program; got {method} {path}")
    pythons = {method: str(Path(path).absolute()) for method, path in options.python}

    def attempt(name: str, method: str) -> list[float] | str:
        cap = options.cap or LONGER_CAPS.get((name, method), CAP)
        return run(options.data, name, method, pythons.get(method, sys.executable), cap)

    work = [(n, m) for n in options.sets if load(options.data, n) for m in options.methods]
    parallel = Parallel(options.jobs, prefer="threads", return_as="generator")
    stored = Results(options.out / "peers.json")
    for key, result in zip(work, parallel(delayed(attempt)(*key) for key in work), strict=True):
        stored.put(key, result)

    sets = [name for name in SETS if any(stored.get(name, method) for method in METHODS)]
    results = {name: {m: stored.get(name, m) or "not run" for m in METHODS} for name in sets}
    (options.out / "peers.md").write_text(tables(results, sets), encoding="utf-8")
    picture(results, sets).savefig(options.out / "peers.png")


if __name__ == "__main__":
    main()
