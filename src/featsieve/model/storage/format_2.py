"""The migration from format 2. A field that format 3 gains has a default, and needs none.

A document that came from format 1 lacks the fields that format 2 gained.
"""

from typing import Any

import numpy as np

from featsieve.model.storage.former_positive import former_positive
from featsieve.model.storage.values import decode

Node = dict[str, Any]

RENAMED = {
    "output": "sklearn_output_config",
    "ranks": "ranking",
    "panel_size": "n_features_to_select",
    "panel_ends": "ends",
    "iterations": "n_iter",
    "elbow": "n_features_at_elbow",
    "centres": "centers",
    "centre_classes": "center_classes",
    "strength": "alpha",
    "losses": "loss_curve",
    "penalties": "penalty_curve",
    "standardised": "standardize_centers",
    "explained": "explained_variance_ratio",
    "stop": "stop_reason",
    "best_settings": "best_params",
    "n_components": "n_features_out",
}
UNSET_IF_NULL = ("feature_names", "output", "panel_ends", "class_order")


def migrated(estimator: Node) -> Node:
    """The format-3 document of an estimator in format 2."""
    if estimator["kind"] == "panel-model":
        estimator = _panel_model(dict(estimator))
    settings = dict(estimator["settings"])
    match settings:
        case {"selector": dict(selector)}:
            settings["selector"] = migrated(selector)
        case {"limits": {"limits": [min_detection, max_share]}}:
            limits = {"min_detection": min_detection, "max_share": max_share}
            settings["limits"] = {"kind": "expression-limits", "settings": limits}
    kept = {w: node for w, node in estimator.items() if node is not None or w not in UNSET_IF_NULL}
    return dict(_field(estimator["kind"], *each) for each in kept.items()) | {"settings": settings}


def _field(kind: str, word: str, node: Any) -> tuple[str, Any]:
    match word:
        case "tuning":
            table = node and {"dict": list(map(list, node.items()))}
            return "path" if kind.startswith("sparse-network") else "cv_results", table
        case "best":
            return "best_estimator", migrated(node)
        case "network":
            return "model" if kind == "predictor" else "predictor", _network(node)
        case "encoder" | "classifier":
            return word.replace("classifier", "softmax"), _network(node)
        case "centre" | "spread":
            return word, _number_or_vector(node)
    return RENAMED.get(word, word), node


def _network(node: Node) -> Node:
    words = {"log_floor": "floor", "gap_value": "fill"}
    scaling = {"limit": 5.0} | {words.get(word, word): n for word, n in node["scaling"].items()}
    activations = [{"kind": name} for name in node["layers"]["activations"]]
    return {
        "kind": "network",
        "columns": node["columns"],
        "scaling": _record("scaling", scaling),
        "network": _record("layers", node["layers"] | {"activations": activations}),
    }


def _panel_model(old: Node) -> Node:
    panel, predictor, required = old["panel"], old["predictor"], old.pop("required")
    kind = "intensity" if old.pop("zeros_are_gaps", False) else "number"
    steps = _preprocessor(old["n_features"], old.pop("levels", {}), old.pop("normalisation"), kind)
    telling = required.searchsorted(panel[_with_telling_missing_values(predictor, len(panel))])
    counts = np.flatnonzero(steps["depth_of"][required] >= 0)
    old["expected"] = {
        "kind": "expectations",
        "ranges": _record("ranges", old.pop("ranges")),
        "cohort": _record("cohort", old.pop("cohort", None)),
        "fingerprints": [_record("fingerprints", each) for each in old.pop("fingerprints")],
        "sometimes_missing": np.union1d(old.pop("empty"), telling),
        "whole_counts": counts if old.pop("needs_counts") else counts[:0],
    }
    if covariates := old.get("covariates"):
        own = _preprocessor(len(covariates["names"]), covariates["levels"], None, "number")
        covariates = {"kind": "covariates", "names": covariates["names"], "preprocessor": own}
    layer, figures = old.pop("layer"), old.get("composition")
    pairs = figures and zip(figures["names"], figures["values"], strict=True)
    return old | {
        "layout": {"dict": [] if layer is None else [["layer", layer]]},
        "composition": figures and {"dict": list(map(list, pairs))},
        "preprocessor": steps,
        "selector": migrated(old["selector"]),
        "covariates": covariates,
        "predictor": predictor and _predictor(dict(predictor)),
        "clinical": None,
        "recentring": _record("recentring", old.get("recentring")),
        "held_out_score": None,
        "beats_chance": predictor and predictor.get("beats_chance"),
    }


def _preprocessor(width: int, levels: Node, normalisation: Node | None, kind: str) -> Node:
    """A rule of its own normalised every column, and that of an assay only the assay's."""
    kinds, depth_of, depths = np.full(width, kind, dtype=object), np.full(width, -1), []
    for rule in normalisation.get("assays", [normalisation]) if normalisation else ():
        depth_of[slice(None) if rule.get("geometric") else rule["reference"]] = len(depths)
        depths.append(_depth(dict(rule)))
    is_all_counts = normalisation and "assays" not in normalisation
    kinds[slice(None) if is_all_counts else depth_of >= 0] = "count"
    kinds[list(map(int, levels))] = "category"
    return {
        "kind": "preprocessor",
        "kinds": kinds.tolist(),
        "levels": {"dict": [[int(column), own] for column, own in levels.items()]},
        "depths": depths,
        "depth_of": depth_of,
    }


def _depth(rule: Node) -> Node:
    if rule.get("kind") == "panel-total":
        return rule
    if rule.pop("geometric"):
        del rule["shares"]
        return rule | {"kind": "reference-genes"}
    return rule | {"kind": "library-size"}


def _with_telling_missing_values(predictor: Node | None, panel_size: int) -> np.ndarray:
    """Places in the panel of the features whose missing values did not count as average."""
    if not predictor or (fills := predictor["network"]["scaling"].get("gap_value")) is None:
        return np.arange(0)
    inputs = predictor["network"]["columns"][fills != 0]
    features = predictor["indicators"]["sources"][inputs] if predictor["indicators"] else inputs
    return features[features < panel_size]


def _predictor(old: Node) -> Node:
    old.pop("beats_chance", None)
    old["indicators"] = _record("indicators", old.get("indicators"))
    decoder = _target(dict(old.pop("target")))
    return migrated(old | {"kind": "predictor", "decoder": decoder})


def _target(old: Node) -> Node:
    """A task from elsewhere had the names of its dataclass's fields already."""
    match task := old.pop("task"):
        case "classification":
            old |= {"labels": old.pop("classes"), "codes": np.arange(0)}
            old["positive_label"] = old.pop("positive", None)
        case "regression":
            values = np.empty((0, *old["centre"].shape))
            old = {word: _number_or_vector(node) for word, node in old.items()} | {"values": values}
        case "multilabel":
            old["present"] = old.pop("labels")
        case "survival":
            baseline = old.get("baseline_hazard")
            old = {"times": np.empty(0), "events": np.empty(0, dtype=bool), "baseline": baseline}
    if old.get("positive_label", "absent") is None:
        old |= former_positive(decode(old["labels"], dict))
    return _record(task, old)


def _number_or_vector(values: np.ndarray) -> Any:
    return values if values.ndim else values.item()


def _record(kind: str, fields: Node | None) -> Any:
    return fields and {"kind": kind, **fields}
