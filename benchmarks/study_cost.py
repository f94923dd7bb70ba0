"""The CPU time of a whole study, as a multiple of one fit of its selector."""

from time import process_time

import numpy as np

from benchmarks.common import load, markdown, parser_for
from benchmarks.measuring import machine
from benchmarks.scale import atlas
from featsieve import Sieve, run_study

SIZES = {"allaml": 10, "isolet": 20, "cells": 100}
CELLS = 30_000


def cost(X, y: np.ndarray, size: int) -> list[str]:
    start = process_time()
    Sieve(size, task="classification", random_state=0).fit(X, y)
    fit = process_time() - start
    run_study(X, y, n_features_to_select=size, task="classification", n_jobs=1)
    study = process_time() - start - fit
    return [f"{fit:.1f}", f"{study:.1f}", f"{study / fit:.0f}"]


def main() -> None:
    options, rows = parser_for(__doc__, list(SIZES)).parse_args(), []
    cost(np.random.default_rng(0).normal(size=(40, 5)), np.arange(40) % 2, 1)  # imports
    for name in options.sets:
        if name == "cells":
            rows.append([name, *cost(*atlas(CELLS)[:2], SIZES[name])])
        elif data := load(options.data, name):
            rows.append([name, *cost(data["X"], data["y"], SIZES[name])])
    print(markdown(machine(), ["Data", "One fit (s)", "Study (s)", "Ratio"], rows))


if __name__ == "__main__":
    main()
