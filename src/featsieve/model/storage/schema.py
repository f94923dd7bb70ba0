"""Format 3: the classes that a file can build, and the attributes of each that are saved.

A field that is added needs a default, which says what the files written before it meant.
"""

from dataclasses import fields, is_dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import UNSET

from featsieve.checks.fingerprints import Fingerprints
from featsieve.checks.ranges import Ranges
from featsieve.checks.shift import Recentring, TrainingCohort
from featsieve.engine.activations import Identity, ReLU, Tanh
from featsieve.engine.network import Network
from featsieve.engine.predictor import Predictor
from featsieve.engine.scaling import Scaling
from featsieve.model.covariates import Covariates
from featsieve.model.expectations import Expectations
from featsieve.model.novelty import Novelty
from featsieve.model.panel_model import PanelModel
from featsieve.model.prediction.panel_predictor import PanelPredictor
from featsieve.model.prediction.settings import Settings
from featsieve.model.prediction.trees import Trees
from featsieve.model.storage.fields import (
    Field,
    Sizes,
    agree,
    array,
    check_positions,
    floats,
    names,
    part,
    positions,
    require,
    several,
    size,
)
from featsieve.model.storage.ranking import SavedRanking
from featsieve.model.storage.records import Record, Schema
from featsieve.model.storage.tree_text import check_trees
from featsieve.preprocessing.categories import Indicators
from featsieve.preprocessing.depth import DeltaCt, LibrarySize, PanelTotal, ReferenceGenes
from featsieve.preprocessing.kinds import KINDS
from featsieve.preprocessing.preprocessor import NO_DEPTH, Preprocessor
from featsieve.selectors.baseline import Baseline
from featsieve.selectors.centroid_encoder import CentroidEncoder
from featsieve.selectors.expression_limits import ExpressionLimits
from featsieve.selectors.selector import RankingSelector
from featsieve.selectors.sieve import Sieve
from featsieve.selectors.sparse_centroid_encoder import SparseCentroidEncoder
from featsieve.selectors.sparse_centroid_encoder_cv import SparseCentroidEncoderCV
from featsieve.selectors.sparse_mlp_classifier import SparseMLPClassifier
from featsieve.selectors.sparse_mlp_regressor import SparseMLPRegressor
from featsieve.selectors.stability import StabilitySelector
from featsieve.selectors.terms import Term
from featsieve.tasks.classification import Classes
from featsieve.tasks.intervals import Score
from featsieve.tasks.multilabel import Labels
from featsieve.tasks.registry import TASKS, needs_target
from featsieve.tasks.regression import Quantities
from featsieve.tasks.survival import Survival
from featsieve.tasks.target import Target


def _check_layers(network: Network, sizes: Sizes) -> None:
    require(len(network.weights) == len(network.activations) + 1, "lacks a layer or an activation")
    shapes = list(pairwise(network.widths))
    require([w.shape for w in network.weights] == shapes, "has layers that do not join")
    require([len(b) for b in network.biases] == [*network.widths[1:]], "has ill-fitting biases")
    agree(sizes, "outputs", network.widths[-1])


def _check_inputs(model: Predictor, sizes: Sizes) -> None:
    pairs = np.empty((0, 2)) if model.products is None else model.products
    are_inputs = (pairs >= 0) & (pairs < sizes["inputs"])
    require(pairs.shape[1] == 2 and are_inputs.all(), "has products that are no pairs of inputs")
    agree(sizes, "inputs", model.network.widths[0] - len(pairs))


def _check_indicators(indicators: Indicators, sizes: Sizes) -> None:
    sources = indicators.sources
    in_order = np.array_equal(sources, np.sort(sources))
    check_positions(features := np.unique(sources), sizes, "features")
    require(
        in_order and len(features) == sizes["features"],
        "does not list each feature's inputs in order",
    )


def _check_columns(steps: Preprocessor, sizes: Sizes) -> None:
    require(set(steps.kinds) <= set(KINDS), "has a column of an unknown kind")
    known = np.isin(steps.depth_of, [NO_DEPTH, *range(len(steps.depths))])
    require(known.all(), "has a column of an unknown depth")


