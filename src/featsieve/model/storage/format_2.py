"""The migration from format 2. A field that format 3 gains has a default, and needs none."""

import re
from typing import Any

import numpy as np
import pandas as pd

from featsieve.model.storage.records import word_for
from featsieve.model.storage.values import decode
from featsieve.tasks.positive_class import Positive, positive_of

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
NEGATIVE = re.compile(
    r"(0|0\.0|-|false|no|non|not|neg|negative|controls?|ctrl|ctl|healthy|hc|normal|benign|good"
    r"|unaffected|absent|alive)([\W_].*)?|non.+|.*[\W_](controls?|healthy|normal|negative)",
    re.IGNORECASE,
)


def migrated(estimator: Node) -> Node:
    """The format-3 document of an estimator in format 2."""
    settings = dict(estimator["settings"])
    match settings:
        case {"selector": dict(selector)}:
            settings["selector"] = migrated(selector)
        case {"limits": {"limits": [min_detection, max_share]}}:
            limits = {"min_detection": min_detection, "max_share": max_share}
            settings["limits"] = {"kind": "expression-limits", "settings": limits}
    kept = {w: node for w, node in estimator.items() if node is not None or w not in UNSET_IF_NULL}
    record = dict(_field(estimator["kind"], *each) for each in kept.items())
    record["settings"] = settings
    return regrouped(record) if record["kind"] == "panel-model" else record


def _field(kind: str, word: str, node: Any) -> tuple[str, Any]:
    match word:
        case "tuning":
            table = node and {"dict": list(map(list, node.items()))}
            return "path" if kind.startswith("sparse-network") else "cv_results", table
        case "best" | "selector":
            return word.replace("best", "best_estimator"), migrated(node)
        case "predictor":
            return word, node and migrated(node | {"kind": "predictor"})
        case "target":
            return "decoder", _target(dict(node))
        case "indicators" | "recentring" | "cohort" | "ranges":
            return word, node and {"kind": word, **node}
        case "fingerprints":
            return word, [{"kind": word, **each} for each in node]
        case "covariates" if node:
            steps = _preprocessor(len(node["names"]), node["levels"], None, "number")
            return word, {"kind": word, "names": node["names"], "preprocessor": steps}
        case "composition" if node:
            return word, {"dict": list(map(list, zip(node["names"], node["values"], strict=True)))}
        case "network":
            return "model" if kind == "predictor" else "predictor", _network(node)
        case "encoder" | "classifier":
            return word.replace("classifier", "softmax"), _network(node)
        case "centre" | "spread":
            return word, _number_or_vector(node)
    return RENAMED.get(word, word), node


def _network(node: Node) -> Node:
    words = {"log_floor": "floor", "gap_value": "fill"}
    scaling = {words.get(word, word): n for word, n in node["scaling"].items()}
    activations = [{"kind": name} for name in node["layers"]["activations"]]
    return {
        "kind": "network",
        "columns": node["columns"],
        "scaling": {"kind": "scaling", **scaling},
        "network": {"kind": "layers", **node["layers"], "activations": activations},
    }


def regrouped(old: Node) -> Node:
    """A panel model of format 1 or 2, with a preprocessor and expectations made of its parts."""
    panel, predictor, required = old["panel"], old["predictor"], old.pop("required")
    kind = "intensity" if old.pop("zeros_are_gaps", False) else "number"
    width = len(old["selector"]["ranking"])
    steps = _preprocessor(width, old.pop("levels", {}), old.pop("normalisation"), kind)
    telling = required.searchsorted(panel[_with_telling_missing_values(predictor, len(panel))])
    counts = np.flatnonzero(steps["depth_of"][required] >= 0)
    old["expected"] = {
        "kind": "expectations",
        "ranges": old.pop("ranges"),
        "cohort": old.pop("cohort", None),
        "fingerprints": old.pop("fingerprints"),
        "sometimes_missing": np.union1d(old.pop("empty"), telling),
        "whole_counts": counts if old.pop("needs_counts") else counts[:0],
    }
    layer = old.pop("layer")
    old["layout"] = {"dict": [] if layer is None else [["layer", layer]]}
    old["beats_chance"] = predictor and predictor.pop("beats_chance", None)
    absent = ("composition", "covariates", "clinical", "recentring", "held_out_score")
    return dict.fromkeys(absent) | old | {"preprocessor": steps}


def _preprocessor(width: int, levels: Node, normalisation: Node | None, kind: str) -> Node:
    """A rule of its own normalised every column, and that of an assay only the assay's."""
    kinds, depth_of = np.full(width, kind, dtype=object), np.full(width, -1)
    depths: list[Node] = []
    for rule in normalisation.get("assays", [normalisation]) if normalisation else ():
        depth_of[slice(None) if rule.get("geometric") else rule["reference"]] = len(depths)
        depths.append(_depth(dict(rule)))
    is_all_counts = normalisation and "assays" not in normalisation
    kinds[slice(None) if is_all_counts else depth_of >= 0] = "count"
    categories = list(map(int, levels))
    kinds[categories], depth_of[categories] = "category", -1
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
    if not predictor or (fills := predictor["model"]["scaling"].get("fill")) is None:
        return np.arange(0)
    inputs = predictor["model"]["columns"][fills != 0]
    features = predictor["indicators"]["sources"][inputs] if predictor["indicators"] else inputs
    return features[features < panel_size]


def _target(old: Node) -> Node:
    match task := old.pop("task"):
        case "classification":
            old |= {"labels": old.pop("classes"), "codes": np.arange(0)}
            old["positive_label"] = old.pop("positive")
        case "regression":
            values = np.empty((0, *old["centre"].shape))
            old = {word: _number_or_vector(node) for word, node in old.items()} | {"values": values}
        case "multilabel":
            old["present"] = old.pop("labels")
        case "survival":
            baseline = old["baseline_hazard"]
            old = {"times": np.empty(0), "events": np.empty(0, dtype=bool), "baseline": baseline}
        case _:  # from elsewhere, under the names of its dataclass's fields
            old = {word_for(name): node for name, node in old.items()}
    return {
        "kind": f"{task}-target",
        **(with_positive_class(old) if "positive_label" in old else old),
    }


def with_positive_class(classes: Node) -> Node:
    """Formats 1 and 2 hold it only if the user named it.

    Otherwise it was the class that is not named like a control, or else the later in sorted order.
    """
    labels = decode(classes["labels"], dict)
    if len(labels) != 2 or classes.get("positive_label") is not None:
        return classes
    negative = [bool(NEGATIVE.fullmatch(str(label))) for label in labels]
    later = int(pd.factorize(labels, sort=True)[0].argmax())
    place = negative.index(False) if sum(negative) == 1 else later
    is_guess = positive_of(labels) != Positive(place, is_guess=False)
    return classes | {"positive_label": labels.tolist()[place], "positive_was_guessed": is_guess}


def _number_or_vector(values: np.ndarray) -> Any:
    return values if values.ndim else values.item()
