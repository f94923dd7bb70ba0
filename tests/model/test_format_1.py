"""Files of the release that wrote format 1. The fixtures must never be written again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from saved_models import COUNTS, ESTIMATORS, attributes, behaviour, fitted, state, y
from sklearn.base import clone

from featsieve import load, save

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"
PANELS = json.loads((FIXTURES / "panels" / "expected.json").read_text())


def assert_same(values, expected):
    assert np.shape(values) == np.shape(expected)
    pd.testing.assert_frame_equal(pd.DataFrame(values), pd.DataFrame(expected), rtol=1e-6)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_estimator_opens_and_can_be_fitted_again(name):
    expected = json.loads((FIXTURES / "behaviour.json").read_text())[name]
    model = load(FIXTURES / f"{name}.featsieve")
    assert all(hasattr(model, attribute) for attribute in attributes(fitted(name)))
    for method, values in behaviour(model).items():
        assert_same(values, expected[method])
    assert behaviour(clone(model).fit(COUNTS, y)).keys() == expected.keys()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_public_array_and_number_of_the_release_is_still_there(name):
    model = load(path := FIXTURES / f"{name}.featsieve")
    with np.load(path) as arrays:
        _, attributes = json.loads(arrays["manifest"].tobytes())["model"]["object"]
        for attribute, node in attributes.items():
            if attribute.startswith("_"):
                continue
            value = getattr(model, attribute)
            match node:
                case {"array": key} | {"scalar": key}:
                    np.testing.assert_array_equal(value, arrays[key])
                case None | str() | int() | float():
                    assert value == node


@pytest.mark.filterwarnings("ignore:Predictions mean nothing")  # a gap in a panel of one
@pytest.mark.parametrize("name", PANELS)
def test_a_panel_model_of_any_task_and_normalisation_does_what_it_did(name):
    expected, new = PANELS[name], pd.read_csv(FIXTURES / "panels" / "new.csv")
    model = load(FIXTURES / "panels" / f"{name}.featsieve")
    for method, values in expected["methods"].items():
        assert_same(np.asarray(getattr(model, method)(new)).tolist(), values)
    for attribute, value in expected["attributes"].items():
        assert np.asarray(getattr(model, attribute)).tolist() == value
    assert model.selector_.ranking_.tolist() == expected["ranking"]
    assert model.count_training_rows(new) == expected["training_rows"]
    assert (model.scale_problem(new * 1000.01) is None) == (expected["scale_problem"] is None)
    assert model.scale_problem(new) is None


@pytest.mark.parametrize("path", sorted(FIXTURES.rglob("*.featsieve")), ids=lambda path: path.stem)
def test_an_old_model_can_be_saved_again(tmp_path, path):
    save(load(path), tmp_path / "model")
    assert state(load(tmp_path / "model")) == state(load(path))
