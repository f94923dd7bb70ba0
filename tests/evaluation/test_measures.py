"""Each statistic against another library's, or a published value."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest, sem, t
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, lars_path

from featsieve.selectors.lasso import order_of_entry
from featsieve.tasks.classification import Classes
from featsieve.tasks.cox import cox_fit
from featsieve.tasks.diagnosis import Diagnosis
from featsieve.tasks.measures import Forecasts
from featsieve.tasks.regression import Quantities
from featsieve.tasks.scores import concordant_pairs
from featsieve.tasks.survival import Survival

# Freireich's trial of 6-mercaptopurine in leukaemia, in weeks. A negative time is censored.
TREATED = [6, 6, 6, -6, 7, -9, 10, -10, -11, 13, 16, -17, -19, -20, 22, 23, -25, -32, -32, -34, -35]
PLACEBO = [1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23]


def forecasts(columns, subjects=None, prevalence=None, threshold=0.0):
    table = pd.DataFrame(columns).assign(fold=0)
    table["row"] = table.get("row", table.index)
    subjects = table["row"].to_numpy() if subjects is None else subjects
    return Forecasts(table, subjects, {0: threshold}, ["y"], False, prevalence)


def measured(target, given):
    return {m.measure: (m.value, m.low, m.high) for m in target.assessment(given).measures}


@pytest.fixture
def screening(rng):
    probabilities = expit(rng.normal(-0.5, 2, 300))
    present = rng.random(300) < expit(0.6 * logit(probabilities))
    calls = np.where(probabilities > 0.4, "ill", "healthy")
    target = Classes.of(np.where(present, "ill", "healthy"))
    return target, present, {"prediction": calls, "P(ill)": probabilities}


def test_the_rates_have_wilsons_intervals(screening):
    target, present, columns = screening
    found = measured(target, forecasts(columns))
    (tn, fp), (fn, tp) = metrics.confusion_matrix(present, columns["prediction"] == "ill")
    counts = {"sensitivity": (tp, fn), "specificity": (tn, fp), "PPV": (tp, fp), "NPV": (tn, fn)}
    for rate, (right, wrong) in counts.items():
        ends = binomtest(right, right + wrong).proportion_ci(method="wilson")
        assert found[rate] == pytest.approx((right / (right + wrong), *ends))


def test_the_brier_score_and_the_calibration_slope_are_scikit_learns(screening):
    target, present, columns = screening
    found, probabilities = measured(target, forecasts(columns)), columns["P(ill)"]
    assert found["Brier score"][0] == pytest.approx(
        metrics.brier_score_loss(present, probabilities)
    )
    line = LogisticRegression(C=1e9, tol=1e-10).fit(logit(probabilities)[:, None], present)
    slope, low, high = found["calibration slope"]
    assert slope == pytest.approx(line.coef_.item(), abs=1e-5)
    assert 0.3 < low < 0.6 < high < 0.9


def test_holding_a_sample_out_twice_narrows_no_interval(screening):
    target, _, columns = screening
    twice = np.tile(np.arange(300), 2)
    repeated = forecasts({name: column[twice] for name, column in columns.items()} | {"row": twice})
    once, again = measured(target, forecasts(columns)), measured(target.of_rows(twice), repeated)
    np.testing.assert_allclose(list(once.values()), list(again.values()))


def test_a_given_prevalence_gives_bayes_predictive_values():
    """The textbook's 1% of women, 80% found and 9.6% wrongly flagged make a PPV of 7.8%."""
    present = np.repeat([True, False], [100, 1000])
    called = np.repeat([True, False, True, False], [80, 20, 96, 904])
    test = Diagnosis("ill", present, called, None, forecasts({"prediction": called}), 0.01)
    value, low, high = test.rates()["PPV"]
    assert value == pytest.approx(0.078, abs=5e-4)
    assert 0.05 < low < value < high < 0.11


def test_net_benefit_is_vickers_and_elkins_worked_value():
    """Of 902 men, 65 true and 225 false positives at a threshold of 10% are worth 0.0443."""
    present = np.repeat([True, True, False, False], [65, 22, 225, 590])
    risks = np.repeat([0.3, 0.05, 0.3, 0.05], [65, 22, 225, 590])
    test = Diagnosis("ill", present, risks > 0.1, risks, forecasts({"prediction": risks}))
    assert test.net_benefit(np.array([0.1]), risks) == pytest.approx([0.0443], abs=5e-5)


