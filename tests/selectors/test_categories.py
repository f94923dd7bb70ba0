"""Text and categorical columns as features."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression

from featsieve import (
    Baseline,
    PanelModel,
    Sieve,
    SparseCentroidEncoder,
    StabilitySelector,
    describe_panel,
    evaluate,
    load,
    read_dataset,
    run_study,
    save,
)
from featsieve.data.conversion import as_table
from featsieve.data.levels import levels_of
from featsieve.data.objects import dataset_of
from featsieve.study.application import apply_model
from featsieve.study.selection import select_panel


def words(rng, n_levels, size):
    return np.array([f"level {code}" for code in rng.integers(n_levels, size=size)], dtype=object)


def customers(size=300, seed=0):
    """The level that matters is in the middle of the alphabet, where no code would show it."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(size, 4))).add_prefix("x")
    X.insert(0, "id", [f"person {seed}-{row}" for row in range(size)])
    X.insert(2, "plan", rng.choice(["Basic", "Flex", "Gold"], size))
    X["town"], X["member"] = words(rng, 30, size), rng.random(size) < 0.5
    return X, (3 * (X.plan == "Flex") + X.x1 + 0.5 * rng.normal(size=size) > 1).to_numpy()


@pytest.fixture(scope="module")
def model():
    return PanelModel(Sieve(2, search="linear"), "linear", random_state=0).fit(*customers())


@pytest.mark.parametrize(
    "selector",
    [Sieve(2, search="linear"), Sieve(2, search="network"), Baseline(2), Baseline(2, method="rfe")],
)
def test_a_category_is_one_feature_and_an_id_is_last(selector):
    X, y = customers()
    selector.set_params(random_state=0).fit(X, y)
    assert selector.panel_names().tolist() == ["plan", "x1"]
    assert sorted(selector.ranking_) == list(range(1, 9))
    assert selector.ranking_[0] == 8
    assert selector.transform(X).tolist() == X[["plan", "x1"]].to_numpy().tolist()


def test_the_type_of_a_text_column_does_not_matter():
    pl = pytest.importorskip("polars")
    X, y = customers()
    polars = pl.DataFrame({name: X[name].tolist() for name in X})
    tables = [
        X.astype({"plan": pd.CategoricalDtype(["Gold", "Unused", "Basic", "Flex"])}),
        X.astype({"plan": "string", "member": "boolean"}),
        X.to_numpy(),
        polars,
        polars.cast({"plan": pl.Categorical}),
    ]
    sieve = Sieve(2, search="linear", random_state=0)
    expected = sieve.fit(X, y).scores_
    for table in tables:
        np.testing.assert_allclose(sieve.fit(table, y).scores_, expected)


def test_constraints_take_a_category_whole():
    X, y = customers()
    sieve = Sieve(2, search="linear", include=["town"], random_state=0)
    assert sieve.fit(X, y).panel_names().tolist() == ["town", "plan"]
    sieve.set_params(include=None, exclude=["plan"], feature_groups=[["x1", "town"]])
    assert sieve.fit(X, y).panel_names(1).tolist() == ["x1", "town"]


@pytest.mark.parametrize("settings", [{"regularisation": "none"}, {"search": "network"}])
def test_many_random_levels_do_not_outrank_a_weak_marker(settings):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 2)), columns=["strong", "weak"])
    y = X.strong + 0.4 * X.weak + rng.normal(size=500) > 0
    X = X.assign(some=words(rng, 12, 500), many=words(rng, 50, 500))
    sieve = Sieve(2, **{"search": "linear"} | settings, random_state=0).fit(X, y)
    assert sieve.panel_names().tolist() == ["strong", "weak"]


def test_many_levels_that_matter_are_found():
    rng = np.random.default_rng(0)
    X, codes = pd.DataFrame(rng.normal(size=(400, 5))).add_prefix("x"), rng.integers(20, size=400)
    X["zone"] = pd.Categorical(codes)
    y = codes % 2 + 0.2 * X.x0 + 0.5 * rng.normal(size=400)
    assert Sieve(1, search="linear", random_state=0).fit(X, y).panel_names() == ["zone"]