def _check_positive(classes: Classes, sizes: Sizes) -> None:
    label = classes.positive_label
    known = label is None or (np.ndim(label) == 0 and label in classes.labels.tolist())
    require(known, "has a positive class that is no class")


def _check_baseline(target: Survival, sizes: Sizes) -> None:
    agree(sizes, "outputs", 1 if target.baseline is None else len(target.baseline) - 1)


def _check_outputs(values: Any, sizes: Sizes) -> None:
    require(values.dtype.kind == "f" and values.ndim <= 1, "is no number or vector")
    agree(sizes, "outputs", values.size)


def _check_no_rows(values: Any, sizes: Sizes) -> None:
    require(values.ndim and not len(values), "holds training rows")


LEVELS = Field(dict[int, list[Any]], partial(check_positions, among="features"))
REFERENCE = positions("references", among="features")
DEPTH = part(LibrarySize, ReferenceGenes, PanelTotal, DeltaCt, features="features")
PER_OUTPUT = replace(part(np.ndarray, np.floating), check=_check_outputs)
NO_ROWS = Field(np.ndarray, _check_no_rows)
THRESHOLDS = floats("outputs") | None

PARTS = {
    "identity": Record(Identity),
    "relu": Record(ReLU),
    "tanh": Record(Tanh),
    "layers": Record(
        Network,
        _check_layers,
        weights=several(list, floats(None, None)),
        biases=several(list, floats(None)),
        activations=several(list, part(Identity, ReLU, Tanh)),
    ),
    "scaling": Record(
        Scaling,
        centre=floats("inputs"),
        spread=floats("inputs"),
        floor=floats("inputs") | None,
        fill=floats("inputs") | None,
    ),
    "network": Record(
        Predictor,
        _check_inputs,
        columns=positions("inputs", among="features"),
        scaling=part(Scaling, inputs="inputs"),
        network=part(Network, outputs="outputs"),
        products=array("iu", None, None) | None,
    ),
    "trees": Record(
        Trees,
        lambda trees, sizes: check_trees(trees.text, sizes["features"], sizes["sums"]),
        loadings=floats("sums", "outputs"),
        offsets=floats("outputs"),
        levels=LEVELS,
    ),
    "indicators": Record(
        Indicators,
        _check_indicators,
        sources=array("i", "inputs"),
        codes=array("i", "inputs"),
        labels=names("inputs"),
    ),
    "predictor-settings": Record(Settings),
    "library-size": Record(LibrarySize, reference=REFERENCE, shares=floats("references") | None),
    "reference-genes": Record(ReferenceGenes, reference=REFERENCE),
    "panel-total": Record(PanelTotal, reference=REFERENCE),
    "delta-ct": Record(DeltaCt, reference=REFERENCE),
    "preprocessor": Record(
        Preprocessor,
        _check_columns,
        kinds=names("features"),
        levels=LEVELS,
        depths=several(tuple, DEPTH),
        depth_of=array("i", "features"),
    ),
    "covariates": Record(
        Covariates,
        names=Field(list[str], lambda given, sizes: agree(sizes, "features", len(given))),
        preprocessor=part(Preprocessor, features="features"),
        ranges=part(Ranges, panel="features") | None,
    ),
    "ranges": Record(Ranges, low=floats("panel"), high=floats("panel")),
    "cohort": Record(
        TrainingCohort,
        mean=floats("panel"),
        spread=floats("panel"),
        centres=floats(None, "panel"),
        within=floats("panel"),
        axes=floats(None),
    ),
    "fingerprints": Record(
        Fingerprints,
        columns=positions("columns", among="features"),
        edges=floats(None, "columns") | None,
        hashes=array("u", None),
    ),
    "expectations": Record(
        Expectations,
        ranges=part(Ranges, panel="panel"),
        cohort=part(TrainingCohort, panel="panel") | None,
        fingerprints=several(list, part(Fingerprints, features="features")),
        sometimes_missing=array("iu", None),
        whole_counts=array("iu", None),
        effects=floats("panel") | None,
        failed=array("iu", None),
        novelty=part(Novelty, panel="panel") | None,
    ),
    "novelty": Record(
        Novelty,
        scales=floats("panel"),
        centres=floats("classes", "panel"),
        weights=floats("classes", "panel"),
        radii=floats("classes"),
    ),
    "recentring": Record(Recentring, offsets=floats("panel")),
    "score": Record(Score),
    # A target has no rows here: all that is left is how to read a model's outputs.
    "classification-target": Record(
        Classes, _check_positive, labels=array("", "outputs"), codes=NO_ROWS, thresholds=THRESHOLDS
    ),
    "regression-target": Record(Quantities, values=NO_ROWS, centre=PER_OUTPUT, spread=PER_OUTPUT),
    "multilabel-target": Record(
        Labels,
        lambda labels, sizes: _check_no_rows(labels.present, sizes),
        present=array("b", None, "outputs"),
        thresholds=THRESHOLDS,
    ),
    "survival-target": Record(
        Survival,
        _check_baseline,
        times=NO_ROWS,
        events=NO_ROWS,
        competing=NO_ROWS | None,
        baseline=floats(None, None) | None,
    ),
}


