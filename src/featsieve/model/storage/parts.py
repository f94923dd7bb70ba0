"""The schema of what models are made of: networks, preprocessing, targets and checks."""

from dataclasses import fields, is_dataclass
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np

from featsieve.checks.fingerprints import Fingerprints
from featsieve.checks.ranges import Ranges
from featsieve.checks.shift import Recentring, TrainingCohort
from featsieve.engine.activations import Identity, ReLU, Tanh
from featsieve.engine.network import Network
from featsieve.engine.predictor import Predictor
from featsieve.engine.scaling import Scaling
from featsieve.model.prediction.covariates import Covariates
from featsieve.model.storage.forms import (
    FLAG,
    INTEGER,
    NUMBER,
    TEXT,
    Array,
    Field,
    ListOf,
    Names,
    NotSavableError,
    Nullable,
    NumberOrVector,
    Part,
    Positions,
    Record,
    Sizes,
    Variants,
    Word,
    agree,
    require,
    split_off,
)
from featsieve.model.storage.values import VALUE, Vector
from featsieve.preprocessing.categories import Indicators
from featsieve.preprocessing.normalisation import ByAssay, Normalisation
from featsieve.preprocessing.panel_totals import PanelTotal
from featsieve.tasks.classification import Classes
from featsieve.tasks.multilabel import Labels
from featsieve.tasks.registry import TASKS
from featsieve.tasks.regression import Quantities
from featsieve.tasks.survival import Survival


def _check_layers(network: Network, sizes: Sizes) -> None:
    n_layers = len(network.activations) + 1
    require(len(network.weights) == n_layers, "lacks a layer or an activation")
    shapes = list(pairwise(network.widths))
    require([w.shape for w in network.weights] == shapes, "has layers that do not join")
    require([len(b) for b in network.biases] == [*network.widths[1:]], "has ill-fitting biases")
    agree(sizes, "inputs", network.widths[0])
    agree(sizes, "outputs", network.widths[-1])


ACTIVATION = Word({"identity": Identity, "relu": ReLU, "tanh": Tanh})
LAYERS = Record(
    Network,
    {
        "weights": Field("weights", ListOf(Array("f", None, None))),
        "biases": Field("biases", ListOf(Array("f", None))),
        "activations": Field("activations", ListOf(ACTIVATION)),
    },
    _check_layers,
)
SCALING = Record(
    Scaling,
    {
        "centre": Field("centre", Array("f", "inputs")),
        "spread": Field("spread", Array("f", "inputs")),
        "log_floor": Field("floor", Nullable(Array("f", "inputs")), default=None),
        "gap_value": Field("fill", Nullable(Array("f", "inputs")), default=None),
        "limit": Field("limit", NUMBER, default=5.0),
    },
)
NETWORK = Record(
    Predictor,
    {
        "columns": Field("columns", Positions("inputs", among="features")),
        "scaling": Field("scaling", SCALING),
        "layers": Field("network", LAYERS),
    },
)


def _check_indicators(indicators: Indicators, sizes: Sizes) -> None:
    sources = indicators.sources
    in_order = np.array_equal(sources, np.sort(sources))
    whole = np.array_equal(np.unique(sources), np.arange(sizes["features"]))
    require(in_order and whole, "does not list each feature's inputs in order")


INDICATORS = Record(
    Indicators,
    {
        "sources": Field("sources", Array("i", "indicated")),
        "codes": Field("codes", Array("i", "indicated")),
        "labels": Field("labels", Names("indicated")),
    },
    _check_indicators,
)


class AnyIndicators:
    """Null stands for one input a feature."""

    def write(self, value: Any) -> Any:
        return Nullable(INDICATORS).write(value)

    def read(self, node: Any, sizes: Sizes) -> Any:
        if node is None:
            agree(sizes, "indicated", sizes["features"])
        return Nullable(INDICATORS).read(node, sizes)


class LevelsByColumn:
    def write(self, value: Any) -> dict[str, Any]:
        return {str(column): ListOf(TEXT).write(levels) for column, levels in value.items()}

    def read(self, node: Any, sizes: Sizes) -> Any:
        require(isinstance(node, dict), "is not a record")
        known = all(key.isdecimal() and int(key) < sizes["features"] for key in node)
        require(known, "has levels for a column that is no feature")
        return {int(key): ListOf(TEXT).read(levels, sizes) for key, levels in node.items()}


