import numpy as np
import pytest

from featsieve.tasks.classification import Classes

CERTAIN = [
    (1, 0),
    (1.0, 0.0),
    (True, False),
    ("Yes", "No"),
    ("AD", "Healthy_control"),
    ("cancer", "adjacent normal"),
    ("malignant", "benign"),
    ("ER+", "ER-"),
    ("HPV positive", "HPV negative"),
]
GUESSED = [
    ("infected", "uninfected"),
    ("KO", "WT"),
    ("AD", "CN"),
    ("dead", "alive"),
    ("Non-survivor", "Survivor"),
    ("responder", "non-responder"),
    ("Triple negative", "Luminal"),
    ("Basal", "Normal-like"),
    ("poor control", "good control"),
    (2, 1),
    (0, -1),
]


@pytest.mark.parametrize("labels", CERTAIN + GUESSED, ids=str)
def test_the_cases_are_known_only_beside_an_unmistakable_control(labels):
    for classes in (Classes.of(labels * 2), Classes.of(labels * 2).in_order_of_appearance()):
        assert classes.labels[classes.positive()] == labels[0]
        assert classes.positive_is_guess == (labels in GUESSED)
        assert ("guess" in classes.positive_note()) == (labels in GUESSED)


def test_no_threshold_or_prevalence_rests_on_a_guess():
    classes = Classes.of(["KO", "WT"] * 3).as_fitted(np.zeros((6, 2)), np.ones(6))
    with pytest.raises(ValueError, match="`sensitivity` needs `positive`"):
        classes.require_cases("sensitivity")
    with pytest.raises(ValueError, match="`positive`"):
        classes.at_prevalence(0.1)
    assert classes.at_prevalence({"KO": 0.1})[0].threshold() == pytest.approx(0.1)
    assert classes.with_positive("wt").at_prevalence(0.2)[0].thresholds.tolist() == [0.8, 0.2]
