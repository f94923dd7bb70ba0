"""A document that does not follow the schema is refused, and never gives a broken model."""

import re
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from saved_models import ESTIMATORS, fitted, with_trees

from featsieve import load, save
from featsieve.model.storage import saved
from featsieve.model.storage.records import MalformedError, Record, Schema
from featsieve.model.storage.saved import model_of
from featsieve.model.storage.schema import schema

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-2"
PANELS = "regression outputs multilabel survival panel-total assays categories covariates recentred"
SOURCES = [*ESTIMATORS, *(FIXTURES / f"{name}.featsieve" for name in PANELS.split())]
# Users choose their keys or values.
OPEN_ENDED = {"settings", "best_params", "positive_label", "classes", "center_classes", "labels"}
OPEN_ENDED |= {"levels", "layout", "cv_results", "path"}
ANY_LENGTH = {"axes", "hashes", "loss_curve", "classes", "baseline"}  # in some kinds


@pytest.fixture(params=SOURCES, ids=lambda source: Path(source).stem)
def document(request):
    source = request.param
    return deepcopy(schema().write(fitted(source) if source in ESTIMATORS else load(source)))


def places(node):
    """Each field, and each item of a list, with the container that it is in."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            if key not in OPEN_ENDED:
                yield from places(node[key])


def refuses(document, container, key, replacement):
    original, container[key] = container[key], replacement
    try:
        model_of(document)
    except MalformedError:
        return True
    finally:
        container[key] = original
    return False


def test_no_field_may_have_another_type(document):
    for container, key in places(document):
        assert refuses(document, container, key, [[]]) or key == "positive_label", key


def test_no_array_may_have_another_shape(document):
    for container, key in places(document):
        if not isinstance(array := container[key], np.ndarray):
            continue
        assert refuses(document, container, key, array[None, None]), key
        if array.size and array.ndim and key not in ANY_LENGTH:
            assert refuses(document, container, key, np.concatenate([array, array], axis=-1)), key


def test_no_position_may_point_outside(document):
    for container, key in places(document):
        array = container[key]
        if isinstance(array, np.ndarray) and array.dtype.kind == "i" and array.size:
            is_free = key in ("codes", "classes", "center_classes")  # labels, or only compared
            assert is_free or refuses(document, container, key, array + 1000), key
            assert is_free or refuses(document, container, key, array - 1000), key


@pytest.mark.parametrize(
    ("word", "content", "message"),
    [
        ("panel", np.array([0, 1, 8]), "model.panel points outside the features"),
        ("panel", np.array([0, 1]), "model.expected.ranges.low has 3 panel in place of 2"),
        ("panel", ..., "model.panel is missing"),
        ("task", 3, "model.task has another type (Expected `str`, got `int`)"),
        ("predictor", None, "model has no predictor for its task"),
        ("predictor", {"kind": "relu"}, "model.predictor has another type"),
        ("kind", "os.system", "model is of the kind 'os.system', which is not registered"),
        (
            "settings",
            {"selector": {"splitter": ["check_cv", {"dict": []}]}},
            "model.selector is no",
        ),
        ("from_the_future", 2.0, "model.from_the_future is unknown to this version"),
    ],
)
def test_the_refusal_names_the_field(tmp_path, word, content, message):
    document = schema().write(fitted("panel")) | {word: content}
    document = {word: node for word, node in document.items() if node is not ...}
    np.savez(tmp_path / "model.npz", **saved._packed(document))
    with pytest.raises(ValueError, match=re.escape(f"is damaged or cut short: {message}")):
        load(tmp_path / "model.npz")


def test_the_columns_of_a_table_have_one_length():
    document = schema().write(fitted("sce-cv"))
    name_and_column = document["cv_results"]["dict"][-1]
    assert refuses(document, name_and_column, 1, np.zeros(7))


def test_a_model_that_would_not_open_is_not_written(tmp_path):
    model = deepcopy(fitted("sieve"))
    model.ranking_[:] = 1
    with pytest.raises(ValueError, match="would not open: model has ranks with ties"):
        save(model, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_target_with_its_rows_is_not_written(tmp_path):
    model = deepcopy(fitted("panel"))
    vars(model.predictor_.decoder)["codes"] = np.arange(4)
    with pytest.raises(ValueError, match="codes holds training rows"):
        save(model, tmp_path / "model")


@dataclass(frozen=True)
class Calibration:
    slope: float
    notes: tuple[str, ...] = ("none",)


def test_a_dataclass_brings_its_own_fields_types_and_defaults():
    own, value = Schema({"calibration": Record(Calibration)}), Calibration(0.5, ("a", "b"))
    assert own.read(own.write(value), {}) == value
    assert own.read({"kind": "calibration", "slope": 2}, {}) == Calibration(2.0)
    with pytest.raises(MalformedError, match="notes has another type"):
        own.read({"kind": "calibration", "slope": 2, "notes": [1]}, {})


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"split_feature=\d", "split_feature=9"),
        (r"left_child=\d", "left_child=0"),  # a loop
        (r"left_child=\d", "left_child=x"),
        (r"num_leaves=\d", "num_leaves=0"),
        (r"cat_boundaries=0 1", "cat_boundaries=0 9"),
        (r"decision_type=\d", "decision_type=  "),
        (r"leaf_count=(\d+) ", r"leaf_count=\g<1>0"),
        (r"is_linear=0", "is_linear=1"),
        (r"tree_sizes=", "tree_sizes=9"),
        (r"max_feature_idx=", "max_feature_idx=1"),
    ],
)
def test_trees_that_lightgbm_would_misread_are_refused(pattern, replacement):
    document = schema().write(with_trees())
    trees = document["predictor"]["model"]
    damaged, n_changes = re.subn(pattern, replacement, trees["text"])
    assert n_changes
    assert refuses(document, trees, "text", damaged)
