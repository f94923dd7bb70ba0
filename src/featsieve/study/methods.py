"""Selectors by name, and their setting up for one study."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sklearn.base import clone

from featsieve.data.dataset import Dataset
from featsieve.messages import listed, parameter
from featsieve.selectors.adapter import as_selector
from featsieve.selectors.baseline import Baseline
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.sieve import Sieve
from featsieve.selectors.sparse_centroid_encoder import SparseCentroidEncoder
from featsieve.selectors.sparse_centroid_encoder_cv import SparseCentroidEncoderCV
from featsieve.selectors.sparse_mlp_classifier import SparseMLPClassifier
from featsieve.selectors.sparse_mlp_regressor import SparseMLPRegressor
from featsieve.study.datasets import without_categories
from featsieve.study.inputs import Inputs
from featsieve.tasks.target import Task


class Entry(NamedTuple):
    selectors: list[RankingSelector]  # the first that can do the task is used
    parameters: dict[str, str]  # the selector's parameter behind each option


def _networks(penalty: Literal["l21-2", "l21"]) -> list[RankingSelector]:
    return [SparseMLPClassifier(penalty=penalty), SparseMLPRegressor(penalty=penalty)]


_DEVICE = {"device": "device"}
_NETWORK = _DEVICE | {"alpha": "alpha", "hidden": "hidden_layer_sizes", "max_iter": "max_iter"}
_PANEL = ("include", "feature_groups", "costs", "min_markers", "variation")
_SIEVE = _DEVICE | {name: name for name in ("loss", "class_weight", *_PANEL)}
METHODS = {
    "sieve": Entry([Sieve()], _SIEVE),
    "anova": Entry([Baseline(method="anova")], {}),
    "lasso": Entry([Baseline(method="lasso")], {}),
    "sce": Entry([SparseCentroidEncoder()], _NETWORK | {"centers": "n_centers"}),
    "sce-cv": Entry([SparseCentroidEncoderCV()], _DEVICE),
    "l21-2": Entry(_networks("l21-2"), _NETWORK),
    "l21": Entry(_networks("l21"), _NETWORK),
}


@dataclass(frozen=True)
class Method:
    """A selector that is named before the task and the features are known."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.name not in METHODS:
            raise ValueError(f"There is no method {self.name!r}. There are {listed(METHODS)}.")
        if foreign := sorted(self.options.keys() - METHODS[self.name].parameters):
            raise ValueError(
                f"{parameter(foreign[0])} does not apply to {parameter('selector', self.name)}."
            )

    def selector(self, task: Task) -> RankingSelector:
        selectors, parameters = METHODS[self.name]
        able = [one for one in selectors if one.declared_task() in (None, task)]
        if not able:
            raise ValueError(
                f"{parameter('selector', self.name)} cannot do the task {task}; the sieve can."
            )
        settings = {parameters[name]: value for name, value in self.options.items()}
        return clone(able[0]).set_params(**settings)


def declared_task(selector: Any) -> Task | None:
    """The task that a selector is set to or built for. A method's name leaves it open."""
    return None if isinstance(selector, str | Method) else as_selector(selector).declared_task()


def suited_to(selector: Any, data: Dataset) -> Dataset:
    """The data with only such features as a method's name, a `Method` or a selector can take."""
    if isinstance(selector, str | Method):
        method = Method(selector) if isinstance(selector, str) else selector
        selector = METHODS[method.name].selectors[0]
    return data if as_selector(selector).takes_categories else without_categories(data)


def selector_for(inputs: Inputs, selector: Any, size: int | str | None) -> Any:
    """A selector of this size, from a method's name, a `Method` or a selector."""
    if selector is None or isinstance(selector, str):
        selector = Method(selector or "sieve")
    if isinstance(selector, Method):
        selector = selector.selector(inputs.task)
    inputs.notes.extend(inputs.design.notes(selector))
    if size is None:
        return clone(selector)
    if "n_features_to_select" not in selector.get_params():
        raise ValueError(
            f"A {type(selector).__name__} has no {parameter('n_features_to_select')}. Set the "
            "size on the selector itself."
        )
    return clone(selector).set_params(n_features_to_select=size)


def set_up(
    selector: Any, inputs: Inputs, *, n_jobs: int | None, seed: int, verbose: bool
) -> RankingSelector:
    """A copy with the study's task, design, folds, workers and seed, unless it has its own."""
    selector = inputs.design.applied(as_selector(selector))
    if isinstance(selector, Sieve) and n_jobs == -1:
        n_jobs = None  # its folds are done before a pool of workers would have started
    settings = selector.get_params(deep=False)
    wanted = {"task": inputs.task, "n_jobs": n_jobs, "random_state": seed, "verbose": verbose}
    if isinstance(inputs.cv, int):
        wanted["cv"] = inputs.cv
    unset = {name for name, value in settings.items() if value is None or value is False}
    return clone(selector).set_params(**{name: wanted[name] for name in unset & wanted.keys()})