def _check_ranking(selector: Any, sizes: Sizes) -> None:
    places = np.arange(1, selector.n_features_in_ + 1)
    require(np.array_equal(np.sort(selector.ranking_), places), "has ranks with ties or gaps")
    ends = selector.panel_widths()
    require(np.array_equal(ends, np.intersect1d(ends, places)), "has ill-formed panel ends")
    require(0 <= selector.n_features_to_select_ <= len(ends), "has an impossible panel size")


def _check_table(table: dict[str, Any], sizes: Sizes) -> None:
    for column in table.values():
        array("", "rows").check(column, sizes)


def _complete_sparse_network(model: Any, sizes: Sizes) -> None:
    _check_ranking(model, sizes)
    layers = model._predictor.network
    model.coefs_, model.intercepts_ = layers.weights, layers.biases
    model.hidden_layer_sizes_, model.n_iter_ = layers.widths[1:-1], len(model.loss_curve_)


def _complete_predictor(predictor: Any, sizes: Sizes) -> None:
    require(predictor.task == predictor.decoder.task, "has the target of another task")
    if (classes := predictor.decoder.as_classes()) is not None:
        require(hasattr(predictor, "class_order"), "has no order of its classes")
        predictor.classes_ = classes.labels[predictor.class_order]


def _check_panel_model(model: Any, sizes: Sizes) -> None:
    if expected := model._expected:
        for columns in (expected.sometimes_missing, expected.whole_counts):
            check_positions(columns, {"required columns": len(model._required)}, "required columns")
    n_covariates = len(model._covariates.names) if model._covariates else 0
    n_inputs = len(model.panel_) + len(model.covariate_names_)
    for predictor, width in ((model.predictor_, n_inputs), (model._clinical, n_covariates)):
        suits = not predictor or (predictor.task, predictor.n_features_in_) == (model.task_, width)
        require(suits, "has a predictor for another task or other inputs")
    require(model.predictor_ or not needs_target(model.task_), "has no predictor for its task")


FEATURES = {
    "n_features_in_": size("features"),
    "feature_names_in_": names("features").otherwise(UNSET),
    "_sklearn_output_config": Field(dict[str, str], default=UNSET),
}
RANKING = {
    **FEATURES,
    "ranking_": array("i", "features"),
    "scores_": floats("features"),
    "n_features_to_select_": int,
    "_ends": array("i", None).otherwise(UNSET),
}
CLASSES, TABLE = array("", "classes"), Field(dict[str, np.ndarray], _check_table)
SPARSE_NETWORK = {
    **RANKING,
    "_predictor": part(Predictor, features="features", outputs="outputs"),
    "alpha_": float,
    "refitted_": bool,
    "path_": TABLE | None,
    "loss_curve_": floats(None),
}

