"""Which of a panel's genes it can least afford to lose, as when a probe fails."""

import numpy as np
import pandas as pd

from featsieve.data.levels import levels_among, with_levels
from featsieve.engine.tables import dense, read
from featsieve.model.panel_inputs import MOST_DENSE
from featsieve.model.panel_model import PanelModel
from featsieve.model.training_set import TrainingSet
from featsieve.tasks.classification import Classes
from featsieve.tasks.splits import stratified_sample

MOST_CELLS, MOST_GENES = 2000, 100


def losses(model: PanelModel, training: TrainingSet, classes: Classes) -> pd.DataFrame:
    """The balanced accuracy lost without each of the best genes, and the type that loses most.

    These are training cells, as no others have been held out from this panel.
    """
    if len(model.panel_) < 2:
        return pd.DataFrame()
    rows = np.flatnonzero(stratified_sample(classes.codes, MOST_CELLS, np.random.default_rng(0)))
    columns, truth = model.preprocessor_.needed(model.panel_), classes.codes[rows]
    levels = levels_among(model.preprocessor_.levels, columns)
    values = read(training.raw, rows, columns)
    table = with_levels(dense(values) if len(columns) <= MOST_DENSE else values, levels)
    names, samples = model.required_names_, training.samples.of_rows(rows)

    def recalls(own: PanelModel) -> pd.Series:
        calls = own.predictor_.predict(own.predictor_inputs(table, names, samples))
        return pd.Series(classes.codes_of(calls) == truth).groupby(truth).mean()

    others = (model.without(gene) for gene in model.panel_names_[:MOST_GENES])
    lost = recalls(model) - pd.DataFrame([*map(recalls, others)])
    return pd.DataFrame(
        {
            "loss_without": lost.mean(axis=1),
            "type_most_hurt": classes.labels[lost.idxmax(axis=1)],
            "its_loss": lost.max(axis=1),
        }
    )
