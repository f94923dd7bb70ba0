"""Find the few features that matter."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from featsieve.data.reading import read_dataset as read_dataset
    from featsieve.evaluation.evaluate import evaluate as evaluate
    from featsieve.model.panel_model import PanelModel as PanelModel
    from featsieve.model.storage.saved import load as load
    from featsieve.model.storage.saved import save as save
    from featsieve.selectors.baseline import Baseline as Baseline
    from featsieve.selectors.centroid_encoder import CentroidEncoder as CentroidEncoder
    from featsieve.selectors.description import describe_panel as describe_panel
    from featsieve.selectors.expression_limits import ExpressionLimits as ExpressionLimits
    from featsieve.selectors.sieve import Sieve as Sieve
    from featsieve.selectors.sparse_centroid_encoder import (
        SparseCentroidEncoder as SparseCentroidEncoder,
    )
    from featsieve.selectors.sparse_centroid_encoder_cv import (
        SparseCentroidEncoderCV as SparseCentroidEncoderCV,
    )
    from featsieve.selectors.sparse_mlp_classifier import SparseMLPClassifier as SparseMLPClassifier
    from featsieve.selectors.sparse_mlp_regressor import SparseMLPRegressor as SparseMLPRegressor
    from featsieve.selectors.stability import StabilitySelector as StabilitySelector
    from featsieve.selectors.terms import Term as Term
    from featsieve.study.markers import select_markers as select_markers
    from featsieve.study.study import Study as Study
    from featsieve.study.study import run_study as run_study
    from featsieve.study.validation import Validation as Validation
    from featsieve.study.validation import validate as validate

# Imported on first use, so that `featsieve --help` does not wait for scikit-learn.
_HOMES = {
    "Baseline": "selectors.baseline",
    "CentroidEncoder": "selectors.centroid_encoder",
    "ExpressionLimits": "selectors.expression_limits",
    "PanelModel": "model.panel_model",
    "Sieve": "selectors.sieve",
    "SparseCentroidEncoder": "selectors.sparse_centroid_encoder",
    "SparseCentroidEncoderCV": "selectors.sparse_centroid_encoder_cv",
    "SparseMLPClassifier": "selectors.sparse_mlp_classifier",
    "SparseMLPRegressor": "selectors.sparse_mlp_regressor",
    "StabilitySelector": "selectors.stability",
    "Study": "study.study",
    "Term": "selectors.terms",
    "Validation": "study.validation",
    "describe_panel": "selectors.description",
    "evaluate": "evaluation.evaluate",
    "load": "model.storage.saved",
    "read_dataset": "data.reading",
    "run_study": "study.study",
    "save": "model.storage.saved",
    "select_markers": "study.markers",
    "validate": "study.validation",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("featsieve.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'featsieve' has no attribute {name!r}")
    return getattr(import_module(f"featsieve.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