def test_calibration_is_judged_in_the_population_of_use(rng):
    present = np.arange(4000) % 2 == 1
    probabilities = expit(2 * rng.normal(2.0 * present - 1) + logit(0.05))
    given = forecasts({"prediction": present})
    test = Diagnosis("ill", present, present, probabilities, given, 0.05)
    predicted, observed, *_ = test.calibration_bins().T
    # The groups at either end hold too few of one class to be exact.
    np.testing.assert_allclose(logit(observed[2:-1]), logit(predicted[2:-1]), atol=0.4)
    assert test.assessment().reservations == []
    at_their_own_share = Diagnosis("ill", present, present, probabilities, given)
    assert "too low" in at_their_own_share.assessment().reservations[0]


def test_errors_are_in_the_targets_units(rng):
    y = rng.normal(70, 10, 200)
    guesses = y + rng.normal(1, 3, 200)
    found = measured(Quantities.of(y), forecasts({"predicted y": guesses}))
    assert found["mean absolute error"][0] == pytest.approx(metrics.mean_absolute_error(y, guesses))
    expected = metrics.root_mean_squared_error(y, guesses)
    assert found["root mean squared error"][0] == pytest.approx(expected)
    ends = t.interval(0.95, 199, np.mean(guesses - y), sem(guesses - y, ddof=0))
    assert found["mean error"][1:] == pytest.approx(ends)


def test_recall_and_precision_of_many_classes_are_scikit_learns(rng):
    y, guesses = rng.integers(4, size=(2, 200))
    found = Classes.of(y).assessment(forecasts({"prediction": guesses})).measures
    precisions, recalls, *_ = metrics.precision_recall_fscore_support(y, guesses, average=None)
    np.testing.assert_allclose([m.value for m in found], np.ravel([recalls, precisions], "F"))


def test_the_hazard_ratio_is_the_published_one_of_the_leukaemia_trial():
    """With Efron's rule for its many ties."""
    weeks = np.array(TREATED + PLACEBO)
    target = Survival(abs(weeks).astype(float), weeks > 0)
    found = measured(target, forecasts({"log hazard": np.repeat([-1.0, 1.0], 21)}))
    assert found["hazard ratio"][0] == pytest.approx(4.817, abs=1e-3)


def test_coxs_slope_and_its_robust_error_are_those_of_lifelines(rng):
    """As its `CoxPHFitter` 0.30.3 gave them for these rows, with `cluster_col`."""
    x, subjects = rng.normal(3, 2, 120), np.arange(120) // 2
    times, events = rng.exponential(np.exp(-0.4 * x)), rng.random(120) < 0.7
    slope, influences, _ = cox_fit(times, events, x)
    assert slope == pytest.approx(0.444272, abs=1e-4)
    error = forecasts({"log hazard": x}, subjects).error(influences)
    assert error == pytest.approx(0.061540, rel=1e-3)


def test_the_concordance_is_that_of_lifelines_and_scikit_survival(rng):
    """As their versions 0.30.3 and 0.28.0 gave it for these rows, which have many ties."""
    times, risks = rng.integers(20, size=(2, 90))
    events = rng.random(90) < 0.6
    assert concordant_pairs(times, events, risks).score == pytest.approx(0.49277108)


def test_what_has_no_finite_estimate_is_left_unknown():
    times, events = np.arange(10.0), np.ones(10, dtype=bool)
    assert np.isnan(cox_fit(times, events, (times < 5).astype(float)).slope)
    assert np.isnan(cox_fit(times, events, np.ones(10)).slope)
    columns = {"prediction": times > 4, "P(True)": times / 10}
    found = measured(Classes.of(times > 4), forecasts(columns))
    assert np.isnan(found["calibration slope"]).all()
    assert found["sensitivity"] == pytest.approx((1, 0.5655, 1), abs=1e-4)


def test_effect_sizes_are_cohens_d():
    values = np.array([[1.0, 2, 3, 4, 5, 6]]).T
    target = Classes.of(["control"] * 3 + ["case"] * 3)
    assert target.effect_sizes(values) == pytest.approx([3])
    assert target.with_positive("Control").effect_sizes(values) == pytest.approx([-3])


@pytest.mark.parametrize("shape", [(50, 400), (500, 40)])
def test_the_lasso_takes_features_in_the_order_of_least_angle_regression(rng, shape):
    X = rng.normal(size=shape) + rng.normal(size=(shape[0], 1))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = X[:, :5] @ [8, -5, 3, -2, 1.2] + 0.3 * rng.normal(size=shape[0])
    y -= y.mean()
    entered = np.argsort(-order_of_entry(X, y[:, None], 20))
    path = lars_path(X, y, method="lasso")[2] != 0
    exact = np.argsort(np.where(path.any(axis=1), path.argmax(axis=1), np.inf))
    assert entered[0] == exact[0]
    assert set(entered[:5]) <= set(exact[:8])
    assert set(range(4)) <= set(entered[:20])
