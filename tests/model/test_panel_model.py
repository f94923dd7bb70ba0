import numpy as np
import pandas as pd
import pytest
from planted import genes, planted
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from featsieve import PanelModel, Sieve, evaluate
from featsieve.data.matching import spelled_as
from featsieve.engine.tables import OnDisk, dense, read
from featsieve.preprocessing.preprocessor import Preprocessor


@pytest.fixture
def counts(rng):
    """Gene 0 is higher in the second class, whose samples were also sequenced less deeply."""
    y = np.arange(120) % 2
    rates = np.full((120, 30), 50.0) * rng.uniform(1, 10, (120, 1)) / (1 + y[:, None])
    rates[:, 0] *= 1 + y
    return genes(rng.poisson(rates)), y


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_columns_are_found_by_name_and_only_the_panel_is_needed(estimator):
    X, y, useful = planted(200, 12)
    frame, labels = genes(X), np.array(["z", "y", "b", "a"])[y]
    model = PanelModel(Sieve(3), estimator, random_state=0).fit(frame[:100], labels[:100])
    assert set(model.required_names_) == {f"g{j}" for j in useful}
    new = frame[100:][model.panel_names_[::-1]].assign(note="text")
    np.testing.assert_array_equal(model.predict(new), model.predict(frame[100:]))
    assert np.mean(model.predict(new) == labels[100:]) > 0.9
    assert model.classes_.tolist() == ["a", "b", "y", "z"]
    if estimator is None:  # one of scikit-learn's makes its own calls
        thresholds = [model.threshold_[label] for label in model.classes_]
        called = model.classes_[(model.predict_proba(new) / thresholds).argmax(axis=1)]
        np.testing.assert_array_equal(called, model.predict(new))
    with pytest.raises(ValueError, match=f"lacks 1 of the 3 features needed: g{useful[0]}"):
        model.predict(new.drop(columns=f"g{useful[0]}"))


def test_library_size_normalisation_is_repeated_and_needs_every_gene(counts):
    X, y = counts
    model = PanelModel(Sieve(1), normalize="library", random_state=0).fit(X, y)
    assert model.panel_names_ == ["g0"]
    expected = np.log1p(X["g0"] / X.sum(axis=1) * X.sum(axis=1).median())
    np.testing.assert_allclose(model.transform(7 * X[:5])["g0"], expected[:5], rtol=1e-6)
    with pytest.raises(ValueError, match="lacks 29"):
        model.predict(X[["g0"]])


def test_reference_genes_are_all_that_a_targeted_assay_needs(counts):
    X, y = counts
    model = PanelModel(Sieve(1), normalize=["g7", "g9"], random_state=0).fit(X, y)
    assert model.required_names_.tolist() == ["g0", "g7", "g9"]
    assert np.mean(model.predict(3 * X[["g9", "g0", "g7"]]) == y) > 0.95
    settings = {"baselines": [], "n_jobs": 1, "random_state": 0, "cv": 2}
    raw, scaled = (evaluate(["g0"], X, y, normalize=n, **settings) for n in (None, ["g7", "g9"]))
    assert raw.headline["score"] < 0.7 < 0.95 < scaled.headline["score"]


@pytest.mark.parametrize("store", [sparse.csr_array, OnDisk])
@pytest.mark.parametrize("normalize", ["library", [3, 4]])
def test_normalisation_does_not_depend_on_storage_and_leaves_the_counts_alone(
    rng, store, normalize
):
    X = rng.poisson(1, (30, 8))
    X[0] = 0
    table = store(X.copy())
    steps = Preprocessor.fit(table, None, normalize=normalize)
    logged = dense(read(steps.apply(table)))
    np.testing.assert_allclose(
        logged, Preprocessor.fit(X, None, normalize=normalize).apply(X), rtol=1e-6
    )
    assert not logged[0].any()
    np.testing.assert_array_equal(dense(read(table)), X)


def test_negative_values_are_not_counts():
    with pytest.raises(ValueError, match="negative values"):
        PanelModel(normalize="library").fit(*planted(40)[:2])


def test_a_model_of_whole_counts_refuses_fractions_unless_told(counts):
    X, y = counts
    model = PanelModel(Sieve(1), normalize="library", random_state=0).fit(X, y)
    with pytest.raises(ValueError, match="trained on raw counts"):
        model.predict(np.log2(X + 1))
    assert np.mean(model.set_params(check_scale=False).predict(X + 0.25) == y) > 0.95
    with pytest.warns(UserWarning, match="rows with no measurement: 2"):
        model.predict(X.mul(X.index != 2, axis=0))


SCALES = {
    "unlogged": (lambda X: X, np.exp2),
    "logged": (np.exp2, lambda X: X),
    "standardised": (lambda X: X, lambda X: (X - X.mean()) / X.std()),
}


@pytest.mark.parametrize(("old", "new"), SCALES.values(), ids=SCALES)
def test_another_scale_is_refused_but_not_one_sample_or_one_class(rng, old, new):
    y = np.arange(240) % 2
    X = genes(rng.normal(9, 1, (240, 6)) + 3 * y[:, None])
    model = PanelModel(Sieve(5), random_state=0).fit(old(X[:40]), y[:40])
    for part in (X[40::2], X[41::2], *(X[row : row + 1] for row in range(40, 240))):
        assert model.scale_problem(old(part)) is None
    with pytest.raises(ValueError, match=r"far outside.*g\d is about"):
        model.predict(new(X[40:]))


