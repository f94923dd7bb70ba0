"""Held-out scores on a data set: of a method, a given panel or a saved model."""

from collections.abc import Sequence
from typing import Any

from featsieve.data.dataset import Dataset
from featsieve.evaluation.evaluate import evaluation_of
from featsieve.evaluation.summary import Evaluation
from featsieve.messages import parameter
from featsieve.model.panel_model import PanelModel
from featsieve.selectors.named import Method
from featsieve.study.saved_model import frozen_setup


def evaluate_dataset(
    data: Dataset,
    *,
    method: Method,
    panel: Sequence[str] | None,
    model: PanelModel | None,
    any_scale: bool,
    recentre: bool,
    ks: Sequence[int] | None,
    baselines: Sequence[str] | None,
    scoring: str | None,
    n_jobs: int | None,
    verbose: bool,
    **settings: Any,
) -> Evaluation:
    """Score the model and the panel, or the method if there is neither."""
    given: dict[str, Any] = {"model": model} if model else {}
    if panel:
        given["panel"] = data.spelled(panel, parameter("panel"))
    if not given:
        given[method.name] = method
        settings = {
            "min_detection": "auto",
            "n_features_to_select": max(ks) if ks else None,
        } | settings
    setup, _ = frozen_setup(given, data, None, any_scale, recentre, **settings)
    return evaluation_of(
        setup,
        ks=ks,
        cv=settings.get("folds"),
        scoring=scoring,
        baselines=baselines,
        n_jobs=n_jobs,
        verbose=verbose,
    )
