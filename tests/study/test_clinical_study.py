"""A diagnostic study: its threshold, its covariates, its sites, its model, and its validation."""

import re
from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

from featsieve import Baseline, PanelModel, load, read_dataset, run_study, validate
from featsieve.cli import main

GENES = [f"g{j}" for j in range(8)]
QUICK = {"n_features_to_select": 2, "resamples": 0, "n_jobs": 1}


def patients(count, seed):
    """Two genes and age tell flu from a cold. One gene spans orders of magnitude, with gaps."""
    rng = np.random.default_rng(seed)
    flu = np.arange(count) % 5 < 2
    table = pd.DataFrame(rng.normal(size=(count, 8)), columns=GENES)
    table["g0"] += 1.5 * flu
    table["g1"] = np.exp(1.5 * (table["g1"] - 1.2 * flu))
    table.loc[rng.random(count) < 0.1, "g1"] = np.nan
    return table.round(4).assign(
        age=rng.normal(50 + 8 * flu, 10).round(),
        sex=rng.choice(["F", "M"], count),
        site=rng.choice(["north", "south", "west"], count),
        illness=np.where(flu, "flu", "rhino"),
    )


FIRST, SECOND = patients(180, 0), patients(400, 1)


def studied(table=FIRST, **options):
    return run_study(table[GENES], table["illness"], **QUICK | options)


@pytest.fixture(scope="module")
def study():
    clinical = {"covariates": FIRST[["age", "sex"]], "use_covariates": True}
    return studied(cohort=FIRST["site"], positive="flu", sensitivity=0.9, **clinical)


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    path = tmp_path_factory.mktemp("study")
    study.write(path)
    return path


def test_the_coefficients_file_is_enough_to_compute_a_score_by_hand(study, folder):
    terms = pd.read_csv(folder / "coefficients.csv", index_col="term")
    intercept, terms = terms["coefficient"].iloc[-1], terms.iloc[:-1]
    raw = SECOND.assign(**{f"sex = {sex}": SECOND["sex"] == sex for sex in "FM"})
    x = raw[terms.index].astype(float)
    logged = terms["log_floor"].dropna()
    assert logged.index.tolist() == ["g1"]
    x[logged.index] = np.log((x[logged.index] / logged).clip(lower=1))
    z = ((x - terms["centre"]) / terms["spread"]).clip(-terms["limit"], terms["limit"], axis=1)
    by_hand = expit(intercept + z.fillna(terms["gap_value"]) @ terms["coefficient"])
    saved = load(folder / "model.featsieve")
    np.testing.assert_allclose(by_hand, saved.predict_proba(SECOND)[:, 0], atol=1e-5)
    assert ((by_hand > saved.threshold_) == (saved.predict(SECOND) == "flu")).all()
    amounts = terms.loc[["g0", "g1", "age"]]
    np.testing.assert_allclose(amounts["odds_ratio"], np.exp(amounts["coefficient"]))
    assert terms.loc["age", "odds_ratio"] > 1.2


def test_a_levels_odds_ratio_is_against_the_commonest_and_its_gaps_are_a_level(rng):
    stages = ["I", "II", "III", None]
    X = pd.DataFrame({"stage": rng.choice(stages, 200, p=[0.5, 0.3, 0.08, 0.12])})
    X["g"] = rng.normal(size=200)
    y = X["g"] + 3 * (X["stage"] != "I") + rng.logistic(size=200) > 1.5
    study = run_study(X, y, folds=2, estimator="linear", **QUICK)
    chances = study.model.predict_proba(pd.DataFrame({"stage": stages, "g": 0.0}))
    odds = chances[:, 1] / chances[:, 0]
    terms = [f"stage = {stage or '(missing)'}" for stage in stages]
    ratios = study.coefficients.set_index("term").loc[terms, "odds_ratio"]
    np.testing.assert_allclose(ratios, odds / odds[0], rtol=1e-5)
    assert "replaced by a level of their own (for stage)." in study.methods


def test_the_predictions_file_gives_the_measures_and_each_sites_scores(study, folder):
    table = pd.read_csv(folder / "predictions.csv").assign(site=FIRST["site"])
    measures = pd.read_csv(folder / "measures.csv", index_col="measure")["value"]
    found = metrics.recall_score(table["observed"], table["prediction"], pos_label="flu")
    assert measures["sensitivity"] == pytest.approx(found)
    sites = pd.read_csv(folder / "by_cohort.csv", index_col=["cohort", "measure"])["value"]
    for site, own in table.groupby("site"):
        area = metrics.roc_auc_score(own["observed"] == "flu", own["P(flu)"])
        assert sites[site, "roc_auc"] == pytest.approx(area, abs=1e-3)
    for fold in study.evaluation.held_out:
        assert not set(FIRST["site"][fold.train]) & set(FIRST["site"][fold.test])


