"""A new table's covariates are found and checked as its features are."""

import numpy as np
import pandas as pd
import pytest

from featsieve import PanelModel, Sieve, load, save


@pytest.fixture
def patients(rng):
    table = pd.DataFrame(rng.normal(size=(90, 6))).add_prefix("g")
    return table.assign(age=rng.normal(60, 9, 90), sex=rng.choice(["F", "M"], 90))


@pytest.fixture
def model(patients, tmp_path):
    about = patients[["age", "sex"]].assign(sex=patients["sex"][1:])
    fitted = PanelModel(Sieve(1), use_covariates=True, random_state=0)
    fitted.fit(patients.iloc[:, :6], patients["g0"] + patients["age"] / 9 > 7, covariates=about)
    save(fitted, tmp_path / "model.featsieve")
    return load(tmp_path / "model.featsieve")


def test_an_empty_one_is_refused_unless_it_was_ever_missing(model, patients):
    with pytest.raises(ValueError, match="no values in age"):
        model.predict(patients.assign(age=np.nan))
    assert model.predict_table(patients[:1].assign(sex=None))["missing values"].tolist() == [1]


def test_levels_that_are_all_unknown_are_named(model, patients):
    with pytest.warns(UserWarning, match="'sex' has none of the levels"):
        model.predict(patients.assign(sex=patients["sex"].map({"F": "woman", "M": "man"})))


def test_rows_in_another_order_are_refused(model, patients):
    with pytest.raises(ValueError, match="different order"):
        model.predict(patients, covariates=patients[::-1])
    with pytest.raises(ValueError, match="different order"):
        model.recalibrated(patients, (patients["g0"] > 0)[::-1])


def test_they_are_found_in_a_polars_frame(model, patients):
    frame = pytest.importorskip("polars").DataFrame(patients.to_dict("list"))
    expected = model.predict_proba(patients)
    assert np.allclose(model.predict_proba(frame), expected)
    assert np.allclose(model.predict_proba(patients[["g0"]], covariates=frame), expected)


def test_an_unused_column_cannot_be_included(patients):
    model = PanelModel(Sieve(2, include=["g1"]), kinds={"g1": "unused"})
    with pytest.raises(ValueError, match="`include` holds a column whose kind is 'unused'"):
        model.fit(patients, patients["g0"] > 0)
