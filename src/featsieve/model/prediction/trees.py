"""Boosted trees, from LightGBM, under any task's loss."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from featsieve.data.levels import level_name, levels_of, with_training_codes
from featsieve.engine.arrays import HostArray
from featsieve.engine.ridge import SummedLoss
from featsieve.engine.tables import Piece, Table, read, stored_blocks
from featsieve.model.prediction.calibration import best_offsets
from featsieve.tasks.target import Target

USUAL_ROUNDS, MOST_ROUNDS, PATIENCE = 100, 600, 30
STEP = 1e-4  # of the finite difference that gives a loss's curvature
LEAST_CURVATURE = 1e-9
CELLS_FOR_THREADS = 2**20  # on fewer, threads cost more than they save
PARAMETERS = {
    "learning_rate": 0.06,
    "num_leaves": 15,
    "feature_fraction_bynode": 0.5,
    "lambda_l2": 2,
    "max_bin": 63,
    "cat_smooth": 5,
    "min_data_per_group": 20,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "feature_pre_filter": False,
    "deterministic": True,  # with the next, whatever the number of threads
    "force_col_wise": True,
    "verbose": -1,
}


@dataclass(frozen=True)
class Trees:
    """They read raw values, with missing ones and categories as they are."""

    text: str  # in LightGBM's own format
    loadings: HostArray  # (sums of trees, outputs)
    offsets: HostArray  # (outputs,)
    rounds: int
    levels: dict[int, list[str]] = field(default_factory=dict)  # of each category, by its position

    def outputs(self, table: Table) -> HostArray:
        from lightgbm import Booster

        table = with_training_codes(table, self.levels)
        booster, threads = Booster(model_str=self.text), _threads(table)
        sums = [
            booster.predict(_floats(piece), raw_score=True, num_threads=threads)
            for _, piece in stored_blocks(table, np.arange(table.shape[1]))
        ]
        return np.concatenate(sums).reshape(-1, len(self.loadings)) @ self.loadings + self.offsets

    def rescaled(self, factor: HostArray, offsets: HostArray) -> Self:
        loadings = factor * self.loadings
        return replace(self, loadings=loadings, offsets=factor * self.offsets + offsets)


def loadings_for(target: Target) -> HostArray:
    """Each output has a sum of trees, but two classes share one: their log odds."""
    n_outputs = target.supervision().outputs.shape[1]
    two_classes = n_outputs == 2 and target.as_classes() is not None
    return np.array([[-0.5, 0.5]]) if two_classes else np.eye(n_outputs)


def boost(
    table: Table,
    target: Target,
    weights: HostArray,
    rounds: int,
    train: HostArray,
    test: HostArray | None,
    seed: int,
) -> Trees:
    """Trees for the training rows. If `rounds` is 0, as many as are best for the test rows."""
    from lightgbm import Booster, Dataset

    weights, loadings = weights / weights[train].mean(), loadings_for(target)
    loss = target.of_rows(train).summed_loss(weights[train])
    offsets = best_offsets(np.zeros((len(train), loadings.shape[1])), loss, weights[train])
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], (len(train), 1))

    def outputs(sums: HostArray) -> HostArray:
        return (loadings.T @ sums.reshape(-1, len(loadings)).T).T + offsets

    def objective(sums: HostArray, _: Any) -> tuple[HostArray, HostArray]:
        slopes, curvatures = _derivatives(loss, outputs(sums), loadings, signs)
        return slopes.reshape(sums.shape), curvatures.reshape(sums.shape)

    values, levels = _floats(read(table, train)), levels_of(table)
    parameters = PARAMETERS | {
        "objective": "none",
        "num_class": len(loadings),
        "min_data_in_leaf": int(np.clip(len(train) // 20, 2, 20)),
        "num_threads": _threads(values),
        "seed": seed % 2**31,
    }
    known = Dataset(values, categorical_feature=list(levels), params=parameters)
    booster = Booster(parameters, known)
    if rounds or test is None:
        for _ in range(rounds := rounds or USUAL_ROUNDS):
            booster.update(fobj=objective)
    else:
        booster.add_valid(known.create_valid(_floats(read(table, test)), params=parameters), "test")
        test_loss, least = target.of_rows(test).summed_loss(weights[test]), np.inf
        for done in range(1, 1 + MOST_ROUNDS):
            booster.update(fobj=objective)
            (found,) = booster.eval_valid(lambda sums, _: ("", test_loss(outputs(sums))[0], False))
            least, rounds = min((least, rounds), (found[2], done))
            if done == rounds + PATIENCE:
                break
    names = {j: list(map(level_name, own)) for j, own in levels.items()}
    return Trees(booster.model_to_string(rounds), loadings, offsets, rounds, names)


def _derivatives(
    loss: SummedLoss, outputs: HostArray, loadings: HostArray, signs: HostArray
) -> tuple[HostArray, HostArray]:
    """Each row's first and second. Under random signs, the rows' effects on each other cancel."""
    slopes = loss(outputs)[1] @ loadings.T
    moved = np.column_stack([loss(outputs + STEP * signs * way)[1] @ way for way in loadings])
    return slopes, np.maximum(signs * (moved - slopes) / STEP, LEAST_CURVATURE)


def _floats(piece: Piece) -> Piece:
    return sparse.csr_matrix(piece, dtype=float) if sparse.issparse(piece) else piece.astype(float)


def _threads(table: Table) -> int:
    """0 stands for as many as OpenMP offers."""
    return int(table.shape[0] * table.shape[1] < CELLS_FOR_THREADS)