DEPTH = Record(
    Normalisation,
    {
        "reference": Field("reference", Positions("references", among="features")),
        "geometric": Field("geometric", FLAG),
        "usual_depth": Field("usual_depth", NUMBER),
        "shares": Field("shares", Nullable(Array("f", "references"))),
    },
)
ASSAYS = Record(ByAssay, {"assays": Field("assays", ListOf(Part(DEPTH, features="features")))})
PANEL_TOTAL = Record(
    PanelTotal,
    {
        "reference": Field("reference", Positions(None, among="features")),
        "usual_total": Field("usual_total", NUMBER),
    },
)
NORMALISATION = Variants({"depth": DEPTH, "depth-by-assay": ASSAYS, "panel-total": PANEL_TOTAL})
RANGES = Record(
    Ranges,
    {"low": Field("low", Array("f", "panel")), "high": Field("high", Array("f", "panel"))},
)
TRAINING_COHORT = Record(
    TrainingCohort,
    {
        "mean": Field("mean", Array("f", "panel")),
        "spread": Field("spread", Array("f", "panel")),
        "centres": Field("centres", Array("f", None, "panel")),
        "within": Field("within", Array("f", "panel")),
        "axes": Field("axes", Array("f", None)),
        "size": Field("size", NUMBER),
    },
)
RECENTRING = Record(
    Recentring,
    {"factor": Field("factor", NUMBER), "offsets": Field("offsets", Array("f", "panel"))},
)
FINGERPRINTS = Record(
    Fingerprints,
    {
        "columns": Field("columns", Positions("columns", among="features")),
        "edges": Field("edges", Nullable(Array("f", None, "columns"))),
        "hashes": Field("hashes", Array("u", None)),
    },
)


class Figures:
    """Numbers by their names, in order."""

    lists = Record(
        dict, {"names": Field("names", ListOf(TEXT)), "values": Field("values", ListOf(NUMBER))}
    )

    def write(self, value: Any) -> Any:
        return self.lists.write(SimpleNamespace(names=list(value), values=list(value.values())))

    def read(self, node: Any, sizes: Sizes) -> Any:
        names, values = self.lists.read(node, sizes).values()
        require(len(names) == len(values), "has not one value for each name")
        require("samples" in names, "does not count the samples")
        return dict(zip(names, values, strict=True))


class AnyCovariates:
    """Or null. They and the panel are what the predictor is `given`."""

    names, levels = ListOf(TEXT), LevelsByColumn()

    def write(self, value: Any) -> Any:
        if value is None:
            return None
        return {"names": self.names.write(value.names), "levels": self.levels.write(value.levels)}

    def read(self, node: Any, sizes: Sizes) -> Any:
        covariates = None
        if node is not None:
            require(isinstance(node, dict) and set(node) == {"names", "levels"}, "is malformed")
            names = self.names.read(node["names"], sizes)
            covariates = Covariates(
                names, self.levels.read(node["levels"], {"features": len(names)})
            )
        agree(sizes, "given", sizes["panel"] + (covariates.count if covariates else 0))
        return covariates


def _check_positive(classes: Classes, sizes: Sizes) -> None:
    label = classes.positive_label
    known = label is None or (np.isscalar(label) and label in classes.labels.tolist())
    require(known, "has a positive class that is no class")


THRESHOLDS = Field("thresholds", Nullable(Array("f", "outputs")), default=None)
# A target is saved without its rows: all that is left is how to read a network's outputs.
TARGETS = {
    "classification": Record(
        lambda labels, **fitted: Classes(labels, np.arange(0), **fitted),
        {
            "classes": Field("labels", Vector("outputs")),
            "thresholds": THRESHOLDS,
            "positive": Field("positive_label", VALUE, default=None),
        },
        _check_positive,
    ),
    "regression": Record(
        lambda centre, spread: Quantities(np.empty((0, *centre.shape)), centre, spread),
        {
            "centre": Field("centre", NumberOrVector("outputs")),
            "spread": Field("spread", NumberOrVector("outputs")),
        },
    ),
    "multilabel": Record(
        Labels, {"labels": Field("present", Array("b", None, "outputs")), "thresholds": THRESHOLDS}
    ),
    "survival": Record(
        lambda **fitted: Survival(np.empty(0), np.empty(0, dtype=bool), **fitted),
        {
            "baseline_hazard": Field("baseline", Nullable(Array("f", None, None)), default=None),
            "at_time": Field("at_time", Nullable(NUMBER), default=None),
            "event": Field("event", Nullable(INTEGER), default=None),
        },
        lambda target, sizes: agree(sizes, "outputs", len(target.output_names([]))),
    ),
}


class AnyTarget:
    """A task that `TARGETS` lacks is saved as the fields of its registered dataclass."""

    def write(self, value: Any) -> dict[str, Any]:
        return {"task": value.task, **self._record(value.task).write(value)}

    def read(self, node: Any, sizes: Sizes) -> Any:
        task, encoding = split_off("task", node)
        return self._record(task).read(encoding, sizes)

    def _record(self, task: Any) -> Record:
        require(task in list(TASKS), f"is of the task {task!r}, which is not registered")
        if task in TARGETS:
            return TARGETS[task]
        if not is_dataclass(kind := TASKS[task]):
            raise NotSavableError(f"The task {task!r} cannot be saved, as it is no dataclass.")
        return Record(kind, {field.name: Field(field.name, VALUE) for field in fields(kind)})
