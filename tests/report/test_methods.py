"""The Methods say what the record of a study shows, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from planted import genes, planted
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression

from featsieve import Sieve, run_study

X, Y, _ = planted(80, 12)
X, TWO = genes(X), np.where(Y < 2, "case", "control")
PAIRS = np.arange(80) // 2


def studied(X=X, y=TWO, **options):
    usual = {"n_features_to_select": 3, "folds": 2, "resamples": 0, "n_jobs": 1}
    return run_study(X, y, **usual | options)


def test_a_plain_study_claims_nothing_that_was_not_done():
    study = studied()
    for phrase in (
        "80 samples (case: 40, control: 40) with 12 features",
        "A panel of 3 features was selected by forward selection",
        "A screen for curved effects and interactions came first",
        f"(penalty {study.model.predictor_.settings.penalty:.3g})",
        "above 0.5. The threshold is the share of cases in training",
        "The ROC AUC was estimated by 2-fold cross-validation.",
        "a jackknife over samples",
    ):
        assert phrase in study.methods
    for word in ("subject", "related", "count", "cohort", "size", "Stability", "series", "risk"):
        assert word not in study.methods


def test_subjects_are_stated_only_if_they_were_given():
    given = studied(groups=PAIRS).methods
    assert "80 samples of 40 subjects" in given
    assert "all samples of a subject on one side" in given
    assert "jackknife over subjects" in given
    assert "precaution" not in given
    matched = pd.Series(TWO).groupby(TWO).cumcount()
    assert "favoured differences within" in studied(groups=matched).methods
    assert "favoured" not in given
    copies = studied(pd.concat([X, X[:6]], ignore_index=True), np.r_[TWO, TWO[:6]]).methods
    assert "As a precaution, samples that looked related" in copies
    assert "subject" not in copies


def test_sites_and_times_are_the_folds_that_were_used():
    sites = studied(cohort=np.arange(80) // 20, harmonize=True, folds=None).methods
    assert "leaving out each of 4 cohorts in turn" in sites
    assert "standardised within each cohort" in sites
    assert "stretch" not in sites
    study = studied(time=np.arange(80), folds=3)
    assert f"predicting {len(study.evaluation.held_out)} later stretches of time" in study.methods


def test_the_kinds_of_the_columns_are_counted():
    table = np.exp(X + 12).assign(sex=np.array(["F", "M"])[PAIRS % 2], age=PAIRS % 7 + 40.5)
    study = studied(table, kinds={"g*": "intensity"})
    assert study.columns["kind"].value_counts().to_dict() == {
        "intensity": 12,
        "number": 1,
        "category": 1,
    }
    assert "a missing value (12); plain numbers (1); categories (1)." in study.methods
    assert "count" not in study.methods.lower()


def test_only_an_automatic_size_is_chosen_from_the_data():
    automatic = studied(n_features_to_select=None).methods
    assert "a size chosen from the data" in automatic
    assert "selection, with its choice of size, and fitting were repeated" in automatic
    selector = RFE(LogisticRegression(), n_features_to_select=3)
    fixed = studied(n_features_to_select=None, selector=selector).methods
    assert "A panel of 3 features was selected by RFE." in fixed
    assert "size" not in fixed
    assert "screen" not in fixed


@pytest.mark.parametrize(
    ("search", "phrase"), [("linear", "forward selection"), ("trees", "under boosted trees")]
)
def test_the_search_and_its_screen_are_named(search, phrase):
    methods = studied(selector=Sieve(search=search, candidates=X.columns[:9])).methods
    assert phrase in methods
    assert ("A screen" in methods) == (search != "linear")
    assert "among 9 listed candidates" in methods


def test_without_a_target_there_is_no_screen_and_the_score_is_explained():
    methods = studied(y=None, task="unsupervised").methods
    assert "selected to stand for all the others, with no target, by" in methods
    assert "the share of the table's variation" in methods
    assert "screen" not in methods


def test_a_covariate_that_is_filled_is_counted_if_the_model_predicts_from_it():
    age = pd.DataFrame({"age": np.where(PAIRS % 5, PAIRS % 7, np.nan)})
    assert "missing in 1 of the predictor's" in studied(covariates=age, use_covariates=True).methods
    assert "no missing values" in studied(covariates=age).methods


def test_a_fill_beyond_the_clip_is_not_passed_off_as_a_value_of_the_feature(rng):
    signal, lost = rng.normal(size=300), rng.random(300) < 0.2
    table = pd.DataFrame({"a": np.where(lost, np.nan, signal), "b": rng.normal(size=300)})
    y = np.where(lost, -9, signal) + rng.normal(size=300)
    study = studied(table, y, n_features_to_select=1, estimator="linear")
    assert study.model.standardisation_.loc["a", "gap_value"] == -5
    assert "(-5 SD from the mean of a)" in study.methods


def test_each_rule_of_the_threshold_is_stated():
    assert "set for a sensitivity of 90%" in studied(sensitivity=0.9).methods
    assert "above 0.1. The threshold is the prevalence" in studied(prevalence=0.1).methods
    assert "the largest multiple of its usual share" in studied(y=Y).methods


def test_a_wild_target_is_said_to_be_clipped():
    y = X["g0"] + X["g1"]
    assert "of the target were clipped" not in studied(y=y).methods
    assert "of the target were clipped" in studied(y=y.mask(y.index == 5, 9999)).methods


def test_trees_are_not_said_to_have_missing_values_replaced():
    holed = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    assert "were replaced by" in studied(holed).methods
    assert "were left so." in studied(holed, estimator="trees").methods


@pytest.mark.parametrize("causes", [[0, 1, 1, 1], [0, 1, 1, 2]])
def test_survival_states_its_risk_groups_and_estimators(causes):
    y = pd.DataFrame(
        {"years": np.exp(X["g0"] + X["g1"] + X["g2"] + 1), "cause": np.resize(causes, 80)}
    )
    methods = studied(y=y, event=1, at_time=2).methods
    assert "at higher risk if its log hazard is above 0, the training average" in methods
    assert "Risks were checked at time 2," in methods
    assert ("Aalen-Johansen" in methods) == (2 in causes) != ("Kaplan-Meier" in methods)


def test_a_scorers_interval_is_not_called_a_jackknife():
    methods = studied(scoring="average_precision").methods
    assert "rest on the folds' scatter" in methods
    assert "jackknife" not in methods


def test_a_large_study_states_the_samples_that_it_held_out():
    X, y, _ = planted(16_000, 4)
    study = studied(X, y < 2, selector="anova", estimator="linear", folds=None)
    (fold,) = study.evaluation.held_out
    assert f"by holding out {len(fold.test):,} of the samples, in 1 split." in study.methods
    assert "folds share" not in study.methods
