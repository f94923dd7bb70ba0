"""Format 2: the kinds of model, their fields, and the attribute that holds each field.

The keys are the format's words, and never change. A field that is added needs a `default`, which
says what the documents written before it meant.
"""

from typing import Any

import numpy as np

from featsieve.model.panel_model import PanelModel
from featsieve.model.prediction.predictor import PanelPredictor
from featsieve.model.storage.estimators import (
    RANKING_SETTINGS,
    AnySelector,
    Kind,
    OneOf,
    SavedRanking,
    settings,
)
from featsieve.model.storage.forms import (
    FLAG,
    INTEGER,
    NUMBER,
    TEXT,
    Array,
    Field,
    ListOf,
    Names,
    Nullable,
    NumberOrVector,
    Part,
    Positions,
    Size,
    require,
)
from featsieve.model.storage.parts import (
    FINGERPRINTS,
    NETWORK,
    NORMALISATION,
    RANGES,
    RECENTRING,
    TRAINING_COHORT,
    AnyCovariates,
    AnyIndicators,
    AnyTarget,
    Figures,
    LevelsByColumn,
)
from featsieve.model.storage.values import VALUE, Columns, Vector
from featsieve.selectors.baseline import Baseline
from featsieve.selectors.centroid_encoder import CentroidEncoder
from featsieve.selectors.sieve import Sieve
from featsieve.selectors.sparse_centroid_encoder import SparseCentroidEncoder
from featsieve.selectors.sparse_centroid_encoder_cv import SparseCentroidEncoderCV
from featsieve.selectors.sparse_mlp_classifier import SparseMLPClassifier
from featsieve.selectors.sparse_mlp_regressor import SparseMLPRegressor
from featsieve.selectors.stability import StabilitySelector
from featsieve.tasks.registry import needs_target

# Filled below, since a selector can hold another.
SELECTORS: dict[str, Kind] = {}
SELECTOR_SETTING = Field("selector", Nullable(AnySelector(SELECTORS, fitted=False)))

FEATURES = {
    "n_features": Field("n_features_in_", Size("features")),
    "feature_names": Field("feature_names_in_", Names("features"), optional=True),
}
TRANSFORMER = {**FEATURES, "output": Field("_sklearn_output_config", VALUE, optional=True)}
RANKING = {
    **TRANSFORMER,
    "ranks": Field("ranking_", Array("i", "features")),
    "scores": Field("scores_", Array("f", "features")),
    "panel_size": Field("n_features_to_select_", INTEGER),
    "panel_ends": Field("_ends", Array("i", None), optional=True),
}


def _check_ranking(selector: Any) -> None:
    places = np.arange(1, selector.n_features_in_ + 1)
    require(np.array_equal(np.sort(selector.ranking_), places), "has ranks with ties or gaps")
    ends = selector.panel_widths()
    require(np.array_equal(ends, np.intersect1d(ends, places)), "has ill-formed panel ends")
    require(0 <= selector.n_features_to_select_ <= len(ends), "has an impossible panel size")


SELECTORS["ranking"] = Kind(SavedRanking, RANKING_SETTINGS, RANKING, _check_ranking)

SELECTORS["sieve"] = Kind(
    Sieve,
    settings(
        *("n_features_to_select", "task", "include", "exclude", "feature_groups", "class_weight"),
        *("loss", "cv", "device", "n_jobs", "random_state", "verbose"),
        search=Field("search", VALUE, default="auto"),
        costs=Field("costs", VALUE, default=None),
        hierarchy=Field("hierarchy", VALUE, default=None),
        variation=Field("variation", VALUE, default=0),
        min_markers=Field("min_markers", VALUE, default=0),
        limits=Field("limits", VALUE, default=None),
        shape=Field("shape", VALUE, default="auto"),
        regularisation=Field("regularisation", VALUE, default="auto"),
        max_steps=Field("max_steps", VALUE, default=300),
    ),
    {
        **RANKING,
        "search": Field("search_", TEXT, default="network"),
        "unmet": Field("unmet_", ListOf(TEXT), default=[]),
        "shape": Field("shape_", TEXT, default="plain"),
        "regularisation": Field("regularisation_", Nullable(TEXT), default=None),
        "task": Field("task_", TEXT),
        "classes": Field("classes_", Nullable(Vector("classes"))),
        "tuning": Field("cv_results_", Nullable(Columns())),
    },
    _check_ranking,
)