def test_numbers_as_column_labels_are_names_too():
    X, y, useful = planted(120, 12)
    frame = pd.DataFrame(X, columns=range(1000, 1012))
    model = PanelModel(Sieve(3), random_state=0).fit(frame, y)
    assert set(model.panel_names_) == set(map(str, 1000 + useful))
    np.testing.assert_array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(frame))


@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_scikit_learn_can_cross_validate_it(scoring):
    X, y, _ = planted(120, 12)
    model = PanelModel(Sieve(3), random_state=0)
    assert cross_val_score(model, X, y < 2, cv=2, scoring=scoring).min() > 0.85


@pytest.fixture(scope="module")
def cohorts():
    """A model of four named classes, and new samples with their labels."""
    X, y, _ = planted(200, 6, shift=8)
    frame, labels = genes(X).add_prefix("HLA-"), np.array(["AML", "ALL", "CLL", "None"])[y]
    model = PanelModel(Sieve(3), random_state=0).fit(frame[:120], labels[:120])
    return model, frame[120:], labels[120:]


def test_columns_and_classes_are_matched_as_other_programs_spell_them(cohorts):
    model, X, y = cohorts
    respelled = X.rename(columns=lambda name: name.lower().replace("-", "."))
    assert model.score(respelled, np.char.lower(y)) == model.score(X, y) == 1
    assert evaluate(model, respelled, np.char.lower(y), baselines=[]).headline["score"] == 1
    with pytest.raises(ValueError, match="repeats columns that are needed"):
        model.predict(pd.concat([X, X], axis=1))


def test_classes_that_differ_only_in_case_stay_apart():
    assert spelled_as(["AA", "Aa", "b"], ["Aa", "AA", "aa", "B"]).tolist() == [
        "Aa",
        "AA",
        "aa",
        "b",
    ]


@pytest.mark.parametrize("present", [["ALL", "CLL"], ["CLL"]])
def test_new_rows_may_lack_classes(cohorts, present):
    model, X, y = cohorts
    X, y = X[np.isin(y, present)].copy(), y[np.isin(y, present)]
    row = np.flatnonzero(y == "CLL")[0]
    X.iloc[row] = cohorts[1][cohorts[2] == "AML"].iloc[0]
    expected = 1 - 1 / np.sum(y == "CLL") / len(present)
    result = evaluate(model, X, y, cv=2, n_jobs=1, random_state=0)
    assert model.score(X, y) == pytest.approx(expected) == result.headline["score"]
    assert "No sample here is of these classes of the model:" in result.verdict
    assert result.predictions.set_index("row").loc[row, "prediction"] == "AML"


def test_a_class_that_the_model_never_saw_counts_as_missed(cohorts):
    model, X, y = cohorts
    assert model.score(X, np.where(y == "AML", "CML", y)) == 0.75


def test_the_table_of_predictions_counts_gaps_and_leaves_empty_samples_blank(cohorts):
    model, X, y = cohorts
    X = X[:3].copy()
    X.iloc[1], X.loc[X.index[2], model.panel_names_[0]] = np.nan, np.nan
    table = model.predict_table(X)
    chances = ["P(ALL)", "P(AML)", "P(CLL)", "P(None)"]
    assert list(table) == ["prediction", *chances, "unfamiliar", "missing values"]
    assert table.index.equals(X.index)
    assert table["missing values"].tolist() == [0, 3, 1]
    assert table["prediction"].iloc[0] == y[0]
    assert table.iloc[1, :5].isna().all()


def test_a_marker_that_is_often_undetected_is_predicted_from_its_absence(rng):
    y = np.arange(80) % 2
    X = rng.normal(size=(80, 4))
    X[rng.random(80) < np.where(y, 0.05, 0.9), 0] = np.nan
    model = PanelModel(Sieve(1), random_state=0).fit(X, y)
    table = model.predict_table(np.array([[np.nan, 0, 0, 0]]))
    assert table.loc[0, ["prediction", "missing values"]].tolist() == [0, 1]


def test_a_row_alone_may_miss_a_value_that_training_always_had():
    X, y, useful = planted(120, 6)
    model = PanelModel(Sieve(3), random_state=0).fit(X[:80], y[:80])
    X[80, useful[0]] = np.nan
    np.testing.assert_allclose(model.predict_proba(X[[80]]), model.predict_proba(X[80:])[:1])


def test_a_table_too_large_to_copy_gives_the_same_model(rng, monkeypatch):
    y = np.arange(120) % 2
    rates = rng.lognormal(0, 1, 60) * (1 + 2 * np.outer(y, np.arange(60) < 3))
    X = sparse.csr_array(rng.poisson(rates))
    model = PanelModel(Sieve(3), normalize="panel", random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    monkeypatch.setattr("featsieve.engine.tables.COPIED_BYTES", 0)
    np.testing.assert_allclose(model.fit(X, y).predict_proba(X), expected, rtol=1e-4)


@pytest.mark.parametrize("estimator", [Sieve(3), PanelModel(Sieve(3))])
def test_labels_with_the_same_ids_in_another_order_are_refused(estimator):
    X, y, _ = planted(40, 6)
    with pytest.raises(ValueError, match="same ids in a different order"):
        estimator.fit(genes(X), pd.Series(y).sample(frac=1, random_state=0))


def test_a_lazy_frame_is_named_at_prediction():
    polars = pytest.importorskip("polars")
    X, y, _ = planted(80, 6)
    model = PanelModel(Sieve(3), random_state=0).fit(genes(X), y)
    with pytest.raises(ValueError, match="LazyFrame"):
        model.predict(polars.DataFrame(genes(X).to_dict("list")).lazy())
