"""Whether a frozen model held, what it adds, and how it is set for another population."""

import numpy as np
import pandas as pd
import pytest
from follow_up import cohort

from featsieve import Baseline, PanelModel, Sieve, evaluate, load, run_study, save, validate
from featsieve.cli import main

FEATURES = ["marker", "other"]
QUICK = {"n_features_to_select": 1, "resamples": 0, "n_jobs": 1, "folds": 3}


def patients(count, seed, signal=1.5, shift=0.0, share=0.5):
    """`g` marks the cases, `h` less so, and `echo` only follows their age."""
    rng = np.random.default_rng(seed)
    ill, (g, h, age, echo) = rng.random(count) < share, rng.normal(size=(4, count))
    age = age + ill
    columns = {"g": g + signal * ill + shift, "h": h + 0.8 * ill, "echo": age + echo / 2}
    return pd.DataFrame(columns).assign(age=age), pd.Series(np.where(ill, "case", "control"))


def model_of(panel, covariates=None, **settings):
    X, y = patients(300, 0)
    model = PanelModel(
        Sieve(len(panel), search="linear"), estimator="linear", random_state=0, **settings
    )
    return model.fit(X[panel], y, covariates=covariates and X[covariates])


def test_a_frozen_auc_and_its_comparison_with_a_marker_are_procs():
    """As `ci.auc` and `roc.test` of pROC 1.19.1 give them."""
    old, new = cohort(seed=1), cohort()
    model = PanelModel(Baseline(1, task="classification"), random_state=0)
    model.fit(old[["marker"]].clip(-1, 1) * 100, old["cause"] == 1).set_params(check_scale=False)
    found = validate(
        model, new[["marker"]], new["cause"] == 1, against=-new["age"].round(), any_scale=True
    )
    auc = found.evaluation.headline[["score", "low", "high"]].tolist()
    assert auc == pytest.approx([0.6669952, 0.6026832, 0.7313072])
    lead = found.replication.against.loc[0, ["low", "high", "p"]].tolist()
    assert lead == pytest.approx([0.043418867, 0.174460981, 0.001118947])
    assert "clearly better than age: 0.67 against 0.56" in found.verdict
    assert found.comparisons["rival"].tolist() == ["age"]
    assert "DeLong" in found.methods


def test_the_verdict_says_whether_the_score_held_and_which_features_replicate():
    model = model_of(["g", "h"])
    held = validate(model, *patients(300, 1))
    assert "Its score held" in held.verdict
    assert "2 of 2 features replicate" in held.verdict
    assert "No feature is clearly shifted" in held.verdict
    fell = validate(model, *patients(300, 1, signal=0), any_scale=True)
    assert fell.judgement.reservations[0].startswith("Its score fell")
    assert fell.shift.set_index("feature")["replicates"].to_dict() == {"g": "not shown", "h": "yes"}
    assert "Does each feature replicate?" in fell.to_html()


def test_a_cohort_that_differs_is_said_to():
    found = validate(model_of(["g", "h"]), *patients(300, 1, shift=1.5, share=0.2), any_scale=True)
    assert found.shift.query("shifted")["feature"].tolist() == ["g"]
    assert "differs from the training one: g is 0." in found.verdict
    assert "the share of case is 2" in found.verdict


@pytest.mark.parametrize("use_covariates", [False, True])
@pytest.mark.parametrize(("feature", "adds"), [("g", True), ("echo", False)])
def test_added_value_is_against_the_frozen_covariates(feature, adds, use_covariates, tmp_path):
    save(model_of([feature], ["age"], use_covariates=use_covariates), tmp_path / "model")
    model, (X, y) = load(tmp_path / "model"), patients(400, 1)
    found = validate(model, X, y)
    assert found.added_value.adds == adds == ("not shown to add" not in found.verdict)
    clinical = found.scores.query("method == 'covariates' and metric == 'balanced_accuracy'")
    calls = model.clinical_model().predictor_.predict(X[["age"]].to_numpy())
    assert clinical["score"].item() == pytest.approx((calls == y).groupby(y).mean().mean())
    assert "in their own frozen model" in found.verdict
    assert "adjusted odds ratio" in found.measures["measure"].tolist()


def test_covariates_that_the_model_does_not_need_may_be_absent():
    X, y = patients(200, 1)
    assert validate(model_of(["g"], ["age"]), X[["g"]], y).added_value is None


def test_subgroups_are_scored_one_by_one_and_leave_the_whole_score_as_it_is():
    model, (X, y) = model_of(["g"]), patients(300, 1)
    older = np.where(X["age"] > 0.5, "older", "younger")
    found = validate(model, X, y, cohort=older)
    pd.testing.assert_frame_equal(found.scores, validate(model, X, y).scores)
    alone = validate(model, X[older == "older"], y[older == "older"]).evaluation.headline
    own = found.cohorts.query("cohort == 'older' and measure == 'roc_auc'").iloc[0]
    assert own[["value", "low"]].tolist() == pytest.approx(alone[["score", "low"]].tolist())


@pytest.mark.parametrize("settings", [{}, {"sensitivity": 0.9}, {"prevalence": 0.3}])
def test_a_prevalence_in_validation_is_as_if_the_model_had_been_trained_with_it(settings):
    X, y = patients(200, 1)
    found = validate(model_of(["g"], **settings), X, y, prevalence=0.02)
    wanted = validate(model_of(["g"], **settings | {"prevalence": 0.02}), X, y)
    pd.testing.assert_frame_equal(found.predictions, wanted.predictions, rtol=1e-4)
    pd.testing.assert_frame_equal(found.measures, wanted.measures, rtol=1e-3)
    assert "prevalence of 2%" in found.methods


