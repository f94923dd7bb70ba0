"""The migration from format 1, which was a dump of each object's attributes under its class's name.

The names here are those of the release that wrote format 1, so no renaming in the library touches
this file. Nor does a field that format 2 gains, since that has a default.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

Node = dict[str, Any]

KINDS = {
    "Sieve": "sieve",
    "StabilitySelector": "stability",
    "SparseCentroidEncoder": "sparse-centroid-encoder",
    "SparseCentroidEncoderCV": "tuned-sparse-centroid-encoder",
    "SparseMLPClassifier": "sparse-network-classifier",
    "SparseMLPRegressor": "sparse-network-regressor",
    "CentroidEncoder": "centroid-encoder",
    "PanelModel": "panel-model",
    "PanelNetwork": "network",
}

_FEATURES = {"n_features": "n_features_in_", "feature_names": "feature_names_in_"}
_TRANSFORMER = _FEATURES | {"output": "_sklearn_output_config"}
_RANKING = _TRANSFORMER | {
    "ranks": "ranking_",
    "scores": "scores_",
    "panel_size": "n_features_to_select_",
    "panel_ends": "_ends",
}
_GATED = _RANKING | {"classes": "classes_", "iterations": "n_iter_"}
_SPARSE_NETWORK = _RANKING | {
    "network": "_predictor",
    "strength": "alpha_",
    "refitted": "refitted_",
    "tuning": "path_",
    "losses": "loss_curve_",
}

# For each class, the attribute that held each of the words of format 2.
WORDS = {
    "Sieve": _RANKING | {"task": "task_", "classes": "classes_", "tuning": "cv_results_"},
    "StabilitySelector": _RANKING | {"stability": "stability_", "false_share": "false_share_"},
    "SparseCentroidEncoder": {
        **_GATED,
        "gates": "gates_",
        "elbow": "n_features_at_elbow_",
        "centres": "centers_",
        "centre_classes": "center_classes_",
        "strength": "alpha_",
        "losses": "loss_curve_",
        "penalties": "penalty_curve_",
    },
    "SparseCentroidEncoderCV": {
        **_GATED,
        "tuning": "cv_results_",
        "best_settings": "best_params_",
        "best_score": "best_score_",
        "best": "best_estimator_",
    },
    "SparseMLPClassifier": _SPARSE_NETWORK | {"classes": "classes_"},
    "SparseMLPRegressor": _SPARSE_NETWORK | {"centre": "_centre", "spread": "_spread"},
    "CentroidEncoder": {
        **_TRANSFORMER,
        "n_components": "_n_features_out",
        "classes": "classes_",
        "iterations": "n_iter_",
        "encoder": "_encoder",
        "classifier": "_softmax",
    },
    "PanelModel": {
        **_FEATURES,
        "task": "task_",
        "target_names": "target_names_",
        "layer": "layer_",
        "normalisation": "_normalisation",
        "selector": "selector_",
        "panel": "_panel",
        "predictor": "predictor_",
        "required": "_required",
        "empty": "_empty",
        "needs_counts": "_needs_counts",
        "ranges": "_ranges",
        "fingerprints": "_fingerprints",
    },
    "PanelNetwork": {
        "n_features": "n_features_in_",
        "network": "_predictor",
        "target": "_decoder",
        "class_order": "_sorted",
    },
    "Predictor": {"columns": "columns", "scaling": "scaling", "layers": "network"},
    "Network": {"weights": "weights", "biases": "biases", "activations": "activations"},
    "Scaling": {"centre": "centre", "spread": "spread"},
    "Normalisation": {word: word for word in ("reference", "geometric", "usual_depth")},
    "Ranges": {"low": "low", "high": "high"},
    "Fingerprints": {"columns": "columns", "edges": "edges", "hashes": "hashes"},
    "Classes": {"classes": "labels"},
    "Quantities": {"centre": "centre", "spread": "spread"},
    "Labels": {"labels": "present"},
    "Survival": {},
}
SOMETIMES_UNSET = {"feature_names_in_", "_sklearn_output_config", "_ends", "_sorted"}
ACTIVATIONS = {"Identity": "identity", "ReLU": "relu", "Tanh": "tanh"}
TASKS = {
    "Classes": "classification",
    "Quantities": "regression",
    "Labels": "multilabel",
    "Survival": "survival",
}

_GATED_SETTINGS = "n_features_to_select n_centers hidden_layer_sizes max_iter device verbose"
_SPARSE_NETWORK_SETTINGS = (
    "n_features_to_select hidden_layer_sizes activation penalty alpha prune_hidden solver "
    "learning_rate_init zero_threshold max_iter cv device verbose"
)
# All of them also had a random_state.
SETTINGS = {
    "Sieve": "n_features_to_select task include exclude feature_groups class_weight loss cv "
    "device n_jobs verbose",
    "StabilitySelector": "selector n_features_to_select n_resamples sample_fraction decoys n_jobs "
    "verbose",
    "SparseCentroidEncoder": f"{_GATED_SETTINGS} alpha",
    "SparseCentroidEncoderCV": f"{_GATED_SETTINGS} alphas cv n_jobs",
    "SparseMLPClassifier": _SPARSE_NETWORK_SETTINGS,
    "SparseMLPRegressor": _SPARSE_NETWORK_SETTINGS,
    "CentroidEncoder": "n_components hidden_layer_sizes alpha max_iter device",
    "PanelModel": "selector estimator normalize check_scale",
    "PanelNetwork": "task",
}


def migrated(manifest: Node, arrays: Mapping[str, Any]) -> Node:
    """The format-2 document of the model in a format-1 file."""
    return _converted(manifest["model"], arrays, fitted=True)


def _converted(node: Any, arrays: Mapping[str, Any], *, fitted: bool) -> Any:
    """Tuples, dicts, arrays of objects and random states have the same tags in both formats."""
    match node:
        case list():
            return [_converted(item, arrays, fitted=fitted) for item in node]
        case {"array": key}:
            return arrays[key]
        case {"scalar": key}:
            scalar = arrays[key]
            return scalar.item() if scalar.dtype.kind in "biufU" else {"scalar": scalar}
        case {"object": [name, state]}:
            return _object(name, state, arrays, fitted=fitted)
        case dict():
            return {tag: _converted(item, arrays, fitted=fitted) for tag, item in node.items()}
    return node


def _object(name: str, state: Node, arrays: Mapping[str, Any], *, fitted: bool) -> Any:
    if name in ACTIVATIONS:
        return ACTIVATIONS[name]
    if name not in WORDS:
        return _converted(_splitter(name, state), arrays, fitted=False)
    record: Node = {}
    if name in TASKS:
        record["task"] = TASKS[name]
    if name in KINDS:
        words = [*SETTINGS[name].split(), "random_state"]
        record["kind"] = KINDS[name]
        record["settings"] = {word: _converted(state[word], arrays, fitted=False) for word in words}
    if fitted:
        for word, attribute in WORDS[name].items():
            node = state.get(attribute) if attribute in SOMETIMES_UNSET else state[attribute]
            record[word] = _field(word, _converted(node, arrays, fitted=True))
    if name == "Normalisation":
        # A gap counted as 0 in a sample's total, as it does if its gene has no share of one.
        shares = None if record["geometric"] else np.zeros(len(record["reference"]), np.float32)
        record |= {"kind": "depth", "shares": shares}
    return record


def _field(word: str, node: Any) -> Any:
    """The fields whose form has changed."""
    match word, node:
        case "feature_names", {"objects": names}:
            return names
        case "tuning", {"dict": columns}:
            return dict(columns)
        case "centre" | "spread", float():
            return np.array(node)
    return node


def _splitter(name: str, state: Node) -> Node:
    """A splitter's attributes are its arguments, but for these."""
    derived = {"cv", "cvargs", "unique_folds", "_default_test_size"}
    if name == "TimeSeriesSplit":
        derived |= {"shuffle", "random_state"}
    arguments = [[key, value] for key, value in state.items() if key not in derived]
    repeated = state["cvargs"]["dict"] if "cvargs" in state else []
    return {"splitter": [name, {"dict": arguments + repeated}]}
