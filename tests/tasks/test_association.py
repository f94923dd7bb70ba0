"""References are from R's `coxph`, `glm` and `lm` with `anova`."""

import numpy as np
import pytest
from follow_up import cohort

from featsieve.tasks.association import adjusted_effect
from featsieve.tasks.classification import Classes
from featsieve.tasks.regression import Quantities
from featsieve.tasks.survival import Survival

DATA = cohort()
PRESENT, MARKER = DATA["cause"].to_numpy() == 1, DATA["marker"].to_numpy()
GIVEN = DATA[["age", "other"]].to_numpy()
TARGETS = {
    "hazard ratio": Survival.of(DATA[["time", "cause"]], event=1),
    "odds ratio": Classes.of(np.where(PRESENT, "case", "control")),
    "slope": Quantities.of(DATA["time"]),
}


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("hazard ratio", (2.028859, 1.587066, 2.593634, 1.217245e-08)),
        ("odds ratio", (1.984168, 1.467444, 2.682845, 2.685946e-06)),
        ("slope", (-0.781901787, -1.272145439, -0.291658134, 0.001867392)),
    ],
)
def test_the_adjusted_effect_and_its_test_are_rs(name, wanted):
    found = adjusted_effect(TARGETS[name], MARKER, GIVEN)
    assert found.name == name
    assert found[1:5] == pytest.approx(wanted, rel=1e-4)


def test_a_binary_scores_ratio_is_of_one_level_against_the_other():
    found = adjusted_effect(TARGETS["odds ratio"], 7.0 * (MARKER > 0), GIVEN)
    assert found.value == pytest.approx(2.784509, rel=1e-4)


def test_copies_of_a_subject_add_no_evidence():
    target, twice = TARGETS["odds ratio"], np.repeat(np.arange(300), 2)
    found = adjusted_effect(target.of_rows(twice), MARKER[twice], GIVEN[twice], twice)
    assert found.p == pytest.approx(2.685946e-06, rel=1e-3)


def test_several_classes_share_one_slope(rng):
    logits = rng.normal(size=(2000, 3))
    target = Classes.of((logits + rng.gumbel(size=logits.shape)).argmax(axis=1))
    found = adjusted_effect(target, logits)
    assert found.low < 1 < found.high < 1.2
    assert adjusted_effect(target, logits, logits).p > 0.99


@pytest.mark.parametrize("name", TARGETS)
def test_a_score_that_the_given_columns_hold_has_no_effect(name):
    found = adjusted_effect(TARGETS[name], GIVEN.sum(axis=1), GIVEN)
    assert np.isnan(found.value)
    assert found.p > 0.99


def test_separated_classes_have_a_test_but_no_ratio():
    found = adjusted_effect(Classes.of(MARKER > 0), 1.0 * (MARKER > 0), GIVEN)
    assert np.isnan(found.value)
    assert found.p < 1e-50