def test_many_levels_are_held_only_to_the_noise_that_the_panel_leaves():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["main", "small"])
    X["zone"] = pd.Categorical(codes := rng.integers(40, size=2000))
    y = 2 * X.main + 0.25 * X.small + 0.4 * (-1) ** codes + 0.3 * rng.normal(size=2000)
    sieve = Sieve(2, search="linear", regularisation="none", random_state=0).fit(X, y)
    assert sieve.panel_names().tolist() == ["main", "zone"]


def test_the_id_of_a_subject_is_not_chosen():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(30), 10)
    X = pd.DataFrame({"who": [f"s{one}" for one in subjects], "x": rng.normal(size=300)})
    sieve = Sieve(1, random_state=0).fit(X, subjects % 2, groups=subjects)
    assert sieve.panel_names() == ["x"]


def test_a_common_gap_is_a_level():
    X, y = customers()
    X["plan"] = X.plan.mask(X.plan == "Flex")
    model = PanelModel(Sieve(2, search="linear"), "linear", random_state=0).fit(X, y)
    assert model.coefficients_.iloc[:3, 0].idxmax() == "plan = (missing)"
    assert model.score(X, y) > 0.85
    assert model.predict(X[:1].assign(plan=None, x1=0.0)).all()
    with pytest.warns(UserWarning, match="'plan' has none of the levels"):
        model.predict(X.assign(plan=None))


def test_without_a_target_many_levels_gain_nothing():
    X = customers()[0].assign(empty=None)
    X["echo"] = X.x0 + 0.3 * X.x1
    sieve = Sieve(1, task="unsupervised", search="linear", random_state=0).fit(X)
    assert sieve.panel_names()[0] in ("x0", "echo")


def test_numbers_with_a_stray_word_stop_and_numbers_as_text_do_not():
    X, y = customers()
    X["x1"] = X.x1.astype(str)
    X.loc[3, "x1"] = " "
    assert sorted(levels_of(as_table(X))) == [0, 2, 6]
    X.loc[7, "x1"] = "pending"
    with pytest.raises(ValueError, match="'x1' holds 'pending' in row 7"):
        Sieve(2).fit(X, y)


def test_a_method_without_categories_names_them():
    with pytest.raises(ValueError, match=r"takes only numbers.*'plan'"):
        SparseCentroidEncoder().fit(*customers())


def test_a_model_has_a_coefficient_for_each_level(model):
    coefficients = model.coefficients_.iloc[:, 0]
    assert coefficients.index.tolist() == ["plan = Basic", "plan = Flex", "plan = Gold", "x1"]
    assert np.sign(coefficients).tolist() == [-1, 1, -1, 1]
    assert model.standardisation_.index.equals(coefficients.index)


def test_new_levels_are_matched_by_name_and_returned_as_given(model):
    X, y = customers(seed=1)
    expected, kept = model.predict_proba(X), (X.plan != "Basic").to_numpy()
    respelled = X[kept].assign(plan=X.plan.str.upper())
    assert model.score(X, y) > 0.85
    np.testing.assert_allclose(model.predict_proba(respelled), expected[kept])
    assert model.transform(respelled).plan.tolist() == respelled.plan.tolist()
    np.testing.assert_allclose(
        model.predictor_.predict_proba(model.transform(respelled)), expected[kept]
    )


def test_an_unseen_level_is_a_typical_one(model):
    X = pd.DataFrame({"plan": ["Basic", "Platinum", "Flex"], "x1": 0.0})
    assert (np.diff(model.predict_proba(X)[:, 1]) > 0).all()
    with pytest.warns(UserWarning, match="'plan' has none of the levels"):
        model.predict(customers()[0].assign(plan="Platinum"))


def test_a_cohort_of_one_level_is_not_shifted_and_recentring_keeps_levels(model):
    X = customers(seed=1)[0].assign(plan="Gold")
    assert model.scale_problem(X) is None
    moved = X.assign(x1=X.x1 + 3)
    assert "x1 is about" in model.scale_problem(moved)
    assert (model.recentred(moved).panel_values(moved)[:, 0] == 2).all()


def test_levels_that_look_like_numbers_match_numbers():
    X, y = customers()
    X["plan"] = X.plan.map({"Basic": "1", "Flex": "2", "Gold": "3a"}).astype("category")
    model = PanelModel(Sieve(2, search="linear"), "linear", random_state=0).fit(X, y)
    expected, plain = model.predict_proba(X), (X.plan != "3a").to_numpy()
    as_floats = X[plain].astype({"plan": str}).astype({"plan": float})
    np.testing.assert_allclose(model.predict_proba(as_floats), expected[plain])
    np.testing.assert_allclose(model.predict_proba(X.astype({"plan": str})), expected)


