"""The default predictor: readable, calibrated, and frank when it is useless."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from planted import genes, planted, xor
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as ReferenceRidge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from featsieve import Baseline, PanelModel, Sieve, load, save
from featsieve.engine.ridge import Ridge
from featsieve.model.prediction import trees
from featsieve.tasks.classification import Classes
from featsieve.tasks.regression import Quantities
from featsieve.tasks.survival import Survival


def cohort(seed, n_rows, share=0.5, shift=0.8, n_columns=300):
    rng = np.random.default_rng(seed)
    X, ill = rng.normal(size=(n_rows, n_columns)), np.arange(n_rows) < share * n_rows
    X[:, :4] += shift * ill[:, None]
    return genes(X), np.where(ill, "case", "control")


def lifetimes(rng, n_rows):
    X = rng.normal(size=(n_rows, 6))
    time, end = rng.exponential(np.exp(-X[:, 0])), rng.exponential(3, n_rows)
    return X, np.column_stack([np.minimum(time, end), time < end])


@pytest.mark.parametrize("shape", [(80, 5), (20, 60)])
def test_the_ridge_agrees_with_scikit_learn(rng, shape):
    X, weights = rng.normal(3, 1, shape), rng.uniform(0.5, 2, shape[0])
    y = X[:, 0] + rng.normal(size=len(X))
    amounts, classes = Quantities(y, np.zeros(()), np.ones(())), Classes.of(y > 3)
    layer = Ridge(X, weights).fit(amounts.summed_loss(weights), 1, 4)
    wanted = ReferenceRidge(4).fit(X, y, weights)
    np.testing.assert_allclose(layer[:, 0], [*wanted.coef_, wanted.intercept_], atol=5e-3)
    layer = Ridge(X, weights).fit(classes.summed_loss(weights), 2, 4)
    wanted = LogisticRegression(C=2 / 4, tol=1e-8).fit(X, y > 3, weights)
    np.testing.assert_allclose((layer[:, 1] - layer[:, 0])[:-1], wanted.coef_[0], atol=5e-3)


def test_a_cox_model_is_that_of_the_textbook(rng):
    X, y = lifetimes(rng, 40)
    (times, events), weights = y.T, np.ones(40)
    layer = Ridge(X, weights).fit(Survival.of(y).summed_loss(weights), 1, 2)

    def breslow(b):
        at_risk = (times[:, None] <= times) @ np.exp(X @ b)
        return events @ (np.log(at_risk) - X @ b) + b @ b

    np.testing.assert_allclose(layer[:-1, 0], minimize(breslow, np.zeros(6)).x, atol=2e-3)


def by_hand(model, X):
    rules, x = model.standardisation_, X[model.panel_names_]
    x = x.where(
        rules["log_floor"].isna().to_numpy()[None].repeat(len(x), 0),
        np.log(np.maximum(x / rules["log_floor"], 1)),
    )
    z = ((x - rules["centre"]) / rules["spread"]).clip(-rules["limit"], rules["limit"], axis=1)
    return (z.fillna(rules["gap_value"]) @ model.coefficients_ + model.intercept_).to_numpy()


def test_the_coefficients_give_the_prediction_by_hand_also_after_a_save(rng, tmp_path):
    X, y = cohort(0, 150, shift=1.5, n_columns=20)
    X["g0"] = np.exp(2 * X["g0"])
    X.iloc[:25, 1] = np.nan
    save(PanelModel(Sieve(4), random_state=0).fit(X, y), tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.coefficients_.columns.tolist() == ["case"]
    assert (model.coefficients_["case"] > 0).all()
    assert model.standardisation_["log_floor"].notna()["g0"]
    np.testing.assert_allclose(expit(by_hand(model, X))[:, 0], model.predict_proba(X)[:, 0])
    amount = pd.Series(100 + 7 * X["g2"] + rng.normal(size=150), name="dose")
    model = PanelModel(Sieve(2), random_state=0).fit(X, amount)
    assert model.coefficients_.loc["g2", "dose"] == pytest.approx(7 * X["g2"].std(), rel=0.1)
    np.testing.assert_allclose(by_hand(model, X)[:, 0], model.predict(X))


def test_the_ridge_stays_unless_another_kind_is_better_or_asked_for():
    X, y, _ = xor(400, 8)
    assert PanelModel(Sieve(2), "linear", random_state=0).fit(X, y).coefficients_.shape == (2, 1)
    X, y, _ = planted(400, 8, shift=1.5)
    assert PanelModel(Sieve(3), random_state=0).fit(X, y).coefficients_.shape == (3, 4)
    for kind in ("network", "trees"):
        model = PanelModel(Sieve(3), kind, random_state=0).fit(X, y)
        assert (model.predictor_.settings.kind, model.coefficients_) == (kind, None)
    with pytest.raises(ValueError, match="must be one of 'linear', 'trees', 'network'"):
        PanelModel(Sieve(3), "ridge").fit(X, y)


@pytest.mark.parametrize(("other", "term"), [(1, "g0 \N{MULTIPLICATION SIGN} g1"), (0, "g0²")])
def test_a_small_study_gets_a_formula_with_its_pair_or_its_u_shape(rng, other, term):
    X = genes(rng.normal(size=(1080, 3)))
    y = X["g0"] * X.iloc[:, other] + X["g2"] + 0.3 * rng.normal(size=1080)
    model = PanelModel(Sieve(3, include=["g0", "g1", "g2"]), random_state=0).fit(X[:80], y[:80])
    assert model.score(X[80:], y[80:]) > 0.85
    assert model.coefficients_.loc[term].item() == pytest.approx(1, abs=0.3)
    rules = model.standardisation_[:3]
    z = ((X - rules["centre"]) / rules["spread"]).clip(-rules["limit"], rules["limit"], axis=1)
    z[term] = z["g0"] * z.iloc[:, other]
    by_hand = z[model.coefficients_.index] @ model.coefficients_ + model.intercept_
    np.testing.assert_allclose(by_hand.iloc[:, 0], model.predict(X))


def mixed_table(rng, n_rows):
    """A step in a number counts only at one level of a category, and a missing value by itself."""
    X = genes(rng.normal(size=(n_rows, 3))).assign(site=rng.choice(list("abcd"), n_rows))
    X.loc[rng.random(n_rows) < 0.2, "g1"] = np.nan
    risk = 4.0 * (abs(X["g0"]) < 0.5) * X["site"].isin(["a", "c"]) + 2 * X["g1"].isna() - 1.5
    return X, risk.to_numpy()


TARGETS = {
    "classification": lambda risk, rng: rng.random(len(risk)) < expit(risk),
    "regression": lambda risk, rng: risk + rng.normal(size=len(risk)),
    "multilabel": lambda risk, rng: rng.random((len(risk), 2)) < expit(np.outer(risk, [1, -1])),
    "survival": lambda risk, rng: np.column_stack(
        [rng.exponential(np.exp(-risk)), rng.random(len(risk)) < 0.8]
    ),
}


@pytest.mark.parametrize("task", TARGETS)
def test_trees_take_over_where_they_are_better_and_are_saved(rng, tmp_path, task):
    X, risk = mixed_table(rng, 1500)
    y, selector = TARGETS[task](risk, rng), Sieve(4, task=task, search="linear")
    model = PanelModel(selector, random_state=0).fit(X[:1000], y[:1000])
    assert "trees" in model.predictor_.description
    outputs = model.predictor_.outputs(model.transform(X[1000:]))
    assert abs(np.corrcoef(outputs[:, 0], risk[1000:])[0, 1]) > 0.88
    save(model, tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(X), model.predict(X))


def test_trees_do_not_depend_on_the_number_of_threads(rng, monkeypatch):
    X, risk = mixed_table(rng, 400)
    y, found = np.digitize(risk + rng.normal(size=400), [-1, 1]), []
    for threads in (1, 2):
        monkeypatch.setattr(trees, "_threads", lambda _, threads=threads: threads)
        model = PanelModel(Sieve(4, search="linear", cv=2), "trees", random_state=0)
        found.append(model.fit(X, y).predict_proba(X))
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize(
    "estimator", ["trees", RandomForestClassifier(20), GaussianNB(), SVC()], ids=str
)
def test_any_predictor_is_calibrated_and_takes_a_sensitivity_and_a_prevalence(estimator):
    X, y = cohort(0, 600, n_columns=8)
    X_new, y_new = cohort(1, 4000, share=0.1, n_columns=8)
    model = PanelModel(Sieve(4), estimator, sensitivity=0.9, prevalence=0.1, random_state=0)
    risks = model.fit(X, y).predict_proba(X_new)[:, 0]
    assert risks.mean() == pytest.approx(0.1, abs=0.02)
    slope = LogisticRegression(C=1e4).fit(logit(risks)[:, None], y_new == "case").coef_.item()
    assert 0.75 < slope < 1.3
    np.testing.assert_array_equal(model.predict(X_new) == "case", risks > model.threshold_)
    assert np.mean(model.predict(X_new)[y_new == "case"] == "case") == pytest.approx(0.9, abs=0.05)


def test_an_estimator_gets_the_raw_columns_if_it_takes_them(rng):
    X, risk = mixed_table(rng, 300)
    selector = Sieve(4, search="linear")
    model = PanelModel(selector, HistGradientBoostingRegressor(max_iter=20)).fit(X, risk)
    fitted = model.predictor_.model.estimator
    assert fitted.feature_names_in_[fitted.is_categorical_].tolist() == ["site"]
    raw = fitted.predict(X[model.panel_names_].astype({"site": "category"}))
    assert np.corrcoef(raw, model.predict(X))[0, 1] == pytest.approx(1)
    for refuses_them in (ReferenceRidge(), make_pipeline(ReferenceRidge())):
        model = PanelModel(selector, refuses_them).fit(X, risk)
        assert "standardised" in model.predictor_.description


# Older LightGBM says this of any array, even the one that it was fitted on.
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_an_estimator_that_refuses_a_name_gets_the_values_alone(rng):
    X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["HLA-A*02:01", "age [years]"])
    model = PanelModel(Sieve(2), LGBMRegressor(n_estimators=30, n_jobs=1, verbose=-1))
    assert model.fit(X, X.sum(axis=1)).score(X, X.sum(axis=1)) > 0.8


def picking(numbers, category):
    columns = ("passthrough", numbers), (OneHotEncoder(handle_unknown="ignore"), category)
    return make_pipeline(make_column_transformer(*columns), ReferenceRidge())


@pytest.mark.parametrize("pipeline", [picking([1], [0]), picking(["g1"], ["site"])])
def test_a_pipeline_that_picks_its_columns_never_gets_others_in_their_place(rng, pipeline):
    X, risk = mixed_table(rng, 200)
    with pytest.raises(ValueError, match="contains NaN"):
        PanelModel(Sieve(2, include=["site", "g1"]), pipeline).fit(X[["site", "g1", "g0"]], risk)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_pipeline_finds_its_categories_by_their_type(rng, dtype):
    X = genes(rng.normal(size=(200, 3))).assign(site=rng.choice(list("abc"), 200))
    X, y = X.astype({"site": dtype}), X["g0"] + 3 * (X["site"] == "b")
    pipeline = picking(*(make_column_selector(dtype_include=each) for each in ("number", dtype)))
    assert PanelModel(Sieve(2), pipeline).fit(X, y).score(X, y) > 0.99


def test_a_pipeline_that_names_a_column_which_folds_drop_is_told_to_include_it(rng):
    X = genes(rng.normal(size=(100, 30))).assign(site=rng.choice(list("ab"), 100))
    y = 2 * (X["site"] == "a") + rng.normal(size=100)
    chosen = Sieve(6, random_state=0).fit(X, y).get_feature_names_out().tolist()
    pipeline = picking([name for name in chosen if name != "site"], ["site"])
    with pytest.warns(UserWarning, match="include.* must hold any columns"):
        PanelModel(Sieve(6, random_state=0), pipeline).fit(X, y)
    model = PanelModel(Sieve(6, include=chosen), pipeline, random_state=0).fit(X, y)
    assert len(model.predictor_.held_out) == 5


@pytest.mark.filterwarnings("ignore:This model did not beat chance")
@pytest.mark.parametrize("shape", ["ovr", "ovo"])
def test_the_probabilities_of_an_svc_do_not_depend_on_the_other_rows(rng, shape):
    X, y = rng.normal(size=(2200, 3)), rng.integers(4, size=200)
    X[:200, 0] += y / 2
    model = PanelModel(Sieve(3), SVC(decision_function_shape=shape), check_scale=False)
    together = model.fit(X[:200], y).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X[:2]), together[:2])
    assert len(np.unique(together[:, 0])) == len(X)


def test_a_sensitivity_is_that_of_the_weighted_samples():
    (X, y), (X_new, y_new) = cohort(0, 1000, n_columns=4), cohort(1, 4000, n_columns=4)
    weights, new_weights = (np.where(each.sum(axis=1) < 3, 8, 1) for each in (X, X_new))
    model = PanelModel(Sieve(4), sensitivity=0.8, random_state=0).fit(X, y, sample_weight=weights)
    found = np.average(model.predict(X_new) == "case", weights=new_weights * (y_new == "case"))
    assert found == pytest.approx(0.8, abs=0.05)


def test_an_estimator_of_one_kind_of_event_is_refused_for_competing_ones(rng):
    X, y = lifetimes(rng, 100)
    y[::3, 1] = 2
    estimator = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis()
    with pytest.raises(ValueError, match="knows one kind of event"):
        PanelModel(Sieve(2, task="survival"), estimator, event=1).fit(X, y)


def test_a_pipeline_that_never_saw_a_missing_value_takes_one_as_typical(rng):
    X = rng.normal(5, 1, (101, 2))
    model = PanelModel(Sieve(2), make_pipeline(ReferenceRidge())).fit(X, X.sum(axis=1))
    assert "raw" in model.predictor_.description
    missing, typical = model.predict([[np.nan, 5], [np.median(X[:, 0]), 5]])
    assert missing == pytest.approx(typical)


def test_an_estimator_predicts_alike_however_the_table_is_stored(rng):
    X = 5 + rng.normal(size=(100, 6))
    dense, stored = (
        PanelModel(Sieve(2), ReferenceRidge(), random_state=0).fit(table, X[:, 0]).predict(X)
        for table in (X, sparse.csr_array(X))
    )
    np.testing.assert_allclose(stored, dense)
    np.testing.assert_allclose(dense, X[:, 0], atol=0.05)


@pytest.mark.filterwarnings("ignore:This model did not beat chance")
@pytest.mark.parametrize("selector", [Sieve(10), Baseline(10)], ids=["sieve", "anova"])
def test_probabilities_are_calibrated_on_new_samples(selector):
    X, y = cohort(100, 2000)
    models = (PanelModel(selector, random_state=0).fit(*cohort(seed, 80)) for seed in range(8))
    logits = np.concatenate([logit(model.predict_proba(X)[:, 0]) for model in models])
    slope = LogisticRegression(C=1e4).fit(logits[:, None], np.tile(y == "case", 8)).coef_.item()
    assert 0.75 < slope < 1.35


def test_noise_gives_no_confident_prediction_and_says_so():
    X, _ = cohort(100, 500, shift=0)
    models = [PanelModel(Sieve(10), random_state=0).fit(*cohort(s, 60, shift=0)) for s in range(8)]
    chances = np.array([m.predictor_.predict_proba(m.panel_values(X)) for m in models])
    assert np.mean(chances.max(axis=-1) > 0.9) < 0.05
    useless = [model for model in models if not model.beats_chance_]
    assert len(useless) >= 7
    for method in (useless[0].predict, useless[0].predict_table):
        with pytest.warns(UserWarning, match="did not beat chance"):
            method(X)


@pytest.mark.parametrize("estimator", ["linear", "network", "trees"])
def test_risks_follow_the_prevalence_and_calls_weigh_the_classes_alike(estimator):
    model = PanelModel(Sieve(4), estimator, random_state=0)
    model.fit(*cohort(0, 1000, share=0.05, shift=1.2, n_columns=20))
    X, y = cohort(1, 4000, share=0.05, shift=1.2, n_columns=20)
    risks, calls = model.predict_proba(X)[:, 0], model.predict(X)
    assert risks.mean() == pytest.approx(0.05, abs=0.015)
    assert model.threshold_ == pytest.approx(0.05)
    np.testing.assert_array_equal(calls == "case", risks > model.threshold_)
    assert np.mean(calls[y == "case"] == "case") > 0.75


@pytest.mark.parametrize("prevalence", [0.02, {"case": 0.02}, {"control": 0.98}])
def test_a_given_prevalence_moves_the_odds_and_no_call(prevalence):
    X, y = cohort(0, 80, shift=1.5, n_columns=10)
    study, clinic = (PanelModel(Sieve(3), prevalence=p, random_state=0) for p in (None, prevalence))
    odds = [logit(model.fit(X, y).predict_proba(X)[:, 0]) for model in (study, clinic)]
    np.testing.assert_allclose(odds[1] - odds[0], logit(0.02))
    np.testing.assert_array_equal(study.predict(X), clinic.predict(X))
    assert clinic.threshold_ == pytest.approx(0.02)


@pytest.mark.parametrize(
    ("labels", "prevalence", "message"),
    [
        (["ALL", "AML"], 0.1, "must name its class"),
        (["ALL", "AML"], {"CLL": 0.1}, "'CLL', which is not a class"),
        ([0, 1], 5, "must sum to 1"),
    ],
)
def test_an_unclear_prevalence_is_refused(rng, labels, prevalence, message):
    with pytest.raises(ValueError, match=message):
        PanelModel(Sieve(1), prevalence=prevalence).fit(rng.normal(size=(20, 3)), labels * 10)


def test_a_perfect_marker_of_three_cases_beats_chance(rng):
    X, y = rng.normal(size=(40, 100)), np.arange(40) < 3
    X[:, 0] += 8 * y
    assert PanelModel(Sieve(2), random_state=0).fit(X, y).beats_chance_


@pytest.mark.parametrize(("n_rows", "n_wild"), [(60, 1), (500, 1), (500, 30)])
def test_wild_targets_do_not_ruin_the_model(rng, n_rows, n_wild):
    X = rng.normal(size=(n_rows + 500, 10))
    y = X[:, 0] + X[:, 1] + 0.5 * rng.normal(size=len(X))
    y[:n_wild] = 9999
    model = PanelModel(Sieve(2), random_state=0).fit(X[:n_rows], y[:n_rows])
    assert model.score(X[n_rows:], y[n_rows:]) > (0.8 if n_wild == 1 else 0.7)


def test_survival_gives_the_chance_of_being_event_free(rng):
    X, y = lifetimes(rng, 1500)
    model = PanelModel(Sieve(1, task="survival"), "linear", random_state=0).fit(X, y)
    truth = np.exp(-np.outer(np.exp(X[:, 0]), [0, 0.5, 2]))
    assert abs(model.predict_survival(X, [0, 0.5, 2]) - truth).mean() < 0.02
    assert model.predict_survival(X, 1).shape == (1500,)
    with pytest.raises(ValueError, match="within the follow-up"):
        model.predict_survival(X, 1000)
