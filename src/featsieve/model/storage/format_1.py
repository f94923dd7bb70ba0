"""The migration from format 1, which was a dump of each object's attributes under its class's name.

The names here are those of the release that wrote it, so no renaming in the library touches them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from featsieve.model.storage.format_2 import Node, regrouped, with_positive_class

ESTIMATORS = {
    "Sieve": "sieve",
    "StabilitySelector": "stability",
    "SparseCentroidEncoder": "sparse-centroid-encoder",
    "SparseCentroidEncoderCV": "tuned-sparse-centroid-encoder",
    "SparseMLPClassifier": "sparse-network-classifier",
    "SparseMLPRegressor": "sparse-network-regressor",
    "CentroidEncoder": "centroid-encoder",
    "PanelModel": "panel-model",
    "PanelNetwork": "predictor",
}
KINDS = {
    **ESTIMATORS,
    **{name: name.lower() for name in ("Identity", "ReLU", "Tanh", "Scaling")},
    **{name: name.lower() for name in ("Normalisation", "Ranges", "Fingerprints")},
    "Predictor": "network",
    "Network": "layers",
    "Classes": "classification-target",
    "Quantities": "regression-target",
    "Labels": "multilabel-target",
    "Survival": "survival-target",
}
RENAMED = {
    "n_features_in": "n_features",
    "feature_names_in": "feature_names",
    "sorted": "class_order",
}


def migrated(node: Any, arrays: Mapping[str, Any], *, fitted: bool = True) -> Any:
    """The format-3 document. Tuples, dicts and random states have the same tags in both."""
    match node:
        case list():
            return [migrated(item, arrays, fitted=fitted) for item in node]
        case {"array": key}:
            return arrays[key]
        case {"scalar": key}:
            scalar = arrays[key]
            return scalar.item() if scalar.dtype.kind in "biufU" else {"scalar": scalar}
        case {"object": [name, state]} if name in KINDS:
            return _record(name, state, arrays, fitted=fitted)
        case {"object": [name, state]}:
            return migrated(_splitter(name, state), arrays)
        case dict():
            return {tag: migrated(item, arrays, fitted=fitted) for tag, item in node.items()}
    return node


def _record(name: str, state: Node, arrays: Mapping[str, Any], *, fitted: bool) -> Node:
    record: Node = {"kind": KINDS[name]}
    for attribute, node in state.items():
        word = attribute.strip("_")
        if name in ESTIMATORS and word == attribute:
            record.setdefault("settings", {})[word] = migrated(node, arrays, fitted=False)
        elif fitted:
            record[RENAMED.get(word, word)] = migrated(node, arrays)
    return _reformed(name, record) if fitted else record


def _reformed(name: str, record: Node) -> Node:
    """The fields whose form has changed, and without those that now follow from others."""
    if "feature_names" in record:
        record["feature_names"] = record["feature_names"]["objects"]
    match name:
        case "SparseMLPClassifier" | "SparseMLPRegressor":
            for word in ("coefs", "intercepts", "hidden_layer_sizes", "n_iter"):
                del record[word]
        case "PanelNetwork":
            record.pop("classes", None)
            record["model"] = record.pop("predictor")
        case "Scaling":
            record["limit"] = 5.0
        case "Normalisation":
            # A missing count was 0 in a sample's total, as it is if its gene has no share of one.
            record["shares"] = np.zeros(len(record["reference"]), np.float32)
        case "Classes":
            return with_positive_class(record)
        case "PanelModel":
            return regrouped(record)
    return record


def _splitter(name: str, state: Node) -> Node:
    """A splitter's attributes are its arguments, but for these."""
    derived = {"cv", "cvargs", "unique_folds", "_default_test_size"}
    if name == "TimeSeriesSplit":
        derived |= {"shuffle", "random_state"}
    arguments = [[key, value] for key, value in state.items() if key not in derived]
    repeated = state["cvargs"]["dict"] if "cvargs" in state else []
    return {"splitter": [name, {"dict": arguments + repeated}]}
