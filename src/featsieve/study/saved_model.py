"""A saved model, and whether a new file suits it."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from featsieve.checks.shift import RECENTRING_ASSUMES
from featsieve.evaluation.setup import Setup
from featsieve.messages import parameter
from featsieve.model.panel_model import PanelModel
from featsieve.model.storage.saved import load
from featsieve.study.notes import tell
from featsieve.study.outputs import MODEL_FILE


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
    return {"usual_features": list(model.required_names_), "usual_layout": model.layout_}


def scale_checked(
    model: PanelModel, X: Any, names: Any, any_scale: bool, recentre: bool, **known: Any
) -> tuple[PanelModel, str | None]:
    """A model that does not check these values again, and any problem that was let pass."""
    if recentre:
        model = model.recentred(X, names)
        tell(f"Moved each feature to its training mean, which {RECENTRING_ASSUMES}.")
    if (problem := model.scale_problem(X, names, **known)) and not any_scale:
        raise ValueError(
            f"{problem} Give values of the kind that it was trained on, or go on with "
            f"{parameter('any_scale', True)}. For a shift between sites or batches, "
            f"{parameter('recentre', True)} moves each feature to its training mean, which "
            f"{RECENTRING_ASSUMES}."
        )
    tell(*filter(None, [problem or model.unchecked_note(X.shape[0])]))
    return copy(model).set_params(check_scale=False), problem


def frozen_setup(
    given: dict[str, Any], data: Any, y: Any, any_scale: bool, recentre: bool, **settings: Any
) -> tuple[Setup, str | None]:
    """For panels and a fitted `model` that are scored as they are; and any problem of scale."""
    setup = Setup.of(given, data, y, **settings)
    tell(*setup.notes)
    if "model" not in given:
        return setup, None
    known = {"covariates": setup.samples.covariates, "cohort": setup.samples.cohorts}
    model, problem = scale_checked(
        setup.contenders["model"], setup.table, setup.names, any_scale, recentre, **known
    )
    return replace(setup, contenders=setup.contenders | {"model": model}), problem
