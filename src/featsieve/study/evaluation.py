"""Held-out scores on a data set: of a method, a given panel or a saved model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from featsieve.data.dataset import Dataset
from featsieve.evaluation.evaluate import evaluate
from featsieve.evaluation.summary import Evaluation
from featsieve.messages import parameter
from featsieve.model.panel_model import PanelModel
from featsieve.study.datasets import with_annotations
from featsieve.study.inputs import Inputs
from featsieve.study.methods import Method, selector_for, set_up, suited_to
from featsieve.study.notes import tell
from featsieve.study.plan import Plan
from featsieve.study.saved_model import scale_checked, with_models_names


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
    random_state: int,
    verbose: bool,
    **settings: Any,
) -> Evaluation:
    """Score the model and the panel, or the method if there is neither."""
    plan = Plan(**settings)
    data = data if model or panel else suited_to(method, data)
    inputs = inputs_for_model(data, plan, model)

    data, contenders = inputs.data, dict[str, Any]()
    if model:
        contenders["model"] = scale_checked(model, data, any_scale=any_scale, recentre=recentre)
    if panel:
        contenders["panel"] = data.spelled(panel, parameter("panel"))
    if not contenders:
        selector = selector_for(inputs, method, max(ks) if ks else None)
        contenders[method.name] = set_up(
            selector, inputs, n_jobs=None, seed=random_state, verbose=verbose
        )
    compared: dict[str, Any] = {"baselines": baselines} if baselines else {}
    runs: dict[str, Any] = {"n_jobs": n_jobs, "random_state": random_state, "verbose": verbose}
    return evaluate_inputs(contenders, inputs, plan, ks=ks, scoring=scoring, **runs, **compared)


def inputs_for_model(data: Dataset, plan: Plan, model: PanelModel | None) -> Inputs:
    """A model that predicts from covariates names them itself."""
    if model:
        data = with_models_names(model, data)
        if plan.covariates is None and model.covariate_names_:
            data = with_annotations(data, model.covariate_names_)
            plan = replace(plan, covariates=data.annotations[model.covariate_names_])
    inputs = Inputs.of(data, plan, model)
    tell(*inputs.notes)
    return inputs


def evaluate_inputs(
    contenders: dict[str, Any], inputs: Inputs, plan: Plan, **options: Any
) -> Evaluation:
    return evaluate(
        contenders,
        inputs.data.X,
        inputs.y,
        cv=inputs.cv,
        independent=True,  # any replicates are in the groups by now
        keep=inputs.keep,
        task=inputs.task,
        normalize=inputs.normalize,
        feature_names=inputs.data.feature_names,
        **plan.predictor,
        **inputs.known,
        **options,
    )
