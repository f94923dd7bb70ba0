"""Gene panels for cell types, beside those of spapros and NS-Forest.

Each set is an .npz of raw counts `X` and types `y`. A panel is chosen on 70% of the cells and
judged on the rest. Panels are kept between runs, so the slow methods need be run only once.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import anndata
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.common import load, markdown, parser_for
from benchmarks.results import Results
from featsieve import select_markers
from featsieve.cells.trial import neighbours_kept

SIZE = 100
OURS = {"featsieve": {}} | {f"featsieve, variation={w}": {"variation": w} for w in (0.5, 0.75)}
PEERS = ("spapros", "nsforest")
HEADER = ["Method", "Genes", "Macro F1", "Neighbours kept", "Genes under 25%", "CPU seconds"]


def logged(counts: np.ndarray) -> np.ndarray:
    depths = counts.sum(axis=1, keepdims=True)
    return np.log1p(counts / depths * np.median(depths))


def as_cells(values: np.ndarray, types: np.ndarray) -> anndata.AnnData:
    cells = anndata.AnnData(sparse.csr_matrix(values))
    cells.obs["type"] = pd.Categorical(types)
    cells.var_names = [f"g{column}" for column in range(values.shape[1])]
    return cells


def our_panel(counts: np.ndarray, types: np.ndarray, settings: dict) -> dict:
    cells, start = as_cells(counts, types), process_time()
    select_markers(cells, "type", n_features_to_select=SIZE, **settings)
    return {"panel": list(cells.uns["featsieve"]["panel"]), "seconds": process_time() - start}


def peer_panel(name: str, counts: np.ndarray, types: np.ndarray, python: str, limit: float) -> dict:
    with TemporaryDirectory() as folder:
        source, out = Path(folder, "cells.h5ad"), Path(folder, "panel.json")
        as_cells(logged(counts), types).write_h5ad(source)
        script = Path(__file__).absolute().with_name("cell_peers.py")
        command = [python, script, name, source, str(SIZE), out]
        try:
            subprocess.run(command, check=True, timeout=limit, cwd=folder)
        except subprocess.TimeoutExpired:
            return {"failure": f"not done in {limit:.0f} s"}
        except subprocess.CalledProcessError:
            return {"failure": "did not run"}
        return json.loads(out.read_text(encoding="utf-8"))


def judged(found: dict, counts: np.ndarray, types: np.ndarray, split: list) -> list[float]:
    (train, test), values = split, logged(counts)
    panel = [int(gene[1:]) for gene in found["panel"]]
    models = KNeighborsClassifier(15), LogisticRegression(max_iter=300)
    guesses = (
        model.fit(values[train][:, panel], types[train]).predict(values[test][:, panel])
        for model in models
    )
    f1 = np.mean([f1_score(types[test], guess, average="macro") for guess in guesses])
    kept = neighbours_kept(values[test], values[test][:, panel])
    detection = pd.DataFrame(counts[:, panel] > 0).groupby(types).mean().max()
    return [len(panel), 100 * f1, kept, (detection < 0.25).sum(), found["seconds"]]


def row(method: str, runs: list[dict], counts: np.ndarray, types: np.ndarray, splits: list) -> list:
    if failures := [run["failure"] for run in runs if "failure" in run]:
        return [method, failures[0]]
    figures = [judged(run, counts, types, split) for run, split in zip(runs, splits, strict=True)]
    means = zip(np.mean(figures, axis=0), (0, 1, 3, 1, 1), strict=True)
    return [method, *(f"{mean:.{digits}f}" for mean, digits in means)]


def main() -> None:
    parser = parser_for(__doc__, ["pbmc3k", "zeisel"])
    parser.add_argument("--methods", nargs="*", choices=[*OURS, *PEERS], default=[*OURS, *PEERS])
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--python", default=sys.executable, help="the one that has the peers")
    parser.add_argument("--limit", type=float, default=3600, help="seconds for a peer's run")
    args = parser.parse_args()
    for name in args.sets:
        if (data := load(args.data, name)) is None:
            continue
        counts, types = data["X"].astype(np.float32), data["y"]
        results, rows = Results(args.out / f"cells-{name}.json"), []
        splits = [
            train_test_split(np.arange(len(types)), test_size=0.3, random_state=n, stratify=types)
            for n in range(args.splits)
        ]
        for method in args.methods:
            for number, (train, _) in enumerate(splits):
                known = counts[train], types[train]
                if method in OURS:
                    results.put((method, number), our_panel(*known, OURS[method]))
                else:
                    found = peer_panel(method, *known, args.python, args.limit)
                    results.put((method, number), found)
        for method in [*OURS, *PEERS]:
            runs = [results.get(method, number) for number in range(args.splits)]
            if all(runs):
                rows.append(row(method, runs, counts, types, splits))
        print(markdown(name, HEADER, rows))


if __name__ == "__main__":
    main()
