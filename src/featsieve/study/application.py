"""A model's predictions for a new data set, and what their reader should know."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from featsieve.data.dataset import Dataset
from featsieve.data.levels import OTHER
from featsieve.data.objects import with_annotations
from featsieve.messages import counted, listed, parameter, quoted
from featsieve.model.adaptation import adapted
from featsieve.model.disclosure import imputation_note, prevalence_note, threshold_note
from featsieve.model.novelty import FLAGGED
from featsieve.model.panel_model import PanelModel
from featsieve.preprocessing.depth import normalisation_note
from featsieve.report.tables import rounded
from featsieve.study.notes import tell
from featsieve.study.saved_model import scale_checked


def reading_options(model: PanelModel) -> dict[str, Any]:
    """What `read_dataset` needs to read a file for this model, labelled or not."""
    return {
        "only": list(model.required_names_),
        "annotations": model.covariate_names_,
        "usual_layout": model.layout_,
        "with_labels": False,
    }


def apply_model(
    model: PanelModel,
    data: Dataset,
    *,
    subset: bool = False,
    any_scale: bool = False,
    recentre: bool = False,
    at_time: Sequence[float] = (),
) -> pd.DataFrame:
    """A row for each sample: its predictions, or with `subset` the panel's normalised values.

    For survival, each of the times `at_time` adds the chance of being event-free then.
    """
    if subset and at_time:
        raise ValueError(f"{parameter('at_time')} does not apply to {parameter('subset', True)}.")
    if model.predictor_ is None and not subset:
        raise ValueError(
            "The panel was chosen without a target, so there is none to predict. "
            f"{parameter('subset', True)} gives its columns."
        )
    tell(*data.notes)
    names = [] if subset else model.covariate_names_
    covariates = with_annotations(data, names).annotations[names] if names else None
    model, _ = scale_checked(
        model, data.X, data.feature_names, any_scale, recentre, covariates=covariates
    )
    values = model.transform(data.X, data.feature_names)
    tell(*_notes(model, data, values, at_time, predicting=not subset))
    table = values
    if not subset:
        table = rounded(
            model.predict_table(data.X, data.feature_names, covariates=covariates, at_time=at_time)
        )
        if n_unfamiliar := int(table.get("unfamiliar", pd.Series()).sum()):
            tell(
                f"{n_unfamiliar:,} of the {counted(len(table), 'sample')} are unfamiliar: unlike "
                f"any class in training. By chance, about {FLAGGED:.0%} of known kinds are."
            )
    table = table.reset_index(drop=True)
    table.insert(0, "sample", list(data.places), allow_duplicates=True)
    return table


def _for_times(model: PanelModel, at_time: Sequence[float]) -> PanelModel:
    """With the horizon of the first column of risks."""
    return adapted(model, None, at_time[0]) if len(at_time) and at_time[0] else model


def _notes(
    model: PanelModel,
    data: Dataset,
    values: pd.DataFrame,
    at_time: Sequence[float],
    *,
    predicting: bool,
) -> Iterator[str]:
    if note := normalisation_note(model.normalize, model.kinds_[model.panel_]):
        yield f"{note}, as they were for training."
    if model.harmonize:
        yield "The samples are standardised as one cohort, so each result depends on them all."
    if data.id_column is None:
        yield _without_ids(data)
    inputs = model.panel_values(data.X, data.feature_names)
    missing = np.isnan(inputs)
    if len(blank := np.flatnonzero(model.are_blank(inputs))):
        places = listed(data.places[row] for row in blank.tolist())
        yield f"Left {counted(len(blank), 'sample')} blank, with nothing measured: {places}."
    if predicting and (partial := int(missing.any(axis=1).sum()) - len(blank)):
        with_missing = model.panel_names_[np.delete(missing, blank, axis=0).any(axis=0)].tolist()
        fills = imputation_note(model, with_missing)
        yield f"Filled missing values in {counted(partial, 'sample')} with {fills}."
    if predicting:
        yield from _on_unknown_levels(values, inputs == OTHER)
        yield from filter(
            None, [threshold_note(_for_times(model, at_time)), prevalence_note(model)]
        )
    if predicting and (seen := model.count_training_rows(data.X, data.feature_names)):
        yield f"The model was trained on {seen:,} of these samples, so it predicts them too well."


def _on_unknown_levels(values: pd.DataFrame, unknown: np.ndarray) -> Iterator[str]:
    categories = np.flatnonzero(values.dtypes == "category")
    for j in categories[unknown[:, categories].any(axis=0)]:
        cells = values.iloc[unknown[:, j], j]
        yield (
            f"In {counted(len(cells), 'sample')}, {quoted(values.columns[j])} has a level that was "
            f"rare or absent in training: {listed(cells.unique())}."
        )


def _without_ids(data: Dataset) -> str:
    variety = data.descriptors.nunique()
    variety = variety[variety > max(2, len(data.places) / 10)]  # any fewer are classes
    option = parameter("id_column", str(variety.idxmax()) if len(variety) else None)
    return (
        "No column tells the samples apart, so they are named by their place in the file. "
        f"{option} names them by a column."
    )
