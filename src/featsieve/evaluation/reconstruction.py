"""Without a target, a panel is scored by how well it predicts the table itself."""

from dataclasses import replace

import numpy as np

from featsieve.engine.arrays import HostArray
from featsieve.engine.scaling import Scaling
from featsieve.engine.tables import Table, columns_of, narrowed
from featsieve.evaluation.predictions import Fold, Line, Predictions
from featsieve.model.panel_model import PanelModel
from featsieve.model.prediction.fitting import fit_predictors
from featsieve.model.prediction.training import Selection
from featsieve.model.training_set import TrainingSet
from featsieve.tasks.regression import Quantities
from featsieve.tasks.unsupervised import Structure

RECONSTRUCTED_COLUMNS = 256


def reconstruction(
    line: Line, k: int, fold: Fold, model: PanelModel, training: TrainingSet, test: Table
) -> Predictions:
    """Every panel is scored on the same columns. It knows its own, so their share is chance."""
    rng, panel = np.random.default_rng([training.seed, fold.number]), np.sort(model.panel_)
    columns: HostArray = np.sort(rng.permutation(test.shape[1])[:RECONSTRUCTED_COLUMNS])
    if (inside := np.isin(columns, panel)).all():
        raise ValueError("The panel holds every feature, so none is left to reconstruct.")
    known = columns_of(training.table, columns)
    scaling = Scaling.measure(known, rng)
    seen, unseen = scaling.apply(known), scaling.apply(columns_of(test, columns))
    samples = replace(training.samples, target=Quantities.of(seen[:, ~inside]))
    (predictor,) = fit_predictors(
        model.estimator,
        training.table,
        samples,
        [Selection(panel)],
        training.seed,
        model.decision(),
    )
    truth, predicted = Structure(unseen, seen.mean(axis=0), np.ones(len(columns))), unseen.copy()
    predicted[:, ~inside] = predictor.predict(narrowed(test, panel)).reshape(len(unseen), -1)
    variation = np.square(unseen - truth.centre).sum(axis=0)
    chance = {"r2": variation[inside].sum() / variation.sum()}
    return Predictions(line, k, fold, truth, predicted, predicted, model, chance=chance)
