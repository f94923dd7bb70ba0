"""Fits and studies on a GPU and on the same machine's CPU: their times, and whether they agree."""

import argparse
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from sklearn.base import clone

from benchmarks.common import load, markdown
from benchmarks.measuring import machine, timed
from benchmarks.scale import arrays, atlas
from featsieve import (
    CentroidEncoder,
    Sieve,
    SparseCentroidEncoder,
    SparseCentroidEncoderCV,
    SparseMLPClassifier,
    StabilitySelector,
    evaluate,
    run_study,
)
from featsieve.engine.sieve.factors import strongest_pairs

SIMULATED = {
    "atlas": lambda: atlas(200_000)[:2],
    "cells": lambda: atlas(20_000, 5000)[:2],
    "arrays": lambda: arrays(200)[:2],
    # Just large enough for a Sieve to use the GPU.
    "tall": lambda: arrays(30_000, 72)[:2],
    "wide": lambda: arrays(60, 36_000)[:2],
    "pair": lambda: one_pair(1000, 20_000),
}
Work = Callable[[object, np.ndarray, str], np.ndarray]


def one_pair(n_rows: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Only the product of two columns tells the classes apart."""
    X = np.random.default_rng(0).standard_normal((n_rows, width), dtype=np.float32)
    return X, X[:, width // 3] * X[:, width // 2] > 0


def best_pair(X, y, device: str) -> np.ndarray:
    """One scan of every pair, whatever the budget, with the time to send the table."""
    send = np.asarray if device == "cpu" else partial(torch.asarray, device=device)
    tiles = strongest_pairs(send(X.T.copy()), send((y - y.mean()).astype(np.float32)))
    pairs, sizes = map(np.concatenate, zip(*tiles, strict=True))
    return pairs[sizes.argmax()]


def fitted(estimator, X, y, device: str):
    return clone(estimator).set_params(device=device, random_state=0).fit(X, y)


def panel(estimator, X, y, device: str) -> np.ndarray:
    return fitted(estimator, X, y, device).panel()


def predictions(estimator, X, y, device: str) -> np.ndarray:
    return np.char.add(fitted(estimator, X, y, device).predict(X).astype(str), _row_numbers(y))


def evaluated(estimator, X, y, device: str) -> np.ndarray:
    selector = clone(estimator).set_params(device=device)
    folds = evaluate(selector, X, y, ks=[20], random_state=0).held_out
    return np.concatenate([fold.panel + number * X.shape[1] for number, fold in enumerate(folds)])


def studied(estimator, X, y, device: str) -> np.ndarray:
    selector = clone(estimator).set_params(device=device)
    return run_study(X, y, selector=selector, task="classification").model.panel_


def stable(estimator, X, y, device: str) -> np.ndarray:
    selector = clone(estimator).set_params(device=device)
    return StabilitySelector(selector, random_state=0).fit(X, y).panel()


def _row_numbers(y: np.ndarray) -> np.ndarray:
    return np.char.add(" in ", np.arange(len(y)).astype(str))


def cases() -> Iterator[tuple[str, str, Work]]:
    sieve, encoder = Sieve(20), SparseCentroidEncoder(20)
    for name, work, sets in [
        ("Sieve", partial(panel, sieve), "allaml tall wide isolet mnist cells arrays"),
        ("Sieve", partial(panel, Sieve(100)), "atlas"),
        ("Every pair", best_pair, "pair"),
        # The CPU's budget ends at 8,000 columns, so it may miss the pair that the GPU finds.
        ("Sieve", partial(panel, Sieve(2)), "pair"),
        ("SparseCentroidEncoder", partial(panel, encoder), "mice allaml isolet mnist cells"),
        (
            "SparseCentroidEncoderCV",
            partial(panel, SparseCentroidEncoderCV(20, n_jobs=-1)),
            "allaml",
        ),
        ("SparseMLPClassifier", partial(panel, SparseMLPClassifier(20)), "allaml cells"),
        ("CentroidEncoder", partial(predictions, CentroidEncoder()), "mice allaml isolet"),
        ("evaluate, Sieve", partial(evaluated, sieve), "allaml isolet"),
        ("evaluate, SparseCentroidEncoder", partial(evaluated, encoder), "isolet"),
        ("run_study, Sieve", partial(studied, sieve), "allaml isolet"),
        ("run_study, Sieve", partial(studied, Sieve(100)), "atlas"),
        ("StabilitySelector, Sieve", partial(stable, sieve), "allaml"),
    ]:
        for data in sets.split():
            yield name, data, work


@cache
def table(folder: Path, name: str) -> tuple | None:
    if name in SIMULATED:
        return SIMULATED[name]()
    return (stored := load(folder, name)) and (stored["X"], stored["y"])


def compare(work: Work, X, y, device: str, patience: float) -> list[str]:
    """The least of some times, taken in turns, and the share of the answer that is the same."""
    answers, seconds = {}, {device: np.inf, "cpu": np.inf}
    spent, turns = 0.0, 0
    while spent < patience or turns < 2:
        turns += 1
        for place in seconds:
            answers[place], taken = timed(partial(work, X, y, place))
            seconds[place] = min(seconds[place], taken)
            spent += taken
    same = np.isin(answers[device], answers["cpu"]).mean()
    times = [f"{taken:.2f}" for taken in seconds.values()]
    return [*times, f"{seconds[device] / seconds['cpu']:.2f}", f"{same:.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--patience", type=float, default=4, help="seconds to repeat a row for")
    parser.add_argument("--only", nargs="+", help="words, one of which a row's title must hold")
    options = parser.parse_args()
    title = f"{torch.cuda.get_device_name(options.device)}, beside {machine()}"
    panel(Sieve(1), *arrays(200, 20_000)[:2], options.device)  # starts CUDA
    header = ["Work", "Data", "GPU (s)", "CPU (s)", "Ratio", "Same"]
    print(markdown(title, header, []), end="")
    for name, data, work in cases():
        wanted = not options.only or any(word in f"{name}:{data}" for word in options.only)
        if wanted and (found := table(options.data, data)):
            row = [name, data, *compare(work, *found, options.device, options.patience)]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
