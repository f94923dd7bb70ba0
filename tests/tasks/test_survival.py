"""References are from R's survival 3.8-12, cmprsk 2.2-12 and riskRegression 2026.03.11."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from follow_up import cohort
from scipy.optimize import approx_fprime

from featsieve import PanelModel, Sieve, load, save
from featsieve.engine.losses import Cox
from featsieve.engine.ridge import Ridge
from featsieve.tasks.cox import RiskSets, cox_fit
from featsieve.tasks.horizon import Horizon, round_time
from featsieve.tasks.measures import Forecasts
from featsieve.tasks.registry import target_of
from featsieve.tasks.survival import Survival

DATA = cohort()
TIMES, EVENTS, MARKER = (
    DATA["time"].to_numpy(),
    DATA["cause"].to_numpy() == 1,
    DATA["marker"].values,
)
FEATURES = ["marker", "age", "other"]


def outcomes(data, at_time=5):
    return Survival.of(data[["time", "cause"]], event=1, at_time=at_time)


def forecasts(data, folds=0):
    rows = np.arange(len(data))
    table = {"row": rows, "fold": folds, "log hazard": data["marker"], "risk": data["risk"]}
    return Forecasts(pd.DataFrame(table), rows, dict.fromkeys(np.ravel(folds), 0.0), ["y"], False)


def measured(target, given):
    return {m[:2]: m[2:] for m in target.assessment(given).measures}


def unpenalised(target, X):
    ones = np.ones(len(X))
    layer = Ridge(X, ones).fit(target.summed_loss(ones), target.as_numbers().shape[1], 1e-6)[:-1]
    return layer, target.as_fitted(X @ layer, ones)


def test_coxs_fit_its_robust_error_and_the_test_of_proportional_hazards_are_rs():
    slope, influences, p = cox_fit(TIMES, EVENTS, MARKER)
    assert (slope, np.linalg.norm(influences), p) == pytest.approx((0.6575012, 0.0985312, 0.311776))


def test_the_weighted_likelihood_is_rs_and_its_gradient_matches_finite_differences():
    sets = RiskSets(TIMES, EVENTS, 1.0 + (DATA["other"].to_numpy() > 0))
    value, gradient = sets.loss(MARKER[:, None])
    assert value == pytest.approx(817.1685)
    slopes = approx_fprime(MARKER, lambda at: sets.loss(at[:, None])[0], 1e-6)
    np.testing.assert_allclose(gradient[:, 0], slopes, atol=1e-4)


def test_without_ties_a_network_learns_the_same_likelihood_of_each_cause(rng):
    target = replace(outcomes(DATA), times=rng.random(300))
    outputs, wanted = rng.normal(size=(300, 2)), target.supervision().outputs
    value, gradient = target.summed_loss(np.ones(300))(outputs)
    assert Cox().values(outputs, wanted).sum() == pytest.approx(value)
    np.testing.assert_allclose(Cox().gradient(outputs, wanted), gradient, atol=1e-9)


def test_a_fitted_models_chance_of_being_event_free_is_rs():
    layer, fitted = unpenalised(outcomes(DATA).of_interest(), MARKER[:, None])
    outputs, five = MARKER[:3, None] @ layer, np.array([5.0])
    wanted = np.array([[0.5251462], [0.6367919], [0.4814975]])
    assert fitted.event_free(outputs, five) == pytest.approx(wanted, abs=1e-4)
    assert fitted.risk(outputs, five) == pytest.approx(1 - wanted, abs=1e-4)


def test_the_hazards_of_each_cause_and_the_incidence_are_those_of_rs_multi_state_model():
    target = replace(outcomes(DATA), times=TIMES + np.arange(300) / 1000)
    X = DATA[["marker", "age"]].to_numpy()
    layer, fitted = unpenalised(target, X)
    assert layer.T.ravel() == pytest.approx([0.61026, 0.14979, -0.21454, 1.07254], abs=2e-4)
    at = X[:3] @ layer, np.array([5.5])
    assert fitted.risk(*at)[:, 0] == pytest.approx([0.386388, 0.325194, 0.468397], abs=1e-4)
    assert fitted.event_free(*at)[:, 0] == pytest.approx([0.214662, 0.375133, 0.30929], abs=1e-4)


def test_the_incidence_the_auc_and_the_brier_score_and_their_errors_are_rs():
    """riskRegression counts those censored at the horizon as lost, so it lies between times."""
    horizon, risks = Horizon(TIMES, EVENTS, DATA["cause"].values > 0, 5.5), DATA["risk"].to_numpy()
    for (value, influences), wanted, error in [
        (horizon.incidence(), 0.30500199, 0.02846513),
        (horizon.auc(risks, np.zeros(300)), 0.6841048, 0.03624273),
        (horizon.mean((horizon.cases - risks) ** 2), 0.1918522, 0.01294628),
    ]:
        assert value == pytest.approx(wanted)
        assert np.linalg.norm(influences) == pytest.approx(error, rel=0.01)


def test_the_risk_groups_are_described_as_r_describes_them():
    found = measured(outcomes(DATA), forecasts(DATA))
    wanted = {
        ("hazard ratio", "higher against lower risk"): 3.275383,
        ("early hazard ratio", "up to time 5"): 3.111951,
        ("late hazard ratio", "after time 5"): 3.897477,
        ("cumulative incidence", "lower risk, by time 5"): 0.1821747,
        ("cumulative incidence", "higher risk, by time 5"): 0.4546081,
        ("observed over expected", "by time 5"): 0.30500199 / DATA["risk"].mean(),
    }
    assert {key: found[key][0] for key in wanted} == pytest.approx(wanted)
    alone = measured(outcomes(DATA).of_interest(), forecasts(DATA))
    share = alone["event-free share", "lower risk, by time 5"]
    assert share == pytest.approx((0.8023226, 0.7248854, 0.8621096), abs=1e-3)


def test_the_curves_and_the_net_benefit_are_plain_counts_when_nobody_is_lost():
    data = DATA[DATA["cause"] > 0].reset_index().replace({"cause": {2: 3}})
    prognosis, case = outcomes(data).prognosis(forecasts(data)), data.eval("cause==1 & time<=5")
    curve = prognosis.curve().set_index("time")
    assert curve.loc[[0, 5], "incidence"].tolist() == pytest.approx([0, case.mean()])
    acted = data["risk"] >= 0.25
    benefit = prognosis.net_benefit(np.array([0.25, 0.999]), prognosis.probabilities)
    assert benefit == pytest.approx([(acted & case).mean() - (acted & ~case).mean() / 3, 0])
    assert prognosis.calibration_bins()[:, 1].mean() == pytest.approx(case.mean(), abs=0.01)


def test_the_auc_does_not_compare_the_risks_of_different_folds():
    folds, key = np.arange(300) % 2, ("time-dependent AUC", "by time 5")
    apart = DATA.assign(risk=(DATA["risk"] + folds) / 2)
    same = measured(outcomes(DATA), forecasts(DATA, folds))[key]
    assert measured(outcomes(DATA), forecasts(apart, folds))[key] == pytest.approx(same)


@pytest.mark.parametrize(
    ("hazard", "unit", "said"),
    [
        (1, 1, ""),
        (3, 1, "underestimated"),
        (1 / 3, 1, "overestimated"),
        (1, 12, "same unit"),
        (1, 1 / 12, "cannot be checked"),
    ],
)
def test_a_cohort_that_the_risks_do_not_suit_is_said_to_be_so(hazard, unit, said):
    data = cohort(600, 1, hazard).assign(risk=cohort(600, 1)["risk"])
    data["time"] *= unit
    reservations = " ".join(outcomes(data).assessment(forecasts(data)).reservations)
    assert said in reservations if said else not reservations


def test_an_effect_that_fades_is_said_not_to_be_proportional(rng):
    data = cohort(1000)
    early = rng.exponential(8 * np.exp(-data["marker"]))
    data = data.assign(time=np.where(early < 5, early, 5 + rng.exponential(8, 1000)), cause=1)
    (said, *_) = outcomes(data).assessment(forecasts(data)).reservations
    assert "not proportional (p < 0.001)" in said


def test_a_saved_model_predicts_the_incidence_and_not_the_risk_without_competing_events(tmp_path):
    data, new = cohort(5000, rounded=abs), cohort(500, 1)
    model = PanelModel(Sieve(2), random_state=0).fit(data[FEATURES], outcomes(data, 5))
    save(model, tmp_path / "model.featsieve")
    table = load(tmp_path / "model.featsieve").predict_table(new[FEATURES])
    assert table["risk"].mean() == pytest.approx(new["risk"].mean(), abs=0.02)
    assert abs(table["risk"] - new["risk"]).mean() < 0.03


def test_the_default_horizon_is_a_round_time_that_subsets_keep():
    assert [round_time(time) for time in (9.6, 0.3, 1000, 47)] == [5, 0.3, 1000, 30]
    target = outcomes(DATA, None)
    assert target.of_rows(np.flatnonzero(TIMES < 2)).options() == {"event": 1, "at_time": 3}


@pytest.mark.parametrize("heading", ["CNSR", "is_alive"])
def test_a_column_that_marks_the_censored_is_read_only_when_the_event_is_named(heading):
    y = pd.DataFrame({heading: ~EVENTS, "AVAL": TIMES})
    with pytest.raises(ValueError, match="whether 1 marks an event"):
        Survival.of(y)
    target = Survival.of(y, event=0)
    assert (target.events == EVENTS).all()
    assert target.competing is None


@pytest.mark.parametrize(
    ("codes", "options", "message"),
    [
        (DATA["cause"], {}, "coded 0, 1, 2.*`event`"),
        (DATA["cause"], {"event": 3}, "coded 0, 1, 2"),
        (EVENTS + 1, {"event": 2}, "censored time as 0"),
        (EVENTS, {"at_time": 60}, "within the follow-up"),
        (EVENTS, {"at_time": 0}, "above 0"),
    ],
)
def test_an_event_or_a_horizon_in_doubt_is_refused(codes, options, message):
    with pytest.raises(ValueError, match=message):
        target_of(np.column_stack([TIMES, codes]), "survival", 300, **options)


def test_times_and_causes_are_not_taken_for_a_regression():
    with pytest.raises(ValueError, match="could be times and events"):
        target_of(DATA[["time", "cause"]], None, 300)


def test_a_horizon_is_refused_for_another_task():
    with pytest.raises(ValueError, match="`at_time` is for survival"):
        target_of(TIMES, "regression", 300, at_time=5)
