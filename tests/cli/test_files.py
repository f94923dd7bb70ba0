"""From a file, through the audit, to a saved model and back to a new file."""

import numpy as np
import pandas as pd
import pytest

from featsieve import read_dataset, run_study

ROWS = np.arange(60)
CODES = ROWS % 4
QUICK = "-k 2 --resamples 0 --jobs 1"


@pytest.fixture
def table(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X = pd.DataFrame(rng.normal(size=(60, 8)).round(2)).add_prefix("g")
    return X.assign(kind=np.array(list("wxyz"))[CODES])


def study_of(table, target="kind"):
    table.to_csv("data.csv", index=False)
    data = read_dataset("data.csv", target=target)
    return run_study(data, n_features_to_select=1, resamples=0, n_jobs=1)


LEAKS = {
    "codes": CODES * 2.5,
    "one class": 1 * (CODES == 2),
    "codes with missing values": np.where(ROWS % 7, CODES, np.nan),
}


@pytest.mark.parametrize("leak", LEAKS.values(), ids=LEAKS)
def test_a_recoded_target_stops_the_run(table, leak):
    with pytest.raises(ValueError, match=r"'code' only recode.*exclude='code'.*keep='code'"):
        study_of(table.assign(code=leak))


def test_a_rescaled_measured_target_stops_the_run(table):
    with pytest.raises(ValueError, match="'again' only recode"):
        study_of(table.assign(again=np.exp(table["g0"])), target="g0")


def test_text_that_restates_the_classes_is_not_chosen_and_a_strong_marker_is(table):
    table = table.assign(
        strain=np.array(list("ab"))[CODES // 2],
        code=[f"c{row % 8}" for row in ROWS],
        reason=np.where(CODES, "", "moved"),
        marker=4 * CODES + table["g0"],
    )
    assert list(study_of(table).panel["feature"]) == ["marker"]


def test_one_patient_of_a_long_table_of_taxa_is_predicted_as_in_the_batch(run, rng):
    ill = ROWS % 2
    means = rng.lognormal(1.5, 2, 30) * np.where(np.outer(ill, np.arange(30) < 4), 6, 1)
    counts = pd.DataFrame(rng.poisson(means * rng.gamma(2, 0.5, (60, 30)))).add_prefix("taxon ")
    rows = counts.add_prefix("S", axis=0).rename_axis(index="who", columns="what").stack()
    rows = rows[rows > 0].reset_index(name="reads")
    rows.to_csv("all.csv", index=False)
    rows[rows["who"] == "S7"].to_csv("one.csv", index=False)
    pd.DataFrame({"who": [f"S{row}" for row in ROWS], "ill": ill}).to_csv("ill.csv", index=False)
    run(f"select all.csv --labels ill.csv -t ill {QUICK} --out study")
    (batch, _), (alone, _) = run("apply study all.csv"), run("apply study one.csv")
    pd.testing.assert_frame_equal(alone, batch[7:8].reset_index(drop=True))
