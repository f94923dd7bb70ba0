import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from featsieve import Sieve
from featsieve.tasks.classification import Classes
from featsieve.tasks.measures import Forecasts
from featsieve.tasks.pairs import has_matched_sets, subjects_among

SUBJECTS, AFTER = np.tile(np.arange(20), 2), np.arange(40) >= 20
TARGET = Classes.of(AFTER)


def measured(probabilities, subjects):
    columns = {"row": np.arange(40), "fold": 0, "prediction": AFTER, "P(True)": probabilities}
    forecasts = Forecasts(pd.DataFrame(columns), subjects, {0: 0.5}, ["y"], False)
    return {m.measure: m[2:] for m in TARGET.assessment(forecasts).measures}


def test_the_share_of_pairs_in_the_right_order_has_wilsons_interval(rng):
    before = rng.uniform(0.1, 0.9, 20)
    probabilities = np.append(before, before + np.where(np.arange(20) < 17, 0.01, -0.01))
    wanted = 0.85, *binomtest(17, 20).proportion_ci(method="wilson")
    assert measured(probabilities, SUBJECTS)["pairs in the right order"] == pytest.approx(wanted)
    assert measured(np.full(40, 0.5), SUBJECTS)["pairs in the right order"][0] == 0.5
    assert "pairs in the right order" not in measured(probabilities, np.arange(40))


def test_replicates_and_sites_are_no_matched_sets():
    assert has_matched_sets(TARGET.of_rows(np.arange(2, 40)), SUBJECTS[2:])
    assert not has_matched_sets(TARGET, np.arange(40) // 2)
    assert not has_matched_sets(TARGET, SUBJECTS % 3)


@pytest.mark.parametrize("groups", [None, SUBJECTS[::-1]])
def test_a_covariate_that_names_the_pairs_becomes_the_groups(groups):
    frame = pd.DataFrame({"stage": SUBJECTS % 5, "subject": [f"P{each}" for each in SUBJECTS]})
    covariates, found = subjects_among(frame, groups, TARGET)
    assert list(covariates) == ["stage"]
    assert (pd.factorize(found)[0] == SUBJECTS).all()
    assert subjects_among(frame[["subject"]], groups, TARGET)[0] is None


def test_pairs_bring_out_a_marker_that_subjects_differ_in(rng):
    """It moves less than the other against its whole spread, but in every pair."""
    subjects, after = np.tile(np.arange(400), 2), np.arange(800) >= 400
    X = np.column_stack([rng.normal(size=400)[subjects], rng.normal(size=800)])
    X += after[:, None] * np.array([0.8, 1.0]) + 0.1 * rng.normal(size=X.shape)
    sieve = Sieve(1, search="linear", random_state=0)
    assert sieve.fit(X, after).panel().tolist() == [1]
    assert sieve.fit(X, after, groups=subjects).panel().tolist() == [0]
    assert sieve.fit(X, after, covariates=subjects).panel().tolist() == [0]
