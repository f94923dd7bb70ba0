"""Find the few features that matter."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from featsieve.methods.centroid_encoder import CentroidEncoder
    from featsieve.methods.sieve import Sieve
    from featsieve.methods.sparse_centroid_encoder import SparseCentroidEncoder
    from featsieve.methods.sparse_centroid_encoder_cv import SparseCentroidEncoderCV
    from featsieve.methods.sparse_mlp_classifier import SparseMLPClassifier
    from featsieve.methods.sparse_mlp_regressor import SparseMLPRegressor

__all__ = [
    "CentroidEncoder",
    "Sieve",
    "SparseCentroidEncoder",
    "SparseCentroidEncoderCV",
    "SparseMLPClassifier",
    "SparseMLPRegressor",
]

# Imported on first use, so that `featsieve --help` does not wait for scikit-learn.
_HOMES = {
    "CentroidEncoder": "methods.centroid_encoder",
    "Sieve": "methods.sieve",
    "SparseCentroidEncoder": "methods.sparse_centroid_encoder",
    "SparseCentroidEncoderCV": "methods.sparse_centroid_encoder_cv",
    "SparseMLPClassifier": "methods.sparse_mlp_classifier",
    "SparseMLPRegressor": "methods.sparse_mlp_regressor",
}


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("featsieve.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'featsieve' has no attribute {name!r}")
    return getattr(import_module(f"featsieve.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
