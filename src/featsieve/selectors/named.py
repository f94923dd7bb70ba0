"""Selectors by name."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sklearn.base import clone

from featsieve.messages import listed, parameter
from featsieve.selectors.baseline import Baseline
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.sieve import Sieve
from featsieve.selectors.sparse_centroid_encoder import SparseCentroidEncoder
from featsieve.selectors.sparse_centroid_encoder_cv import SparseCentroidEncoderCV
from featsieve.selectors.sparse_mlp_classifier import SparseMLPClassifier
from featsieve.selectors.sparse_mlp_regressor import SparseMLPRegressor
from featsieve.tasks.target import Task


class Entry(NamedTuple):
    selectors: list[RankingSelector]  # the first that can do the task is used
    parameters: dict[str, str]  # the selector's parameter behind each option


def _networks(penalty: Literal["l21-2", "l21"]) -> list[RankingSelector]:
    return [SparseMLPClassifier(penalty=penalty), SparseMLPRegressor(penalty=penalty)]


_DEVICE = {"device": "device"}
_NETWORK = _DEVICE | {"alpha": "alpha", "hidden": "hidden_layer_sizes", "max_iter": "max_iter"}
_CANDIDATES = {"candidates": "candidates"}
_PANEL = ("include", "candidates", "feature_groups", "costs", "min_markers", "variation")
_SIEVE = _DEVICE | {name: name for name in ("loss", "class_weight", *_PANEL)}
METHODS = {
    "sieve": Entry([Sieve()], _SIEVE),
    "anova": Entry([Baseline(method="anova")], _CANDIDATES),
    "lasso": Entry([Baseline(method="lasso")], _CANDIDATES),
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

    def declared_task(self) -> None:
        """A name leaves it open."""

    def for_task(self, task: Task) -> RankingSelector:
        selectors, parameters = METHODS[self.name]
        able = [one for one in selectors if one.declared_task() in (None, task)]
        if not able:
            raise ValueError(
                f"{parameter('selector', self.name)} cannot do the task {task}; the sieve can."
            )
        settings = {parameters[name]: value for name, value in self.options.items()}
        return clone(able[0]).set_params(**settings)