def at_shifted_sites(shifts, rng, **options):
    y, site = np.arange(40 * len(shifts)) % 2, np.repeat(range(len(shifts)), 40)
    X = rng.normal(size=(len(y), 3))
    X[:, 0] += 4 * y + np.repeat(shifts, 40)
    return run_study(X, y, cohort=site, **QUICK | {"n_features_to_select": 1}, **options)


def test_harmonizing_mends_the_threshold_at_shifted_sites(rng):
    study = at_shifted_sites([3, -3, 0], rng, harmonize=True)
    assert study.cohorts["value"].min() > 0.85
    assert "threshold fails" not in study.verdict


def test_the_ranking_tests_each_feature_beyond_the_covariates_and_sites(study, folder):
    ranking = pd.read_csv(folder / "ranking.csv", index_col="feature")
    assert set(ranking.query("q < 0.01").index) == {"g0", "g1"}
    assert ranking["effect"][:2].tolist() == pytest.approx(study.panel["effect"], rel=1e-3)
    assert ranking.loc["g0", "effect"] > 1 > -0.8 > ranking.loc["g1", "effect"]


def test_a_threshold_that_fails_both_ways_at_two_sites_is_not_hidden_by_their_average(rng):
    study = at_shifted_sites([3, -3, 0, 0, 0, 0], rng)
    assert study.measures["value"][:2].min() > 0.75
    assert re.search(r"a specificity of \d+% in 0.* a sensitivity of \d+% in 1", study.verdict)


def test_a_good_ranking_with_useless_calls_is_not_called_noise(rng):
    said = repr(at_shifted_sites([3, -3, 0], rng, estimator="linear"))
    assert "The panel beats chance." in said
    assert "Its threshold fails in some cohorts" in said
    assert "`harmonize=True` puts them on one scale" in said


def test_the_gain_is_of_both_over_the_covariates(study):
    scores = study.scores.query("metric == 'roc_auc' and k in (0, 2)").set_index("method")["score"]
    gain = study.comparisons.query("method == 'combined' and metric == 'roc_auc'").iloc[0]
    assert scores["covariates"] < scores["Sieve"] < scores["combined"]
    assert 0 < gain["low"] < gain["difference"] == scores["combined"] - scores["covariates"]
    assert "What does it add to the covariates?" in study.to_html()


def test_a_panel_that_only_follows_a_covariate_is_said_to_add_nothing(rng):
    age = rng.normal(size=150)
    X, y = age[:, None] + rng.normal(size=(150, 4)), age + 0.5 * rng.normal(size=150) > 0
    study = run_study(X, y, covariates=age, folds=3, **QUICK)
    assert study.verdict.startswith("The panel beats chance.")
    assert "not shown to add anything to the covariates" in study.verdict


def test_the_methods_paragraph_is_true_to_the_run(study, folder):
    assert (folder / "methods.txt").read_text(encoding="utf-8") == study.methods + "\n"
    for phrase in (
        "180 samples (flu: 72, rhino: 108) with 8 features",
        "forward selection",
        "from the panel and the covariates, was a ridge-penalised logistic",
        "(1 on a log scale)",
        "missing in 1 of the predictor's inputs",
        f"called flu if its probability is above {study.model.threshold_:.3g}",
        "sensitivity of 90%",
        "leaving out each of 3 cohorts",
    ):
        assert phrase in study.methods
    assert "Stability" not in study.methods
    assert study.panel.set_index("feature")["measured"].to_dict() == {
        "g0": 1,
        "g1": pytest.approx(FIRST["g1"].notna().mean()),
    }