ESTIMATORS = {
    "ranking": Record(SavedRanking, _check_ranking, **RANKING),
    "baseline": Record(Baseline, _check_ranking, **RANKING),
    "sieve": Record(
        Sieve,
        _check_ranking,
        **RANKING,
        task_=str,
        classes_=CLASSES | None,
        cv_results_=TABLE | None,
        search_=Field(str, default="network"),
        shape_=Field(str, default="plain"),
        regularisation_=Field(str | None, default=None),
        unmet_=Field(list[str], default=[]),
        terms_=several(tuple, part(Term, features="features")).otherwise(UNSET),
        notes_=Field(tuple[str, ...], default=UNSET),
    ),
    "stability": Record(
        StabilitySelector, _check_ranking, **RANKING, stability_=float, false_share_=float | None
    ),
    "sparse-centroid-encoder": Record(
        SparseCentroidEncoder,
        _check_ranking,
        **RANKING,
        classes_=CLASSES,
        n_iter_=int,
        gates_=floats("features"),
        n_features_at_elbow_=int,
        centers_=floats("centres", "features"),
        center_classes_=array("", "centres"),
        alpha_=float,
        loss_curve_=floats("steps"),
        penalty_curve_=floats("steps"),
        standardize_centers_=Field(bool, default=False),
        explained_variance_ratio_=Field(float | None, default=None),
        stop_reason_=Field(str | None, default=None),
    ),
    "tuned-sparse-centroid-encoder": Record(
        SparseCentroidEncoderCV,
        _check_ranking,
        **RANKING,
        classes_=CLASSES,
        n_iter_=int,
        cv_results_=TABLE,
        best_params_=dict[str, Any],
        best_score_=float,
        best_estimator_=part(SparseCentroidEncoder, features="features", classes="classes"),
    ),
    "sparse-network-classifier": Record(
        SparseMLPClassifier,
        _complete_sparse_network,
        **SPARSE_NETWORK,
        classes_=array("", "outputs"),
    ),
    "sparse-network-regressor": Record(
        SparseMLPRegressor,
        _complete_sparse_network,
        **SPARSE_NETWORK,
        _centre=PER_OUTPUT,
        _spread=PER_OUTPUT,
    ),
    "centroid-encoder": Record(
        CentroidEncoder,
        **FEATURES,
        _n_features_out=size("components"),
        classes_=CLASSES,
        n_iter_=int,
        _encoder=part(Predictor, features="features", outputs="components"),
        _softmax=part(Predictor, features="components", outputs="classes"),
    ),
    "panel-model": Record(
        PanelModel,
        _check_panel_model,
        **FEATURES,
        task_=str,
        target_names_=list[str],
        layout_=dict[str, Any],
        composition_=dict[str, int | float] | None,
        preprocessor_=part(Preprocessor, features="features"),
        selector_=part(RankingSelector, features="features"),
        _panel=positions("panel", among="features"),
        _covariates=part(Covariates) | None,
        predictor_=part(PanelPredictor) | None,
        _clinical=part(PanelPredictor) | None,
        _expected=part(Expectations, features="features", panel="panel") | None,
        _recentring=part(Recentring, panel="panel") | None,
        held_out_score_=part(Score) | None,
        beats_chance_=bool | None,
    ),
}
MODEL = part(*(record.cls for record in ESTIMATORS.values()))

WITHIN_ESTIMATORS = {
    "expression-limits": Record(ExpressionLimits),
    "term": Record(Term, lambda term, sizes: check_positions(term.columns, sizes, "features")),
    "predictor": Record(
        PanelPredictor,
        _complete_predictor,
        # The model has an input for each feature, unless there are indicators.
        n_features_in_=Field(int, lambda n, sizes: sizes.update(features=n, inputs=n)),
        indicators=replace(
            part(Indicators, features="features") | None,
            check=lambda indicators, sizes: sizes.update(inputs=len(indicators.sources)),
            default=UNSET,
        ),
        model=part(Predictor, Trees, features="inputs", outputs="outputs"),
        decoder=part(Target, outputs="outputs"),
        class_order=positions("outputs", among="outputs").otherwise(UNSET),
        settings=(part(Settings) | None).otherwise(UNSET),
        calibration_factor=Field(float | None, default=UNSET),
    ),
}


def schema() -> Schema:
    """With the tasks that are registered now. Those from elsewhere may have any fields."""
    records = PARTS | ESTIMATORS | WITHIN_ESTIMATORS
    listed = {record.cls for record in records.values()}
    for task, cls in TASKS.items():
        if cls not in listed and is_dataclass(cls):
            records[f"{task}-target"] = Record(cls, **{field.name: Any for field in fields(cls)})
    return Schema(records)