def test_levels_that_differ_only_in_case_stay_apart():
    X, y = customers()
    X["plan"] = X.plan.map({"Basic": "AA", "Flex": "Aa", "Gold": "aa"})
    assert PanelModel(Sieve(2, search="linear"), random_state=0).fit(X, y).score(X, y) > 0.85


def test_a_saved_model_keeps_the_levels_and_no_id(model, tmp_path):
    save(model, tmp_path / "model")
    loaded, X = load(tmp_path / "model"), customers(seed=1)[0]
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert loaded.coefficients_.equals(model.coefficients_)
    assert loaded.count_training_rows(customers()[0][100:]) == 200
    with zipfile.ZipFile(tmp_path / "model") as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    assert b"Flex" in contents
    assert b"person" not in contents


def test_normalising_leaves_a_category_alone():
    X, y = customers()
    counts = pd.DataFrame(np.random.default_rng(0).poisson(20, (300, 12))).add_prefix("gene")
    X = counts.assign(plan=X.plan)
    for normalize in ("library", ["gene0", "gene1"]):
        model = PanelModel(Sieve(2, search="linear"), "linear", normalize=normalize, random_state=0)
        assert model.fit(X, y).coefficients_.iloc[:, 0].idxmax() == "plan = Flex"
        assert model.score(X, y) > 0.75


def test_scikit_learn_estimators_get_indicators():
    X, y = customers()
    model = PanelModel(SelectKBest(k=2), LogisticRegression()).fit(X.drop(columns="id"), y)
    assert model.panel_names_.tolist() == ["plan", "x1"]
    assert model.score(*customers(seed=1)) > 0.85


def test_evaluate_scores_selectors_and_fitted_models(model):
    X, y = customers(seed=1)
    X = X.assign(plan=X.plan.replace("Basic", "basic"))  # which changes its place among the levels
    for method in (Sieve(2, search="linear"), model):
        result = evaluate(method, X, y, ks=[2], cv=2, estimator="linear", n_jobs=1, random_state=0)
        assert result.headline["score"] > 0.85


def test_stability_and_decoys_work_on_categories_alone():
    X, y = customers()
    sieve = Sieve(search="linear", regularisation="strong")
    stable = StabilitySelector(sieve, 1, n_resamples=4, decoys=True, n_jobs=1, random_state=0)
    assert stable.fit(X[["id", "plan", "town"]], y).frequencies_.tolist() == [0, 1, 0]
    assert stable.false_share_ == 0


def test_a_category_is_described_by_its_most_telling_level():
    X, y = customers()
    X["tariff"] = X.plan.map({"Basic": "b", "Flex": "c", "Gold": "a"})
    sieve = Sieve(2, search="linear", random_state=0).fit(X, y)
    first = describe_panel(sieve, X, y).iloc[0]
    assert (first.level, first.high_in) in [("Flex", [True]), ("c", [True])]
    assert {first.feature, first.substitutes[0]} == {"plan", "tariff"}
    assert abs(first.correlations[0]) == 1


def test_a_study_of_categories_alone():
    X, y = customers(120)
    study = run_study(X[["plan", "town"]], y, n_features_to_select=1, resamples=0, n_jobs=1)
    assert study.panel.feature.tolist() == ["plan"]
    assert "plan" in study.to_html()


def test_applying_a_model_names_the_unseen_levels(model, caplog):
    X = pd.DataFrame({"plan": ["Basic", "Platinum"], "x1": 0.0})
    with caplog.at_level("INFO", "featsieve"):
        apply_model(model, dataset_of(X))
    assert "'plan' has a level that was rare or absent in training: Platinum" in caplog.text


def test_a_command_leaves_text_out_for_a_method_that_takes_only_numbers(tmp_path):
    X, y = customers(60)
    X.assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    data = read_dataset(tmp_path / "table.csv", target="y", keep=["plan"])
    settings = {"n_jobs": 1, "random_state": 0, "verbose": False}
    panel = select_panel(data, n_features_to_select=4, selector="sce", **settings)
    assert len(panel) == 4
    assert "plan" not in set(panel.feature)