SELECTORS["baseline"] = Kind(
    Baseline,
    settings("n_features_to_select", "method", "task", "exclude", "cv", "random_state"),
    RANKING,
    _check_ranking,
)

SELECTORS["stability"] = Kind(
    StabilitySelector,
    settings(
        *("n_features_to_select", "n_resamples", "sample_fraction", "decoys"),
        *("n_jobs", "random_state", "verbose"),
        selector=SELECTOR_SETTING,
    ),
    {
        **RANKING,
        "stability": Field("stability_", NUMBER),
        "false_share": Field("false_share_", Nullable(NUMBER)),
    },
    _check_ranking,
)

GATED = {
    **RANKING,
    "classes": Field("classes_", Vector("classes")),
    "iterations": Field("n_iter_", INTEGER),
}
SELECTORS["sparse-centroid-encoder"] = Kind(
    SparseCentroidEncoder,
    settings(
        *("n_features_to_select", "alpha", "n_centers", "hidden_layer_sizes", "max_iter"),
        *("device", "random_state", "verbose"),
        standardize_centers=Field("standardize_centers", VALUE, default="auto"),
    ),
    {
        **GATED,
        "gates": Field("gates_", Array("f", "features")),
        "elbow": Field("n_features_at_elbow_", INTEGER),
        "centres": Field("centers_", Array("f", "centres", "features")),
        "centre_classes": Field("center_classes_", Vector("centres")),
        "strength": Field("alpha_", NUMBER),
        "losses": Field("loss_curve_", Array("f", "steps")),
        "penalties": Field("penalty_curve_", Array("f", "steps")),
        "standardised": Field("standardize_centers_", FLAG, default=False),
        "explained": Field("explained_variance_ratio_", Nullable(NUMBER), default=None),
        "stop": Field("stop_reason_", Nullable(TEXT), default=None),
    },
    _check_ranking,
)

SELECTORS["tuned-sparse-centroid-encoder"] = Kind(
    SparseCentroidEncoderCV,
    settings(
        *("n_features_to_select", "alphas", "n_centers", "hidden_layer_sizes", "max_iter", "cv"),
        *("n_jobs", "device", "random_state", "verbose"),
    ),
    {
        **GATED,
        "tuning": Field("cv_results_", Columns()),
        "best_settings": Field("best_params_", VALUE),
        "best_score": Field("best_score_", NUMBER),
        "best": Field("best_estimator_", OneOf(SELECTORS)),
    },
    _check_ranking,
)


def _complete_sparse_network(model: Any) -> None:
    _check_ranking(model)
    layers = model._predictor.network
    model.coefs_, model.intercepts_ = layers.weights, layers.biases
    model.hidden_layer_sizes_, model.n_iter_ = layers.widths[1:-1], len(model.loss_curve_)


SPARSE_NETWORK_SETTINGS = settings(
    *("n_features_to_select", "hidden_layer_sizes", "activation", "penalty", "alpha"),
    *("prune_hidden", "solver", "learning_rate_init", "zero_threshold", "max_iter", "cv"),
    *("device", "random_state", "verbose"),
)
SPARSE_NETWORK = {
    **RANKING,
    "network": Field("_predictor", NETWORK),
    "strength": Field("alpha_", NUMBER),
    "refitted": Field("refitted_", FLAG),
    "tuning": Field("path_", Nullable(Columns())),
    "losses": Field("loss_curve_", Array("f", None)),
}
SELECTORS["sparse-network-classifier"] = Kind(
    SparseMLPClassifier,
    SPARSE_NETWORK_SETTINGS,
    {**SPARSE_NETWORK, "classes": Field("classes_", Vector("outputs"))},
    _complete_sparse_network,
)
SELECTORS["sparse-network-regressor"] = Kind(
    SparseMLPRegressor,
    SPARSE_NETWORK_SETTINGS,
    {
        **SPARSE_NETWORK,
        "centre": Field("_centre", NumberOrVector("outputs")),
        "spread": Field("_spread", NumberOrVector("outputs")),
    },
    _complete_sparse_network,
)

