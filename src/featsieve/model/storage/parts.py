"""The schema of what models are made of: networks, preprocessing, targets and expectations."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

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
)
from featsieve.model.storage.records import Record
from featsieve.model.storage.tree_text import check_trees
from featsieve.preprocessing.categories import Indicators
from featsieve.preprocessing.depth import DeltaCt, LibrarySize, PanelTotal, ReferenceGenes
from featsieve.preprocessing.kinds import KINDS
from featsieve.preprocessing.preprocessor import NO_DEPTH, Preprocessor
from featsieve.tasks.classification import Classes
from featsieve.tasks.intervals import Score
from featsieve.tasks.multilabel import Labels
from featsieve.tasks.regression import Quantities
from featsieve.tasks.survival import Survival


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
