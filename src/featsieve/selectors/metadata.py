"""Passing groups, covariates and weights to any scikit-learn estimator that can use them."""

from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from featsieve.messages import parameter


def fit_arguments(estimator: Any, **metadata: Any) -> dict[str, Any]:
    """The keyword arguments of `fit` that carry the metadata that is not None."""
    arguments: dict[str, Any] = {}
    for name, value in metadata.items():
        if value is None:
            continue
        keywords = _keywords(estimator, name)
        if not keywords and name != "groups":  # an estimator that takes no groups makes no splits
            raise ValueError(_refusal(estimator, name))
        arguments |= dict.fromkeys(keywords, value)
    return arguments


def _keywords(estimator: Any, name: str) -> list[str]:
    if not hasattr(estimator, "fit"):  # a pipeline's "passthrough"
        return []
    if has_fit_parameter(estimator, name):
        return [name]
    if get_config()["enable_metadata_routing"]:
        return list(get_routing_for_object(estimator).consumes("fit", [name]))
    if isinstance(estimator, Pipeline):
        # Every step that splits must keep groups together; weights are for the predictor.
        steps = estimator.steps if name == "groups" else estimator.steps[-1:]
        return [f"{title}__{key}" for title, step in steps for key in _keywords(step, name)]
    if name == "groups" and hasattr(estimator, "cv"):
        return list(get_routing_for_object(estimator.cv).consumes("split", [name]))
    if hasattr(estimator, "estimator") and has_fit_parameter(estimator, "params"):  # a search
        return _keywords(estimator.estimator, name)
    return []


def _refusal(estimator: Any, name: str) -> str:
    message = f"{type(estimator).__name__} cannot use {parameter(name)}."
    if get_config()["enable_metadata_routing"]:
        message += f" Under metadata routing, a step asks for it by set_fit_request({name}=True)."
    return message