CENTROID_ENCODER = Kind(
    CentroidEncoder,
    settings("n_components", "hidden_layer_sizes", "alpha", "max_iter", "device", "random_state"),
    {
        **TRANSFORMER,
        "n_components": Field("_n_features_out", Size("components")),
        "classes": Field("classes_", Vector("classes")),
        "iterations": Field("n_iter_", INTEGER),
        "encoder": Field("_encoder", Part(NETWORK, features="features", outputs="components")),
        "classifier": Field("_softmax", Part(NETWORK, features="components", outputs="classes")),
    },
)


def _complete_predictor(predictor: Any) -> None:
    require(predictor.task == predictor.decoder.task, "has the target of another task")
    if (classes := predictor.decoder.as_classes()) is not None:
        require(hasattr(predictor, "class_order"), "has no order of its classes")
        predictor.classes_ = classes.labels[predictor.class_order]


PREDICTORS = {
    "network": Kind(
        PanelPredictor,
        settings("task", "random_state"),
        {
            "n_features": Field("n_features_in_", Size("features")),
            "indicators": Field("indicators", AnyIndicators(), default=None),
            "network": Field("model", Part(NETWORK, features="indicated", outputs="outputs")),
            "calibration_factor": Field("calibration_factor", Nullable(NUMBER), default=None),
            "beats_chance": Field("beats_chance", Nullable(FLAG), default=None),
            "target": Field("decoder", AnyTarget()),
            "class_order": Field(
                "class_order", Positions("outputs", among="outputs"), optional=True
            ),
        },
        _complete_predictor,
    ),
}


def _complete_panel_model(model: Any) -> None:
    if model.predictor_ is not None or needs_target(model.task_):
        predicted = model.predictor_ and model.predictor_.task
        require(predicted == model.task_, "has no predictor for its task")
    panel, normalisation = model._panel, model._normalisation
    needed = normalisation.needed(panel) if normalisation else np.sort(panel)
    require(np.array_equal(model._required, needed), "requires other columns than it uses")


PANEL_MODEL = Kind(
    PanelModel,
    settings(
        "estimator",
        "normalize",
        "check_scale",
        "random_state",
        selector=SELECTOR_SETTING,
        positive=Field("positive", VALUE, default=None),
        prevalence=Field("prevalence", VALUE, default=None),
        sensitivity=Field("sensitivity", VALUE, default=None),
        specificity=Field("specificity", VALUE, default=None),
        use_covariates=Field("use_covariates", VALUE, default=False),
    ),
    {
        **FEATURES,
        "task": Field("task_", TEXT),
        "target_names": Field("target_names_", ListOf(TEXT)),
        "layer": Field("layer_", Nullable(TEXT)),
        "levels": Field("_levels", LevelsByColumn(), default={}),
        "normalisation": Field("_normalisation", Nullable(NORMALISATION)),
        "selector": Field("selector_", Part(AnySelector(SELECTORS), features="features")),
        "panel": Field("_panel", Positions("panel", among="features")),
        "covariates": Field("_covariates", AnyCovariates(), default=None),
        "predictor": Field("predictor_", Nullable(Part(OneOf(PREDICTORS), features="given"))),
        "composition": Field("composition_", Nullable(Figures()), default=None),
        "required": Field("_required", Positions("required", among="features")),
        "empty": Field("_empty", Positions(None, among="required")),
        "needs_counts": Field("_needs_counts", FLAG),
        "ranges": Field("_ranges", RANGES),
        "cohort": Field("_cohort", Nullable(TRAINING_COHORT), default=None),
        "recentring": Field("_recentring", Nullable(RECENTRING), default=None),
        "zeros_are_gaps": Field("_zeros_are_gaps", FLAG, default=False),
        "fingerprints": Field("_fingerprints", ListOf(Part(FINGERPRINTS, features="features"))),
    },
    _complete_panel_model,
)

MODEL = OneOf({**SELECTORS, "centroid-encoder": CENTROID_ENCODER, "panel-model": PANEL_MODEL})