@pytest.mark.parametrize("settings", [{}, {"sensitivity": 0.9}])
def test_a_recalibrated_model_suits_the_new_site_and_knows_its_rows(settings):
    there = {"signal": 0.8, "shift": 2.5, "share": 0.3}
    model, site = model_of(["g"], **settings), patients(1500, 1, **there)
    before = model.predict_proba(patients(20, 3)[0])
    new = model.recalibrated(*site)
    found = validate(new, *patients(3000, 2, **there)).measures.set_index("measure")["value"]
    assert found["calibration slope"] == pytest.approx(1, abs=0.2)
    assert abs(found["mean excess probability"]) < 0.025
    assert found["sensitivity"] == pytest.approx(settings.get("sensitivity", 0.655), abs=0.05)
    np.testing.assert_array_equal(model.predict_proba(patients(20, 3)[0]), before)
    with pytest.raises(ValueError, match=r"trained on 1,?500"):
        validate(new, *site)
    with pytest.raises(ValueError, match="every class"):
        model.recalibrated(site[0], np.full(1500, "case"))


def test_a_recalibrated_regression_is_in_the_new_unit():
    old, new = cohort(), cohort(seed=1)
    model = PanelModel(Baseline(1), random_state=0).fit(old[FEATURES], old["marker"] + old["age"])
    y = 10 * (new["marker"] + new["age"]) + 50
    line = np.polyfit(model.recalibrated(new[FEATURES], y).predict(new[FEATURES]), y, 1)
    assert line == pytest.approx([1, 0], abs=0.2)


def test_the_commands_check_and_mend_the_risks_of_a_sicker_cohort(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, seed, hazard in (("old", 0, 1), ("new", 1, 3), ("next", 2, 3)):
        table = cohort(800, seed, hazard, rounded=abs)
        table.drop(columns="risk").round(4).to_csv(f"{name}.csv", index=False)
    y, quick = "-t time -t cause", "--resamples 0 --folds 2 --jobs 1"
    main(f"select old.csv {y} --event 1 --at-time 5 -k 2 {quick} --out study".split())
    main(f"evaluate new.csv {y} --model study --against age --recalibrate --out test".split())
    said = capsys.readouterr().err
    assert "risks are underestimated here" in said
    assert "By concordance, it is clearly better than age" in said
    main(["apply", "test/recalibrated.featsieve", "next.csv", "--out", "risks.csv"])
    assert (pd.read_csv("risks.csv")["risk"] - table["risk"]).abs().mean() < 0.04


def test_a_frozen_model_takes_another_horizon():
    old, new = cohort(), cohort(seed=1)
    study = run_study(old[FEATURES], old[["time", "cause"]], event=1, at_time=5, **QUICK)
    found = study.validate(new[FEATURES], new[["time", "cause"]], at_time=2)
    wanted = study.model.predict_table(new, at_time=[2])["risk"]
    np.testing.assert_allclose(found.predictions["risk"], wanted)
    assert (wanted < study.model.predict_table(new)["risk"]).all()
    assert "by time 2" in found.measures["of"].tolist()
    assert {"risk at 2", "risk at 3"} < set(study.model.predict_table(new, at_time=[2, 3]))
    result = evaluate(study.model, new[FEATURES], new[["time", "cause"]], at_time=2, baselines=[])
    np.testing.assert_allclose(result.predictions["risk"], wanted)


def test_a_few_samples_are_scored_although_too_few_to_adjust():
    X, y = patients(3, 4)
    found = validate(model_of(["g"], ["age"]), X, y)
    assert found.added_value is None
    assert len(found.predictions) == 3


def test_a_feature_that_orders_three_classes_is_not_called_reversed(rng):
    y = np.arange(300) % 3
    old, new = (rng.normal(size=(300, 1)) + y[:, None] ** power for power in (1.5, 0.3))
    found = validate(PanelModel(Baseline(1), random_state=0).fit(old, y), new, y, any_scale=True)
    assert (found.shift["effect"] * found.shift["training_effect"]).item() < 0
    assert found.shift["replicates"].item() == "yes"


def test_the_notes_state_no_guess_about_the_new_table(rng):
    (X, y), (new, truth) = patients(100, 0), patients(100, 1)
    model = PanelModel(Sieve(1), random_state=0).fit(X[["g"]], y)
    counts = pd.DataFrame(rng.poisson(rng.lognormal(4, 1, 30), (100, 30))).add_prefix("gene")
    assert not any("counts" in note for note in validate(model, new.join(counts), truth).notes)


def test_predictions_that_are_all_too_low_are_said_to_be():
    old, new = cohort(), cohort(seed=1)
    model = PanelModel(Baseline(1), random_state=0).fit(old[FEATURES], old["marker"] + old["age"])
    y = new["marker"] + new["age"]
    assert "too low" in validate(model, new[FEATURES], y + 1).verdict
    assert "too low" not in validate(model, new[FEATURES], y).verdict


def test_a_panel_beside_covariates_is_not_faulted_for_rivals_that_follow_them():
    X, y = patients(400, 0, signal=0)
    X["age"] += 2 * (y == "case")
    X["echo"] += 2 * (y == "case")
    study = run_study(X[["g", "h", "echo"]], y, covariates=X["age"], **QUICK)
    assert "clearly worse than" in study.verdict
    assert "without regard to the covariates" in study.verdict
    assert "Consider" not in study.verdict
