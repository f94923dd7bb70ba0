"""Files in format 2 or later. Those of a released format must never be written again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fixtures.write_models import GENES, behaviour, samples
from saved_models import state
from sklearn.base import clone

from featsieve import load, save
from featsieve.model.storage.format_2 import with_positive_class

FIXTURES = Path(__file__).parents[1] / "fixtures"
FILES = sorted(FIXTURES.glob("format-[2-9]/*.featsieve"))
every_file = pytest.mark.parametrize("path", FILES, ids=lambda p: f"{p.parent.name}-{p.stem}")


def format_2(name):
    return load(FIXTURES / "format-2" / f"{name}.featsieve")


@pytest.fixture
def new():
    return pd.read_csv(FIXTURES / "format-2" / "new.csv")


@pytest.mark.filterwarnings("ignore:This model did not beat chance")
@every_file
def test_a_model_shows_and_predicts_what_it_did(path):
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem]
    found = behaviour(load(path), pd.read_csv(path.parent / "new.csv"))
    if (path.parent.name, path.stem) == ("format-2", "reference-and-category"):
        expected["usual_depths_"][0] = np.nan  # that release showed a depth for the category too
    for name, value in expected.items():
        assert np.shape(found[name]) == np.shape(value), name
        tables = (pd.DataFrame(v if np.ndim(v) else [v]) for v in (found[name], value))
        pd.testing.assert_frame_equal(*tables, rtol=1e-6, obj=name)


@every_file
def test_it_can_be_saved_again(tmp_path, path):
    save(load(path), tmp_path / "model")
    assert state(load(tmp_path / "model")) == state(load(path))


@pytest.mark.parametrize("name", ["plain", "logged", "clipped", "assays", "threshold"])
def test_its_settings_can_be_fitted_again(name):
    X, signal = samples()
    model = clone(format_2(name)).fit(X[GENES], signal[:, 0] > 0)
    assert model.transform(X[GENES]).shape == (len(X), 2 if hasattr(model, "shape") else 3)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("classes", ["number"] * 8),
        ("library", ["count"] * 8),
        ("panel-total", ["count"] * 8),
        ("reference", ["count"] * 8),
        ("assays", ["count"] * 6 + ["number"] * 2),
        ("library-and-category", ["count"] * 8 + ["category"]),
        ("categories", ["number"] * 6 + ["category", "number"]),
        ("intensities", ["intensity"] * 60),
        ("select", ["intensity"] * 60),
    ],
)
def test_columns_get_the_kinds_that_they_were_treated_as(name, kinds):
    assert format_2(name).kinds_.tolist() == kinds


@pytest.mark.parametrize(("name", "label"), [("wild-type", "WT"), ("named-positive", "KO")])
def test_the_positive_class_stays_and_a_guess_is_called_one(name, label):
    classes = format_2(name).predictor_.decoder
    assert classes.labels[classes.positive()] == label
    assert classes.positive_is_guess == (name == "wild-type")


@pytest.mark.parametrize(
    ("labels", "is_guess"),
    [(("WT", "KO"), True), (("Luminal", "Triple negative"), True), (("case", "control"), False)],
)
def test_an_unnamed_positive_class_is_found_by_the_rule_of_that_time(labels, is_guess):
    classes = with_positive_class({"labels": np.array(labels)})
    assert (classes["positive_label"], classes["positive_was_guessed"]) == (labels[0], is_guess)


def test_a_column_may_be_empty_only_if_its_missing_values_were_telling(new):
    model, rows = format_2("categories"), new[:2]
    assert model.predict(rows.assign(marker=np.nan)).shape == (2,)
    with pytest.raises(ValueError, match="no values in 1 of the model's columns: g1"):
        format_2("classes").predict(rows.assign(g1=np.nan))


def test_a_model_of_counts_still_refuses_fractions(new):
    assert "raw counts" in format_2("library").scale_problem(new[GENES] + 0.5)


def test_the_layer_is_part_of_the_layout():
    assert format_2("layer").layout_ == {"layer": "counts"}
    assert format_2("select").layout_ == {}
