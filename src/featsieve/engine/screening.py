"""Columns that cannot add anything, found before any training."""

import numpy as np

from featsieve.engine.arrays import HostArray, download
from featsieve.engine.design import Design

GRID = 256  # steps a standard deviation; columns that agree to one step are the same


def screen(design: Design) -> tuple[HostArray, HostArray]:
    """Split the positions of the columns into distinct ones and spare ones.

    The spare ones are the repeats of an earlier column, up to unit, offset and sign, and after
    them the constants.
    """
    constant = design.scaling.spread == 0
    varying = np.flatnonzero(~constant)
    firsts = np.unique(_fingerprints(design)[varying], axis=0, return_index=True)[1]
    spare = np.concatenate([np.delete(varying, firsts), np.flatnonzero(constant)])
    return varying[np.sort(firsts)], spare


def _fingerprints(design: Design) -> HostArray:
    # Whole numbers, so that the sums are exact in whatever order they are taken.
    mixers = np.random.default_rng(0).integers(-(2**20), 2**20, (design.n_rows, 4)).astype(float)
    sums = np.zeros((4, design.width))
    for rows, block in design.blocks():
        sums += mixers[rows].T @ np.rint(download(block) * GRID).astype(float)
    return (sums * np.where(sums[0] < 0, -1, 1)).astype(np.int64).T