@pytest.mark.parametrize(("rate", "label"), [("sensitivity", "flu"), ("specificity", "rhino")])
@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_a_required_rate_holds_on_new_samples(rate, label, prevalence):
    model = PanelModel(Baseline(2), positive="flu", prevalence=prevalence, **{rate: 0.95})
    model.set_params(random_state=0).fit(SECOND[GENES], SECOND["illness"])
    new = patients(3000, 2).query("illness == @label")
    calls = model.set_params(check_scale=False).predict(new)
    assert np.mean(calls == label) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitivity": 0.9}, "`sensitivity` needs `positive`"),
        ({"positive": "cold"}, "'cold', which is not a class"),
        ({"positive": "flu", "specificity": 90}, "between 0 and 1"),
        ({"sensitivity": 0.9, "specificity": 0.9}, "not both"),
        ({"use_covariates": True}, "needs `covariates`"),
        ({"cohort": FIRST["site"], "folds": 3}, "leave `folds` out"),
        ({"cohort": FIRST["illness"]}, "Each class must be in two cohorts"),
        ({"cohort": np.zeros(180)}, "2 to 50 sites"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        studied(**options)


def test_a_validation_is_of_the_frozen_model_and_shows_what_a_good_auc_hides(study):
    shifted = SECOND.assign(g0=SECOND["g0"] + 1.5)
    X, y = shifted[[*GENES, "age", "sex"]], shifted["illness"]
    validation = study.validate(X, y, any_scale=True)
    calls = copy(study.model).set_params(check_scale=False).predict(shifted)
    measures = validation.measures.set_index("measure")["value"]
    assert measures["specificity"] == np.mean(calls[y == "rhino"] == "rhino") < 0.5
    assert validation.scores["score"][1] > 0.85
    assert validation.verdict.startswith("The model beats chance.")
    assert "wrongly calls most other samples flu" in validation.verdict
    assert "probabilities of flu are too high" in validation.verdict
    shift = validation.shift.set_index("feature")["shift"]
    assert shift["g0"] == pytest.approx(1.5 / FIRST["g0"].std(), abs=0.2)
    assert "trained on 180 samples (flu: 72, rhino: 108)" in validation.methods

    recentred = validate(study.model, X, y, recentre=True)
    assert "wrongly calls" not in recentred.verdict
    assert "re-centred" in recentred.verdict
    with pytest.raises(ValueError, match="trained on 180 of these"):
        study.validate(FIRST[X.columns], FIRST["illness"])
    with pytest.raises(ValueError, match="also predicts from age, sex"):
        study.model.predict(SECOND[GENES])


def test_a_validation_says_when_the_covariates_alone_do_as_well(study):
    X = SECOND[[*GENES, "age", "sex"]].assign(age=SECOND["age"] + 30 * (SECOND["illness"] == "flu"))
    X[GENES] = X[GENES].to_numpy()[::-1]
    validation = study.validate(X, SECOND["illness"], any_scale=True)
    assert "clearly beaten by the covariates alone at" in validation.verdict
    assert validation.verdict.startswith("The model is not shown to beat chance.")
    assert "It also predicts from age, sex." in validation.methods
    assert "the covariates alone, frozen in the same way." in validation.methods


def test_the_methods_of_a_validation_for_amounts_claim_no_threshold_and_no_share():
    model = PanelModel(Baseline(1), random_state=0).fit(FIRST[GENES], FIRST["age"] + 0.5)
    validation = validate(model, SECOND[GENES], SECOND["age"] + 0.5, recentre=True)
    assert "stretched by one factor" in validation.methods
    assert "threshold" not in validation.methods
    assert "Wilson" not in validation.methods


def test_a_lead_on_a_dozen_samples_is_at_most_a_hundred_points(rng):
    X, y = rng.normal(size=(12, 25)), np.arange(12) % 2
    X[:, 0] += 6 * y
    study = run_study(X, y, folds=3, **QUICK | {"n_features_to_select": 1})
    assert study.comparisons["high"].max() == 1


def test_a_validation_on_cases_alone_has_a_sensitivity_and_no_specificity(study):
    cases = SECOND.query("illness == 'flu'")
    validation = study.validate(cases[[*GENES, "age", "sex"]], cases["illness"])
    measures = validation.measures.set_index("measure")["value"]
    assert measures["sensitivity"] > 0.8
    assert np.isnan(measures["specificity"])
    assert "Sensitivity" in validation.to_html()


def test_the_commands_validate_and_apply_it(study, folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SECOND.drop(columns="site").to_csv("second.csv", index=False)
    command = ["evaluate", "second.csv", "-t", "illness", "--model", str(folder), "--out"]
    main([*command, "command"])
    assert "the specificity was" in capsys.readouterr().err
    data = read_dataset("second.csv", target="illness", annotations=["age", "sex"])
    study.validate(data).write("python")
    written = {path.name: path.read_bytes() for path in Path("command").iterdir()}
    assert set(written) == {
        *("report.html", "methods.txt", "scores.csv", "measures.csv"),
        *("predictions.csv", "shift.csv", "comparisons.csv"),
    }
    assert written == {path.name: path.read_bytes() for path in Path("python").iterdir()}
    with pytest.raises(SystemExit, match="holds a study"):
        main([*command, str(folder), "--force"])
    with pytest.raises(SystemExit, match="--sensitivity applies only to --baselines"):
        main([*command, "other", "--sensitivity", "0.5"])

    main(["apply", str(folder), "second.csv", "--out", "calls.csv"])
    messages = capsys.readouterr().err
    assert f"called flu if its probability is above {study.model.threshold_:.3g}" in messages
    assert "samples with the feature's training average" in messages
    assert pd.read_csv("calls.csv")["prediction"].tolist() == list(study.model.predict(SECOND))
