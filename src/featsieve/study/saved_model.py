"""A saved model, and whether a new file suits it."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from featsieve.data.dataset import Dataset
from featsieve.data.matching import renamed, require_features
from featsieve.messages import parameter
from featsieve.model.panel_model import PanelModel
from featsieve.model.storage.saved import load
from featsieve.study.notes import tell
from featsieve.study.outputs import MODEL_FILE

RECENTRING_ASSUMES = "assumes that these samples have about the training mix of classes or outcomes"


def model_file(path: Path) -> Path:
    return path / MODEL_FILE if path.is_dir() else path


def load_model(path: Path) -> PanelModel:
    """The model in a file, or in a study's folder."""
    model = load(model_file(path))
    if not isinstance(model, PanelModel):
        raise ValueError(f"{path} holds a {type(model).__name__}, and not a PanelModel.")
    return model


def validation_options(model: PanelModel) -> dict[str, Any]:
    """What `read_dataset` needs to read a labelled file for this model."""
    return {"usual_features": list(model.required_names_), "usual_layer": model.layer_}


def scale_checked(
    model: PanelModel, data: Dataset, *, any_scale: bool, recentre: bool
) -> PanelModel:
    """Stop at values on another scale. The model that is returned does not check them again."""
    if recentre:
        model = model.recentred(data.X, data.feature_names)
        tell(f"Moved each feature to its training mean, which {RECENTRING_ASSUMES}.")
    if problem := model.scale_problem(data.X, data.feature_names):
        if not any_scale:
            raise ValueError(
                f"{problem} Give values of the kind that it was trained on, or go on with "
                f"{parameter('any_scale', True)}. For a shift between sites or batches, "
                f"{parameter('recentre', True)} moves each feature to its training mean, which "
                f"{RECENTRING_ASSUMES}."
            )
        tell(problem)
    return copy(model).set_params(check_scale=False)


def with_models_names(model: PanelModel, data: Dataset) -> Dataset:
    """The data with the model's spelling of its features, which its reference genes go by."""
    wanted, names = list(model.required_names_), list(data.feature_names)
    names, notes = renamed(names, wanted, require_features(wanted, names))
    return replace(data, feature_names=np.array(names, dtype=object), notes=[*data.notes, *notes])
