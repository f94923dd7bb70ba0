"""References are from R's `lm`, `cor.test` and `coxph` (survival 3.8-12), or from SciPy."""

import numpy as np
import pandas as pd
import pytest
from follow_up import cohort
from scipy import sparse, stats

from featsieve import Sieve, describe_panel
from featsieve.data.conversion import as_table
from featsieve.selectors.terms import Term
from featsieve.selectors.univariate import each_feature
from featsieve.tasks.classification import Classes
from featsieve.tasks.regression import Quantities
from featsieve.tasks.survival import Survival

DATA = cohort()
HALF_MISSING = DATA["marker"].where(DATA["other"] <= 0)
X = np.column_stack([DATA["marker"], DATA["other"], HALF_MISSING, 3.0 * (DATA["marker"] > 0)])
CLASSES, SURVIVAL = Classes.of(DATA["cause"] == 1), Survival.of(DATA[["time", "cause"]], event=1)


@pytest.mark.parametrize(
    ("target", "effects", "p"),
    [
        (
            CLASSES,
            [0.60294, 0.096114, 0.54723, 0.52466],
            [1.1936e-6, 0.42989, 1.6973e-3, 2.1748e-5],
        ),
        (
            Quantities.of(DATA["time"]),
            [-0.29262, -0.030557, -0.27962, -0.30226],
            [2.4614e-7, 0.59807, 3.9010e-4, 9.3567e-8],
        ),
        (SURVIVAL, [2.1285, 1.0772, 1.8882, 3.2754], [1.6338e-11, 0.44850, 5.9031e-5, 6.3571e-9]),
    ],
    ids=["classes", "regression", "survival"],
)
def test_effects_and_tests_are_rs_on_the_measured_values(target, effects, p):
    found = each_feature(X, target)
    assert found["effect"].tolist() == pytest.approx(effects, rel=1e-4)
    assert found["p"].tolist() == pytest.approx(p, rel=0.01)
    assert found["q"].tolist() == pytest.approx(stats.false_discovery_control(p), rel=0.01)
    pd.testing.assert_frame_equal(each_feature(sparse.csr_array(X), target), found)


def test_several_classes_get_an_analysis_of_variance():
    p = each_feature(X, Classes.of(DATA["cause"]))["p"]
    assert p.tolist() == pytest.approx([1.497238e-6, 0.1306189, 8.503007e-4, 6.147252e-5])


def test_covariates_are_allowed_for_as_in_r():
    found = each_feature(X, CLASSES, None, DATA[["age"]])
    assert found["p"].tolist() == pytest.approx([3.72897e-6, 0.4733127, 6.564791e-3, 7.616129e-5])
    assert found["effect"].tolist() == pytest.approx([0.5765, 0.08779, 0.4770, 0.4906], rel=0.01)
    found = each_feature(X[:, [0, 1, 3]], SURVIVAL, None, DATA[["age"]])
    assert found["effect"].tolist() == pytest.approx([2.026835, 1.045272, 2.854767], rel=0.01)
    assert found["p"].tolist() == pytest.approx([1.198327e-8, 0.6519488, 1.099126e-6], rel=0.06)


def test_pairs_get_the_paired_t_test_on_the_complete_ones(rng):
    subjects, after = np.tile(np.arange(20), 2), np.arange(40) >= 20
    values = rng.normal(size=(40, 2)) + 3 * rng.normal(size=(20, 2))[subjects] + after[:, None]
    values[[3, 27], 1] = np.nan
    wanted = stats.ttest_rel(values[after], values[~after], nan_policy="omit").pvalue
    sex = pd.DataFrame({"sex": subjects % 2})
    for covariates in (None, sex):
        found = each_feature(values, Classes.of(after), subjects, covariates)
        assert found["p"].tolist() == pytest.approx(wanted)


def test_replicates_count_as_their_subjects_mean(rng):
    subjects = np.repeat(np.arange(12), 5)
    values = rng.normal(size=(60, 3)) + rng.normal(size=(12, 3))[subjects]
    means = values.reshape(12, 5, 3).mean(axis=1)
    found = each_feature(values, Classes.of(subjects < 6), subjects)
    assert found["p"].tolist() == pytest.approx(stats.ttest_ind(means[:6], means[6:]).pvalue)


@pytest.mark.parametrize("target", [CLASSES, SURVIVAL])
def test_what_cannot_be_tested_is_unknown_and_takes_no_part_in_q(target):
    values = np.column_stack([X[:, 1], np.ones(300), np.full(300, np.nan)])
    found = each_feature(values, target)
    assert found["p"].isna().tolist() == [False, True, True]
    assert found.loc[0, "q"] == found.loc[0, "p"]


def test_categories_of_noise_pass_no_more_often_than_their_p_says(rng):
    table = as_table(pd.DataFrame(rng.integers(8, size=(300, 200))).astype("category"))
    assert (each_feature(table, CLASSES)["p"] < 0.05).mean() < 0.09


def test_a_panel_names_partners_and_shapes_and_the_genes_of_its_substitutes(rng):
    frame = pd.DataFrame(rng.normal(size=(400, 5)), columns=list("abcde"))
    frame["e"] += 5 * frame["d"]
    y = frame.eval("a * b + c**2 + d")
    sieve = Sieve(4, include=list("abcd"), search="linear", random_state=0).fit(frame, y)
    sieve.terms_ = (
        Term((0, 1), "interaction", 9),
        Term((2,), "U-shaped", 8),
        Term((3,), "wavy", 5),
    )
    table = describe_panel(sieve, frame, y, aliases=["", "", "", "", "TP53"]).set_index("feature")
    assert table["acts"].to_dict() == {
        "a": "only with b",
        "b": "only with a",
        "c": "U-shaped",
        "d": "",
    }
    assert table.loc["d", "substitutes"] == ["TP53 [e]"]
